"""The route for decision trees and forests. It never builds the strategic formula."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace

from definable import theorems
from definable.analysis.form import class_form
from definable.analysis.trees.ensemble import Ensemble, read_ensemble
from definable.bounds.counted.factors import Factor
from definable.bounds.counted.tally import tally
from definable.bounds.growth import Constant, cover, frozen_at, minimum, product
from definable.bounds.outcome import Bound, Outcome, Route
from definable.bounds.prepared import Prepared
from definable.bounds.rounding import show_count
from definable.bounds.trees import moved, still
from definable.bounds.trees.recursion import shape_count
from definable.document.wording import counted
from definable.logic.normal import negation_normal_form
from definable.reason import Phrase, Reason, listing, phrase
from definable.runtime.methods import Declined, Method, untimed
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import BOUND, INPUT, PARAM, QUANTIFIERS, Op
from definable.syntax.walk import conjuncts, free_variables, substitute

# With this many splits that choose a feature, and chains in them, no other route comes near.
_MANY_SPLITS, _MANY_CHAINS = 7, 200
_FEW_SPLITS = 4  # a proof shows them all


def trees(prepared: Prepared) -> Outcome:
    definition = prepared.definition and _with_moves_declared(prepared.definition)
    ensemble = definition and read_ensemble(definition)
    if not definition or not ensemble or not _is_branching(ensemble):
        return Declined("it is not made of decision trees")
    found = _still(ensemble) if definition.neighborhood is None else _moved(ensemble, definition)
    if isinstance(found, Declined):
        return found
    growth, steps = product(factor.growth for factor in found), [factor.reason for factor in found]
    by = steps[0].by  # the count of the cells that points reach, or of the ways to send them to leaves
    top = (
        steps.pop()
        if len(found) == 1
        else Reason(f"Π(m) ≤ {growth}", conditions=("the two counts multiply",), by=by)
    )
    choosing = [count for split in ensemble.splits if (count := len(split.chains)) > 2]
    is_last = len(choosing) >= _MANY_SPLITS and sum(choosing) >= _MANY_CHAINS
    gaps = [Reason("each feature with gaps gives two chains", by=theorems.GAPS)] * ensemble.has_gaps
    reason = replace(top, steps=(_reading(ensemble, definition is not prepared.definition), *gaps, *steps))
    bound = Bound(reason, growth=growth, ends_search=is_last)
    return Declined("its bound has thousands of digits") if bound.dimension is None else bound


def _is_branching(ensemble: Ensemble) -> bool:
    return any(len(tree.forks) > 1 or len(tree.forks[0].split.chains) > 1 for tree in ensemble.trees)


def _with_moves_declared(definition: Definition) -> Definition:
    """A hypothesis ∃y (move(x, y) ∧ goal(y, a)), or its complement, as a class with a neighborhood."""
    block = definition.hypothesis
    if (
        block.op not in QUANTIFIERS
        or definition.neighborhood
        or len(block.variables) != len(definition.inputs)
    ):
        return definition
    body = block.body if block.op is Op.EXISTS else negation_normal_form(build.not_(block.body))
    goal = build.and_(*[part for part in conjuncts(body) if part.flags & PARAM])
    move = build.and_(*[part for part in conjuncts(body) if not part.flags & PARAM])
    if goal.flags & INPUT:
        return definition
    return replace(
        definition,
        hypothesis=substitute(goal, dict(zip(block.variables, definition.inputs))),
        neighborhood=substitute(move, dict(zip(block.variables, definition.moved))),
        input_domain=build.TRUE,
    )


def _still(ensemble: Ensemble) -> list[Factor] | Declined:
    if ensemble.is_one_tree and all(split.chains for split in ensemble.splits):
        return [still.one_tree(ensemble.trees[0])]
    votes = _votes(ensemble)
    return votes if isinstance(votes, Declined) else [still.partitions(ensemble), votes]


def _moved(ensemble: Ensemble, definition: Definition) -> list[Factor] | Declined:
    moves = class_form(definition).moves
    budgets = None if moves is None or ensemble.vote.flags & INPUT else moved.budgets_of(ensemble, moves)
    if budgets is None:
        return Declined("its splits are not on single columns, or its moves are not a box with a budget")
    if ensemble.is_one_tree and not budgets.number:
        return [moved.one_tree_in_box(ensemble.trees[0])]
    if isinstance(votes := _votes(ensemble), Declined):
        return votes
    accepted = frozen_at(votes.growth, cells := moved.cell_count(ensemble))
    claim = f"at most M = {show_count(cells)} cells are not empty, and V(M) ≤ {accepted}"
    step = Reason(
        claim, "this is the bound of that step at m = M, with M as in Theorem T4", steps=(votes.reason,)
    )
    return [moved.reached_cells(ensemble, budgets), Factor(accepted, step)]


def _votes(ensemble: Ensemble) -> Factor | Declined:
    """The labelings of m points whose leaves are known."""
    if ensemble.is_one_tree:
        leaves = len(ensemble.splits) + 1
        return Factor(
            Constant(1 << leaves),
            Reason(
                f"V(m) ≤ 2^{leaves}",
                conditions=(f"each of the {leaves} leaves has one label",),
                by=theorems.VOTES,
            ),
        )
    if ensemble.is_sum:
        growth = cover(len(ensemble.splits) + 1)
        return Factor(
            growth,
            Reason(
                f"V(m) ≤ {growth}",
                conditions=(f"the vote tests a sum over the trees, and T = {len(ensemble.splits)}",),
                by=theorems.VOTES,
            ),
        )
    markers = free_variables(ensemble.vote, BOUND)
    vote = substitute(ensemble.vote, dict(zip(markers, build.fresh_copies(markers, INPUT))))
    if not (bounds := [bound for found in tally(Prepared(vote)).bounds.values() for bound in found]):
        return Declined("no route counts the vote of its trees")
    best = min(bounds, key=lambda bound: (bound.dimension is None, bound.dimension))
    growth = minimum(bound.best_growth for bound in [best, *bounds])
    claim = "with the outcomes of the splits as inputs, the vote is this formula"
    lead = Reason(claim, formula=vote, by=theorems.VOTES, leads=True)
    steps = dict.fromkeys(
        step for bound in [best, *bounds] for step in bound.about(Phrase("the vote")).premises
    )
    return Factor(growth, Reason(f"V(m) ≤ {growth}", steps=(lead, *steps), by=theorems.SAUER))


def _reading(ensemble: Ensemble, has_own_moves: bool) -> Reason:
    splits = ensemble.splits
    claim = (
        f"the formula is read as {counted(len(ensemble.trees), 'tree')} with {counted(len(splits), 'split')}"
    )
    sizes = Counter(len(split.chains) for split in splits)
    kinds = (
        f"{times} with {counted(size, 'chain')}{' each' * (times > 1)}" if size else f"{times} oblique"
        for size, times in sizes.items()
    )
    shapes = math.prod(map(shape_count, ensemble.trees))
    shown = (
        *[Phrase("its quantifier is read as the moves, and a ∀ by its complement")] * has_own_moves,
        phrase("the splits are {}", listing(split.test for split in splits))
        if len(splits) <= _FEW_SPLITS
        else phrase("the split at the root is {}", ensemble.trees[0].forks[-1].split.test),
        Phrase(f"there {'is' if len(splits) == 1 else 'are'} {', '.join(kinds)}"),
        *[Phrase(f"the parameters choose among {show_count(shapes)} shapes")] * (shapes > 1),
    )
    return Reason(claim, by=theorems.READING_TREES, objects=shown, leads=True)


TREES: Route = Method("trees", untimed(trees))
