"""All decision trees within a limit, and forests of them. Each split's feature is a parameter too."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from definable.analysis.trees.ranked import ranked_tree
from definable.bounds.arguments import whole_number
from definable.classes.hypothesis_class import HypothesisClass
from definable.errors import InputError
from definable.make.declarations import Draft, check_size, one_of
from definable.runtime import limits
from definable.runtime.public_types import Columns
from definable.syntax import build
from definable.syntax.nodes import Node

_DEEPEST = 40  # far past the limit on size, and small enough to raise 2 to


def trees(inputs: Columns, depth: int | None = None, *, leaves: int | None = None) -> HypothesisClass:
    """Build all decision trees within a limit, with tests `x[feature] <= threshold`.

    Args:
        inputs: A number d, which gives `x[d]`, or the column names, or a data frame that has them.
        depth: The most splits on the way to a leaf.
        leaves: The most leaves. With both limits, the one that allows fewer leaves is used.

    Returns:
        The class, with the parameters `feature` (from 1), `threshold`, `value`, and with `leaves` also
        `level`. A leaf accepts if its value is above 0.

    Example:
        >>> stump = definable.trees(2, depth=1).at(feature=[2], threshold=[50], value=[-1, 1])
        >>> stump.predict([[30, 40], [30, 60]]).tolist()
        [False, True]
    """
    return tree_class(Draft(inputs), None, depth, leaves)


def forests(
    inputs: Columns, count: int, depth: int | None = None, *, leaves: int | None = None
) -> HypothesisClass:
    """Build all sums of trees that have a real value in each leaf. A sum above 0 accepts.

    Args:
        inputs: A number d, which gives `x[d]`, or the column names, or a data frame that has them.
        count: The number of trees.
        depth: The most splits on the way to a leaf.
        leaves: The most leaves. With both limits, the one that allows fewer leaves is used.

    Returns:
        The class, whose parameters are those of `trees`, with a row for each tree.

    Example:
        >>> definable.forests(2, count=3, depth=1)
        <class: inputs 2, parameters 12>
    """
    return tree_class(Draft(inputs), whole_number("count", count, 1), depth, leaves)


def tree_class(
    draft: Draft,
    count: int | None,
    depth: int | None,
    leaves: int | None,
    sums: int = 1,
    gaps: Mapping[int, Node] | None = None,
) -> HypothesisClass:
    """Forests of `count` trees, or single trees for None. With several `sums`, each must be above 0.

    `gaps` tests for some columns whether the value is missing. Each split then has a `fill` to read instead.
    """
    members, size = _grow(draft, count and count * sums, depth, leaves, gaps or {})
    if count is None:
        return HypothesisClass(draft.finish(members[0], f"Decision trees {size}"))
    tests = [build.gt(build.add(*members[first::sums])) for first in range(sums)]
    return HypothesisClass(draft.finish(build.and_(*tests), f"Sums of {count} trees {size}"))


def _grow(
    draft: Draft, count: int | None, depth: int | None, leaves: int | None, gaps: Mapping[int, Node]
) -> tuple[list[Node], str]:
    """Each tree of a forest as a term, or a single one as a formula, and their limit in words."""
    width, full = _leaf_count(depth, leaves)
    operations = (count or 1) * width * (3 * len(draft.inputs) + (0 if full else width**2 // 6))
    check_size("the size of the formula", operations, limits.OPERATIONS)

    def declare(name: str, length: int) -> list[list[Node]]:
        return draft.declare(name, count, length) if count else [draft.declare(name, length)]

    splits = [declare(name, width - 1) for name in ("feature", "threshold", *["fill"] * bool(gaps))]
    tests = [[_test(draft, gaps, *split) for split in zip(*rows)] for rows in zip(*splits)]
    outcomes = declare("value", width)
    if count is None:  # only a leaf's sign matters, and the bounds count signs more tightly than values
        outcomes = [list(map(build.gt, outcomes[0]))]
    if full:
        return list(map(_full_tree, tests, outcomes)), f"of depth {width.bit_length() - 1}"
    return list(map(ranked_tree, tests, outcomes, declare("level", width - 1))), f"with {width} leaves"


def _leaf_count(depth: int | None, leaves: int | None) -> tuple[int, bool]:
    """The number of leaves, and whether the depth is what limits it."""
    options = []
    if depth is not None:
        options.append((2 ** min(whole_number("depth", depth, 1), _DEEPEST), True))
    if leaves is not None:
        options.append((whole_number("leaves", leaves, 2), False))
    if not options:
        raise InputError("trees of any size have no finite VC dimension: give `depth` or `leaves`")
    return min(options, key=lambda option: option[0])


def _test(
    draft: Draft, gaps: Mapping[int, Node], feature: Node, threshold: Node, fill: Node = build.ZERO
) -> Node:
    draft.conditions.append(one_of(feature, range(1, len(draft.inputs) + 1)))
    values = [build.if_(gaps[j], fill, x) if j in gaps else x for j, x in enumerate(draft.inputs)]
    return build.le(_chosen(feature, values, 1), threshold)


def _chosen(feature: Node, inputs: Sequence[Node], first: int) -> Node:
    """`x[feature]`, by halving. One test on the input for each split keeps strategic bounds small."""
    if len(inputs) == 1:
        return inputs[0]
    half = len(inputs) // 2
    lower, upper = _chosen(feature, inputs[:half], first), _chosen(feature, inputs[half:], first + half)
    return build.if_(build.lt(feature, build.num(first + half)), lower, upper)


def _full_tree(tests: Sequence[Node], outcomes: Sequence[Node]) -> Node:
    """Split k, from 1, goes to 2k where its test holds, and otherwise to 2k + 1. The leaves come last."""
    nodes = [*tests, *outcomes]
    for k in reversed(range(len(tests))):
        nodes[k] = build.if_(tests[k], nodes[2 * k + 1], nodes[2 * k + 2])
    return nodes[0]
