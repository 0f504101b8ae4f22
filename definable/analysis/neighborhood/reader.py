"""Reading one guarded formula as parts: its connectives, and the rewritings that lead to a known kind."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from definable.algebra import expand
from definable.analysis.cores import CORE, through_core, with_one_exponential
from definable.analysis.facts import Facts
from definable.analysis.linear import factors_of, summands
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.kinds import KindReader
from definable.analysis.neighborhood.merging import all_of, any_of, is_staying, listed
from definable.analysis.neighborhood.parts import (
    BudgetPart,
    ColumnBound,
    LinearRow,
    LineTransport,
    NormBall,
    OtherPart,
    Part,
    formula_of,
)
from definable.analysis.neighborhood.parts_read import PartsRead, as_cost, excess_around, measured, reported
from definable.analysis.neighborhood.redundancy import diamonds, shared_by_cases, without_covered
from definable.analysis.neighborhood.rewriting import (
    as_zeros,
    by_branches,
    by_convex_summand,
    by_factors,
    by_squares,
    peeled_once,
    with_weak_tests,
    without_divisor,
)
from definable.analysis.neighborhood.rows import RowFacts
from definable.analysis.neighborhood.transport import read_plan
from definable.analysis.neighborhood.witnesses import without_witnesses
from definable.errors import TooLarge
from definable.logic.domains import defined
from definable.logic.normal import requirements
from definable.syntax import build
from definable.syntax.nodes import ATOMS, BOUND, INPUT, QUANTIFIER, Node, Op
from definable.syntax.walk import atoms, disjuncts, substitute


class Reader:
    """Its results are equivalent to the formula on the moves that respect `at` and `kept_totals`."""

    def __init__(self, at: Coordinates, row: RowFacts, kept_totals: Collection[tuple[int, ...]] = ()) -> None:
        self._at, self._row = at, row
        self._kinds = KindReader(at, row, kept_totals, self._formula)
        self._steps = self._kinds.steps
        self._done: dict[Node, PartsRead] = {}
        self._open: set[Node] = set()

    def conjunction(self, formulas: Iterable[Node]) -> PartsRead:
        """The formulas come from `requirements`."""
        found = [self._read(formula) for formula in formulas]
        implied = {part for one in found for part in one.implied}
        parts = [part for one in found for part in one.parts if part not in implied]
        costs = [cost for one in found for cost in one.costs if implied.isdisjoint(cost.parts)]
        for test, rows in diamonds(parts, self._at).items():
            ball, gone = self._read(test), set(rows)
            parts = [*[part for part in parts if part not in gone], *ball.parts]
            costs = [*[cost for cost in costs if gone.isdisjoint(cost.parts)], *ball.costs]
        return PartsRead(parts, costs, list(implied))

    def _formula(self, formula: Node) -> PartsRead:
        parts = requirements(formula)
        return self._read(parts[0]) if len(parts) == 1 else self.conjunction(parts)

    def _read(self, formula: Node) -> PartsRead:
        if formula in self._open:  # two rewritings may undo each other
            return PartsRead([OtherPart(self._at.columns_in(formula), formula)])
        if formula not in self._done:
            found = None
            self._open.add(formula)
            with suppress(TooLarge):
                found = self._by_connective(formula)
            self._open.remove(formula)
            self._done[formula] = found or self._other(formula)
        return self._done[formula]

    def _by_connective(self, formula: Node) -> PartsRead | None:
        if not formula.flags & BOUND:
            return PartsRead(self._row.conditions(formula))
        if (part := self._as_list(formula)) is not None:
            return PartsRead([part])
        if formula.op is Op.OR:
            return self._union(formula)
        if formula.op is Op.EXISTS:
            return self._exists(formula)
        if formula.op is Op.FORALL:
            counterexample = build.exists(formula.variables, build.not_(formula.body))
            body = without_witnesses(counterexample, self._row.facts)
            return None if body is None else self._formula(build.not_(body))
        if formula.op is Op.NOT and formula.body.op is Op.EQ:
            return PartsRead([]) if 0 not in self._signs(build.gap(formula.body)) else None
        return self._atom(formula) if formula.op in ATOMS else None

    def _as_list(self, formula: Node) -> Part | None:
        """A column's numbers and its input, as they are usually written, read quickly."""
        options = disjuncts(formula)
        if options[0].op is not Op.EQ or (column := self._at.column_of.get(options[0].args[0])) is None:
            return None
        x, y = self._at.inputs[column], self._at.moved[column]
        values = [option.args[1] for option in options if option.op is Op.EQ and option.args[0] is y]
        is_plain = len(values) == len(options) and all(value is x or value.op is Op.NUM for value in values)
        return listed(column, values, x) if is_plain else None

    def _signs(self, term: Node) -> frozenset[int]:
        return self._row.facts.signs(self._steps.poly(term))

    def _other(self, formula: Node) -> PartsRead:
        guards = self._kinds.guards(defined(build.gap(formula))) if formula.op in ATOMS else []
        return as_cost(self._at, formula, [OtherPart(self._at.columns_in(formula), formula)], guards)

    def _union(self, formula: Node) -> PartsRead:
        found = [self._formula(option) for option in with_weak_tests(disjuncts(formula))]
        options = [all_of(one.parts, self._at) for one in found]
        for stay in [option for option in options if option and is_staying(option)][:1]:
            columns = {part.columns[0] for part in stay}
            if any(other is not stay and self._allows_staying(other, columns) for other in options):
                options = [option for option in options if option is not stay]
        options = without_covered(options, self._at, self._row)
        if (parts := shared_by_cases(options, self._at, self._row)) is not None:
            return PartsRead(parts, [cost for cost in found[0].costs if set(cost.parts) <= set(parts)])
        parts = [self._row.with_plain_terms(part) for part in any_of(options, self._at)]
        return next(
            (one for one in found if one.costs and all_of(one.parts, self._at) == parts), PartsRead(parts)
        )

    def _allows_staying(self, parts: Sequence[Part], columns: set[int]) -> bool:
        if not any(isinstance(part, BudgetPart | ColumnBound) for part in parts):
            return False
        staying = self._at.staying(formula_of(parts, self._at), columns)
        return not staying.flags & BOUND and self._row.always(staying)

    def _exists(self, quantifier: Node) -> PartsRead | None:
        if (plan := read_plan(quantifier, self._at)) is None:
            body = without_witnesses(quantifier, self._row.facts)
            return None if body is None else self._formula(body)
        ball, at = replace(plan.ball, budget=self._row.plain(plan.ball.budget)), self._at
        if not isinstance(ball, LineTransport):
            return PartsRead([ball])
        found = measured(self._at, ball, plan.scale)
        old, new = ([row[j] for j in ball.columns] for row in (at.inputs, at.moved))
        mass = [*map(build.ge, old + new), build.eq(build.add(*new), build.add(*old))]
        return replace(found, parts=[*found.parts, *self.conjunction(mass).parts])

    def _atom(self, atom: Node) -> PartsRead | None:
        if atom.flags & QUANTIFIER and not self._at.columns_in(atom):
            return None  # its only bound variables are those of a quantifier in an `if`
        for (value, end), is_lower in ((atom.args, True), (atom.args[::-1], False)):
            if atom.op is not Op.EQ and value in self._at.column_of and not end.flags & BOUND:
                column = self._at.column_of[value]  # a bound as it is usually written, read quickly
                return PartsRead([ColumnBound((column,), self._row.plain(end), is_lower, atom.op is Op.GT)])
        weights = summands(build.gap(atom))
        moving = [term for term in weights if term.flags & BOUND]
        if all(term in self._at.column_of for term in moving):
            return self._kinds.linear(atom, weights)
        found = self._kinds.by_kind(atom, {term: -weight for term, weight in weights.items()})
        if (
            found is None
            and len(moving) == 1
            and not any(t.flags & INPUT for t in _moving_factors(moving[0]))
        ):
            found = self._peeled(atom)  # it reads the moved value itself, and not a step
        if found is None:
            with suppress(TooLarge):
                found = self._kinds.in_steps(atom)
        found = found or self._rewritten(atom, as_zeros) or self._peeled(atom)
        found = found or self._rewritten(atom, by_factors, without_divisor, by_branches, by_squares)
        if found is None or any(isinstance(part, OtherPart) for part in found.parts):
            with suppress(TooLarge):
                return self._by_core(atom) or self._as_diamond(atom) or found
        return found

    def _by_core(self, atom: Node) -> PartsRead | None:
        """A test that reads the move through one term, if what it says of that term is of a known kind."""
        if (joined := with_one_exponential(atom, BOUND)) is not None:
            return self._known(joined)
        test = through_core(atom, BOUND, self._row.facts)
        if test is None and len(self._at.columns_in(atom)) == 1:
            if (in_steps := self._steps.poly(build.gap(atom))).flags & INPUT:
                return None
            shifted = build.atom(atom.op, self._steps.written_out(in_steps))
            test = through_core(shifted, BOUND, self._row.facts)
        if test is None or (found := self._known(test.formula)) is None:
            return None
        if atom.op is Op.EQ or not found.costs:
            return PartsRead(found.parts)
        if found.excess is None or test.formula.op not in ATOMS:
            return PartsRead(found.parts, found.costs)
        core = build.add(found.excess, build.gap(test.formula), test.core)
        excess = build.neg(substitute(test.gap, {CORE: expand.poly_of(core).to_node()}))
        if excess.flags & BOUND:
            return PartsRead(found.parts, found.costs)
        return PartsRead(found.parts, [reported(self._row, found.costs[0], atom, excess)], excess=excess)

    def _as_diamond(self, atom: Node) -> PartsRead | None:
        """A sum of maxima of linear terms, if its cases are the sides of an ℓ_1 ball."""
        rows = by_convex_summand(atom)
        found = None if rows is None else self._known(rows)
        kinds = {type(part) for part in found.parts} if found else set()
        return found if NormBall in kinds and LinearRow not in kinds else None

    def _known(self, formula: Node) -> PartsRead | None:
        """What a formula says, if every part of it is of a known kind."""
        found = self._formula(formula)
        if any(isinstance(part, OtherPart) for part in found.parts):
            return None
        return PartsRead(found.parts, [cost for cost in found.costs if cost.is_typed], excess=found.excess)

    def _peeled(self, atom: Node) -> PartsRead | None:
        """The test with a monotone function, or a max, min or abs, taken off its one moving term."""
        inner = peeled_once(atom, self._row.facts)
        if inner is None or inner is atom:
            return None
        found = self._formula(inner)
        moving = [part for part in atoms(inner) if part.flags & BOUND]
        if len(moving) != 1:
            return as_cost(self._at, atom, found.parts, found.implied)
        below = self._read(moving[0])
        # A test that is only one option of a union need not hold, so its guards stay.
        implied = below.implied if moving[0] in requirements(inner) else ()
        if not found.costs or atom.op is Op.EQ:
            return PartsRead(found.parts, implied=implied)
        if not found.costs[0].is_typed:
            written = as_cost(self._at, atom, found.parts).costs if not atom.args[0].flags & BOUND else ()
            return PartsRead(found.parts, written or found.costs, implied)
        excess = excess_around(atom, moving[0], below.excess)
        return PartsRead(found.parts, [reported(self._row, found.costs[0], atom, excess)], implied, excess)

    def _rewritten(self, atom: Node, *rules: Callable[[Node, Facts], Node | None]) -> PartsRead | None:
        """The first of these rewritings after which every part is of a known kind."""
        for rule in rules:
            simpler = rule(atom, self._row.facts)
            if simpler is not None and simpler is not atom and (found := self._known(simpler)):
                return PartsRead(found.parts, [] if atom.op is Op.EQ else found.costs)
        return None


def _moving_factors(term: Node) -> list[Node]:
    return [factor for factor in factors_of(term) if factor.flags & BOUND]
