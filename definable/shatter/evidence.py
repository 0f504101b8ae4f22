"""From proposed parameters to labelings that the checker accepts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from definable.budget import Budget
from definable.certificates.boxes import BoxProgram, columns
from definable.certificates.format import Labeling, Row
from definable.certificates.labels import OPEN, PROVED, REFUTED, Claim, LabelCheck, truths
from definable.certificates.ranges import enclose_rows
from definable.labelings.equations import solve_equations
from definable.labelings.exact import Labels
from definable.logic.evaluate import bind, exact_value
from definable.solve.decide import satisfy, truth_at
from definable.syntax.definition import Definition
from definable.syntax.walk import substitute

_SOLVER_SECONDS = 1.0  # for one label


def proved_labelings(
    definition: Definition, points: Sequence[Row], proposals: Mapping[Labels, Row], budget: Budget
) -> dict[Labels, Labeling]:
    """The proposals that hold, each with the witnesses that it needs."""
    allowed = truths(definition.parameter_domain, definition.parameters, list(proposals.values()), budget)
    items = {
        labels: Labeling("".join("01"[label] for label in labels), values)
        for (labels, values), verdict in zip(proposals.items(), allowed)
        if verdict
    }
    check = LabelCheck(definition, points, list(items.values()))
    check.try_witnesses(budget)
    check.try_covers(budget)
    for label, claim in zip((False, True), check.claims):
        if claim.is_existential and claim.variables:
            _solve_for_witnesses(check, claim, label, budget)
    for which, place in np.argwhere(check.verdicts == OPEN).tolist():
        if check.verdicts[which, place] == OPEN and not (check.verdicts[which] == REFUTED).any():
            budget.check()
            _ask_solver(check, which, place, budget.part(at_most=_SOLVER_SECONDS))
    holds = (check.verdicts == PROVED).all(axis=1)
    return {labels: item for (labels, item), proved in zip(items.items(), holds) if proved}


def _solve_for_witnesses(check: LabelCheck, claim: Claim, label: bool, budget: Budget) -> None:
    """Where equations fix every variable of the ∃."""
    solved = solve_equations(claim.matrix, claim.variables)[0]
    if len(solved) < len(claim.variables):
        return
    for which, place in check.open_cases(label).tolist():
        budget.check()
        known = check.values(which, place) | dict.fromkeys(claim.variables, Fraction(0))
        row = tuple(value for y in claim.variables if (value := exact_value(solved[y], known)) is not None)
        check.labelings[which].witnesses[place] = row
    check.try_witnesses(budget)
    for which, place in check.open_cases(label).tolist():
        del check.labelings[which].witnesses[place]


def _ask_solver(check: LabelCheck, which: int, place: int, budget: Budget) -> None:
    label = bool(check.labels[which, place])
    claim, known = check.claims[label], check.values(which, place)
    if claim.is_existential and claim.variables:
        answer = satisfy(substitute(claim.matrix, bind(list(known), list(known.values()))), budget)
        if verdict := answer.satisfiable:
            witness = tuple(answer.model.get(y, Fraction(0)) for y in claim.variables)
            check.labelings[which].witnesses[place] = witness
            _share(check, claim, label, place, witness)
    else:
        verdict = truth_at(claim.formula, known, budget)
    check.verdicts[which, place] = PROVED if verdict else REFUTED


def _share(check: LabelCheck, claim: Claim, label: bool, place: int, witness: Row) -> None:
    """A move that serves one labeling often serves many."""
    cases = check.open_cases(label)
    cases = cases[cases[:, 1] == place]
    box = check.box(cases) | columns(claim.variables, enclose_rows([witness], len(witness)))
    wins = np.broadcast_to(BoxProgram(claim.split()[1]).truth(box, Budget()).always, len(cases))
    for which in cases[wins, 0].tolist():
        check.labelings[which].witnesses[place] = witness
        check.verdicts[which, place] = PROVED
