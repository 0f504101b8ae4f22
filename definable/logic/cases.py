"""Removing abs, min, max, if, division and roots by Boolean cases, with no new variable."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from definable.algebra.polynomials import Poly
from definable.errors import TooLarge
from definable.logic.domains import guarded
from definable.logic.signs import NON_NEGATIVE, NON_POSITIVE, possible_signs, sign_test
from definable.syntax import build
from definable.syntax.build import and_, not_, or_
from definable.syntax.nodes import BRANCH, BRANCHES, PARTIAL, VARIABLE, Node, Op, is_radical
from definable.syntax.walk import map_atoms

MOST_ATOMS = 2_000
_TERMS_AN_ATOM = 20  # a long polynomial counts as several atoms


def polynomial_form(
    formula: Node, remove: Callable[[Node], object] | None = None, most_atoms: int = MOST_ATOMS
) -> Node:
    """An equivalent, guarded formula without the branches, divisions and roots that `remove` accepts.

    The default is all that hold a variable. What lies inside another function, such as exp, stays, and
    so does a root that cannot be isolated. Raises `TooLarge` past `most_atoms` new atoms.
    """
    return _Cases(remove or (lambda term: term.flags & VARIABLE), most_atoms).formula(guarded(formula))


def simpler_atoms(
    formula: Node, remove: Callable[[Node], object] | None = None, most_atoms: int = 100
) -> Node:
    """Like `polynomial_form`, but an atom that needs more than `most_atoms` cases stays as it is."""

    def change(atom: Node) -> Node:
        try:
            return polynomial_form(atom, remove, most_atoms)
        except TooLarge:
            return atom

    return map_atoms(formula, change)


class _Cases:
    def __init__(self, remove: Callable[[Node], object], most_atoms: int) -> None:
        self._remove = remove
        self._left = most_atoms
        self._done: dict[tuple[Op, Poly], Node] = {}
        self._expanded: dict[Node, Poly] = {}

    def formula(self, formula: Node) -> Node:
        return map_atoms(formula, self._atom)

    def _atom(self, atom: Node) -> Node:
        if not atom.flags & (BRANCH | PARTIAL):
            return atom
        if atom.depth > 2 * self._left:
            raise TooLarge("there are too many cases to write out")
        polynomial = self._poly(build.gap(atom))
        return atom if self._next(polynomial) is None else self._test(atom.op, polynomial)

    def _poly(self, term: Node) -> Poly:
        """Only what holds something to remove is multiplied out."""
        return Poly.of(term, lambda node: bool(node.flags & (BRANCH | PARTIAL)), self._expanded)

    def _next(self, p: Poly) -> Node | None:
        """The outermost generator that can be removed."""
        found = [g for g in p.generators if self._can_remove(g, p) and self._remove(g)]
        return max(found, key=lambda generator: generator.depth, default=None)

    @staticmethod
    def _can_remove(term: Node, p: Poly) -> bool:
        if term.op is Op.RPOW:
            return is_radical(term) and term.args[1].value > 0 and _slope(p, term) is not None
        return term.op in BRANCHES or term.op in (Op.INV, Op.SQRT)

    def _test(self, op: Op, p: Poly) -> Node:
        if (op, p) not in self._done:
            self._left -= 1 + len(p.terms) // _TERMS_AN_ATOM
            if self._left < 0:
                raise TooLarge("there are too many cases to write out")
            term = self._next(p)
            self._done[op, p] = sign_test(op, p.to_node()) if term is None else self._without(term, op, p)
        return self._done[op, p]

    def _without(self, term: Node, op: Op, p: Poly) -> Node:
        if term.op is Op.IF:
            then, otherwise = (self._test(op, p.substitute({term: self._poly(arg)})) for arg in term.args[1:])
            return build.if_(self.formula(term.args[0]), then, otherwise)
        if term.op is Op.INV:
            return self._cleared(term, op, p)
        if term.op is Op.SQRT:
            return self._squared(term, op, p)
        return self._raised(term, op, p) if term.op is Op.RPOW else self._chosen(term, op, p)

    def _chosen(self, term: Node, op: Op, p: Poly) -> Node:
        options = [self._poly(arg) for arg in term.args]
        if term.op is Op.ABS:
            options.append(-options[0])
            if not any(p.coefficients(term)[1::2]):
                return self._test(op, p.substitute({term: options[0]}))
        tests = [self._test(op, p.substitute({term: option})) for option in options]
        direction = -1 if term.op is Op.MIN else 1
        coefficients = p.coefficients(term)
        if op is not Op.EQ and len(coefficients) == 2:
            signs = possible_signs((coefficients[1] * direction).to_node())
            if signs <= NON_NEGATIVE or signs <= NON_POSITIVE:
                return or_(*tests) if signs <= NON_NEGATIVE else and_(*tests)
        cases = []
        for place, option in enumerate(options):
            # The first of equal options wins, so each pair needs one cut.
            beats = [not_(self._test(Op.GE, (other - option) * direction)) for other in options[:place]]
            ties = [self._test(Op.GE, (option - other) * direction) for other in options[place + 1 :]]
            cases.append(and_(*beats, *ties, tests[place]))
        return or_(*cases)

    def _cleared(self, term: Node, op: Op, p: Poly) -> Node:
        q, coefficients = self._poly(term.args[0]), p.coefficients(term)
        top = len(coefficients) - 1
        cleared = Poly.sum(c * q ** (top - i) for i, c in enumerate(coefficients) if c)
        if op is Op.EQ or top % 2 == 0 or possible_signs(term.args[0]) <= NON_NEGATIVE:
            return self._test(op, cleared)
        return build.if_(self._test(Op.GT, q), self._test(op, cleared), self._test(op, -cleared))

    def _squared(self, term: Node, op: Op, p: Poly) -> Node:
        """The sign of a + b·√s."""
        s, coefficients = self._poly(term.args[0]), p.coefficients(term)
        a, b = (Poly.sum(c * s**i for i, c in enumerate(coefficients[start::2]) if c) for start in (0, 1))
        if not b:
            return self._test(op, a)
        excess = a * a - b * b * s
        if op is Op.EQ:
            return and_(self._test(Op.GE, -a * b), self._test(Op.EQ, excess))
        signs = possible_signs(b.to_node())
        a_wins = and_(self._test(op, a), self._test(op, excess))
        if signs <= NON_POSITIVE:
            return a_wins
        if signs <= NON_NEGATIVE:
            return or_(self._test(op, a), self._test(op, -excess))
        return or_(a_wins, and_(self._test(Op.GE, b), or_(self._test(op, a), self._test(op, -excess))))

    def _raised(self, term: Node, op: Op, p: Poly) -> Node:
        """The sign of slope·(t^(m/n) − z)."""
        slope = _slope(p, term)
        assert slope is not None
        m, n = term.args[1].value.as_integer_ratio()
        z = p.coefficients(term)[0] * (-1 / slope)
        excess = self._poly(term.args[0]) ** m - z**n
        if op is not Op.EQ and slope > 0:
            return or_(not_(self._test(Op.GE, z)), self._test(op, excess))
        return and_(self._test(Op.GE, z), self._test(op, -excess))


def _slope(p: Poly, generator: Node) -> Fraction | None:
    coefficients = p.coefficients(generator)
    return coefficients[1].constant if len(coefficients) == 2 else None
