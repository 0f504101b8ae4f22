"""Terms that are polynomials along a line, between the places where the condition of an `if` changes."""

from __future__ import annotations

from definable.algebra.polynomials import Poly
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.cuts import cut_of, has_input, negated
from definable.bounds.structural.normal_form.substitution import Normaliser, Style
from definable.bounds.structural.normal_form.terms import expanded
from definable.errors import TooLarge
from definable.syntax.nodes import Node, Op, postorder
from definable.syntax.walk import atoms

_MOST_NODES, _DEEPEST = 5_000, 80


class Pieces:
    """It collects the distinct tests whose outcomes fix those of all the conditions."""

    def __init__(self, t: Node, facts: CaseFacts) -> None:
        # Inner tests come first. One that holds a further `if` has its degree on the pieces.
        self.tests: dict[Node, int | None] = {}
        self._t = t
        self._normaliser = Normaliser(Style.WHOLE, facts)
        self._degrees: dict[Node, int | None] = {t: 1}
        self._read: set[Node] = set()

    def degree_of(self, test: Node) -> int | None:
        """The degree of its term on each piece, or None if that is no polynomial in t."""
        if test.depth > _DEEPEST or len(postorder(test)) > _MOST_NODES:
            return None
        try:
            return self._degree(cut_of(test).poly)
        except TooLarge:
            return None

    def _degree(self, p: Poly) -> int | None:
        degrees = {}
        for generator in filter(has_input, p.generators):
            if generator not in self._degrees:
                self._degrees[generator] = self._of_choice(generator) if generator.op is Op.IF else None
            if (degree := self._degrees[generator]) is None:
                return None
            degrees[generator] = degree
        return max((sum(degrees.get(g, 0) * times for g, times in key) for key in p.terms), default=0)

    def _of_choice(self, choice: Node) -> int | None:
        then, otherwise = (self._degree(expanded(branch)) for branch in choice.args[1:])
        if then is None or otherwise is None:
            return None
        for atom in filter(has_input, atoms(choice.args[0])):
            if atom not in self._read:
                self._read.add(atom)
                for test in filter(has_input, atoms(self._normaliser.formula(atom))):
                    self._add(negated(test) if test.op is Op.GT else test)
        return max(then, otherwise)

    def _add(self, test: Node) -> None:
        p = cut_of(test).poly
        if all(g is self._t or g.op is not Op.IF for g in filter(has_input, p.generators)):
            self.tests[test] = None
        elif (degree := self._degree(p)) is None:
            raise TooLarge("a condition is no polynomial on the pieces")
        elif degree:  # a test such as argmax(v) = 2 adds only its conditions
            self.tests[test] = degree
