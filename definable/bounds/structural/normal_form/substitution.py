"""From a formula to its normal form, which has at least the same labelings."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.connectives import branching, merged
from definable.bounds.structural.normal_form.cuts import UNIT, fresh_term, make_test, negated, opaque_test
from definable.bounds.structural.normal_form.peeling import (
    LOGARITHMS,
    PEELED,
    by_ordered_branches,
    by_signed_options,
    widened,
    with_inputs_in_exponent,
)
from definable.bounds.structural.normal_form.terms import (
    expanded,
    with_floors_opened,
    with_logarithms_opened,
    with_named_coefficients,
    with_sums_opened,
)
from definable.errors import TooLarge
from definable.logic.cases import polynomial_form
from definable.logic.domains import defined
from definable.reason import Phrase, Reason, clauses, listing, phrase
from definable.syntax import build
from definable.syntax.build import and_, or_
from definable.syntax.nodes import ATOMS, BRANCH, INPUT, PARAM, PARTIAL, QUANTIFIERS, Node, Op, postorder
from definable.syntax.walk import fold, free_variables, is_mixed, substitute

_SPARE_ATOMS = 60
_SPARE_TESTS, _TESTS_A_NODE = 300, 2  # nested branches can have exponentially many cases
_FACTORED_TERMS, _MOST_STEPS, _MOST_SENTENCES = 120, 8, 16
_MOST_LISTED = 6  # combinations of the values of listed inputs

_LISTED = Reason(
    "each test that reads a listed input is split by its values", by=theorems.EQUIVALENT, leads=True
)
_NAMED = Reason("long coefficients become new parameters", by=theorems.NAMED_COEFFICIENTS)
_CARRIED = Reason("the whole part of a sum is taken apart", by=theorems.WHOLE_PARTS)
_QUOTIENT = Reason("a quotient is read as a product", by=theorems.QUOTIENTS)


BlockRule = Callable[["Normaliser", tuple[Node, ...], Node], Node | None]


class Style(Enum):
    """No one normal form suits every rule, so each is tried."""

    CASES = auto()  # abs, max, if, roots and quotients that mix inputs with parameters become cases
    FACTORED = auto()  # so do the factors of a test
    WHOLE = auto()  # they stay, and no tests are merged, for the rule of the line
    LISTED = auto()  # as in CASES, and each value of a listed input, such as a label, is a case


class Normaliser:
    """`block` gives the normal form of an ∃ block, from its variables and its body, or None."""

    def __init__(self, style: Style, facts: CaseFacts, block: BlockRule = lambda *_: None) -> None:
        self.style, self.facts, self._block = style, facts, block
        self._used: list[tuple[Reason, dict[Phrase, None]]] = []  # each step on the way, and where it applied
        self.aliases: dict[Node, Node] = {}  # the copies of variables in those steps
        self.other_styles: set[Style] = set()  # those that would give another result
        self._done: dict[Node, Node] = {}
        self._tests_left = _SPARE_TESTS

    def note(self, step: Reason, *objects: Phrase) -> None:
        if not self._used or self._used[-1][0] != step:
            self._used.append((step, {}))
        self._used[-1][1].update(dict.fromkeys(objects))

    def take_steps(self) -> tuple[Reason, ...]:
        """Those since the last call, in order. If there are many, the uses of one statement are joined."""
        used, self._used = self._used, []
        if len(used) > _MOST_STEPS:
            joined: dict[Reason, dict[Phrase, None]] = {}
            for step, uses in used:
                joined.setdefault(step, {}).update(uses)
            used = list(joined.items())
        return tuple(
            replace(step, objects=(*step.objects, *_in_few_sentences(list(uses)))) for step, uses in used
        )

    def formula(self, formula: Node) -> Node:
        self._tests_left += _TESTS_A_NODE * len(postorder(formula))
        plain = self._connected(formula)
        simpler = plain if self.style is Style.WHOLE else merged(plain)
        if simpler is not plain:
            self.other_styles.add(Style.WHOLE)
        return simpler

    def _connected(self, formula: Node) -> Node:
        return _mapped(formula, self._part, self._done)

    def _part(self, node: Node) -> Node:
        if node.op in ATOMS:
            return self._atom(node)
        if node.op not in QUANTIFIERS:
            return node
        body = node.body if node.op is Op.EXISTS else build.not_(node.body)
        result = self._block(self, node.variables, body) if is_mixed(node) else None
        if result is None:
            return opaque_test(node)
        return result if node.op is Op.EXISTS else negated(result)

    def _by_listed_input(self, atom: Node) -> Node | None:
        listed = self.facts.listed
        if not 0 < len(listed) <= _MOST_LISTED or math.prod(map(len, listed.values())) > _MOST_LISTED:
            return None
        if (x := next(filter(listed.__contains__, free_variables(atom, INPUT)), None)) is None:
            return None
        self.other_styles.add(Style.LISTED)
        if self.style is not Style.LISTED:
            return None
        tests = [substitute(atom, {x: value}) for value in listed[x]]
        each = (phrase("{} for {}", test, build.eq(x, value)) for test, value in zip(tests, listed[x]))
        self.note(_LISTED, phrase("{} is {}", atom, listing(each)))
        *cases, result = map(self._connected, tests)
        for value, case in reversed(list(zip(listed[x], cases))):
            result = branching(make_test(Op.EQ, Poly.of(build.sub(x, value))), case, result)
        return result

    def _atom(self, atom: Node) -> Node:
        if (cases := self._by_listed_input(atom)) is not None:
            return cases
        gap = build.gap(atom)
        if not gap.flags & PARTIAL:
            return self._comparison(atom.op, gap)
        if (quotient := self._quotient(atom.op, gap)) is not None:
            return quotient
        domain = self._connected(defined(gap))
        return domain if domain is build.FALSE else and_(domain, self._comparison(atom.op, gap))

    def _comparison(self, op: Op, gap: Node, may_split: bool = True) -> Node:
        """The normal form of `gap op 0`, where `gap` is defined."""
        self._tests_left -= 1
        if self._tests_left < 0:
            raise TooLarge("there are too many cases to write out")
        try:
            p = expanded(gap)
        except TooLarge:
            named = self._test(op, with_named_coefficients(gap))
            self.note(_NAMED, _becomes(op, gap, named))
            return named
        mixed = [generator for generator in p.generators if is_mixed(generator)] if is_mixed(gap) else []
        if mixed and (inner := widened(op, p, self.facts)) is not None:
            change = _becomes(op, gap, inner)
            self.note(PEELED, phrase("{}, where f(t) is {}", change, *mixed) if len(mixed) == 1 else change)
            return self._connected(inner)
        if mixed and (parted := with_logarithms_opened(p, self.facts)) is not None:
            self.note(LOGARITHMS, _becomes(op, gap, build.atom(op, parted)))
            return self._comparison(op, parted, may_split)
        if mixed and (carried := with_floors_opened(p)) is not None:
            self.note(_CARRIED, _becomes(op, gap, build.atom(op, carried)))
            return self._comparison(op, carried)
        if mixed and (opened := with_sums_opened(p)) is not p:
            return self._test(op, opened)
        if mixed and (logarithms := with_inputs_in_exponent(op, p, mixed, self.facts)) is not None:
            self.other_styles.add(Style.WHOLE)
            if self.style is not Style.WHOLE:
                self.note(LOGARITHMS, _becomes(op, gap, logarithms))
                return self._connected(logarithms)
        if may_split and any(generator.flags & (BRANCH | PARTIAL) for generator in mixed):
            self.other_styles.add(Style.WHOLE)
            if self.style is not Style.WHOLE:
                options = by_signed_options(op, p, mixed, self.facts)
                if (options := options or by_ordered_branches(op, p, mixed, self.facts)) is not None:
                    self._tests_left -= len(p.terms) * p.degree() // _TESTS_A_NODE
                    return self._connected(options)
                if (cases := _cases(op, gap, mixed)) is not None:
                    return _mapped(cases, self._case)
        if not mixed and is_mixed(gap) and (product := self._factored(op, p)) is not None:
            return product
        return self._test(op, p)

    def _case(self, part: Node) -> Node:
        if part.op in ATOMS:
            return self._comparison(part.op, build.gap(part), may_split=False)
        return self._part(part)

    def _test(self, op: Op, p: Poly) -> Node:
        return self.facts.simplified(make_test(op, p))

    def _factored(self, op: Op, p: Poly) -> Node | None:
        """Cases for the factors that are repeated, or hold only inputs or only parameters."""
        if len(p.terms) > _FACTORED_TERMS or p.degree() < 2:
            return None
        number, factors = p.factor()
        kept = [f for f, times in factors if times % 2 and f.flags & INPUT and f.flags & PARAM]
        if len(kept) == len(factors) and all(times == 1 for _, times in factors):
            return None
        self.other_styles.add(Style.FACTORED)
        if self.style is not Style.FACTORED:
            return None
        core = math.prod(kept, start=UNIT * number)
        plain, flipped = self._test(op, core), self._test(op, -core)
        for factor, times in factors:
            if factor in kept:
                continue
            zero = self._test(Op.EQ, factor)
            if times % 2 and op is not Op.EQ:
                above, below = self._test(Op.GT, factor), self._test(Op.GT, -factor)
                plain, flipped = (
                    or_(and_(above, plain), and_(below, flipped)),
                    or_(and_(above, flipped), and_(below, plain)),
                )
            plain, flipped = (
                and_(negated(zero), side) if op is Op.GT else or_(zero, side) for side in (plain, flipped)
            )
        return plain

    def _quotient(self, op: Op, gap: Node) -> Node | None:
        """One test for a quotient and its domain, which keeps the changes along a line few."""
        if self.style is not Style.WHOLE or op is Op.EQ:
            return None
        inverses = [node for node in postorder(gap, within=PARTIAL) if node.op not in (Op.ADD, Op.MUL)]
        if len(inverses) != 1 or inverses[0].op is not Op.INV or not is_mixed(inverses[0]):
            return None
        coefficients = expanded(gap).coefficients(inverses[0])
        if len(coefficients) != 2:
            return None
        below = expanded(inverses[0].args[0])
        level, above = coefficients
        if op is Op.GE and (level.constant or 0) < 0:
            level = -Poly.of(build.exp(build.fresh("c", PARAM)))  # a small ε leaves it negative
        elif op is Op.GE:
            level += fresh_term(PARAM) ** 2
        product = self._test(Op.GT, (level * below + above) * below)
        self.note(_QUOTIENT, phrase("{}, where q is {}", _becomes(op, gap, product), below))
        return product

    def at(self, formula: Node, values: dict[Node, Node]) -> Node:
        """A normal form with values in place of some parameters."""

        def change(atom: Node) -> Node:
            changed = substitute(atom, values)
            self._tests_left += _TESTS_A_NODE
            return atom if changed is atom else self._connected(changed)

        return _mapped(formula, change)


def _in_few_sentences(uses: list[Phrase]) -> list[Phrase]:
    return uses if len(uses) <= _MOST_SENTENCES else [clauses(uses)]


def _becomes(op: Op, gap: Node, result: Node) -> Phrase:
    return phrase("{} becomes {}", build.atom(op, gap), result)


def _mapped(formula: Node, change: Callable[[Node], Node], done: dict[Node, Node] | None = None) -> Node:
    """Put a normal form in place of each atom and each quantified part."""
    negations: dict[Node, Node] = {}

    def visit(node: Node, args: list[Node]) -> Node:
        if args:
            return negated(args[0], negations) if node.op is Op.NOT else build.rebuild(node, args)
        return change(node)

    return fold(formula, visit, lambda node: node.op in (Op.AND, Op.OR, Op.NOT), done)


def _cases(op: Op, gap: Node, mixed: list[Node]) -> Node | None:
    widest = 4 * len(postorder(mixed[0])) if len(mixed) == 1 else 0
    try:
        return polynomial_form(build.atom(op, gap), is_mixed, _SPARE_ATOMS + widest)
    except TooLarge:
        return None
