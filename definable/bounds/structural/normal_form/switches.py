"""A class as a union of cases, by the tests that hold no input."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.analysis.choices import assignment, listed_values
from definable.bounds.growth import Constant, total
from definable.bounds.outcome import Bound
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.connectives import merged
from definable.bounds.structural.normal_form.cuts import (
    has_input,
    has_parameter,
    make_test,
    negated,
    with_tests,
)
from definable.bounds.structural.normal_form.substitution import Normaliser
from definable.bounds.structural.normal_form.supports import where_not_zero
from definable.document.wording import counted
from definable.errors import TooLarge
from definable.reason import Phrase, Reason, clauses, listing, phrase
from definable.syntax import build
from definable.syntax.build import FALSE, TRUE
from definable.syntax.nodes import PARAM, Node, Op
from definable.syntax.walk import atoms, conjuncts, disjuncts, free_variables, substitute

_VERBS = {True: "accepts", False: "rejects"}
_SPARE_CASES, _PARTS_A_VISIT = 32, 8
_SPARE_VISITS = 10_000  # of tests in one split, beyond a few for each


@dataclass(frozen=True)
class Case:
    formula: Node  # in normal form
    facts: CaseFacts
    values: tuple[Node, ...] = ()  # equations for the parameters that were replaced by values

    @cached_property
    def tests(self) -> list[Node]:
        return atoms(self.formula)

    @property
    def described(self) -> Phrase:
        known = build.and_(*self.values, *self.facts.assumed)
        return phrase("{}", self.formula) if known is TRUE else phrase("{} given {}", self.formula, known)


@dataclass(frozen=True)
class Union:
    """The labelings of all the cases, and the constant labelings in `trivial`."""

    cases: tuple[Case, ...]
    trivial: frozenset[bool] = frozenset()
    # A trivial labeling also changes points that the cases leave out. Then only VC bounds carry over.
    overreaches: bool = False
    origin: Node | None = None  # the formula from which `settled` took something off

    @property
    def only(self) -> Case | None:
        return self.cases[0] if len(self.cases) == 1 else None

    @cached_property
    def as_conjunction(self) -> Union | None:
        """One case, complemented if it is a disjunction, which changes no count."""
        case = self.only
        if case is None or case.formula.op not in (Op.OR, Op.NOT):
            return None if case is None else self
        return Union((Case(negated(case.formula), case.facts),), frozenset(not t for t in self.trivial))

    @property
    def described(self) -> Phrase:
        """The class in words, with all that a rule may assume about it."""
        constants = [
            Phrase(f"the labeling that {_VERBS[label]} every point") for label in sorted(self.trivial)
        ]
        if not self.cases:
            return listing(constants)
        cases = (
            phrase("the class of {}", self.only.described)
            if self.only
            else Phrase(f"the union of those {len(self.cases)} cases")
        )
        return phrase("{}, together with {}", cases, listing(constants)) if constants else cases

    @property
    def complement_note(self) -> tuple[Phrase, ...]:
        """What to say if a rule reads `as_conjunction`, and that is the complement."""
        other = self.as_conjunction
        if other is None or other is self:
            return ()
        return (phrase("complements change no count, by Lemma S2, so we bound {} instead", other.described),)


Best = Callable[[Union], Bound | None]  # the best of all rules, for the rules that recurse


def least_bound(bounds: Iterable[Bound | None]) -> Bound | None:
    known = [bound for bound in bounds if bound is not None and bound.dimension is not None]
    return min(known, key=lambda bound: bound.dimension or 0, default=None)


def settled(formula: Node, facts: CaseFacts, trivial: frozenset[bool] = frozenset()) -> Union:
    """A class without its outermost switches, and its outermost parts that have no parameter."""
    overreaches, whole = False, formula
    while formula.op in (Op.AND, Op.OR) and has_parameter(formula):
        deciding = formula.op is Op.OR
        switches = [part for part in formula.args if not has_input(part)]
        dropped = set(switches or [part for part in formula.args if not has_parameter(part)])
        if not dropped:
            break
        if switches:
            trivial |= {deciding}
        else:
            overreaches |= (not deciding) in trivial
        facts = facts.assuming(
            negated(part) if deciding else part for part in formula.args if part in dropped
        )
        rest = build.rebuild(formula, [part for part in formula.args if part not in dropped])
        formula = merged(facts.simplified(rest))
    origin = None if formula is whole else whole
    if has_input(formula):
        return Union((Case(formula, facts),), trivial, overreaches, origin)
    labels = {formula is TRUE} if formula in (TRUE, FALSE) else {True, False}
    return Union((), trivial | labels, overreaches, origin)


def cases_step(union: Union, *earlier: Reason) -> Reason:
    """That a class falls into these cases. Without `earlier` steps, it is a part of a larger class."""
    words = "the case is {}" if len(union.cases) == 1 else "the cases are {}"
    shown = [phrase(words, clauses(case.described for case in union.cases))] * bool(union.cases)
    if union.trivial:
        verbs = " or ".join(_VERBS[label] for label in sorted(union.trivial))
        shown.append(Phrase(f"any other choice of the parameters {verbs} every point"))
    if any(has_input(test) for case in union.cases for test in case.facts.assumed):
        shown.append(
            Phrase(
                "within a case, the points that fail a given test of the inputs have a fixed label, and "
                "Lemma S8 sets them aside"
            )
        )
    counts = [(len(union.cases), "case"), (len(union.trivial), "constant labeling")]
    parts = " and ".join(counted(*count) for count in counts if count[0])
    is_alone = union.only is not None and not union.trivial
    claim = "it is enough to count one case" if is_alone else f"the labelings fall into {parts or 'no case'}"
    about = None if earlier or union.origin is None else phrase("the part {}", union.origin)
    return Reason(claim, steps=earlier, by=theorems.CASES, objects=tuple(shown), about=about, leads=True)


def counts_of(parts: Iterable[Node], bounds: Collection[Bound]) -> Phrase:
    """What each part adds to a sum or a product."""
    each = (phrase(f"{{}} has at most {bound.best_growth}", part) for part, bound in zip(parts, bounds))
    sauer = " and Lemma P1" * any(bound.uses_sauer for bound in bounds)
    return phrase(f"by those steps{sauer}, in numbers of labelings, {{}}", clauses(each))


def sides_of(case: Case, border: Node) -> list[Case]:
    """The class where a test without parameters holds, and where it fails."""
    sides = []
    for holds, test in ((True, border), (False, negated(border))):
        facts = case.facts.assuming([test])
        sides.append(Case(merged(facts.simplified(with_tests(case.formula, {border: holds}.get))), facts))
    return sides


def _is_list(part: Node, values: dict[Node, list[Node]]) -> bool:
    return any(listed == values[variable] for variable, listed in listed_values(part).items())


def _by_value(formula: Node) -> tuple[Node, dict[Node, list[Node]]] | None:
    """A parameter and the parts for each of its values, if every part of a disjunction fixes it."""
    pins = [dict(filter(None, map(assignment, conjuncts(part)))) for part in disjuncts(formula)]
    variable = next((a for a in pins[0] if has_parameter(a) and all(a in other for other in pins)), None)
    if variable is None or len(pins) < 2:
        return None
    parts: dict[Node, list[Node]] = {}
    for part, pinned in zip(formula.args, pins):
        parts.setdefault(pinned[variable], []).append(part)
    return variable, parts


def split(whole: Union, domain: Node, normaliser: Normaliser, sparse: Collection[Node] = ()) -> Union | None:
    """One case for each outcome of the switches, and each value of a parameter with finitely many.

    Each `sparse` parameter is also taken as 0 and as not 0, as far as the domain allows.
    """
    case = whole.only
    if case is None:
        return None
    values = listed_values(domain)
    choices = sum(not has_input(test) for test in case.tests) + len(sparse) ** 2
    if values:
        choices += sum(len(values.get(a, ())) for a in free_variables(case.formula, PARAM))
    if not choices:
        return None
    # The listed values are taken care of, so only the other conditions need to be checked against them.
    others = build.and_(*[part for part in conjuncts(domain) if not _is_list(part, values)])
    limits = _SPARE_CASES + 4 * choices, _SPARE_VISITS + 12 * len(case.tests)
    splitter = _Splitter(normaliser, values, sparse, *limits)
    try:
        splitter.run(case, others)
    except TooLarge:
        return None
    result = Union(tuple(splitter.cases), whole.trivial | splitter.trivial)
    if result.only is not None:
        fixed, result = result.only.values, settled(result.only.formula, result.only.facts, result.trivial)
        result = replace(result, cases=tuple(replace(case, values=fixed) for case in result.cases))
    return replace(result, overreaches=result.overreaches or whole.overreaches)


class _Splitter:
    def __init__(
        self,
        normaliser: Normaliser,
        values: dict[Node, list[Node]],
        sparse: Collection[Node],
        cases: int,
        visits: int,
    ) -> None:
        self._normaliser, self._values, self._sparse = normaliser, values, sparse
        self._most_cases, self._visits_left = cases, visits
        self.cases: list[Case] = []
        self.trivial: set[bool] = set()

    def run(self, whole: Case, domain: Node) -> None:
        pending = [(whole, domain)]
        while pending:
            case, domain = pending.pop()
            self._visit(case)
            if case.formula in (TRUE, FALSE):
                self.trivial.add(case.formula is TRUE)
            elif (branches := self._branches(case, domain)) is None:
                if (formula := merged(case.formula)) in (TRUE, FALSE):
                    self.trivial.add(formula is TRUE)
                else:
                    self.cases.append(replace(case, formula=formula))
            else:
                pending += [branch for branch in reversed(branches) if branch[1] is not FALSE]

    def _visit(self, case: Case) -> None:
        self._visits_left -= 1 + len(case.tests)
        if self._visits_left < 0 or len(self.cases) > self._most_cases:
            raise TooLarge("there are too many cases")

    def _branches(self, case: Case, domain: Node) -> list[tuple[Case, Node]] | None:
        if (found := _by_value(case.formula)) is not None:
            variable, parts = found
            if variable not in self._values:
                self.trivial.add(False)
            return [
                self._at(replace(case, formula=build.or_(*parts.get(value, ()))), domain, variable, value)
                for value in self._values.get(variable, parts)
            ]
        occurring = free_variables(case.formula, PARAM) if self._values or self._sparse else ()
        if listed := [a for a in occurring if a in self._values]:
            variable = max(listed, key=lambda a: len(self._values[a]))
            return [self._at(case, domain, variable, value) for value in self._values[variable]]
        for a in occurring:
            if a in self._sparse and 0 in case.facts.signs(Poly.generator(a)):
                self._visits_left -= len(conjuncts(domain)) // _PARTS_A_VISIT
                facts = case.facts.assuming([negated(make_test(Op.EQ, Poly.generator(a)))])
                other = (
                    Case(facts.simplified(case.formula), facts, case.values),
                    where_not_zero(domain, a, facts),
                )
                return [self._at(case, domain, a, build.ZERO), other]
        switch = next((test for test in case.tests if not has_input(test)), None)
        if switch is None:
            return None
        branches = []
        for holds, test in ((True, switch), (False, negated(switch))):
            facts = case.facts.assuming([test])
            formula = facts.simplified(with_tests(case.formula, {switch: holds}.get))
            branches.append((Case(formula, facts, case.values), domain))
        if (pinned := assignment(switch)) is not None:
            branches[0] = self._at(*branches[0], *pinned)
        return branches

    def _at(self, case: Case, domain: Node, variable: Node, value: Node) -> tuple[Case, Node]:
        self._visit(case)
        formula = case.facts.simplified(self._normaliser.at(case.formula, {variable: value}))
        values = (*case.values, build.eq(variable, value))
        return Case(formula, case.facts, values), substitute(domain, {variable: value})


def sum_of_cases(union: Union, best: Best) -> Bound | None:
    """Π is at most the sum over the cases."""
    if union.only is not None and has_parameter(union.only.formula):
        return None
    fixed = {case.formula for case in union.cases if not has_parameter(case.formula)}
    bounds = []
    for case in union.cases:
        if has_parameter(case.formula):
            if (bound := best(settled(case.formula, case.facts))) is None:
                return None
            bounds.append(bound)
    varying = [case.formula for case in union.cases if has_parameter(case.formula)]
    count = len(fixed) + len(union.trivial)
    growth = total([bound.best_growth for bound in bounds] + [Constant(count)] * (count > 0) or [Constant(1)])
    reason = Reason(
        f"Π(m) ≤ {growth}",
        conditions=(f"the constant labelings and the cases without parameters add {count}",) * bool(count),
        steps=tuple(dict.fromkeys(step for bound in bounds for step in bound.premises)),
        by=theorems.SUM_OF_CASES,
        objects=(counts_of(varying, bounds),) * bool(bounds),
    )
    return Bound(reason, growth=growth)
