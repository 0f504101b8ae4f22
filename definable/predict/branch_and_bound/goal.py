"""What a moved point must satisfy besides the box and the balls, bounded over boxes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from definable.logic.normal import negation_normal_form, total_negation
from definable.predict.arrays.affine import Layer, stacked
from definable.predict.arrays.program import Program, Values, variable_values
from definable.predict.arrays.rounding import Array, Bounds, Broadcast
from definable.predict.arrays.rows import ExactTable
from definable.predict.arrays.truth import BulkTruth
from definable.predict.branch_and_bound.boxes import Boxes, Columnar, Frame
from definable.predict.branch_and_bound.linear_bounds import relax
from definable.predict.branch_and_bound.thresholds import Thresholds
from definable.predict.game import Game
from definable.syntax import build
from definable.syntax.nodes import ATOMS, BOUND, Node, Op
from definable.syntax.walk import fold, free_variables

_FAINTEST, _STRONGEST = 1e-30, 1e30


@dataclass
class Outlook(Columnar):
    possible: Array  # false if intervals prove that no point of the box wins
    gradients: Array  # one block a score: score ≤ gradient·x′ + offset
    offsets: Array
    blame: Array  # for each column, how much halving it should help
    cut: Array  # the threshold test that is most worth deciding
    cut_blame: Array


class Goal:
    """One alternative of the hypothesis, and the constraints of the region that have no method of their own.

    Each of the two has a score, which is at least 0 wherever it holds.
    """

    def __init__(self, game: Game, accepting: Node) -> None:
        self.game, self.accepting = game, accepting
        region = game.region
        self.halfspace = game.as_halfspace(accepting)
        self.forest = game.forest if game.is_forest else None
        self.cuts = (
            self.forest.cuts
            if self.forest
            else Thresholds.of(build.TRUE if self.halfspace else accepting, game.moved)
        )
        self.trend = self.forest.trend() if self.forest and len(self.forest) > 1 else None
        self.is_stepwise = bool(self.forest) or not (self.halfspace or _reads_values(accepting, self.cuts))
        self.rest = build.and_(*region.rest, game.within_cap if region.has_general_cost else build.TRUE)
        self.score = None if self.halfspace or self.is_stepwise else score_of(accepting)
        self._rest_score = score_of(self.rest) if region.rest else None
        self._formulas = [self.rest] if self.halfspace or self.forest else [accepting, self.rest]
        self.program = Program(*self._formulas, *filter(None, (self.score, self._rest_score)))
        mentioned = free_variables(build.and_(accepting, self.rest), BOUND)
        self.relevant = np.array([[variable in mentioned] for variable in game.moved])

    @cached_property
    def accepts(self) -> BulkTruth:
        return BulkTruth(self.accepting, self.game.moved)

    @cached_property
    def _accepting_program(self) -> Program:
        return Program(self.accepting)

    def glance(self, points: Array) -> Bounds:
        """Whether the hypothesis surely holds, and whether it may, at points that are given one a column."""
        if self.forest:
            return self.forest.verdicts(ExactTable(points.T))
        given = variable_values(self.game.moved, (points, points))
        return self._accepting_program.run(given, points.shape[1])[self.accepting]

    def outlook(self, boxes: Boxes, frame: Frame, caps: Array) -> Outlook:
        count, moved = len(boxes), self.game.moved
        given = variable_values(self.game.inputs, frame.ends) | {self.game.cap: (caps, caps)}
        values = self._values(self.program, boxes, given)
        gradients, offsets = [np.zeros(boxes.lower.shape)], [np.full(count, np.inf)]
        if self.halfspace:
            gradients[0] += self.halfspace.weights[:, None]
            offsets[0][:] = self.halfspace.offset[1]
        blame = np.zeros(boxes.lower.shape)
        tests = (
            _live_tests(self.program, values, self.accepting) if self.is_stepwise and not self.forest else {}
        )
        if self.score is not None:
            relaxation = relax(self.program, values, self.score, moved, count)
            gradients[0], offsets[0], tests = relaxation.gradient, relaxation.offset, relaxation.blame
            blame += stacked([tests.get(variable, 0.0) for variable in moved], count)
        if self._rest_score is not None:
            relaxation = relax(self.program, values, self._rest_score, moved, count)
            gradients.append(relaxation.gradient)
            offsets.append(relaxation.offset)
        possible = reduce(np.logical_and, [values[f][1] for f in self._formulas], np.ones(count, bool))
        if self.forest:
            may_hold, cut, undecided = self.open_tests(boxes)
            possible, cut_blame = possible & may_hold, undecided * 1.0
        else:
            cut, cut_blame = self._best_cut(tests, count)
        if self.trend is not None:
            gradients[0] += self.trend[:, None]
        return Outlook(possible, np.array(gradients), np.array(offsets), blame, cut, cut_blame)

    @np.errstate(all="ignore")  # a term can be unbounded on a box
    def open_tests(self, boxes: Boxes) -> tuple[Array, Array, Array]:
        """For a stepwise hypothesis: whether it may hold, a test to decide, and whether there is one."""
        if self.forest:
            first, last = self.cuts.ranges(boxes.lower, boxes.upper)
            return self.forest.open_tests(np.maximum(first, boxes.first), np.minimum(last, boxes.last))
        program = self._accepting_program
        values = self._values(program, boxes, {})
        cut, priority = self._best_cut(_live_tests(program, values, self.accepting), len(boxes))
        return values[self.accepting][1], cut, priority > 0

    def _values(self, program: Program, boxes: Boxes, given: Values) -> Values:
        def refine(atom: Node, values: Values) -> Bounds:
            if atom not in self.cuts.atoms:
                return values[atom]
            (surely, possibly), (always, ever) = values[atom], self.cuts.known(atom, boxes.first, boxes.last)
            possibly = possibly & ever
            return (surely | always) & possibly, possibly

        return program.run(
            given | variable_values(self.game.moved, (boxes.lower, boxes.upper)), len(boxes), refine
        )

    def _best_cut(self, tests: dict[Node, Array], count: int) -> tuple[Array, Array]:
        best, most = np.zeros(count, int), np.zeros(count)
        for atom, (cut, _) in self.cuts.atoms.items():
            if atom in tests:
                best, most = np.where(tests[atom] > most, cut, best), np.fmax(tests[atom], most)
        return best, most


def _reads_values(formula: Node, cuts: Thresholds) -> bool:
    """Whether the formula looks at the moved point other than through threshold tests."""
    return fold(
        formula, lambda node, below: node.op is Op.VAR or any(below), lambda node: node not in cuts.atoms
    )


def score_of(formula: Node) -> Node:
    """A term that is at least 0 wherever the formula holds."""

    def visit(node: Node, scores: list[Node]) -> Node:
        if scores:
            return (build.min_ if node.op is Op.AND else build.max_)(*scores)
        atom = total_negation(node.body) if node.op is Op.NOT else node
        if atom.op not in ATOMS:
            return build.ONE
        return build.neg(build.abs_(build.gap(atom))) if atom.op is Op.EQ else build.gap(atom)

    return fold(negation_normal_form(formula), visit, lambda node: node.op is Op.AND or node.op is Op.OR)


def _live_tests(program: Program, values: Values, root: Node) -> dict[Node, Array]:
    """A priority for each node. If all threshold tests get 0, the root has one value on the box."""
    live: dict[Node, Array] = {root: np.ones(())}

    def reach(node: Node, priority: Array) -> None:
        if node.flags & BOUND:
            live[node] = np.maximum(live[node], priority) if node in live else priority

    for step in reversed(program.steps):
        if isinstance(step, Layer):
            for node in filter(live.__contains__, step.nodes):
                for term in step.terms:
                    reach(term, live[node])
        elif step in live and step.op is Op.IF:
            (surely, possibly), (lower, upper), priority = values[step.args[0]], values[step], live.pop(step)
            reach(step.args[0], _weighted(priority, upper - lower))
            reach(step.args[1], priority * surely)
            reach(step.args[2], priority * ~possibly)
        elif step in live:
            if step.is_formula:
                live[step] = live[step] * (values[step][1] & ~values[step][0])
            priority = _weighted(live[step], 0.5) if len(step.args) > 1 else live[step]
            for arg in step.args:
                reach(arg, priority)
    return live


def _weighted(priority: Array, factor: Broadcast) -> Array:
    return np.fmin(np.fmax(priority * factor, _FAINTEST), _STRONGEST) * (priority > 0)
