"""Classes on a line: few changes of label mean a small dimension."""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.bounds.outcome import Bound
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.cuts import cut_of, has_input, is_test
from definable.bounds.structural.normal_form.switches import Union
from definable.bounds.structural.rules.alternations import Words, either, intersection, least
from definable.bounds.structural.rules.sign_changes import Counted, words_of_test
from definable.bounds.structural.rules.walks import by_walks, dependences
from definable.reason import Phrase, Reason, clauses, listing, phrase
from definable.syntax import build
from definable.syntax.nodes import INPUT, Node, Op
from definable.syntax.walk import atoms, fold, free_variables, is_compound

_LONGEST_SPELLED = 10


def line(union: Union) -> Bound | None:
    along = feature_of([test for case in union.cases for test in case.tests])
    if along is None:
        return None
    options = [Words.of(0, label) for label in union.trivial]
    steps: list[Reason] = []
    for case in union.cases:
        if (found := changes_along(case.formula, along, case.facts)) is None:
            return None
        options.append(found.words)
        steps += found.steps
    words = either(options)
    shown = phrase("the formula reads the inputs only through t, which is {}", along)
    reason = Reason(
        f"VC ≤ {min(words)}",
        conditions=(
            f"n = {min(words)}, since no hypothesis gives {min(words) + 1} increasing points "
            f"the labels {_missed(words)}",
        ),
        steps=tuple(dict.fromkeys(steps)),
        by=theorems.ALTERNATIONS,
        objects=(shown,),
    )
    return Bound(reason, min(words))


def _missed(words: Words) -> str:
    """The start of the shortest alternation that does not occur."""
    pattern = ("10" if words.from_one <= words.from_zero else "01") * _LONGEST_SPELLED
    return pattern[: min(min(words), _LONGEST_SPELLED) + 1] + "…" * (min(words) > _LONGEST_SPELLED)


class Changes(NamedTuple):
    """How a formula, and each of its tests, can change along a feature."""

    formula: Node
    along: Poly
    words: Words
    own: dict[Node, Counted]  # for the tests that read an input
    parts: dict[Node, Words]  # for each subformula, by its gaps
    by_walks: bool = False

    @property
    def steps(self) -> tuple[Reason, ...]:
        alike: dict[Counted, list[Node]] = {}
        for test, found in self.own.items():
            alike.setdefault(found, []).append(test)
        each = tuple(
            Reason(words.described, by=by, objects=(why,), about=self._about(tests))
            for (words, by, why), tests in alike.items()
        )
        if is_test(self.formula):
            return each
        by, why = theorems.COMBINED_CHANGES, Phrase("that is the sum of the changes of its distinct tests")
        if self.by_walks:
            by, why = theorems.WALKS, dependences(list(self.own))
        elif self.parts[self.formula].within(self.words):
            inner = [(part, words) for part, words in self.parts.items() if not is_test(part)][:-1]
            counts = clauses(phrase(f"for {{}}, {words.described}", part) for part, words in inner)
            why = (
                phrase("the gaps are added up from the inside: {}", counts)
                if inner
                else Phrase("the gaps are added up")
            )
        return (
            Reason(
                self.words.described, steps=each, by=by, objects=(why,), about=self._about([self.formula])
            ),
        )

    def _about(self, formulas: list[Node]) -> Phrase:
        return phrase(
            f"{'each of ' * (len(formulas) > 1)}{{}}, along t = {{}}", listing(formulas), self.along
        )


def feature_of(tests: list[Node]) -> Poly | None:
    """The one function of the inputs that all the tests may depend on."""
    moving = [test for test in tests if has_input(test)]
    first = cut_of(moving[0]).in_one_feature if moving else None
    if first and all((found := cut_of(test).in_one_feature) and found[0] == first[0] for test in moving):
        return first[0]
    generators: dict[Node, None] = {}
    variables: dict[Node, None] = {}
    for test in moving:
        generators.update((g, None) for g in cut_of(test).poly.generators if has_input(g))
        variables.update(dict.fromkeys(free_variables(test, INPUT)))
        if len(generators) > 1 and len(variables) > 1:
            return None
    if len(generators) == 1 and all(cut_of(test).separated for test in moving):
        return Poly.generator(next(iter(generators)))
    return Poly.generator(next(iter(variables))) if len(variables) == 1 else None


def words_along(formula: Node, along: Poly, facts: CaseFacts) -> Words | None:
    found = changes_along(formula, along, facts)
    return None if found is None else found.words


def changes_along(formula: Node, along: Poly, facts: CaseFacts) -> Changes | None:
    own: dict[Node, Words] = {}
    counted: dict[Node, Counted] = {}
    for atom in [formula] if formula.op in (Op.GE, Op.GT, Op.EQ) else atoms(formula):
        if has_input(atom):
            if (found := words_of_test(atom, along, facts)) is None:
                return None
            counted[atom] = found
        own[atom] = counted[atom].words if atom in counted else Words.of(0)

    def visit(node: Node, args: list[Words]) -> Words:
        if not args:
            return own[node] if node in own else Words.of(0, node is build.TRUE)
        if node.op is Op.AND:
            return reduce(intersection, args)
        complements = [words.complement for words in args]
        return complements[0] if node.op is Op.NOT else reduce(intersection, complements).complement

    parts: dict[Node, Words] = {}
    words = fold(formula, visit, is_compound, parts)
    if is_test(formula):
        return Changes(formula, along, words, counted, parts)
    words = least(words, _by_cuts(formula, own))
    walked = least(words, by_walks(formula, own) or words) if words.changes > 1 else words
    return Changes(formula, along, walked, counted, parts, walked != words)


def _by_cuts(formula: Node, own: dict[Node, Words]) -> Words:
    """The label changes only where a cut does. This counts a cut once, however often it is used."""
    changes = {}
    for atom, words in own.items():
        p = cut_of(atom).poly
        changes[atom.op is Op.EQ, -p if atom.op is Op.GT else p] = words.changes

    def far_left(node: Node, args: list[bool | None]) -> bool | None:
        if not args:
            return own[node].first if node in own else node is build.TRUE
        if node.op is Op.NOT:
            return None if args[0] is None else not args[0]
        deciding = node.op is Op.OR
        return deciding if deciding in args else None if None in args else not deciding

    return Words.of(sum(changes.values()), fold(formula, far_left, is_compound))
