"""A budget for moves whose cost is linear in each direction of each coordinate."""

from __future__ import annotations

from fractions import Fraction

from definable.algebra.polynomials import Poly
from definable.eliminate.boxes import Interval, intervals, separate_terms
from definable.eliminate.facts import Facts
from definable.eliminate.formulas import GE, GT, Test, at_least_zero, both, either, test
from definable.eliminate.norms import constant_row, offset
from definable.eliminate.problem import Problem, Step
from definable.eliminate.terms import ZERO, affine_parts, functions_of, largest, poly_of, with_values
from definable.syntax import build
from definable.syntax.nodes import Op

_THEOREM = (
    "With costs that are linear in each direction, the whole budget goes to the best gain for its price."
)


def spend_budget(problem: Problem) -> Step | None:
    """One linear goal, one budget, and bounds that only forbid a direction."""
    if len(problem.variables) < 2 or len(problem.tests) < len(problem.parts):
        return None
    members = intervals(problem)
    shared = list(dict.fromkeys(part for interval in members for part in interval.others))
    tests = [part for part in shared if isinstance(part, Test) and part.is_inequality]
    if len(shared) != 2 or len(tests) != 2:
        return None
    return _spent(tests[0], tests[1], members, problem) or _spent(tests[1], tests[0], members, problem)


def _spent(limit: Test, goal: Test, members: list[Interval], problem: Problem) -> Step | None:
    costs = separate_terms(-limit.slack, problem.unknowns)
    linear = affine_parts(goal.slack, problem.unknowns)
    if limit.is_strict or linear is None or len(costs) < len(members):
        return None
    funds, start = [limit.slack], [linear[1]]
    rates, free = [], []
    for interval in members:
        problem.budget.check()
        cost, weight = costs[interval.variable], linear[0].get(interval.variable, ZERO)
        if (found := _prices(cost, interval)) is None:
            return None
        origin, base, prices = found
        funds += [cost, -base]
        start.append(weight * origin)
        rates += [weight * (way / price) for way, price in prices.items() if price]
        free += [test(weight * way, GT) for way, price in prices.items() if not price]
    budget = Poly.sum(funds)
    best = Poly.sum(start) + budget * largest([*rates, ZERO])
    formula = both(test(budget, GE), either(*free, at_least_zero(best, goal.is_strict)))
    return Step("spending a budget", _THEOREM, formula)


def _prices(cost: Poly, interval: Interval) -> tuple[Poly, Poly, dict[int, Fraction]] | None:
    """The point where moves start, the cost there, and the price of a unit in each allowed direction."""
    if len(interval.bounds) > 1 or not interval.is_closed:
        return None
    origin = interval.bounds[0].value if interval.bounds else _kink(cost, interval)
    if origin is None:
        return None
    t = Poly.generator(distance := build.fresh("t"))
    outward = Facts().assuming([test(t, GE)])
    prices, bases = {}, []
    for way in [1 if bound.is_lower else -1 for bound in interval.bounds] or [1, -1]:
        along = outward.reduced(with_values(cost, {interval.variable: origin + t * way}))
        if (row := constant_row(along, (distance,))) is None or row.get(distance, 0) < 0:
            return None
        prices[way] = row.get(distance, Fraction(0))
        bases.append(offset(along, (distance,)))
    return (origin, bases[0], prices) if bases[0] == bases[-1] else None


def _kink(cost: Poly, interval: Interval) -> Poly | None:
    own = (interval.variable,)
    for function in functions_of(cost, own):
        if function.op in (Op.ABS, Op.MAX, Op.MIN):
            gap = poly_of(build.sub(function.args[0], build.add(*function.args[1:2])))
            if row := constant_row(gap, own):
                return offset(gap, own) * (-1 / row[interval.variable])
    return None
