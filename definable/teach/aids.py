"""Short searches that make a shattered set easier to check by hand. The bounds do not rest on them."""

from __future__ import annotations

from dataclasses import dataclass

from definable.bounds.outcome import Bound
from definable.bounds.report import Report
from definable.certificates.format import Certificate
from definable.logic.strategic import label_formula
from definable.reason import Reason
from definable.runtime.budget import Budget
from definable.runtime.methods import DEBUG, Declined, Method
from definable.syntax.nodes import QUANTIFIER, Node, postorder

MOST_ROWS = 64  # of one table
_MOST_NODES = 400  # of the formulas that a reader is asked to follow


@dataclass(frozen=True)
class Aids:
    certificate: Certificate | None = (
        None  # as many points, with a rule in place of a long table, or smaller numbers
    )
    elimination: Reason | None = None  # it arrives at the label without quantifiers


NO_AIDS = Aids()


def find_aids(report: Report, budget: Budget) -> Aids:
    if report.certificate is None:
        return NO_AIDS
    rule = Method("a rule for the labelings", _with_a_rule, level=DEBUG).run(report, budget.part(0.5))
    formula = Method("labels without quantifiers", _eliminated, level=DEBUG).run(report, budget)
    elimination = None if isinstance(formula, Declined) else formula
    if isinstance(rule, Declined):
        label = label_formula(report.definition) if elimination is None else elimination.formula
        rule = Method("small parameters", _with_small_numbers, level=DEBUG).run(
            (report.certificate.proof, label), budget
        )
    return Aids(None if isinstance(rule, Declined) else rule, elimination)


def elimination_of(report: Report) -> Reason | None:
    """How the route of that name removed the quantifiers."""
    outcome = next((route.outcome for route in report.routes if route.name == "elimination"), None)
    return outcome.reason.steps[0] if isinstance(outcome, Bound) else None


def _with_a_rule(report: Report, budget: Budget) -> Certificate | None:
    from definable.shatter.opening import with_a_rule

    if report.certificate is None or len(report.certificate.proof.labelings) <= MOST_ROWS:
        return None
    return with_a_rule(report.certificate.proof, budget)


def _with_small_numbers(subject: tuple[Certificate, Node | None], budget: Budget) -> Certificate | None:
    from definable.teach.small_numbers import with_small_numbers

    proof, label = subject
    domain = proof.definition.parameter_domain
    if proof.kind != "labelings" or label is None or domain.flags & QUANTIFIER:
        return None
    return with_small_numbers(proof, label, budget) if len(postorder(label, domain)) <= _MOST_NODES else None


def _eliminated(report: Report, budget: Budget) -> Reason | None:
    label = label_formula(report.definition)
    if not label.flags & QUANTIFIER or len(postorder(label)) > _MOST_NODES:
        return None
    if (reason := elimination_of(report)) is None:
        from definable.crosscheck.elimination import checked_elimination

        reason = checked_elimination(report.definition, budget).reason
    formulas = [step.formula for step in (reason, *reason.steps) if step.formula is not None]
    is_short = (
        len(formulas) > len(reason.steps) and sum(len(postorder(each)) for each in formulas) <= _MOST_NODES
    )
    return reason if is_short and not formulas[0].flags & QUANTIFIER else None
