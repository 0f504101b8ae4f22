"""Named limits on moves. Features are column names, or positions from 0."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from definable.algebra.reals import exact_number
from definable.analysis.neighborhood.parts import (
    ColumnBound,
    FixedColumn,
    ListedValues,
    OneHot,
    Part,
    WholeNumber,
)
from definable.bounds.arguments import whole_number
from definable.classes.manipulation import has_changed
from definable.errors import InputError
from definable.make.neighborhood import (
    Features,
    MoveDraft,
    Neighborhood,
    RangeEnd,
    read_features,
    single_rule,
)
from definable.runtime.public_types import FeatureList
from definable.syntax import build

_LONGEST_RANGE = 1_000  # more whole numbers than this are written with floor, not listed


@dataclass(frozen=True, repr=False)
class NamedEnds:
    """One end of a range for each of some features."""

    features: tuple[str | int, ...]
    values: tuple[Fraction | None, ...]

    def __repr__(self) -> str:
        return f"<ends of {len(self.features)} features>"


Ends = Fraction | tuple[Fraction | None, ...] | NamedEnds | None


def immutable(*features: FeatureList) -> Neighborhood:
    """Keep features at their values.

    Args:
        *features: Names, or positions from 0.

    Returns:
        A rule, to join with others by `&`.

    Example:
        >>> h = definable.halfspaces(["age", "income"]).at(w=[1, 0], b=-18)
        >>> h.under(definable.ball(5) & definable.immutable("age")).predict([[17, 0]]).tolist()
        [False]
    """
    return single_rule("immutable", _write_immutable, read_features(features))


def increasing(*features: FeatureList) -> Neighborhood:
    """Let features only go up.

    Args:
        *features: Names, or positions from 0.

    Returns:
        A rule, to join with others by `&`.

    Example:
        >>> h = definable.halfspaces(["age"]).at(w=[-1], b=30)
        >>> h.under(definable.increasing("age")).predict([[31]]).tolist()
        [False]
    """
    return single_rule("increasing", _write_increasing, read_features(features))


def decreasing(*features: FeatureList) -> Neighborhood:
    """Let features only go down.

    Args:
        *features: Names, or positions from 0.

    Returns:
        A rule, to join with others by `&`.

    Example:
        >>> h = definable.halfspaces(["debt"]).at(w=[-1], b=30)
        >>> h.under(definable.decreasing("debt")).predict([[31]]).tolist()
        [True]
    """
    return single_rule("decreasing", _write_decreasing, read_features(features))


def _write_immutable(sheet: MoveDraft, features: Features) -> None:
    _write_each(sheet, sheet.places(features), lambda j: FixedColumn((j,)))


def _write_increasing(sheet: MoveDraft, features: Features) -> None:
    places = sheet.quantities(features, "increasing")
    _write_each(sheet, places, lambda j: ColumnBound((j,), sheet.old[j], is_lower=True))


def _write_decreasing(sheet: MoveDraft, features: Features) -> None:
    places = sheet.quantities(features, "decreasing")
    _write_each(sheet, places, lambda j: ColumnBound((j,), sheet.old[j], is_lower=False))


def _write_each(sheet: MoveDraft, places: list[int], part: Callable[[int], Part]) -> None:
    sheet.limit(places, *[part(place).formula(sheet.at) for place in places])


def free(*features: FeatureList) -> Neighborhood:
    """Let features move as far as the other rules allow, which may be anywhere.

    Args:
        *features: Names, or positions from 0.

    Returns:
        A rule, to join with others by `&`.

    Example:
        >>> h = definable.halfspaces(2).at(w=[1, 1], b=-100)
        >>> h.under(definable.immutable(0) & definable.free(1)).predict([[0, 0]]).tolist()
        [True]
    """
    return single_rule("free", _write_free, read_features(features))


def _write_free(sheet: MoveDraft, features: Features) -> None:
    # A file has to mention each moved input, and this is how it says "anywhere".
    places = sheet.places(features)
    sheet.limit(places, *[build.eq(sheet.new[place], sheet.new[place]) for place in places])


def bounded(low: Any = None, high: Any = None, *, features: FeatureList | None = None) -> Neighborhood:
    """Keep moved values in a range. For a value that starts outside, the range widens to take it in.

    Args:
        low: The lower end: one number, a list, a Series or dictionary by feature, or None for no end.
        high: The upper end, in the same forms.
        features: Names, or positions from 0. None means every feature.

    Returns:
        A rule, to join with others by `&`.

    Example:
        >>> h = definable.halfspaces(1).at(w=[1], b=-11)
        >>> h.under(definable.ball(5) & definable.bounded(0, 10)).predict([[9], [12]]).tolist()
        [False, True]
    """
    if low is None and high is None:
        raise InputError("give `low`, `high` or both, as in `bounded(0, 1)`")
    ends = _ends(low, -math.inf), _ends(high, math.inf)
    return single_rule("bounded", _write_bounded, *ends, read_features(features), stage=1)


def _ends(given: Any, open_end: float) -> Ends:
    def read(end: Any) -> Fraction | None:
        return None if end is None or end == open_end else exact_number(end)

    if hasattr(given, "items"):
        labels, values = [label for label, _ in given.items()], tuple(read(end) for _, end in given.items())
        is_unlabelled = not isinstance(given, Mapping) and labels == list(range(len(labels)))
        return values if is_unlabelled else NamedEnds(read_features(labels) or (), values)
    is_list = isinstance(given, Iterable) and not isinstance(given, str) and getattr(given, "ndim", None) != 0
    return tuple(map(read, given)) if is_list else read(given)


def _each_end(sheet: MoveDraft, ends: Ends, places: list[int], all_needed: bool) -> Sequence[Fraction | None]:
    if not isinstance(ends, NamedEnds):
        return ends if isinstance(ends, tuple) else (ends,) * len(places)
    sheet.places(ends.features)  # refuses a feature that is named twice
    named = {place: end for name, end in zip(ends.features, ends.values) for place in sheet.places((name,))}
    if all_needed and (missing := [place for place in places if place not in named]):
        raise InputError(f"the bounds have no entry for `{sheet.old[missing[0]].name}`: add one")
    return [named.get(place) for place in places]


def _write_bounded(sheet: MoveDraft, low: Ends, high: Ends, features: Features) -> None:
    places = sheet.quantities(features, "bounded")
    lows, highs = (_each_end(sheet, ends, places, features is not None) for ends in (low, high))
    if {len(lows), len(highs)} != {len(places)}:
        raise InputError(
            f"give `low` and `high` as one number, or one for each of the {len(places)} features"
        )
    for place, start, end in zip(places, lows, highs):
        if start is not None and end is not None and start > end:
            raise InputError(f"`low` is above `high` for `{sheet.old[place].name}`: swap them")
        for value, is_lower, seen in (start, True, sheet.lows), (end, False, sheet.highs):
            if value is not None:
                seen.setdefault(place, []).append(value)
                # Bounds on every feature say where values can be, not that every feature can move.
                opened = [] if features is None and sheet.has_budget else [place]
                sheet.limit(opened, RangeEnd(place, value, is_lower))


def integer(*features: FeatureList) -> Neighborhood:
    """Let features change only to whole numbers.

    Most classes get a VC bound only if a budget or bounds leave each of them finitely many values.

    Args:
        *features: Names, or positions from 0.

    Returns:
        A rule, to join with others by `&`.

    Example:
        >>> h = definable.halfspaces(1).at(w=[1], b=-1.25)
        >>> h.under(definable.ball(1.5) & definable.integer(0)).predict([[0], [1]]).tolist()
        [False, True]
    """
    return single_rule("integer", _write_integer, read_features(features), stage=2)


def _write_integer(sheet: MoveDraft, features: Features) -> None:
    for place in sheet.places(features):
        part: Part = WholeNumber((place,), or_stays=True)
        if place in sheet.lows and place in sheet.highs:
            first, last = math.ceil(max(sheet.lows[place])), math.floor(min(sheet.highs[place]))
            if first > last:
                raise InputError(f"no whole number lies within the bounds of `{sheet.old[place].name}`")
            if last - first <= _LONGEST_RANGE:
                part = ListedValues((place,), (*map(build.num, range(first, last + 1)), sheet.old[place]))
                sheet.listed.add(place)
        sheet.formulas.append(part.formula(sheet.at))


def one_hot(*features: FeatureList) -> Neighborhood:
    """Let a category change: its columns stay as they are, or become one 1 and the rest 0.

    Args:
        *features: The columns of the category, as names or positions from 0.

    Returns:
        A rule, to join with others by `&`.

    Example:
        >>> h = definable.halfspaces(["rents", "owns"]).at(w=[0, 1], b=-1)
        >>> h.under(definable.one_hot("rents", "owns")).best_response([[1, 0]]).point(0) == (0, 1)
        True
    """
    if not (group := read_features(features)):
        raise InputError('name the columns of the category, as in `one_hot("rents", "owns")`')
    return single_rule("one_hot", _write_one_hot, group)


def _write_one_hot(sheet: MoveDraft, features: Features) -> None:
    places = sheet.quantities(features, "one_hot")
    sheet.limit(places, OneHot(tuple(places), or_stays=True).formula(sheet.at))


def at_most_changes(count: int, *, features: FeatureList | None = None) -> Neighborhood:
    """Limit how many features change. Other rules say how far.

    Args:
        count: The most features that may change.
        features: Names, or positions from 0. None means every feature.

    Returns:
        A rule, to join with others by `&`.

    Example:
        >>> moves = definable.ball(1, "inf") & definable.at_most_changes(1)
        >>> definable.halfspaces(2).at(w=[1, 1], b=-2).under(moves).predict([[0, 0], [1, 0]]).tolist()
        [False, True]
    """
    return single_rule(
        "at_most_changes", _write_changes, whole_number("count", count), read_features(features)
    )


def _write_changes(sheet: MoveDraft, count: int, features: Features) -> None:
    places = sorted(sheet.places(None) + sheet.set_aside) if features is None else sheet.places(features)
    changed = [has_changed(sheet.old[place], sheet.new[place]) for place in places]
    sheet.formulas.append(build.le(build.add(*changed), build.num(count)))
