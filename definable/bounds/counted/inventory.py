"""The polynomial tests that decide a formula, or a block, once the point is fixed."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from definable.algebra.polynomials import Poly, is_arithmetic
from definable.bounds.counted.readings import NOT_POLYNOMIAL, VARYING
from definable.bounds.counted.shapes import (
    CHAIN,
    MEMBERS,
    WITNESS,
    Naming,
    Shape,
    Shapes,
    may_be_power_of_zero,
)
from definable.errors import TooLarge
from definable.syntax import build
from definable.syntax.nodes import ATOMS, BOUND, BRANCHES, INPUT, PARAM, PARTIAL, QUANTIFIERS, Node, Op
from definable.syntax.walk import fold, free_variables

_MOST_TERMS = 60  # of an atom that is multiplied out, to find its true degree and its duplicates
_MOST_EXPANDED = 300  # atoms


class Comparisons(NamedTuple):
    """`number` comparisons of terms that lie in `node`, and have this shape."""

    node: Node
    shape: Shape
    number: int = 1

    @property
    def polynomials(self) -> int:
        return self.number * self.shape.pieces

    @property
    def per_point(self) -> bool:
        return bool(self.node.flags & (INPUT | BOUND))


class Atoms:
    """Gives the atoms p ≥ 0 and −p ≥ 0 one key each, however they are spelled, if they are short."""

    def __init__(self) -> None:
        self._done: dict[Node, tuple[Node, Hashable, Hashable]] = {}
        self._terms: dict[Node, int] = {}
        self._expanded = 0

    def __call__(self, atom: Node) -> tuple[Node, Hashable, Hashable]:
        """An atom with the same sign, and the two keys."""
        if atom not in self._done:
            self._done[atom] = self._expand(atom) or (atom, atom.args, atom.args[::-1])
        return self._done[atom]

    def _expand(self, atom: Node) -> tuple[Node, Poly, Poly] | None:
        if atom.flags & PARTIAL or self._expanded >= _MOST_EXPANDED:
            return None
        if (
            sum(fold(side, _count_terms, _is_short_arithmetic, self._terms) for side in atom.args)
            > _MOST_TERMS
        ):
            return None
        self._expanded += 1
        try:
            polynomial = Poly.of(build.gap(atom)).primitive()
        except TooLarge:
            return None
        return build.ge(polynomial.to_node()), polynomial, -polynomial


def _is_short_arithmetic(node: Node) -> bool:
    return is_arithmetic(node) and len(node.args) <= _MOST_TERMS


def _count_terms(node: Node, terms: list[int]) -> int:
    if not terms:
        return _MOST_TERMS + 1 if is_arithmetic(node) else 1
    if node.op is Op.POW:
        return min(math.comb(terms[0] + node.value - 1, terms[0] - 1), _MOST_TERMS + 1)
    return min(sum(terms) if node.op is Op.ADD else math.prod(terms), _MOST_TERMS + 1)


class Inventory:
    """The tests of some formulas. Parts that need another theorem are set aside in `blocks` and `smooth`.

    Outside a block the tests are cuts, and only their joint outcome matters. In a block they are
    literals, and the formula is a monotone function of them.
    """

    def __init__(self, shapes: Shapes, atoms: Atoms, *, keep: int = 0, staged: bool = False) -> None:
        self._shapes, self._atoms = shapes, atoms
        self._keep = keep  # the needs that this inventory meets itself
        self._staged = staged  # every branch gets its tests, even where the signs of pieces would do
        self._root: Node | None = None
        self._seen: set[tuple[Node, bool]] = set()
        self._pending: list[tuple[Node, bool]] = []
        self._counted: set[Node] = set()
        self.tests: dict[Hashable, Comparisons] = {}
        self.comparisons: dict[Hashable, int] = {}  # how many polynomial atoms each distinct atom makes
        self.blocks: dict[Node, None] = {}  # closed quantified parts, and atoms that need a variable
        self.smooth: dict[Node, None] = {}  # atoms that need a Pfaffian chain
        self.named: dict[Node, Naming] = {}  # terms that got variables of their own
        self.variables = self.order = self.alpha = 0
        self.alternates = False

    @property
    def literals(self) -> Counter[tuple[int, int]]:
        """How many hold a bound variable, by their degrees in those and in the parameters."""
        counts: Counter[tuple[int, int]] = Counter()
        for test in self.tests.values():
            if test.shape.bound:
                counts[test.shape.bound, test.shape.param] += test.polynomials
        return counts

    def add(self, formulas: Iterable[Node]) -> Inventory:
        return self._run([(formula, True) for formula in formulas])

    def add_block(self, block: Node, positive: bool = True) -> Inventory:
        """Read `block`, or its negation, as ∃y θ."""
        self._root, self._keep = block, WITNESS | CHAIN
        return self._run([(block, positive)])

    def _run(self, start: list[tuple[Node, bool]]) -> Inventory:
        """A formula comes with its polarity, and a term with whether its branches need their tests."""
        self._pending = start[::-1]
        while self._pending:
            item = node, flag = self._pending.pop()
            if node.flags & VARYING and item not in self._seen:
                self._seen.add(item)
                (self._formula if node.is_formula else self._term)(node, flag)
        return self

    def _first_visit(self, node: Node) -> bool:
        first = node not in self._counted
        self._counted.add(node)
        return first

    def _formula(self, node: Node, positive: bool) -> None:
        if node.op in ATOMS:
            self._atom(node, positive)
        elif node.op not in QUANTIFIERS:
            self._pending += [(arg, positive != (node.op is Op.NOT)) for arg in reversed(node.args)]
        elif not self._enters(node):
            if node.flags & PARAM:
                self.blocks[node] = None
        else:
            used = len(set(free_variables(node.body, BOUND)).intersection(node.variables))
            self.variables += used * self._first_visit(node)
            self.alternates |= used > 0 and positive != (node.op is Op.EXISTS)
            self._pending.append((node.body, positive))

    def _enters(self, quantifier: Node) -> bool:
        """A quantified part that holds no outer bound variable is a block of its own."""
        return self._root is not None and (
            quantifier is self._root or bool(free_variables(quantifier, BOUND))
        )

    def _atom(self, atom: Node, positive: bool) -> None:
        simple, plain, opposite = self._atoms(atom)
        shape = self._shapes(simple)
        if unmet := shape.needs & ~self._keep:
            if atom.flags & PARAM:
                (self.blocks if unmet & WITNESS else self.smooth)[atom] = None
            return
        if not simple.flags & VARYING:
            return
        strict = (atom.op is Op.GT) == positive
        sides = [(plain, opposite), (opposite, plain)]
        literals = sides if atom.op is Op.EQ else [sides[not positive]]
        # Outside a block, p > 0 is the negation of the cut −p ≥ 0.
        keys = [(same, strict) if self._root else (negated if strict else same) for same, negated in literals]
        self.tests.update(dict.fromkeys(keys, Comparisons(simple, shape)))
        self.comparisons[frozenset(keys)] = shape.pieces
        self._beneath(simple, self._staged or not shape.lattice)

    def _beneath(self, node: Node, tested: bool) -> None:
        self._pending += [
            (arg, tested) for arg in node.args if arg.flags & NOT_POLYNOMIAL and not arg.is_formula
        ]

    def _either_way(self, formula: Node) -> None:
        self._pending += [(formula, True), (formula, False)]

    def _term(self, node: Node, tested: bool) -> None:
        if node in self._shapes.namings:
            naming = self.named[node] = self._shapes.namings[node]
            self.variables += naming.variables * self._first_visit(node)
            self._pending += [(naming.definition, True), (naming.value, tested)]
            return
        self._beneath(node, tested)
        if node.op in MEMBERS and self._first_visit(node):
            self.order += MEMBERS[node.op][0] * self._shapes(node.args[-1]).pieces
            self.alpha = max(self.alpha, self._shapes(node).alpha)
            if may_be_power_of_zero(node):
                self._either_way(build.eq(node.args[1]))
        elif node.op in BRANCHES and tested:
            self._branch_tests(node)

    def _branch_tests(self, node: Node) -> None:
        if node.op is Op.IF:
            self._either_way(node.args[0])
        elif len(node.args) <= 2:
            self._either_way(build.ge(*node.args))
        else:
            shape, pairs = self._shapes(node), math.comb(len(node.args), 2)
            pieces = max(self._shapes(arg).pieces for arg in node.args) ** 2
            difference = shape._replace(pieces=pieces, stage=shape.stage - 1)
            self.tests[node] = Comparisons(node, difference, pairs * (2 if self._root else 1))
            self.comparisons[node] = pairs * difference.pieces
