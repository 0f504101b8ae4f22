"""The table of the routes for all sizes, and their check against the intervals at small sizes."""

from __future__ import annotations

from collections.abc import Sequence

from definable.bounds.schedule import bound_report
from definable.errors import InputError
from definable.language.formula_file import FormulaFile
from definable.runtime.budget import Budget
from definable.runtime.methods import Declined, Method, drop, dropped_methods, untimed
from definable.sizes import counted, moves, structural
from definable.sizes.outcome import OpenBound
from definable.sizes.reading.statements import OpenClass, read_open
from definable.sizes.result import BoundForSizes, SmallCase, value_at
from definable.sizes.structural import on_either_side

ROUTES: list[Method[OpenClass, OpenBound]] = [
    Method("linear", untimed(on_either_side(structural.linear))),
    Method("conjunction", untimed(on_either_side(structural.conjunction))),
    Method("line", untimed(structural.line)),
    Method("fixed moves", untimed(on_either_side(moves.fixed_moves))),
    Method("scaled ball", untimed(on_either_side(moves.scaled_ball))),
    Method("balls under a ball", untimed(on_either_side(moves.balls_under_a_ball))),
    Method("interval moves", untimed(on_either_side(moves.interval_moves))),
    Method("box under a box", untimed(on_either_side(moves.box_under_a_box))),
    Method("union under moves", untimed(on_either_side(moves.union_under_moves))),
    Method("polyhedral moves", untimed(on_either_side(moves.polyhedral_moves))),
    Method("Goldberg–Jerrum", untimed(counted.goldberg_jerrum)),
    Method("paired ends", untimed(counted.paired_ends)),
    Method("counted elimination", untimed(counted.elimination)),
    Method("Pfaffian", untimed(counted.pfaffian)),
]
_SMALL_SIZES = (1, 2, 3, 4, 5)


def bound_for_sizes(file: FormulaFile, sizes: Sequence[str], budget: Budget) -> BoundForSizes:
    if not sizes or not all(isinstance(size, str) for size in sizes) or len(set(sizes)) < len(sizes):
        raise InputError("name each constant to leave open once, such as `d`")
    statement, family = file.read().statement, read_open(file, sizes)
    with dropped_methods() as dropped:
        outcomes = {route.name: route.run(family) for route in ROUTES}
        cases = _small_cases(file, sizes, budget)
        for name, outcome in outcomes.items():
            for case in cases:
                if (
                    isinstance(outcome, OpenBound)
                    and value_at(outcome.expression, case.sizes) < case.interval.lower
                ):
                    outcomes[name] = drop(name, f"{case.interval.lower} points are shattered at {case.sizes}")
                    break
    if all(isinstance(outcome, Declined) for outcome in outcomes.values()):
        reasons = dict.fromkeys(o.reason for o in list(outcomes.values())[-2:] if isinstance(o, Declined))
        raise InputError(f"{file.name} has no bound for all sizes: {'; '.join(reasons)}")
    return BoundForSizes(tuple(sizes), outcomes, tuple(cases), statement == "value", tuple(dropped))


def _small_cases(file: FormulaFile, sizes: Sequence[str], budget: Budget) -> list[SmallCase]:
    """All the sizes take the same value. A value at which the file is not valid is left out."""
    cases = []
    for place, value in enumerate(_SMALL_SIZES):
        values = dict.fromkeys(sizes, value)
        try:
            definition = file.read(**values)
        except InputError:
            continue
        report = bound_report(definition, 0.05, 0.05, budget.part(1 / (len(_SMALL_SIZES) - place)))
        cases.append(SmallCase(values, report.vc))
    return cases
