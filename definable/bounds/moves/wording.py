"""How a reason names columns, and counts their values."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence

from definable.analysis.neighborhood.choices import Choices, Group
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.bounds.rounding import show_count
from definable.syntax.printer import brief

_MOST_NAMED = 6


def named(columns: Iterable[int], at: Coordinates) -> str:
    ordered = sorted(columns)
    if len(ordered) <= _MOST_NAMED:
        return ", ".join(f"`{brief(at.inputs[j])}`" for j in ordered)
    return f"{named(ordered[:2], at)}, …, {named(ordered[-1:], at)} ({len(ordered):,} inputs)"


def choice_counts(
    choices: Choices, groups: Sequence[Group], at: Coordinates, one_way: Collection[int] = ()
) -> list[str]:
    """The factors of the number of choices, for Lemma M11."""
    sizes = {group: int(choices.size(group, group[0] in one_way)) for group in groups}
    alike: dict[tuple[int, bool], list[Group]] = {}
    for group, size in sizes.items():
        alike.setdefault((size, len(group) > 1), []).append(group)
    counts = [
        f"the one-hot group {named(group, at)} has {size} values"
        if is_group
        else f"{'each of ' * (len(each) > 1)}{named((j for (j,) in each), at)} has at most {size} values"
        for (size, is_group), each in alike.items()
        for group in (each if is_group else each[:1])
    ]
    if (joint := choices.count(groups, one_way)) < math.prod(sizes.values()):
        counts.append(
            f"a program counted at most {show_count(joint)} combinations that the shared budget allows"
        )
    if (subsets := choices.subsets({j for group in groups for j in group})) > 1:
        counts.append(f"the columns to change can be picked in {show_count(subsets)} ways")
    return counts
