"""Eliminating the quantifiers of a formula or a class, as far as the time allows."""

from __future__ import annotations

import math
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from definable import theorems
from definable.analysis.facts import Facts
from definable.analysis.form import class_form
from definable.document.wording import counted, plural
from definable.eliminate.conversion import from_node, to_node
from definable.eliminate.formulas import Formula, has_quantifier, operands, quantified
from definable.eliminate.problem import FULL, Effort
from definable.eliminate.result import ClassElimination, Elimination, variable_names
from definable.eliminate.schedule import Taken
from definable.eliminate.strategy import OUT_OF_TIME, Strategy
from definable.errors import GaveUp
from definable.logic.domains import explicit_domains, guarded
from definable.logic.strategic import label_formula
from definable.reason import Reason, phrase
from definable.runtime.budget import Budget
from definable.runtime.methods import Declined, Method, announce, dropped_methods
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import QUANTIFIER, Node, Op
from definable.syntax.scope import check_rewriting
from definable.syntax.walk import conjuncts

__all__ = ["ClassElimination", "Elimination", "eliminate_class", "eliminate_formula"]

_REMEMBERED = 32
_SEARCH_SHARE = 0.85  # the rest is for writing the result
_GRACE_SECONDS = 0.3  # how long writing may go on after the deadline, so that Ctrl-C keeps what is done
_MOST_SHOWN = 12  # steps in a reason
_LARGEST_SHOWN = 400  # tests in the formula of a step
_WITHIN_DOMAINS = "From here on, tests that follow from the declared domains are left out."
_SIMPLIFIED = Reason(
    "The formula is equivalent to one without quantifiers.",
    "Each bound variable names a term, is slack in a bound, or ranges over a fixed ball or box.",
    leads=True,
)


def eliminate_formula(
    formula: Node, budget: Budget, given: Node = build.TRUE, effort: Effort = FULL
) -> Elimination:
    """A formula that is equivalent wherever `given` holds. What cannot go in time stays quantified."""
    if not formula.flags & QUANTIFIER:
        return Elimination(formula, Reason("There is no quantifier to eliminate.", formula=formula), "")
    run = _Run(budget, effort)
    with dropped_methods() as dropped:
        result = run.rewritten(formula, given)
    obstacle = (run.obstacle or OUT_OF_TIME) if result.flags & QUANTIFIER else ""
    outcome = Elimination(result, Reason(""), obstacle, dropped=tuple(dropped))
    claim = (
        "The formula is equivalent to one without quantifiers."
        if outcome.complete
        else f"The quantifier over {variable_names(outcome.remaining)} stays, because {obstacle}."
    )
    conditions = ("The declared domains are assumed.",) * (given is not build.TRUE)
    steps = run.steps()
    if steps and conditions:
        steps = (replace(steps[0], conditions=(_WITHIN_DOMAINS,)), *steps[1:])
    reason = Reason(claim, "", conditions, result, steps, by=theorems.ELIMINATION, leads=True)
    return replace(outcome, reason=reason)


@dataclass(frozen=True)
class _Remembered:
    result: Elimination
    seconds: float  # how long the search ran, or infinity if it ended by itself


_remembered: dict[tuple[Node, Node, Effort], _Remembered] = {}
_lock = threading.Lock()


def eliminate_class(definition: Definition, budget: Budget, effort: Effort = FULL) -> ClassElimination:
    """The same class without a neighborhood, and with as few quantifiers as the time allows."""
    if definition.neighborhood is None and not definition.hypothesis.flags & QUANTIFIER:
        return ClassElimination.of(eliminate_formula(definition.hypothesis, budget), definition)
    key = (
        class_form(definition).label,
        build.and_(definition.input_domain, definition.parameter_domain),
        effort,
    )
    with _lock:
        known = _remembered.get(key)
    if known is None or budget.left > 1.5 * known.seconds:
        start, search = time.monotonic(), budget.part(_SEARCH_SHARE)
        result = eliminate_formula(key[0], budget, key[1], effort)
        cut_short = not result.complete and (search.expired or result.obstacle == OUT_OF_TIME)
        known = _Remembered(result, time.monotonic() - start if cut_short else math.inf)
        with _lock:
            _remembered[key] = known
            while len(_remembered) > _REMEMBERED:
                del _remembered[next(iter(_remembered))]
    else:
        for dropped in known.result.dropped:
            announce(dropped)
    found = known.result
    if found.formula is key[0]:
        written = label_formula(definition)
        if written.flags & ~key[0].flags & QUANTIFIER:
            found = replace(found, reason=replace(_SIMPLIFIED, formula=key[0]))
        else:  # nothing went, so the class keeps its spelling
            found = replace(found, formula=written)
    return ClassElimination.of(found, definition)


