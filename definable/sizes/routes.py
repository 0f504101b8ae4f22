"""The table of the routes for all sizes, and their check against the intervals at small sizes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial

from definable import theorems
from definable.bounds.schedule import bound_report
from definable.errors import GaveUp, InputError, TooLarge
from definable.language.formula_file import FormulaFile
from definable.runtime.budget import Budget
from definable.runtime.methods import Declined, Method, drop, dropped_methods
from definable.sizes.counts import ZERO
from definable.sizes.moves import curved, discrete, offsets, polyhedra, simpler_blocks
from definable.sizes.moves.block import on_block
from definable.sizes.open_class import OpenClass
from definable.sizes.outcome import OpenBound, Weights, least
from definable.sizes.result import BoundForSizes, SmallCase, value_at
from definable.sizes.rules import counted, line, linear, one_score, parts
from definable.syntax.nodes import PARAM

Rule = Callable[[OpenClass], OpenBound | Declined]

_SMALL_SIZES = (1, 2, 3, 4, 5)
_MOST_PARTS = 60  # simpler classes that the routes may ask about, for one file
_bounded: ContextVar[dict[OpenClass, OpenBound | None]] = ContextVar("bounded")


def _on_spellings(rule: Rule, family: OpenClass, _: Budget) -> OpenBound | Declined:
    """The least bound on any spelling, or else the rule's answer on the normal form."""
    outcomes: list[OpenBound | Declined] = []
    for core in family.spellings:
        try:
            outcome = rule(core.family) if core.family.label.flags & PARAM else _ONE_HYPOTHESIS
        except GaveUp as error:
            outcome = Declined(str(error))
        outcomes.append(
            outcome if isinstance(outcome, Declined) else outcome.with_more(core.added, core.are_constant)
        )
    return least(outcomes) or outcomes[0]


_ONE_HYPOTHESIS = OpenBound(ZERO, "No test reads a parameter.", theorems.FINITE, weights=Weights(frozenset()))


def _bound_of(family: OpenClass) -> OpenBound | None:
    known = _bounded.get()
    if family not in known:
        if len(known) >= _MOST_PARTS:
            raise TooLarge("it has too many parts")
        known[family] = None  # a part may lead back to itself
        known[family] = least([route.run(family) for route in ROUTES])
    return known[family]


def _route(name: str, rule: Rule) -> Method[OpenClass, OpenBound]:
    return Method(name, partial(_on_spellings, rule))


ROUTES = [
    _route("linear", linear.linear),
    _route("chains", partial(linear.chains, _bound_of)),
    _route("line", line.line),
    _route("polytope", linear.polytope),
    _route("few points", linear.few_points),
    _route("fixed moves", offsets.fixed_moves),
    _route(
        "scaled moves", on_block(offsets.scaled_moves, "the moves are not one set, scaled for each point")
    ),
    _route(
        "balls under a ball",
        on_block(offsets.balls_under_a_ball, "the test and the moves are not both round"),
    ),
    _route("separate moves", on_block(polyhedra.separate_moves, "a limit links two variables")),
    _route("polyhedral moves", on_block(polyhedra.polyhedral_moves, "the moves are not a polyhedron")),
    _route("boxed ball", on_block(curved.boxed_ball, "the moves are not a Euclidean ball with intervals")),
    _route("divergence ball", on_block(curved.divergence_ball, "the moves are not a Kullback–Leibler ball")),
    _route("trust region", on_block(curved.trust_region, "the test is not a quadratic under an ellipsoid")),
    _route(
        "few changes",
        on_block(
            partial(discrete.few_changes, _bound_of),
            "the moves are not a few changes of separate variables",
            any_test=True,
        ),
    ),
    _route(
        "shared steps",
        on_block(
            partial(simpler_blocks.shared_steps, _bound_of), "no array has one best step for all points"
        ),
    ),
    _route(
        "slab",
        on_block(
            partial(simpler_blocks.two_sides, _bound_of),
            "the test is not a slab under convex moves",
            any_test=True,
        ),
    ),
    _route("one parameter", line.one_parameter),
    _route("fixed size", parts.fixed_size),
    _route("regions", partial(parts.regions, _bound_of)),
    _route("one score", partial(one_score.one_score, _bound_of)),
    _route("cases", partial(parts.cases, _bound_of)),
    _route("discrete moves", partial(discrete.discrete_moves, _bound_of)),
    _route("product", partial(parts.product, _bound_of)),
    _route("Goldberg–Jerrum", counted.goldberg_jerrum),
    _route("counted elimination", counted.elimination),
    _route("Pfaffian", counted.pfaffian),
]


def run_routes(family: OpenClass) -> dict[str, OpenBound | Declined]:
    token = _bounded.set({})
    try:
        return {route.name: route.run(family) for route in ROUTES}
    finally:
        _bounded.reset(token)


def bound_for_sizes(file: FormulaFile, sizes: Sequence[str], budget: Budget) -> BoundForSizes:
    if not sizes or not all(isinstance(size, str) for size in sizes) or len(set(sizes)) < len(sizes):
        raise InputError("name each constant to leave open once, such as `d`")
    statement, family = file.read().statement, OpenClass.read(file, sizes)
    with dropped_methods() as dropped:
        outcomes = run_routes(family)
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
