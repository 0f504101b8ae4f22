"""The labelings of one decision tree, from those of its subtrees. `docs/theory/trees.md` has the proofs."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache

from flint import arb, fmpz_poly

from definable.analysis.trees.ensemble import Tree
from definable.bounds.growth import Growth

_SHORTEST_TABLE, _LONGEST_TABLE, _MOST_SHOWN = 64, 2048, 32
_MOST_WORK = 1 << 25  # kinds of subtrees, times the square of a table's length

# For each kind of subtree: its chains, and the kinds of its children, the smaller first. Kind 0 is a leaf.
Kinds = tuple[tuple[int, int, int], ...]


def subtree_kinds(tree: Tree) -> Kinds:
    """The root comes last. Where both children are of one kind, a feature's two directions count once."""
    numbers: dict[Hashable, int] = {}
    kinds: list[tuple[int, int, int]] = []
    sizes, kind_of = [0], list[int]()
    for split, *children in tree.forks:
        yes, no = (0 if child is None else kind_of[child] for child in children)
        key = split.features if yes == no else split.chains, yes, no
        if key not in numbers:
            numbers[key] = len(sizes)
            small, large = sorted((yes, no), key=sizes.__getitem__)
            kinds.append((len(key[0]), small, large))
            sizes.append(sizes[yes] + sizes[no] + 1)
        kind_of.append(numbers[key])
    return tuple(kinds)


@dataclass(frozen=True)
class TreeRecursion(Growth):
    """The recursion over subtrees, without moves or with a box of them. It has no value at a large m."""

    kinds: Kinds
    in_box: bool

    def exact(self, m: int) -> int | None:
        length = max(_SHORTEST_TABLE, 1 << (m - 1).bit_length())
        if length > _LONGEST_TABLE or len(self.kinds) * length**2 > _MOST_WORK:
            return None
        return _table(self.kinds, self.in_box, length)[m]

    def log_ball(self, m: int) -> arb:
        return m * arb.const_log2()

    def __str__(self) -> str:
        return "the recursion over subtrees"


@lru_cache(maxsize=16)
def _table(kinds: Kinds, in_box: bool, length: int) -> list[int]:
    sizes = range(length + 1)
    tables = [[1] + [2] * length]
    for chains, small, large in kinds:
        left, right = tables[small], tables[large]
        if small == large == 0:
            values = [2 + 2 * chains * max(m - 1, 0) for m in sizes]
        elif in_box:
            lefts, rights = list(itertools.accumulate(left)), [0, *itertools.accumulate(right)]
            values = [chains * (lefts[m] * right[m] + left[m] * rights[m]) for m in sizes]
        else:
            both = fmpz_poly([0, *left[2:]]).mul_low(fmpz_poly([0, *right[1:]]), length + 1)
            values = [left[m] + right[m] * (small != large) + chains * int(both[m]) // 2 for m in sizes]
        tables.append([min(value, 1 << m) for m, value in enumerate(values)])
    return tables[-1]


def sizes_in_words(tree: Tree, chains: list[int]) -> tuple[str, ...]:
    """The numbers that the closed form of a tree's count needs, and those of its recursion."""
    alike = ", ".join(f"{times} with d_i = {size}" for size, times in Counter(chains).items())
    sizes = f"N = {len(chains)}, and the splits are {alike}"
    if sum(chains) < sum(len(split.chains) for split, *_ in tree.forks):
        sizes += ". By Lemma T7, two directions count once where both subtrees are the same class"
    if tree.any_shape:
        return sizes, "the count is multiplied by the number of shapes"
    kinds = subtree_kinds(tree)
    each = (
        f"K_{{{i}}} = ({d}, K_{{{left}}}, K_{{{right}}})"
        for i, (d, left, right) in enumerate(kinds[:_MOST_SHOWN], 1)
    )
    rest = ", …" * (len(kinds) > _MOST_SHOWN)
    return (
        sizes,
        "the recursion runs from a leaf K_0 to the root over the subtrees (d, L, "
        f"R): {', '.join(each)}{rest}",
    )


def shape_count(tree: Tree) -> int:
    """Catalan's number if the parameters choose the shape."""
    splits = len(tree.forks)
    return math.comb(2 * splits, splits) // (splits + 1) if tree.any_shape else 1