class _Run:
    def __init__(self, budget: Budget, effort: Effort) -> None:
        self._budget, self._effort = budget, effort
        self._searching = budget.part(_SEARCH_SHARE)
        self._grace: Budget | None = None
        self._taken: list[Taken] = []
        self.obstacle = ""  # why the first quantifier that stayed did so

    @property
    def _writing(self) -> Budget:
        if self._budget.left > _GRACE_SECONDS:
            return self._budget
        self._grace = self._grace or Budget(_GRACE_SECONDS)
        return self._grace

    def rewritten(self, formula: Node, given: Node) -> Node:
        """Eliminate in each quantified part. What lies outside every quantifier keeps its spelling."""

        @cache
        def visit(node: Node, context: Node) -> Node:
            if not node.flags & QUANTIFIER or self._searching.expired:
                return node
            if node.op not in (Op.AND, Op.OR, Op.NOT):
                return self._quantified(node, context)
            if node.op is Op.AND:
                context = build.and_(context, *[arg for arg in node.args if not arg.flags & QUANTIFIER])
            return build.rebuild(node, [visit(arg, context) for arg in node.args])

        return visit(formula, given)

    def _facts(self, context: Node) -> Facts:
        facts = Facts()
        for part in conjuncts(context):
            if not part.flags & QUANTIFIER and part.op is not Op.OR:
                with suppress(GaveUp):
                    facts = facts.assuming(operands(from_node(guarded(part), self._searching)))
        return facts

    def _quantified(self, node: Node, context: Node) -> Node:
        result = Method("elimination rules", self._by_rules).run((node, context))
        if not isinstance(result, Declined):
            return result
        self.obstacle = self.obstacle or result.reason
        return node

    def _by_rules(self, subject: tuple[Node, Node], _: Budget) -> Node | Declined:
        node, context = subject
        facts = self._facts(context)
        prepared = explicit_domains(node, keep=lambda term: not term.flags & QUANTIFIER)
        attempt = Strategy(from_node(prepared, self._searching), facts, self._effort).run(self._searching)
        if has_quantifier(attempt.formula):
            self.obstacle = self.obstacle or attempt.obstacle
            if not any(taken.gone for taken in attempt.taken):
                return Declined(attempt.obstacle or OUT_OF_TIME)
        result = check_rewriting(to_node(attempt.formula, facts, self._writing), node, context)
        self._taken += attempt.taken
        return result

    def steps(self) -> tuple[Reason, ...]:
        """The first few steps in full, and a count of the rest."""
        first, rest = self._taken[:_MOST_SHOWN], self._taken[_MOST_SHOWN:]
        counts = Counter((taken.step.method, taken.step.theorem) for taken in rest)
        later = [
            Reason(f"{count} more {plural('step', count)} by {method}.", theorem)
            for (method, theorem), count in counts.items()
        ]
        return (*map(self._reason, first), *later)

    def _reason(self, taken: Taken) -> Reason:
        step, facts = taken.step, taken.facts
        after = self._shown(quantified(True, taken.left, step.formula), facts)
        before = None if taken.before is None else self._shown(taken.before, facts)
        shown = () if before is None or after is None else (phrase("{} becomes {}", before, after),)
        action = (
            f"Remove {counted(len(taken.gone), 'variable')}" if taken.gone else "Rewrite a quantified part"
        )
        return Reason(
            f"{action} by {step.method}.", step.theorem, formula=after, objects=(*step.shown, *shown)
        )

    def _shown(self, formula: Formula, facts: Facts) -> Node | None:
        with suppress(GaveUp):
            if formula.size <= _LARGEST_SHOWN:
                return to_node(formula, facts, self._writing)
        return None
