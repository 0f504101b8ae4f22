"""Splits a formula into parts, gives each part its theorem, and multiplies the counts."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from definable import theorems
from definable.analysis.form import class_form
from definable.bounds.counted import factors
from definable.bounds.counted.discriminants import LiteralSets, TightSets
from definable.bounds.counted.factors import Factor
from definable.bounds.counted.groups import ParameterGroups, count_parameters
from definable.bounds.counted.inventory import Atoms, Inventory
from definable.bounds.counted.nearest import nearest_point_factor
from definable.bounds.counted.readings import VARYING, Reduction, WiderFormula, readings
from definable.bounds.counted.reductions import reductions_of, without_scales
from definable.bounds.counted.shapes import CHAIN, Shapes
from definable.bounds.growth import Constant, product
from definable.bounds.outcome import Bound
from definable.bounds.prepared import Prepared
from definable.bounds.rounding import show_count
from definable.errors import TooLarge
from definable.logic.structure import wild_terms
from definable.reason import Phrase, Reason, clauses, phrase
from definable.syntax.nodes import BOUND, BRANCH, BRANCHES, Node, Op, postorder
from definable.syntax.scope import check_rewriting

_HOPELESS = 10**8
_MOST_SERIES = 1_000_000  # nodes, times the length of the series that each gets
_LARGEST_SCALED = 100_000  # nodes


class Kind(Enum):
    """The strongest theorem that a count needs."""

    CUTS = auto()
    STAGES = auto()
    BLOCKS = auto()
    ALTERNATION = auto()
    PFAFFIAN = auto()


@dataclass
class Tally:
    """What all the readings of a formula gave."""

    bounds: dict[Kind, list[Bound]] = field(default_factory=dict)
    cuts: Inventory | None = None  # of the formula as written, if polynomial cuts are all that it has
    wild: Node | None = None  # a term that is not tame in any reading
    too_large: str = ""


def tally(prepared: Prepared) -> Tally:
    """Use it through `prepared.shared`."""
    if _is_hopeless(prepared):
        raise TooLarge("there are too many branches under a quantifier for a useful bound")
    result, bounded = Tally(), _bounded_variables(prepared)
    for reading in _reduced_readings(prepared):
        check_rewriting(reading.formula, prepared.formula, roles=BOUND)
        wild = [term for term in wild_terms(reading.formula) if term.flags & VARYING]
        result.wild = wild[0] if wild else None  # the last reading replaces the most
        if not wild:
            try:
                _Count(reading, prepared, bounded, result).run()
            except TooLarge as error:
                result.too_large = str(error)
    return result


def _reduced_readings(prepared: Prepared) -> Iterator[WiderFormula]:
    """Each reading of the formula after each reduction, with and without its scales."""
    reductions = reductions_of(prepared)
    for count, formula in enumerate([prepared.formula, *[step.formula for step in reductions]]):
        for plain in readings(formula):
            own = (_as_reduction(plain),) * (plain.formula is not formula)
            yield (reading := replace(plain, reductions=(*reductions[:count], *own)))
            if prepared.size <= _LARGEST_SCALED and (step := without_scales(reading.formula)):
                yield replace(reading, formula=step.formula, reductions=(*reading.reductions, step))


def _bounded_variables(prepared: Prepared) -> frozenset[Node]:
    """The moved variables, if the moves keep them in a bounded set."""
    moves = prepared.definition and class_form(prepared.definition).moves
    return frozenset(moves.at.moved if moves and moves.is_bounded else ())


def _is_hopeless(prepared: Prepared) -> bool:
    count = len(prepared.parameters)
    return prepared.size * count >= _HOPELESS and has_too_many_branches(prepared.formula, BOUND, count)


def has_too_many_branches(formula: Node, roles: int, parameters: int) -> bool:
    """A moving branch counts as a quantified variable, and a bound grows with those times parameters."""
    return sum(node.op in BRANCHES for node in postorder(formula, within=roles)) * parameters >= _HOPELESS


class _Count:
    def __init__(
        self, reading: WiderFormula, prepared: Prepared, bounded: frozenset[Node], result: Tally
    ) -> None:
        self._reading, self._size, self._bounded, self._result = reading, prepared.size, bounded, result
        self._earlier = (*prepared.steps, *(step.reason for step in reading.reductions))
        self._shapes, self._atoms = Shapes(), Atoms()

    def run(self) -> None:
        formula = self._reading.formula
        top = Inventory(self._shapes, self._atoms).add([formula])
        if not top.blocks and not top.smooth:
            self._record(Kind.CUTS, [factors.plain_factor(factors.walls_of_cuts(top.tests.values()))])
            if not (
                self._reading.names
                or any(step.reason.by != theorems.NEW_CONSTANTS for step in self._reading.reductions)
            ):
                self._result.cuts = self._result.cuts or top
            if self._shapes(formula).stage:
                staged = Inventory(self._shapes, self._atoms, staged=True).add([formula])
                self._record(Kind.STAGES, [factors.staged_factor(staged.tests.values(), self._size)])
                if (local := nearest_point_factor(formula, self._shapes, self._size)) is not None:
                    self._record(Kind.STAGES, [local])
            return
        for shapes in [self._shapes, Shapes(name_branches=True)][: 2 if formula.flags & BRANCH else 1]:
            self._by_parts(top, shapes)
            self._as_one_block(shapes)

    def _by_parts(self, top: Inventory, shapes: Shapes) -> None:
        walls, steps = factors.walls_of_cuts(top.tests.values()), []
        found: list[Factor] = []
        kinds, blocks, smooth = [Kind.BLOCKS], dict(top.blocks), list(top.smooth)
        for k, places in ParameterGroups().split(smooth):
            cuts = Inventory(self._shapes, self._atoms, keep=CHAIN).add([smooth[place] for place in places])
            found.append(factors.pfaffian_factor([smooth[place] for place in places], k, cuts))
            kinds.append(Kind.PFAFFIAN)
            blocks |= cuts.blocks
        pending = list(blocks)
        for block in pending:
            inner = Inventory(shapes, self._atoms).add_block(block, block.op is not Op.FORALL)
            pending += [part for part in inner.blocks if part not in blocks]
            blocks |= inner.blocks
            if inner.order and inner.alternates:
                return
            # Named terms bring variables of their own, which the moves do not bound.
            own = set(block.variables if block.op is Op.EXISTS else ()) & self._bounded
            bounded = 0 < inner.variables <= len(own.intersection(postorder(block.body, within=BOUND)))
            if inner.order:
                found.append(factors.pfaffian_factor([block], count_parameters(block), inner, bounded))
                kinds.append(Kind.PFAFFIAN)
            elif inner.alternates:
                found.append(factors.collins_factor(block, inner))
                kinds.append(Kind.ALTERNATION)
            else:
                more, step = factors.walls_of_block(
                    block, self._wall_options(block, inner, shapes, bounded), bounded
                )
                walls += more
                steps.append(step)
        if walls or not found:
            found.append(factors.plain_factor(walls, list(dict.fromkeys(steps))))
        self._record(max(kinds, key=lambda kind: kind.value), found)

    def _wall_options(
        self, block: Node, inner: Inventory, shapes: Shapes, bounded: bool
    ) -> list[tuple[Inventory, int]]:
        """Count all sets of literals, and also only those that can be tight together."""
        sets = LiteralSets(inner.variables, bounded)
        options = [(inner, sets.degree(sets.all_of(inner.literals)))]
        if not shapes.namings and self._size * inner.variables <= _MOST_SERIES:
            tested = Inventory(shapes, self._atoms, staged=True).add_block(block, block.op is not Op.FORALL)
            if tested.blocks.keys() <= inner.blocks.keys():
                options.append(
                    (tested, sets.degree(TightSets(sets, shapes).of(block, block.op is not Op.FORALL)))
                )
        return options

    def _as_one_block(self, shapes: Shapes) -> None:
        """Atoms that share a logarithm or a real power cost less together than apart."""
        formula = self._reading.formula
        if formula.op in (Op.AND, Op.OR, Op.NOT):
            whole = Inventory(shapes, self._atoms).add_block(formula)
            if whole.order and whole.variables and not whole.blocks and not whole.alternates:
                self._record(
                    Kind.PFAFFIAN, [factors.pfaffian_factor([formula], count_parameters(formula), whole)]
                )

    def _record(self, kind: Kind, found: list[Factor]) -> None:
        reading = self._reading
        cases = math.prod(step.cases for step in reading.reductions) << reading.switches
        growth = product([Constant(cases), *(factor.growth for factor in found)])
        steps = tuple(dict.fromkeys(factor.reason for factor in found))
        if cases == 1 and len(steps) == len(found) == 1:
            reason = replace(steps[0], steps=(*self._earlier, *steps[0].steps))
        else:
            about = Phrase("one case" if len(found) == 1 else "the joint outcomes of the tests of this step")
            steps = tuple(replace(step, about=step.about or about) for step in steps)
            counts = [step.cases for step in reading.reductions if step.cases > 1] + [
                1 << reading.switches
            ] * bool(reading.switches)
            reason = Reason(
                f"Π(m) ≤ {growth}",
                conditions=(f"there are {' · '.join(map(show_count, counts))} cases",) * (cases > 1),
                steps=(*self._earlier, *steps),
                by=theorems.PRODUCT if len(found) > 1 else theorems.SUM_OF_CASES,
            )
        self._result.bounds.setdefault(kind, []).append(Bound(reason, growth=growth))


def _as_reduction(reading: WiderFormula) -> Reduction:
    meanings = [phrase("{} stands for {}", name, term) for name, term in reading.names]
    meanings += [
        phrase("item 3 is applied to {}, with {} as z and {} as z′", *each) for each in reading.levels
    ]
    reason = Reason(
        "the count is made on this formula",
        conditions=(f"replacing switches costs a factor 2^{reading.switches}",) * bool(reading.switches),
        formula=reading.formula,
        by=theorems.NEW_CONSTANTS,
        objects=(clauses(meanings),) * bool(meanings),
        leads=True,
    )
    return Reduction(reading.formula, 1, reason)
