"""What is known in one case of a class, stated and asked as tests in normal form."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from definable.algebra.polynomials import Poly
from definable.analysis.facts import Facts
from definable.bounds.structural.normal_form.cuts import cut_of, has_input, is_test
from definable.bounds.structural.rules.alternations import Words
from definable.logic.evaluate import holds
from definable.logic.signs import ANY, NON_NEGATIVE, NON_POSITIVE, WHEN_TRUE, Signs, verdict
from definable.syntax import build
from definable.syntax.nodes import Node, Op
from definable.syntax.walk import free_variables, is_mixed, map_atoms, substitute


class CaseFacts(Facts):
    """The tests of parameters alone, or of inputs alone, that are known to hold."""

    def __init__(self, listed: dict[Node, list[Node]] | None = None) -> None:
        super().__init__(total=False)
        self.assumed: tuple[Node, ...] = ()  # as a proof shows them
        self.relations: tuple[Poly, ...] = ()  # functions of the inputs that are 0
        self.listed = listed or {}  # the values of the inputs that have few
        self.words: dict[Node, Words] = {}  # of the tests on indicators of blocks, along their one input
        for x, values in self.listed.items():
            if values and all(value.op is Op.NUM for value in values):
                numbers = [value.value for value in values]
                self.add(Poly.generator(x) - min(numbers), NON_NEGATIVE)
                self.add(Poly.generator(x) - max(numbers), NON_POSITIVE)

    def assuming(self, formulas: Iterable[object]) -> CaseFacts:
        tests = [test for test in formulas if isinstance(test, Node) and is_test(test) and not is_mixed(test)]
        if not tests:
            return self
        facts = self.copy()
        facts.assumed += tuple(tests)
        facts.relations += tuple(cut_of(test).poly for test in tests if test.op is Op.EQ and has_input(test))
        for test in tests:
            facts.add(cut_of(test).poly, WHEN_TRUE[test.op])
        return facts

    @property
    def contents(self) -> Hashable:
        """It is equal for facts that say the same."""
        known = frozenset(self._ranges.items()), frozenset(self._excluded.items())
        return known, self.relations, tuple((x, *values) for x, values in self.listed.items())

    def signs(self, p: Poly) -> Signs:
        """Never empty, so that no rule reads two opposite signs in a case that cannot occur."""
        return super().signs(p) or ANY

    def always(self, formula: Node) -> bool:
        """Whether a formula without partial terms, in any form, is proved to hold."""
        read = free_variables(formula)
        if len(read) == 1 and read[0] in self.listed:
            return all(holds(substitute(formula, {read[0]: value})) for value in self.listed[read[0]])
        return map_atoms(formula, super().settled) is build.TRUE

    def settled(self, atom: Node) -> Node:
        p = cut_of(atom).poly
        known = verdict(atom.op, self.quick_signs(p) if is_mixed(atom) else self.signs(p))
        return atom if known is None else build.truth(known)
