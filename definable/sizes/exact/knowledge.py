"""What is known of the entries of arrays, and formulas as the shared analysis can read them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from definable.analysis.facts import Facts
from definable.errors import TooLarge
from definable.language.open_terms import is_surely_positive
from definable.logic.signs import NON_NEGATIVE, NON_POSITIVE, POSITIVE, Signs
from definable.sizes.counts import has_turns
from definable.sizes.exact.formulas import Conjunct, conjuncts
from definable.syntax import build, indexed
from definable.syntax.indexed import ROLES
from definable.syntax.nodes import ATOMS, BOUND, INDEXED, INPUT, OPEN, PARTIAL, QUANTIFIERS, Node, Op
from definable.syntax.walk import fold, free_variables, rewrite, substitute

_OPAQUE = INDEXED | QUANTIFIERS


@dataclass(frozen=True)
class Knowledge:
    """Tests that hold. One with indices holds for each entry of the arrays that it reads."""

    tests: tuple[Conjunct, ...] = ()

    def assuming(self, *formulas: Node) -> Knowledge:
        """Only their plain conjuncts are kept."""
        added = [test for formula in formulas for test in _plain_tests(formula) if test not in self.tests]
        return Knowledge((*self.tests, *added)) if added else self

    def signs(self, term: Node) -> Signs:
        """Those that it can have where it is defined."""
        return _signs(self, term)

    def value(self, term: Node) -> Node:
        """The number that it is known to be, or else the term."""
        piece = Slice(self, term)
        values = piece.facts.range_of(piece.plain)
        return (
            build.num(values.low) if isinstance(values.low, Fraction) and values.low == values.high else term
        )

    @cached_property
    def _by_leaf(self) -> dict[Node, list[Node]]:
        found: dict[Node, list[Node]] = {}
        for indices, test in self.tests:
            for leaf in () if indices else _leaves(test):
                found.setdefault(leaf, []).append(test)
        return found

    def near(self, nodes: Iterable[Node]) -> list[Node]:
        """The tests without indices that share a variable, an entry or a loop with these nodes."""
        leaves = dict.fromkeys(leaf for node in nodes for leaf in _leaves(node))
        return list(dict.fromkeys(test for leaf in leaves for test in self._by_leaf.get(leaf, ())))

    def about(self, leaf: Node) -> Iterator[Node]:
        """Tests that hold for a term which the analysis cannot look into."""
        if leaf.op is Op.ENTRY:
            for indices, test in self.tests:
                for scalar in indexed.scalars(test) if indices else ():
                    if indexed.array_of(scalar) is indexed.array_of(leaf):
                        yield indexed.at(test, dict(zip(indexed.places_of(scalar), indexed.places_of(leaf))))
        elif leaf.op is Op.OVER:
            signs, is_product = self.signs(leaf.body), leaf.value is Op.MUL
            is_full = is_product or has_turns(leaf.args[0])
            if signs <= NON_NEGATIVE and (is_full or leaf.value is Op.ADD):
                yield (build.gt if is_full and signs == POSITIVE else build.ge)(leaf)
            elif signs <= NON_POSITIVE and not is_product and (is_full or leaf.value is Op.ADD):
                yield build.le(leaf)
        elif leaf.flags == OPEN and is_surely_positive(leaf):
            yield build.ge(leaf, build.ONE)


@lru_cache(maxsize=4096)
def _leaves(node: Node) -> list[Node]:
    return list(Slice(Knowledge(), node).variables)


@lru_cache(maxsize=1024)
def _plain_tests(formula: Node) -> list[Conjunct]:
    try:
        return list(filter(is_plain, conjuncts(formula)))
    except TooLarge:
        return []


def is_plain(part: Conjunct) -> bool:
    """Whether it is one test that is always defined, and says the same of each entry of its arrays."""
    test = part.formula
    if test.flags & PARTIAL or (test.body if test.op is Op.NOT else test).op not in ATOMS:
        return False
    if not part.indices:
        return all(map(indexed.is_fresh, indexed.free_indices(test)))
    entries = [scalar for scalar in indexed.scalars(test) if scalar.op is Op.ENTRY]
    rest = rewrite(test, lambda n: indexed.array_of(n) if n.op is Op.ENTRY else n)
    return (
        all(indexed.covers(part.indices, entry) for entry in entries)
        and indexed.free_indices(test) == set(part.indices)
        and not indexed.free_indices(rest)
    )


@lru_cache(maxsize=4096)
def _signs(known: Knowledge, term: Node) -> Signs:
    piece = Slice(known, term)
    return piece.facts.term_signs(piece.plain)


class Slice:
    """A term or a formula with a variable in place of each entry, open size, loop and quantifier.

    What is equivalent to `plain` for all values of the variables is, after `back`, equivalent to the node.
    """

    def __init__(self, known: Knowledge, node: Node, bound_as_inputs: bool = False) -> None:
        self._known, self._bound_as_inputs = known, bound_as_inputs
        self.variables: dict[Node, Node] = {}
        self.plain = self.of(node)
        self._own = list(self.variables)

    def of(self, node: Node) -> Node:
        def visit(part: Node, args: list[Node]) -> Node:
            if args or (part.op is not Op.VAR and part.op not in _OPAQUE):
                return build.rebuild(part, args)
            if part not in self.variables:
                roles = part.flags & ROLES
                roles = roles & ~BOUND | INPUT if self._bound_as_inputs and roles & BOUND else roles
                self.variables[part] = build.fresh("t", roles or OPEN)
            return build.gt(self.variables[part]) if part.is_formula else self.variables[part]

        return fold(node, visit, lambda part: part.op not in _OPAQUE)

    @cached_property
    def domain(self) -> Node:
        """What is known of its variables, and of those that they are compared with."""
        own = [test for leaf in self._own for test in self._known.about(leaf)]
        direct = self._known.near([*self._own, *own])
        return build.and_(*map(self.of, [*direct, *self._known.near(direct), *own]))

    @cached_property
    def facts(self) -> Facts:
        return Facts.of(self.domain)

    def hides(self, scalar: Node) -> bool:
        """Whether another of its variables stands for something that reads the array of this scalar."""
        array = indexed.array_of(scalar)
        others = [leaf for leaf in self._own if leaf is not scalar]
        return any(array in map(indexed.array_of, indexed.scalars(leaf, array.flags)) for leaf in others)

    def back(self, node: Node) -> Node:
        """The variable of a formula is 1 where that holds, and otherwise −1."""
        originals = {variable: leaf for leaf, variable in self.variables.items()}

        def visit(part: Node, args: list[Node]) -> Node:
            if (leaf := originals.get(part)) is not None:
                return build.if_(leaf, build.ONE, build.MINUS_ONE) if leaf.is_formula else leaf
            if part.op in ATOMS and len(read := free_variables(part)) == 1 and originals[read[0]].is_formula:
                outcomes = [substitute(part, {read[0]: value}) for value in (build.ONE, build.MINUS_ONE)]
                return build.if_(originals[read[0]], *outcomes)
            return build.rebuild(part, args)

        return fold(node, visit)
