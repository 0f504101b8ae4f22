"""Classes that read their parameters through one term, the score.

The changes of label along it are counted by the rule of the line, with inputs and parameters exchanged.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.analysis.choices import listed_values
from definable.analysis.cores import CORE, over_scores
from definable.analysis.facts import Facts
from definable.analysis.form import class_form
from definable.analysis.neighborhood.parts import FixedColumn
from definable.bounds.growth import BinomialSum
from definable.bounds.outcome import Bound
from definable.bounds.prepared import Prepared
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.substitution import Normaliser, Style
from definable.bounds.structural.normal_form.switches import least_bound
from definable.bounds.structural.rules.alternations import FALLING, RISING, Words, either
from definable.bounds.structural.rules.line import Changes, changes_along, feature_of
from definable.errors import TooLarge
from definable.logic.domains import defined, guarded
from definable.reason import Phrase, Reason, listing, phrase
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import INPUT, PARAM, QUANTIFIER, VARIABLE, Node, postorder
from definable.syntax.walk import atoms, conjuncts, free_variables, substitute

_MOST_NODES, _MOST_SCORES, _MOST_LISTED = 2_000, 4, 6

BestRule = Callable[[Prepared], Bound | None]


class AlongScore(NamedTuple):
    """How the label can change along a score, at any input."""

    score: Node  # the given one, or a function of it through which the normal form reads it
    words: Words
    steps: tuple[Reason, ...]

    def level_test(self, score: Node, level: Node, has_moves: bool) -> Node | None:
        """Under moves the label must be monotone in the score, and the test goes the same way."""
        if not has_moves or self.words.within(RISING):
            return build.ge(score, level)
        return build.le(score, level) if self.words.within(FALLING) else None


def one_score(best: BestRule, prepared: Prepared) -> Bound | None:
    """`best` bounds the class that compares the score with a level."""
    definition = prepared.definition
    if prepared.size > _MOST_NODES:
        return None
    if not prepared.formula.flags & QUANTIFIER:
        return least_bound([*_of_parameters(prepared), *_of_points(prepared.formula, prepared, best)])
    if definition is None or definition.hypothesis.flags & QUANTIFIER:
        return None
    return least_bound(_of_points(definition.hypothesis, prepared, best))


def _domains(definition: Definition | None) -> tuple[Node, Node]:
    return (definition.input_domain, definition.parameter_domain) if definition else (build.TRUE, build.TRUE)


def _of_parameters(prepared: Prepared) -> Iterator[Bound]:
    """From the scores that read no input, and so have pseudo-dimension 1."""
    known = Facts.of(_domains(prepared.definition)[1])
    for score in _sole_terms(prepared):
        if along := along_score(
            substitute(prepared.formula, {score: CORE}), score, *_domains(prepared.definition)
        ):
            changes, is_total = along.words.changes, known.simplified(defined(score)) is build.TRUE
            growth = BinomialSum(1, changes, int(not is_total)) if changes else BinomialSum(1)
            domain = "is always defined" if is_total else "may be undefined"
            shown = phrase(f"s is {{}}, which reads no input and {domain}, and c = {changes}", along.score)
            steps = (*prepared.steps, *along.steps)
            reason = Reason(f"Π(m) ≤ {growth}", steps=steps, by=theorems.ONE_SCORE, objects=(shown,))
            yield Bound(reason, growth=growth)


def _sole_terms(prepared: Prepared) -> list[Node]:
    """The terms of the parameters alone outside which no parameter occurs, the largest first."""
    terms = [
        node for node in postorder(prepared.formula) if node.flags & VARIABLE == PARAM and not node.is_formula
    ]
    if len(prepared.parameters) > 1:  # only an operation can hold them all
        terms = [
            term for term in terms if len(term.args) and len(free_variables(term)) == len(prepared.parameters)
        ]
    sole = (term for term in terms[::-1] if not substitute(prepared.formula, {term: CORE}).flags & PARAM)
    return list(itertools.islice(sole, _MOST_SCORES))


def _of_points(formula: Node, prepared: Prepared, best: BestRule) -> Iterator[Bound]:
    """From the scores that read the point. `formula` is the label, or the hypothesis before the moves."""
    definition, has_moves = prepared.definition, formula is not prepared.formula
    known = Facts.of(*_domains(definition))
    for score, outer in itertools.islice(over_scores(guarded(formula), known), _MOST_SCORES):
        if has_moves and not _reads_fixed_columns(outer, definition):
            continue
        if (along := along_score(outer, score, *_domains(definition))) is None:
            continue
        if (test := along.level_test(score, level := build.fresh("t", INPUT), has_moves)) is None:
            continue
        if has_moves:
            assert definition is not None
            test = class_form(definition).label_with(test)
        if (inner := best(Prepared(test, definition))) is not None and inner.dimension is not None:
            bound = _by_levels(test, level, along, inner)
            yield bound if has_moves else bound.after(*prepared.steps)
            if along.words.changes <= 1:
                return


def _reads_fixed_columns(outer: Node, definition: Definition | None) -> bool:
    if definition is None or (moves := class_form(definition).moves) is None:
        return False
    fixed = {definition.inputs[column] for part in moves.of(FixedColumn) for column in part.columns}
    return fixed.issuperset(x for x in free_variables(outer, INPUT) if x is not CORE)


def _by_levels(test: Node, level: Node, along: AlongScore, inner: Bound) -> Bound:
    changes, dimension = max(along.words.changes, 1), inner.dimension or 0
    shown = (
        phrase(f"s is {{}}, which is always defined, and c = {changes}", along.score),
        phrase(f"with the new input {{}} as t, the class of {{}} has d = {dimension}", level, test),
    )
    counted = _summary(along.words, along.steps, phrase("every point, as {} increases", along.score))
    claim = "the class that compares that term with a level is the class of this formula"
    steps = (counted, Reason(claim, formula=test, by=theorems.ONE_SCORE, leads=True), inner.derivation)
    reason = Reason(f"VC ≤ {dimension}", steps=steps, by=theorems.ONE_SCORE, objects=shown)
    if changes == 1:
        return Bound(reason, dimension, inner.growth)
    growth = BinomialSum(dimension, changes)
    return Bound(replace(reason, claim=f"Π(m) ≤ {growth}"), growth=growth)


def along_score(outer: Node, score: Node, rows: Node, allowed: Node) -> AlongScore | None:
    """`outer` has CORE in place of the score. Each value of a listed input, such as a label, is a case."""
    inputs = [x for x in free_variables(build.and_(outer, rows), INPUT) if x is not CORE]
    line = build.fresh("s", INPUT)
    exchanged = dict(zip(inputs, build.fresh_copies(inputs, PARAM))) | {CORE: line}
    limits = [substitute(part, {score: line}) for part in conjuncts(allowed)]
    domain = build.and_(substitute(rows, exchanged), *[part for part in limits if not part.flags & PARAM])
    facts = CaseFacts().assuming(conjuncts(Normaliser(Style.CASES, CaseFacts()).formula(domain))).copy()
    facts.add(Poly.generator(line), Facts.of(rows, allowed).term_signs(score))
    read = free_variables(outer, INPUT)
    listed = {x: values for x, values in listed_values(rows).items() if x in read}
    if math.prod(map(len, listed.values())) > _MOST_LISTED:
        listed = {}
    roles = (
        phrase("the parameters occur only through {}, which is written {}", score, line),
        Phrase("in the next steps that term runs along the line, and the inputs are fixed like parameters"),
    )
    aliases = tuple((exchanged[x], x) for x in inputs)
    claim = "fix one point, and read its label as a function of the parameters"
    setting = Reason(claim, objects=roles, leads=True, aliases=aliases)
    cases, steps = [], [setting]
    for values in itertools.product(*listed.values()):
        case = substitute(outer, exchanged | dict(zip(listed, values)))
        options = _changes(case, line, facts, any_feature=not listed and not score.flags & INPUT)
        if (best := min(options, key=lambda option: option[0].words.changes, default=None)) is None:
            return None
        (found, rewriting), given = best, [build.eq(*pair) for pair in zip(listed, values)]
        claim = "no sequence of labels is lost in passing to this formula"
        own = (
            Reason(claim, formula=found.formula, steps=rewriting, by=theorems.NORMAL_FORM, leads=True),
            *found.steps,
        )
        cases.append(found)
        steps += [_summary(found.words, own, phrase("the points with {}", listing(given)))] if given else own
    words, counted_along = either(found.words for found in cases), cases[0].along.to_node()
    return AlongScore(substitute(counted_along, {line: score}), words, tuple(steps))


def _summary(words: Words, steps: tuple[Reason, ...], points: Phrase) -> Reason:
    return Reason(words.described, steps=steps, by=theorems.NORMAL_FORM, about=points)


def _changes(
    formula: Node, line: Node, facts: CaseFacts, any_feature: bool
) -> Iterator[tuple[Changes, tuple[Reason, ...]]]:
    """A bound from each normal form that gives one, and the steps to that form.

    A function of a score without inputs is such a score too, so there the count may follow `any_feature`.
    """
    wanted = {Style.CASES}
    for style in filter(wanted.__contains__, Style):
        normaliser = Normaliser(style, facts)
        with suppress(TooLarge):
            normal = normaliser.formula(formula)
            along = (any_feature and feature_of(atoms(normal))) or Poly.generator(line)
            if found := changes_along(normal, along, facts):
                yield found, normaliser.take_steps()
        wanted |= normaliser.other_styles
