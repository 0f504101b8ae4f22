"""Trees and forests under a box of moves, and under a budget that adds up over the columns."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from definable import theorems
from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import ColumnBound, FixedColumn, NormBall, Prices, RowCondition
from definable.analysis.trees.ensemble import Ensemble, Tree
from definable.analysis.trees.splits import WithGaps
from definable.bounds.counted.factors import Factor
from definable.bounds.growth import BinomialSum, Constant, minimum, power, product, regions
from definable.bounds.rounding import show_count
from definable.bounds.trees.recursion import TreeRecursion, shape_count, sizes_in_words, subtree_kinds
from definable.bounds.trees.still import chain_counts
from definable.reason import Reason
from definable.syntax import build
from definable.syntax.nodes import Node, Op
from definable.syntax.walk import free_variables


class Budgets(NamedTuple):
    """The limits on a move beyond its box. No two read the same column."""

    number: int
    degree: int
    is_even: bool  # a step costs the same polynomial in both directions
    has_box: bool


def budgets_of(ensemble: Ensemble, moves: MoveSet) -> Budgets | None:
    """None unless the moves are a box with such budgets, and each split compares single columns."""
    tests, fixed = _gap_tests(ensemble), {moves.at.inputs[j] for j in moves.at.fixed}
    if not all(split.chains for split in ensemble.splits) or not tests.keys() <= set(moves.at.inputs):
        return None
    if any(len(own) > 1 or not fixed.issuperset(free_variables(build.and_(*own))) for own in tests.values()):
        return None
    if not (moves := moves.at_strictest).has_only(RowCondition, FixedColumn, ColumnBound, NormBall, Prices):
        return None
    norms = [part.norm for part in moves.parts if isinstance(part, NormBall | Prices)]
    columns = [column for norm in norms for column in norm.columns]
    powers = [p.value for norm in norms if (p := norm.p) and p.op is Op.NUM and p.value.denominator == 1]
    if len(set(columns)) < len(columns) or len(powers) < len(norms):
        return None
    has_box = bool(moves.of(ColumnBound))
    return Budgets(len(norms), int(max(powers, default=0)), all(p % 2 == 0 for p in powers), has_box)


def _gap_tests(ensemble: Ensemble) -> dict[Node, set[Node]]:
    """For each term that a split compares, the tests by which splits tell its gaps: false if by none."""
    tests = defaultdict(set)
    for feature in {feature for own in {split.chains for split in ensemble.splits} for feature, _ in own}:
        term, test = feature[:2] if isinstance(feature, WithGaps) else (feature, build.FALSE)
        tests[term].add(test)
    return tests


def one_tree_in_box(tree: Tree) -> Factor:
    """The labelings of a tree whose leaves have any labels."""
    if tree.any_shape:
        chains, lowest, options = [len(fork.split.chains) for fork in tree.forks], 1, []
    else:
        lowest = sum(fork.yes is None and fork.no is None for fork in tree.forks)
        chains, options = chain_counts(tree), [TreeRecursion(subtree_kinds(tree), in_box=True)]
    choices = shape_count(tree) * math.prod(chains) << len(chains) + 1 - 2 * lowest
    growth = minimum([product([Constant(choices), power(BinomialSum(1, 2), len(chains))]), *options])
    return Factor(
        growth,
        Reason(
            f"Π(m) ≤ {growth}",
            conditions=(
                "the moves form a box",
                f"b = {len(chains) + 1 - 2 * lowest}",
                *sizes_in_words(tree, chains),
            ),
            by=theorems.TREE_IN_A_BOX,
        ),
    )


def reached_cells(ensemble: Ensemble, budgets: Budgets) -> Factor:
    """The ways in which m points can reach the cells, each of which is one leaf of every tree."""
    count = len(splits := ensemble.splits)
    chains = Counter(split.cases if budgets.number else len(split.chains) for split in splits)
    choices = [power(Constant(size), times) for size, times in chains.items() if size > 1]
    choices += [Constant(shape_count(tree)) for tree in ensemble.trees]
    if not budgets.number:
        growth = product([*choices, power(BinomialSum(1, 2, 2 * count - 2), count)])
        theorem, conditions = theorems.ORDERS, f"the moves form a box, and there are T = {count} thresholds"
    else:
        sides = 1 if budgets.is_even else 2
        on_paths = math.prod(_sets_on_paths(tree, sides) for tree in ensemble.trees)
        sets = min(on_paths, _one_a_column(ensemble, sides))
        walls = Counter({1: 2 * count * (3 if budgets.has_box else 1)})
        walls[budgets.degree] += 2 * budgets.number * (sets - 1)
        growth = product([*choices, regions(count, walls, {1: count * (count - 1)})])
        theorem = theorems.BUDGETS
        conditions = (
            f"B = {budgets.number}, p = {budgets.degree}, σ = {sides}, T = {count} and S = "
            f"{show_count(sets)}. {'Some' if budgets.has_box else 'No'} column has a bound"
        )
    alike = ", ".join(f"{times} with d_i = {size}" for size, times in chains.items())
    claim = f"The cells that m points can reach are one of at most {growth} patterns."
    return Factor(growth, Reason(claim, conditions=(conditions, f"the splits are {alike}"), by=theorem))


def cell_count(ensemble: Ensemble) -> int:
    """At least the number of cells that are not empty."""
    by_columns = _one_a_column(ensemble, 1, 2 if ensemble.has_gaps else 1)
    return min(math.prod(len(tree.forks) + 1 for tree in ensemble.trees), by_columns)


def _one_a_column(ensemble: Ensemble, sides: int, least: int = 1) -> int:
    """The largest ∏(least + sides·T_j) for T thresholds, of which T_j are on column j."""
    columns = len(_gap_tests(ensemble))
    each, fuller = divmod(len(ensemble.splits), columns)
    return (least + sides * each) ** (columns - fuller) * (least + sides * (each + 1)) ** fuller


def _sets_on_paths(tree: Tree, sides: int) -> int:
    """The sets of splits that lie on one path. With two sides, the way out of the last one counts too."""
    if tree.any_shape:
        return 1 + sides * ((1 << len(tree.forks)) - 1)
    counts: list[int] = []  # of the sets that are not empty
    for fork in tree.forks:
        counts.append(sides + 2 * sum(counts[child] for child in (fork.yes, fork.no) if child is not None))
    return 1 + counts[-1]
