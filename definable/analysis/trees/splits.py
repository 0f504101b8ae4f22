"""The splits of a hypothesis: tests that compare one of a few features with a threshold."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from definable.analysis.choices import Choice, listed_choices
from definable.analysis.linear import combination, summands
from definable.errors import TooLarge
from definable.syntax import build
from definable.syntax.linking import linked_groups
from definable.syntax.nodes import ATOMS, BOUND, BRANCH, INPUT, PARAM, PARTIAL, VARIABLE, Node, Op, postorder
from definable.syntax.walk import fold, is_compound, is_mixed, substitute

_MOST_CASES = 4096
_SPARE_PARAMETERS = 3  # beyond one for each input: a feature, a direction and a threshold


class WithGaps(NamedTuple):
    """A term of the inputs, with the rows that pass a test put below all its values, or above them."""

    term: Node
    test: Node
    is_below: bool


Feature = Node | WithGaps
Chain = tuple[Feature, bool]  # with whether the test holds for the feature's large values
_Case = tuple[Feature, bool, bool]  # a chain, and whether the test is strict; or 0 and a constant truth value
_CONSTANT_CASES = frozenset((build.ZERO, value, False) for value in (True, False))
_Literal = tuple[Hashable, bool]  # a test, and whether it is meant or its negation


class Split(NamedTuple):
    """In each case of its parameters, `test` is constant or follows one of the chains.

    An oblique split has no chains. It is one polynomial inequality.
    """

    test: Node
    chains: frozenset[Chain]
    cases: int  # the chains, counted apart where a tie goes both ways, and the constant outcomes

    @property
    def features(self) -> frozenset[Feature]:
        return frozenset(feature for feature, _ in self.chains)


class SplitReader:
    """Puts a marker, a test of a fresh variable of role BOUND, in the place of each split."""

    def __init__(self, parameter_domain: Node, inputs: int) -> None:
        self._domain, self._most_parameters = parameter_domain, inputs + _SPARE_PARAMETERS
        self.splits: dict[Node, Split] = {}  # by marker
        self._markers: dict[Hashable, Node] = {}
        self._found: dict[Node, Node | None] = {}
        self._parameters: dict[Node, frozenset[Node] | None] = {}
        self._tables: dict[Hashable, tuple[frozenset[_Case], _Literal] | None] = {}
        self._stand_ins: list[Node] = []

    def skeleton(self, formula: Node) -> Node:
        """A formula without quantifiers, with markers for its largest splits."""

        def enter(node: Node) -> bool:
            may_hold_tests = node.is_formula or bool(node.flags & BRANCH)
            return may_hold_tests and is_mixed(node) and self._marker(node) is None

        return fold(formula, self._visit, enter)

    def _visit(self, node: Node, args: list[Node]) -> Node:
        if not args:
            return (self._marker(node) if is_mixed(node) else None) or node
        if node.op in (Op.AND, Op.OR) and len(args) > 2:
            args = self._with_groups_marked(node, args)
        return build.rebuild(node, args)

    def _with_groups_marked(self, junction: Node, args: list[Node]) -> list[Node]:
        """A split that is a conjunction has been flattened into the conjunction around it."""
        for places in self._groups(junction):
            part = build.rebuild(junction, [junction.args[place] for place in places])
            if len(places) > 1 and is_mixed(part) and (marker := self._marker(part)):
                args = [marker if place in places else arg for place, arg in enumerate(args)]
        return args

    def _groups(self, junction: Node) -> list[list[int]]:
        """The places of its parts, grouped by shared parameters."""
        groups: dict[int, list[int]] = {}
        for place, group in enumerate(linked_groups([self._few_parameters(a) or () for a in junction.args])):
            groups.setdefault(group, []).append(place)
        return list(groups.values())

    def _marker(self, node: Node) -> Node | None:
        if not node.is_formula or node.op is Op.NOT or node.flags & PARTIAL:
            return None
        if node not in self._found:
            self._found[node] = self._new_marker(node)
        return self._found[node]

    def _new_marker(self, node: Node) -> Node | None:
        if chains := _chains_of(node):
            key, positive = _literal(node)
        elif (table := self._by_cases(node)) is not None:
            chains, (key, positive) = table
        elif node.op in (Op.GE, Op.GT) and not node.flags & ~VARIABLE:
            key, positive = _literal(node)
        else:
            return None
        if key not in self._markers:
            self._markers[key] = marker = build.ge(build.fresh("s", BOUND))
            real = frozenset((f, rising == positive) for f, rising, _ in chains - _CONSTANT_CASES)
            self.splits[marker] = Split(node, real, len(chains))
        return self._markers[key] if positive else build.not_(self._markers[key])

    @cached_property
    def _listed(self) -> dict[Node, Choice]:
        return listed_choices(self._domain)

    def _few_parameters(self, root: Node) -> frozenset[Node] | None:
        """The parameters of what could be one split, and otherwise None."""
        met = itertools.count(1)

        def is_small(node: Node) -> bool:  # a split of its own beneath a term makes this a tree
            return not (node.op is Op.IF and is_mixed(node.args[0])) and not _chains_by_branching(node)

        def visit(node: Node, below: list[frozenset[Node] | None]) -> frozenset[Node] | None:
            if node.op is Op.VAR and node.flags & PARAM and next(met) > self._most_parameters:
                raise TooLarge  # the rest of a network need not be read
            if not below:
                return frozenset() if not node.flags & PARAM else None if node.args else frozenset([node])
            known = [part for part in below if part is not None]
            union = frozenset[Node]().union(*known)
            return union if len(known) == len(below) and len(union) <= self._most_parameters else None

        try:
            return fold(root, visit, lambda n: bool(n.flags & PARAM) and is_small(n), self._parameters)
        except TooLarge:
            return self._parameters.setdefault(root, None)

    def _by_cases(self, node: Node) -> tuple[frozenset[_Case], _Literal] | None:
        """Try each value of the parameters that select. Splits of one form share the work."""
        if (found := self._few_parameters(node)) is None:
            return None
        if node.op in (Op.AND, Op.OR) and len(self._groups(node)) > 1:  # such as a split beside its leaf
            return None
        parameters = sorted(found, key=lambda parameter: parameter.order)
        choices = dict.fromkeys(self._listed[a] for a in parameters if a in self._listed)
        own = [choice for choice in choices if found.issuperset(choice.variables)]
        self._stand_ins += [build.fresh("a", PARAM) for _ in parameters[len(self._stand_ins) :]]
        names = dict(zip(parameters, self._stand_ins))
        form = substitute(node, names), tuple(Choice(tuple(map(names.__getitem__, v)), r) for v, r in own)
        if form not in self._tables:
            self._tables[form] = _table(*form)
        if (table := self._tables[form]) is None:
            return None
        chains, (key, positive) = table
        return chains, ((key, *parameters), positive)


def _literal(test: Node) -> _Literal:
    """One key for a defined inequality and its negation."""
    if test.op is Op.NOT:
        key, positive = _literal(test.body)
        return key, not positive
    if test.op not in ATOMS:
        return None, test is build.TRUE
    return (test.args, True) if test.op is Op.GE else (test.args[::-1], False)


def _reversed(chains: frozenset[_Case]) -> frozenset[_Case]:
    return frozenset((f, not rising, f is not build.ZERO and not strict) for f, rising, strict in chains)


def _chains_by_branching(node: Node) -> bool:
    return node.op in ATOMS and any(side.op is Op.IF for side in node.args) and bool(_chains_of(node))


def _chains_of(test: Node) -> frozenset[_Case]:
    """The chains of an inequality whose feature is fixed, or is picked by tests of the parameters alone."""
    if test.op is Op.NOT:
        return _reversed(_chains_of(test.body))
    if test.op not in (Op.GE, Op.GT) or not test.flags & INPUT:
        return frozenset()
    (left, right), strict = test.args, test.op is Op.GT
    if not (left.flags & INPUT and right.flags & INPUT) and Op.IF in (left.op, right.op):
        sides = [(left, Fraction(1))] if left.flags & INPUT else [(right, Fraction(-1))]
    else:
        sides = [(term, weight) for term, weight in summands(build.gap(test)).items() if term.flags & INPUT]
    if not any(term.flags & PARAM for term, _ in sides):
        return frozenset([(*_chain(dict(sides)), strict)] if sides else [])
    if len(sides) > 1:
        return frozenset()
    (term, weight), seen = sides[0], dict[Node, None]()
    rising, pending, chains = weight > 0, [term], set[_Case]()
    while pending:
        if (term := pending.pop()).op is Op.VAR and term.flags & INPUT:
            chains.add((term, rising, strict))
        elif term.op is Op.IF and term.flags & PARAM and not term.args[0].flags & INPUT:
            pending += () if term in seen else term.args[1:]
            seen[term] = None
        elif features := _with_gaps(term):
            chains.update((feature, rising, strict) for feature in features)
        elif is_mixed(term):
            return frozenset()
        elif weights := {t: w * weight for t, w in summands(term).items() if t.flags & INPUT}:
            chains.add((*_chain(weights), strict))
        else:
            chains |= _CONSTANT_CASES
    return frozenset(chains if chains - _CONSTANT_CASES else ())


def _with_gaps(term: Node) -> list[WithGaps]:
    """The two orders of a term in which the parameters stand in for a feature on some rows."""
    if term.op is not Op.IF or not term.flags & PARAM or term.args[0].flags & PARAM:
        return []
    test, stand_in, feature = term.args
    if stand_in.flags & INPUT:
        test, stand_in, feature = build.not_(test), feature, stand_in
    if stand_in.flags & INPUT or feature.flags & PARAM:
        return []
    return [WithGaps(feature, test, is_below) for is_below in (True, False)]


def _chain(weights: dict[Node, Fraction]) -> Chain:
    terms = sorted(weights, key=lambda term: term.order)
    return combination({term: weights[term] / weights[terms[0]] for term in terms}), weights[terms[0]] > 0


def _table(formula: Node, listed: tuple[Choice, ...]) -> tuple[frozenset[_Case], _Literal] | None:
    """The chains of all cases, and a key that the negated formula shares. None if a case is no chain."""
    taken = {variable for choice in listed for variable in choice.variables}
    choices = [*listed, *[choice for choice in _compared(formula) if choice.variables[0] not in taken]]
    if not choices or math.prod(len(choice.rows) for choice in choices) > _MOST_CASES:
        return None
    variables = [variable for choice in choices for variable in choice.variables]
    chains: set[_Case] = set()
    literals = []
    for rows in itertools.product(*[choice.rows for choice in choices]):
        case = substitute(formula, dict(zip(variables, itertools.chain(*rows))))
        if not (own := _CONSTANT_CASES if case in (build.TRUE, build.FALSE) else _chains_of(case)):
            return None
        chains |= own
        literals.append(_literal(case))
    positive = literals[0][1]
    key = tuple(choices), tuple((test, meant == positive) for test, meant in literals)
    return (frozenset(chains), (key, positive)) if chains - _CONSTANT_CASES else None


def _compared(formula: Node) -> list[Choice]:
    """A parameter that is only compared with numbers has a case for each of them, and for each gap."""
    numbers: dict[Node, set[Fraction]] = {}
    others: set[Node] = set()
    for node in postorder(formula, within=PARAM):
        values = [arg.value for arg in node.args if arg.op is Op.NUM]
        for arg in node.args if not is_compound(node) else ():
            if node.op in ATOMS and arg.op is Op.VAR and arg.flags & PARAM and values:
                numbers.setdefault(arg, set()).update(values)
            else:
                others.add(arg)
    choices = []
    for parameter in sorted(numbers.keys() - others, key=lambda node: node.order):
        marks = sorted(numbers[parameter])
        values = [*marks, *[(a + b) / 2 for a, b in itertools.pairwise(marks)], marks[0] - 1, marks[-1] + 1]
        choices.append(Choice((parameter,), tuple((build.num(value),) for value in values)))
    return choices
