"""A definition without parameters, compiled.

The searches are imported late. They take longer to load than a closed form takes to answer a large table.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from definable.analysis.form import class_form
from definable.predict.arrays.rounding import Array
from definable.predict.arrays.rows import ExactTable
from definable.predict.arrays.truth import YES, BulkTruth, both
from definable.predict.game import Game, with_forest
from definable.predict.methods.straight import StraightMoves
from definable.predict.move_check import MoveCheck
from definable.runtime.budget import Budget
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import BRANCH, INPUT, QUANTIFIER, Node, Op
from definable.syntax.walk import substitute

if TYPE_CHECKING:
    from definable.predict.schedule import Schedule
    from definable.predict.trees.forest import Forest


class Model:
    def __init__(self, definition: Definition, budget: Budget, forest: Forest | None = None) -> None:
        """The budget goes on quantifiers inside the formulas, as arrays can evaluate only what has none."""
        self.is_final = True  # more time would not give a better one
        hypothesis = self._simplified(definition.hypothesis, budget)
        if forest is None and hypothesis.flags & BRANCH:
            from definable.predict.trees.reading import split_off_forest

            forest, hypothesis = split_off_forest(hypothesis, definition.inputs)
        definition = replace(definition, hypothesis=hypothesis)
        self._source, form = definition, class_form(definition)
        self.forest, self._form, self.game = forest, form, None
        self.accepts = BulkTruth(hypothesis, definition.inputs, forest=self.forest)
        if form.moves is None:
            return
        game = Game(form, form.moves, self.accepts)
        if form.moves.has_quantifier and not _is_transport(game):
            free = dict(zip(definition.moved, build.fresh_copies(definition.moved, INPUT)))
            moves = self._simplified(substitute(definition.neighborhood or build.TRUE, free), budget)
            moves = substitute(moves, {copy: moved for moved, copy in free.items()})
            self._source = replace(definition, neighborhood=moves)
            form = class_form(self._source)
            game = Game(form, form.moves or game.moves, self.accepts)
        self.game = game

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self._source, Budget(0), self.forest)

    @cached_property
    def straight(self) -> StraightMoves | None:
        return StraightMoves.of(self.game) if self.game else None

    @cached_property
    def schedule(self) -> Schedule | None:
        if self.game is None:
            return None
        from definable.predict.schedule import Schedule

        return Schedule(self.game)

    @cached_property
    def _regular(self) -> tuple[MoveCheck, Schedule] | None:
        if not self.schedule or not (found := self.schedule.game.moves.without_exceptions()):
            return None
        return MoveCheck(found.tightened, found.moves.at), self.schedule.with_moves(found.moves)

    def schedules(self, rows: ExactTable, index: Array) -> list[tuple[Schedule, Array]]:
        """Group these rows by their methods. Rows that break no bound or list have plainer moves."""
        if not len(index) or self.schedule is None:
            return []
        if self._regular is None:
            return [(self.schedule, index)]
        rows = rows.only(index)
        is_regular = self._regular[0].verdicts(rows, rows) == YES
        groups = (self._regular[1], index[is_regular]), (self.schedule, index[~is_regular])
        return [(schedule, chosen) for schedule, chosen in groups if len(chosen)]

    def _simplified(self, formula: Node, budget: Budget) -> Node:
        if not formula.flags & QUANTIFIER:
            return formula
        if formula.op is Op.AND:  # the other conjuncts, such as a cost, stay as they were written
            return build.and_(*[self._simplified(part, budget) for part in formula.args])
        from definable.crosscheck.elimination import checked_formula_elimination  # it is slow to load

        result = checked_formula_elimination(formula, budget)
        self.is_final &= result.complete
        return result.formula if result.complete else formula

    @cached_property
    def definition(self) -> Definition:
        return with_forest(self._form.with_plain_moves, self.forest)

    @cached_property
    def _may_stay(self) -> Node:
        return self.schedule.may_stay if self.schedule else build.TRUE

    @cached_property
    def staying(self) -> Node:
        """The row is accepted where it is, and may stay there."""
        return build.and_(self.definition.hypothesis, self._may_stay)

    @cached_property
    def _allows_staying(self) -> BulkTruth:
        return BulkTruth(self._may_stay, self._source.inputs)

    def stays(self, rows: ExactTable) -> Array:
        """The verdicts on `staying`."""
        verdicts = self.accepts.verdicts(rows)
        return (
            both(verdicts, lambda left: self._allows_staying.verdicts(rows[left])) if self.game else verdicts
        )


def _is_transport(game: Game) -> bool:
    from definable.predict.methods.earth_mover import EarthMover

    return EarthMover.of(game) is not None
