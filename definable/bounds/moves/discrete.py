"""Any hypothesis, under moves with finitely many choices: each choice becomes a point of a plainer class."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from definable import theorems
from definable.analysis.form import class_form
from definable.analysis.neighborhood.choices import Choices
from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import ColumnBound, LimitedChanges
from definable.bounds.growth import Stretched, options_of
from definable.bounds.moves.wording import choice_counts
from definable.bounds.outcome import Bound, Outcome, RouteResult, pooled
from definable.bounds.prepared import Prepared, prepare
from definable.bounds.rounding import show_count
from definable.reason import Phrase, Reason, clauses, phrase
from definable.runtime.methods import Declined
from definable.syntax import build
from definable.syntax.definition import Declaration, Definition
from definable.syntax.nodes import INPUT
from definable.syntax.walk import conjuncts, free_variables, substitute

RunRoutes = Callable[[Prepared], list[RouteResult]]


def finitely_many_choices(run: RunRoutes, prepared: Prepared) -> Outcome:
    """Bound the class of pairs by the routes that `run` tries."""
    definition = prepared.definition
    if definition is None or (moves := class_form(definition).moves) is None:
        return Declined("there are no moves")
    choices = Choices(moves.parts, class_form(definition).rows)
    groups = [group for group in choices.groups if choices.size(group) < math.inf]
    settled = sorted(j for group in groups for j in group)
    switched = sorted({j for part in moves.of(LimitedChanges) for j in part.columns}.difference(settled))
    if not settled and not switched:
        return Declined("no move is a choice among finitely many")
    pairs = _pairs(definition, moves, settled, switched)
    results = run(prepare(pairs))
    count, bounds = choices.count(groups) * choices.subsets(settled), list[Bound]()
    counting = Reason(
        f"a row has at most {show_count(count)} choices",
        conditions=tuple(choice_counts(choices, groups, moves.at)),
        by=theorems.CHOICES,
    )
    further = iter(pairs.inputs[len(definition.inputs) :])
    meanings = [phrase("{} is the old value of {}", next(further), definition.inputs[j]) for j in settled]
    meanings += [
        phrase("{} and {} are the ends for {}", next(further), next(further), definition.inputs[j])
        for j in switched
    ]
    step = Reason(
        "a pair is a row with one choice. It has the same hypothesis, and these moves",
        formula=pairs.neighborhood,
        by=theorems.DISCRETE_MOVES,
        objects=(clauses(meanings),),
        leads=True,
    )
    for result in results:
        if isinstance(inner := result.outcome, Bound):
            inner = inner.about(Phrase("the class of pairs"))
            for option in options_of(inner.best_growth):
                stretched, steps = Stretched(option, count), (counting, step, inner.count_reason(option))
                facts = f"G = {show_count(count)}", f"the route '{result.name}' bounds the pairs"
                reason = Reason(f"Π(m) ≤ {stretched}", "", facts, steps=steps, by=theorems.DISCRETE_MOVES)
                bounds.append(Bound(reason, growth=stretched))
    return pooled(bounds) or Declined("no route applies once the discrete choices are made")


def _pairs(definition: Definition, moves: MoveSet, settled: list[int], switched: list[int]) -> Definition:
    """The class in which the settled columns hold their new values, and cannot move.

    Further inputs hold their old values, and the two ends of an interval for each switched column.
    """
    at, name = moves.at, "chosen"
    while any(
        each.name == name for each in (*definition.input_declarations, *definition.parameter_declarations)
    ):
        name += "_"
    added = Declaration(name, (len(settled) + 2 * len(switched),))
    pairs = replace(definition, input_declarations=(*definition.input_declarations, added))
    further = iter(added.variables(INPUT))
    renamed = {at.inputs[j]: next(further) for j in settled} | {at.moved[j]: at.inputs[j] for j in settled}
    is_settled, is_switched = set(settled), set(switched)
    limits = [
        substitute(part.formula(at), renamed)
        for part in moves.parts
        if not isinstance(part, LimitedChanges)
        and not (part.columns and is_settled.issuperset(part.columns))
        and not (isinstance(part, ColumnBound) and part.column in is_switched)
    ]
    for j in switched:
        limits += [build.le(next(further), at.moved[j]), build.le(at.moved[j], next(further))]
    staying = [*settled, *range(len(at.inputs), len(pairs.inputs))]
    limits += [build.eq(pairs.moved[j], pairs.inputs[j]) for j in staying]
    # A test that joins a settled column to another need not hold between the two stages of a move.
    changed = {at.inputs[j] for j in settled}
    domain = [
        test
        for test in conjuncts(definition.input_domain)
        if len({x in changed for x in free_variables(test, INPUT)}) < 2
    ]
    return replace(pairs, neighborhood=build.and_(*limits), input_domain=build.and_(*domain))
