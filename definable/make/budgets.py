"""Neighborhoods that keep a cost within a budget. Features that no rule limits then stay as they are."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from definable.algebra.reals import Value, to_node
from definable.analysis.neighborhood.norms import Norm
from definable.analysis.neighborhood.parts import BudgetPart, KLBall, LineTransport, TransportPlan
from definable.classes.manipulation import has_changed
from definable.errors import InputError
from definable.language import functions
from definable.language.source import UnplacedError
from definable.language.values import read_value
from definable.logic.evaluate import holds
from definable.make.neighborhood import (
    Features,
    MoveDraft,
    Neighborhood,
    PerRow,
    expression,
    read_features,
    single_rule,
)
from definable.runtime.public_types import FeatureList, Number
from definable.syntax import build
from definable.syntax.nodes import Op
from definable.syntax.walk import substitute


def per_row(column: str = "budget") -> PerRow:
    """Read a radius or budget from a column, so that each row has its own.

    Args:
        column: The column, which cannot move. If the class has no such input, it becomes a new last one.

    Returns:
        What `ball`, `cost`, `kl_ball` and `earth_mover` take in place of a number.

    Example:
        >>> h = definable.halfspaces(1).at(w=[1], b=-2).under(definable.ball(definable.per_row()))
        >>> h.predict([[0, 1], [0, 2]]).tolist()
        [False, True]
    """
    if not isinstance(column, str):
        raise InputError(
            '`per_row` takes the name of a column, such as "budget": put the amounts in the rows'
        )
    return PerRow(column)


def ball(
    radius: Number | PerRow | None, p: Number = 2, *, weights: Any = None, features: FeatureList | None = None
) -> Neighborhood:
    """Allow the moves with `norm(weights*(x' - x), p) <= radius`.

    Args:
        radius: A number, `per_row()`, or None for no budget: the norm then only prices the moves.
        p: The exponent of the norm: a number above 0, or "inf".
        weights: The cost of a unit step in each feature: a list, or a Series or dictionary by feature.
        features: Names, or positions from 0. None means every number. A change of text is a step of 1.

    Returns:
        A rule that is a budget: the features that no rule limits then stay as they are.

    Example:
        >>> h = definable.halfspaces(2).at(w=[1, 1], b=-2)
        >>> h.under(definable.ball(1, p="inf")).predict([[0, 0], [0, -1]]).tolist()
        [True, False]
    """
    if hasattr(weights, "items"):
        if features is not None:
            raise InputError("these weights already name their features: leave `features` out")
        features, weights = [name for name, _ in weights.items()], [value for _, value in weights.items()]
    exponent = math.inf if p in (math.inf, "inf") else _amount("p", p, positive=True)
    scales = None if weights is None else _amounts("a weight", weights, positive=True)
    return single_rule("ball", _write_ball, _any_budget(radius), exponent, scales, read_features(features))


def _write_ball(
    sheet: MoveDraft, radius: Any, p: Any, weights: Sequence[Value] | None, features: Features
) -> None:
    places = sheet.places(features)
    if weights is not None and len(weights) != len(places):
        raise InputError(f"the ball has {len(weights)} weights for {len(places)} features: give one each")
    scales = [build.ONE] * len(places) if weights is None else list(map(to_node, weights))
    for place, scale in zip(places, scales):
        if isinstance(radius, Fraction) and scale.op is Op.NUM:
            sheet.reaches.setdefault(place, []).append(radius / scale.value)
    try:
        norm = Norm.of_scales(
            places, scales, None if p == math.inf else functions.exponent_of_norm(to_node(p))
        )
        at = sheet.at
        changes = {
            at.step(j): has_changed(at.inputs[j], at.moved[j]) for j in places if sheet.columns[j].is_text
        }
        sheet.charge(places, substitute(norm.as_written(at), changes), radius)
    except UnplacedError as problem:
        raise problem.kind(str(problem)) from None


def cost(term: Any, budget: Number | PerRow | None = None) -> Neighborhood:
    """Allow the moves with `term <= budget`.

    Args:
        term: Text or a sympy term, over the inputs and their primed copies. It does not limit a feature whose
            price is 0, so name that one in `free` to let it move.
        budget: A number, `per_row()`, or None for no budget: the term then only prices the moves.

    Returns:
        A rule that is a budget: the features that no rule limits then stay as they are.

    Example:
        >>> h = definable.halfspaces(1).at(w=[1], b=-2)
        >>> h.under(definable.cost("sum((x' - x)^2)", 4)).predict([[0], [-1]]).tolist()
        [True, False]
    """
    return single_rule("cost", _write_cost, expression(term), _any_budget(budget))


def _write_cost(sheet: MoveDraft, term: Any, budget: Any) -> None:
    places, node = sheet.read(term, is_formula=False)
    if not places:
        raise InputError("this cost does not depend on the move: write the moved input with a prime, as `x'`")
    sheet.charge(places, node, budget)


def kl_ball(
    radius: Number | PerRow, *, features: FeatureList | None = None, reverse: bool = False
) -> Neighborhood:
    """Allow the distributions with KL(x ‖ x′) at most `radius`. They keep their sum, and stay at 0 or more.

    Args:
        radius: A number of nats, or `per_row()`.
        features: Names, or positions from 0. None means every feature.
        reverse: Whether to limit KL(x′ ‖ x) instead.

    Returns:
        A rule that is a budget: the features that no rule limits then stay as they are.

    Example:
        >>> h = definable.halfspaces(2).at(w=[1, -1], b=0)
        >>> h.under(definable.kl_ball(0.2)).predict([[0.25, 0.75], [0.125, 0.875]]).tolist()
        [True, False]
    """
    return single_rule("kl_ball", _write_kl, _budget(radius), read_features(features), reverse or None)


def _write_kl(sheet: MoveDraft, radius: Any, features: Features, reverse: bool | None) -> None:
    ball = KLBall(
        _distributions(sheet, features), sheet.amount(radius), False, bool(reverse), allows_zeros=True
    )
    _charge(sheet, ball)


def earth_mover(
    radius: Number | PerRow, distances: Any = None, *, features: FeatureList | None = None
) -> Neighborhood:
    """Allow the histograms within an earth mover's distance. They keep their sum, and stay at 0 or more.

    Args:
        radius: The most mass times distance to carry, or `per_row()`.
        distances: A square table of the distances between bins. By default bins i and j are |i − j| apart.
        features: Names, or positions from 0. None means every feature.

    Returns:
        A rule that is a budget: the features that no rule limits then stay as they are.

    Example:
        >>> h = definable.halfspaces(3).at(w=[0, 0, 1], b=-1)
        >>> h.under(definable.earth_mover(1)).predict([[0, 1, 0], [1, 0, 0]]).tolist()
        [True, False]
    """
    table = None if distances is None else tuple(_amounts("a distance", row) for row in _listed(distances))
    return single_rule("earth_mover", _write_earth_mover, _budget(radius), table, read_features(features))


def _write_earth_mover(sheet: MoveDraft, radius: Any, distances: Any, features: Features) -> None:
    if distances is None:
        bins = _distributions(sheet, features)
        _charge(
            sheet, LineTransport(bins, sheet.amount(radius), False, tuple(map(Fraction, range(len(bins)))))
        )
        return
    places = sheet.places(features)
    if {len(distances), *map(len, distances)} != {len(places)}:
        raise InputError(f"the distances must be a {len(places)} by {len(places)} table, one row a feature")
    table = tuple(tuple(map(to_node, row)) for row in distances)
    _charge(sheet, TransportPlan(tuple(places), sheet.amount(radius), False, table))


def _distributions(sheet: MoveDraft, features: Features) -> tuple[int, ...]:
    """Keep the total as it is, not at 1: floats seldom add up to exactly 1."""
    places = sheet.places(features)
    old, new = [sheet.old[place] for place in places], [sheet.new[place] for place in places]
    sheet.limit(places, *map(build.ge, new), build.eq(build.add(*new), build.add(*old)))
    return tuple(places)


def _charge(sheet: MoveDraft, part: BudgetPart) -> None:
    sheet.limit(part.columns, part.formula(sheet.at))
    sheet.has_budget = True


def _any_budget(given: Any) -> Value | PerRow | None:
    return None if given is None or (isinstance(given, float) and given == math.inf) else _budget(given)


def _budget(given: Any) -> Value | PerRow:
    if isinstance(given, PerRow):
        return given
    if not isinstance(given, str) and getattr(given, "ndim", isinstance(given, Iterable)):
        raise InputError("for a budget in each row, give `per_row()` and put the amounts in a last column")
    return _amount("a radius or budget", given)


def _listed(given: Any) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"expected a list with an entry for each feature, not {given!r:.40}")
    return list(given)


def _amounts(what: str, given: Any, positive: bool = False) -> tuple[Value, ...]:
    return tuple(_amount(what, item, positive) for item in _listed(given))


def _amount(what: str, given: Any, positive: bool = False) -> Value:
    value = read_value(given)
    is_plain = isinstance(value, Fraction) and value.numerator > 0
    if not is_plain and not holds((build.gt if positive else build.ge)(to_node(value))):
        raise InputError(f"{what} must be {'above 0' if positive else '0 or more'}, not {given}")
    return value
