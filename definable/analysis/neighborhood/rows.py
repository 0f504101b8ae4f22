"""Terms and tests of the row alone, simplified by the declared input domain."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from definable.algebra import expand
from definable.algebra.polynomials import Poly
from definable.analysis.facts import Facts
from definable.analysis.linear import shift_of, summands
from definable.analysis.neighborhood.norms import folded, quotient
from definable.analysis.neighborhood.parts import BudgetPart, ColumnBound, Part, RowCondition
from definable.errors import TooLarge
from definable.logic.domains import guarded
from definable.logic.evaluate import holds
from definable.logic.normal import requirements
from definable.syntax import build
from definable.syntax.nodes import BRANCH, INPUT, QUANTIFIER, Node, Op, postorder
from definable.syntax.walk import conjuncts, map_atoms, rewrite


def _without_double_inverse(node: Node) -> Node:
    return node.args[0].args[0] if node.op is Op.INV and node.args[0].op is Op.INV else node


class RowFacts:
    """What holds for every row of the input domain."""

    def __init__(self, domain: Node) -> None:
        self._domain = domain
        self._declared = set(conjuncts(domain)) | set(requirements(guarded(domain)))
        self._plain: dict[Node, Node] = {}

    @cached_property
    def facts(self) -> Facts:
        return Facts.of(self._domain)

    def conditions(self, formula: Node) -> list[Part]:
        """The parts for a guarded formula without moved values."""
        tests = [test for test in requirements(formula) if test not in self._declared]
        settled = build.and_(
            *[test if test.flags & QUANTIFIER else map_atoms(test, self._settled) for test in tests]
        )
        return [RowCondition((), test) for test in requirements(settled)]

    def always(self, formula: Node) -> bool:
        """Whether a formula without moved values is proved to hold on the whole domain."""
        return not self.conditions(guarded(formula))

    def _settled(self, atom: Node) -> Node:
        if atom.is_closed and (verdict := holds(atom)) is not None:
            return build.truth(verdict)
        left, right = atom.args
        if left is right:
            return build.truth(atom.op is not Op.GT)
        if atom.op is Op.GE and (
            (left.op is Op.MAX and right in left.args) or (right.op is Op.MIN and left in right.args)
        ):
            return build.TRUE
        with suppress(TooLarge):
            return self.facts.settled(atom)
        return atom

    def plain(self, term: Node) -> Node:
        """One spelling for a defined term, without the branches that the domain settles."""
        if not term.args or shift_of(term):
            return term
        if term.depth == 1 and term.op in (Op.MIN, Op.MAX) and not self._declared:
            return term
        if term not in self._plain:
            self._plain[term] = folded(term)
            if term.flags & INPUT:
                with suppress(TooLarge):
                    self._plain[term] = self._expanded(term)
        return self._plain[term]

    def _expanded(self, term: Node) -> Node:
        p = expand.poly_of(rewrite(term, _without_double_inverse))
        if len(p.terms) > 2 * len(postorder(term)):
            return term
        return (self.facts.reduced(p) if term.flags & BRANCH else p).to_node()

    def with_plain_terms(self, part: Part) -> Part:
        if isinstance(part, ColumnBound):
            return part if (end := self.plain(part.end)) is part.end else replace(part, end=end)
        return replace(part, budget=self.plain(part.budget)) if isinstance(part, BudgetPart) else part

    @cached_property
    def _constants(self) -> dict[frozenset[tuple[Node, object]], Node]:
        """The value of each sum that an equation of the domain fixes, by its summands."""
        found: dict[frozenset[tuple[Node, object]], Node] = {}
        for equation in (part for part in conjuncts(self._domain) if part.op is Op.EQ):
            weights = summands(build.gap(equation))
            number = weights.pop(build.ONE, 0)
            if weights:
                unit = weights[min(weights, key=lambda term: term.order)]
                found[frozenset((t, w / unit) for t, w in weights.items())] = build.num(-number / unit)
        return found

    def reduced(self, term: Node) -> Node:
        """The term as a number, if an equation of the domain fixes it, as for a distribution's total."""
        if not self._constants or not term.flags & INPUT:
            return term
        weights = summands(term)
        number = weights.pop(build.ONE, 0)
        unit = weights[min(weights, key=lambda summand: summand.order)] if weights else 1
        value = self._constants.get(frozenset((t, w / unit) for t, w in weights.items()))
        return term if value is None else build.num(value.value * unit + number)

    def ratio(self, top: Poly, bottom: Poly) -> Node:
        """The quotient by a term that is never 0."""
        exact = top if bottom is expand.ONE else top.divide(bottom)
        return self.plain(quotient(top.to_node(), bottom.to_node()) if exact is None else exact.to_node())

    def common_factor(self, coefficients: Sequence[Poly]) -> Poly | None:
        """A term of the row, proved to be above 0, of which all these are constant multiples."""
        if not any(p.flags & INPUT for p in coefficients):
            return expand.ONE
        factor = coefficients[0].normalized()
        if any(p.normalized() != factor for p in coefficients) or not (side := self.facts.side(factor)):
            return None
        return factor * side
