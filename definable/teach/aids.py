"""Short searches that make a shattered set easier to check by hand. The bounds do not rest on them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

from definable.bounds.outcome import Bound
from definable.bounds.report import Report
from definable.certificates.format import Certificate, Row
from definable.logic.strategic import label_formula
from definable.reason import Reason
from definable.runtime.budget import Budget
from definable.runtime.methods import DEBUG, Declined, Method, first_answer
from definable.syntax.nodes import QUANTIFIER, Node, postorder

MOST_ROWS = 64  # of one table
_MOST_NODES = 400  # of the formulas that a reader is asked to follow


@dataclass(frozen=True)
class Aids:
    certificate: Certificate | None = None  # as many points, with a rule for a long table, or smaller numbers
    elimination: Reason | None = None  # it arrives at the label without quantifiers
    boxes: tuple[tuple[Row, Row], ...] = ()  # the lower and the upper ends around each point's moves
    tight: tuple[Node, ...] = ()  # for Lemma L5, the test that is tight at each boundary point
    determinants: tuple[Fraction, ...] = ()  # and |det J| at each centre


NO_AIDS = Aids()


def find_aids(report: Report, budget: Budget) -> Aids:
    if report.certificate is None:
        return NO_AIDS
    rule = Method("a rule for the labelings", _with_a_rule, level=DEBUG).run(report, budget.part(0.5))
    formula = Method("labels without quantifiers", _eliminated, level=DEBUG).run(report, budget)
    elimination = None if isinstance(formula, Declined) else formula
    if not isinstance(rule, Declined):
        return Aids(rule, elimination)
    label = (elimination and elimination.formula) or label_formula(report.definition)
    domain = report.definition.parameter_domain
    is_plain = not domain.flags & QUANTIFIER and len(postorder(label, domain)) <= _MOST_NODES
    aids = first_answer(_SHORTER, (report.certificate.proof, label), budget) if is_plain else None
    return replace(aids or NO_AIDS, elimination=elimination)


def elimination_of(report: Report) -> Reason | None:
    """How the route of that name removed the quantifiers."""
    outcome = next((route.outcome for route in report.routes if route.name == "elimination"), None)
    return outcome.reason.steps[0] if isinstance(outcome, Bound) else None


def _with_a_rule(report: Report, budget: Budget) -> Certificate | None:
    from definable.shatter.opening import with_a_rule

    if report.certificate is None or len(report.certificate.proof.labelings) <= MOST_ROWS:
        return None
    return with_a_rule(report.certificate.proof, budget)


def _on_the_boundary(subject: tuple[Certificate, Node], budget: Budget) -> Aids | None:
    from definable.teach.exact_boundary import on_the_boundary

    proof, label = subject
    if proof.kind != "local" or label.flags & QUANTIFIER or len(proof.points) > MOST_ROWS:
        return None
    found = on_the_boundary(proof, label, budget)
    return found and Aids(found.proof, tight=found.tests, determinants=found.determinants)


def _with_boxes(subject: tuple[Certificate, Node], budget: Budget) -> Aids | None:
    from definable.teach.boxed_moves import with_boxes

    proof, label = subject
    found = with_boxes(proof, budget) if proof.kind == "labelings" and label.flags & QUANTIFIER else None
    return found and Aids(found.proof, boxes=found.boxes)


def _with_small_numbers(subject: tuple[Certificate, Node], budget: Budget) -> Aids | None:
    from definable.teach.small_numbers import with_small_numbers

    found = with_small_numbers(*subject, budget) if subject[0].kind == "labelings" else None
    return None if found is None else Aids(found)


# Each gets a certificate and its label. The first answer is taken.
_SHORTER: tuple[Method[tuple[Certificate, Node], Aids], ...] = (
    Method("an exact boundary", _on_the_boundary, level=DEBUG),
    Method("boxes around the moves", _with_boxes, share=0.7, level=DEBUG),
    Method("small parameters", _with_small_numbers, level=DEBUG),
)


def _eliminated(report: Report, budget: Budget) -> Reason | None:
    label = label_formula(report.definition)
    if not label.flags & QUANTIFIER or len(postorder(label)) > _MOST_NODES:
        return None
    if (reason := elimination_of(report)) is None:
        from definable.crosscheck.elimination import checked_elimination

        reason = checked_elimination(report.definition, budget).reason
    return reason if is_short(reason) and reason.formula and not reason.formula.flags & QUANTIFIER else None


def is_short(elimination: Reason) -> bool:
    """Whether each step shows its formula, and a reader can be asked to follow them all."""
    sizes = [len(postorder(step.formula)) for step in (elimination, *elimination.steps) if step.formula]
    return len(sizes) > len(elimination.steps) and sum(sizes) <= _MOST_NODES
