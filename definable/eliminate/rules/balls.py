"""Variables that range over a weighted ℓ_p ball or an ellipsoid."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from definable.algebra.expand import ONE, ZERO, poly_of
from definable.algebra.polynomials import Poly
from definable.eliminate.conversion import readable
from definable.eliminate.formulas import (
    EQ,
    GE,
    GT,
    LE,
    LT,
    Formula,
    Test,
    at_least_zero,
    both,
    either,
    has_quantifier,
    map_tests,
    operands,
    substituted,
    test,
    tests_in,
)
from definable.eliminate.norms import Powers, powers_of_forms, solved_for
from definable.eliminate.problem import Problem, Rewrite
from definable.eliminate.rules.linear_forms import through_one_form
from definable.eliminate.rules.nearest_point import meets_polyhedron
from definable.eliminate.terms import (
    absolute,
    affine_parts,
    functions_of,
    largest,
    power,
    quotient,
    reciprocal,
)
from definable.logic.signs import Signs, flipped
from definable.reason import Phrase, listing, phrase
from definable.syntax import build
from definable.syntax.nodes import Node, Op

_TWO = build.num(2)
_MOST_TRIED = 4


@dataclass(frozen=True)
class Ball:
    """Σ scale·|u|^p ≤ level, or < if strict, and the rest of the problem over these centred coordinates u."""

    coordinates: tuple[Node, ...]
    scales: list[Poly]
    p: Node
    level: Poly
    strict: bool
    rest: Formula
    problem: Problem
    forms: tuple[Poly, ...]  # what the coordinates stand for

    @property
    def radius(self) -> Poly:
        return power(self.level, reciprocal(self.p))

    @property
    def inhabited(self) -> Formula:
        return at_least_zero(self.level, self.strict)

    @property
    def excess(self) -> int:
        """The sign of p − 1, or 0 if it is not known."""
        return self.problem.facts.side(poly_of(self.p) - 1)


def over_ball(problem: Problem) -> Rewrite | None:
    """Try the rules below on each ball, the one with the plainest radius first."""
    found = [
        (given, powers)
        for given in problem.tests
        if given.is_inequality and len(given.bound & problem.unknowns) > 1
        if (powers := powers_of_forms(given.slack, problem.unknowns, problem.facts))
        if powers.side < 0 and len(powers.variables) > 1
    ]
    for given, powers in sorted(found, key=lambda pair: pair[1].rest.flags)[:_MOST_TRIED]:
        problem.budget.check()
        if (ball := _centred(given, powers, problem)) is not None:
            for rule in (_by_support, _by_distance, _by_nearest_point, _by_length_and_form):
                if (step := rule(ball)) is not None:
                    return step
    return None


def _centred(given: Test, powers: Powers, problem: Problem) -> Ball | None:
    coordinates = build.fresh_copies(powers.variables)
    values = solved_for(powers, [Poly.generator(u) for u in coordinates])
    if values is None or len(values) < len(coordinates) or has_quantifier(problem.body):
        return None
    if powers.exponent is not build.ONE and not problem.facts.side(poly_of(powers.exponent) - 1):
        return None
    unit = 1 / (powers.scales[0].constant or Fraction(1))
    rest = substituted(both(*problem.without([given])), values)
    scales = [scale * unit for scale in powers.scales]
    return Ball(
        coordinates,
        scales,
        powers.exponent,
        powers.rest * unit,
        given.is_strict,
        rest,
        problem,
        tuple(powers.forms),
    )


def _length(sizes: list[Poly], scales: list[Poly], p: Node) -> Poly:
    """(Σ scale·|size|^p)^(1/p), written so that the printer finds the norm."""
    pairs = [(size, scale) for size, scale in zip(sizes, scales) if size]
    if len(pairs) < 2 or p is build.ONE:
        return Poly.sum(absolute(size) * power(scale, reciprocal(p)) for size, scale in pairs)
    even = p.op is Op.NUM and p.value % 2 == 0
    terms = [
        build.mul(
            scale.to_node(), build.real_power(readable(size) if even else build.abs_(readable(size)), p)
        )
        for size, scale in pairs
    ]
    return poly_of(build.real_power(build.add(*terms), reciprocal(p)))


def _dual_norm(weights: list[Poly], ball: Ball) -> Poly:
    if ball.excess <= 0:  # the extreme points of the hull lie on the axes
        reach = [power(scale, reciprocal(ball.p)) for scale in ball.scales]
        return largest([quotient(absolute(w), r) for w, r in zip(weights, reach) if w] or [ZERO])
    below = build.inv(build.add(ball.p, build.MINUS_ONE))
    scales = [power(quotient(ONE, scale), below) for scale in ball.scales]
    return _length(weights, scales, build.mul(ball.p, below))


def _by_support(ball: Ball) -> Rewrite | None:
    """The rest sees one linear form, and perhaps allows some coordinates only one sign."""
    own = frozenset(ball.coordinates)
    sides = {
        part: part.poly.generators[0]
        for part in operands(ball.rest)
        if isinstance(part, Test) and part.signs in (GE, LE) and len(part.poly.terms) == 1
        if part.poly.to_node() in own
    }
    allowed = dict.fromkeys(own, GE | LE)
    for part, coordinate in sides.items():
        allowed[coordinate] &= part.signs
    rest = both(*[part for part in operands(ball.rest) if part not in sides])
    t = Poly.generator(feature := build.fresh("t"))
    shown: tuple[Phrase, ...] = ()
    if not rest.bound.isdisjoint(own):
        if (found := through_one_form(rest, own, feature)) is None:
            return None
        weights, rest = found
        shown = _letters(ball, [weights.get(u, ZERO) for u in ball.coordinates], bool(sides))

        def reach(side: int) -> Poly:
            gains = [_gain(weights.get(u, ZERO) * side, allowed[u]) for u in ball.coordinates]
            return ball.radius * _dual_norm(gains, ball)

        top = reach(1)
        bottom = reach(-1) if sides else top
        # A condition that holds on an open set cannot tell an open ball from its closure.
        tests = [given for given in tests_in(rest) if feature in given.bound]
        is_open = ball.strict and not all(g.is_strict and not functions_of(g.poly, (feature,)) for g in tests)
        within = both(at_least_zero(top - t, is_open), at_least_zero(t + bottom, is_open))
        rest = both(either(within, test(t, EQ)) if is_open else within, rest)
    theorem = (
        "A new variable stands for the linear form w·u, where u is the offset from the ball's centre. "
        "On a ball of radius r, it takes the values up to r times the dual norm of w (Hölder)."
    )
    return Rewrite(
        "the support function of a ball", theorem, both(ball.inhabited, rest), inner=(feature,), shown=shown
    )


def _letters(ball: Ball, weights: list[Poly], is_one_sided: bool) -> tuple[Phrase, ...]:
    words = "take {} for u, {} for w, and {} for r"
    is_weighted = any(scale.constant != 1 for scale in ball.scales)
    return (
        phrase(words, listing(ball.forms), listing(weights), ball.radius),
        *[phrase("in the ball's norm, the powers of u have the factors {}", listing(ball.scales))]
        * is_weighted,
        *[Phrase("a coordinate of fixed sign counts only on the side where it can gain")] * is_one_sided,
    )


def _gain(weight: Poly, signs: Signs) -> Poly:
    """The size of the part of a weight that a coordinate of these signs can use."""
    if signs in (GE, LE):
        return largest([weight if signs == GE else -weight, ZERO])
    return ZERO if signs == EQ else weight


def _by_distance(ball: Ball) -> Rewrite | None:
    """The rest sees only the distance to one point, in the ball's own norm."""
    if ball.excess < 0:
        return None
    own, facts = frozenset(ball.coordinates), ball.problem.facts
    s = Poly.generator(distance := build.fresh("s"))
    centres: dict[tuple[Poly, ...], None] = {}
    changed = {}
    for given in tests_in(ball.rest):
        if given.bound.isdisjoint(own):
            continue
        powers = powers_of_forms(given.poly, own, facts)
        if powers is None or powers.exponent is not ball.p or len(powers.forms) != len(own):
            return None
        shifts = {}
        for form, scale in zip(powers.forms, powers.scales):
            weights, shift = affine_parts(form, own) or ({}, ZERO)
            shifts[next(iter(weights))] = (shift, scale) if len(weights) == 1 else (ZERO, ZERO)
        if len(shifts) < len(own):
            return None
        multiple = shifts[ball.coordinates[0]][1].divide(ball.scales[0])
        if not multiple or any(
            shifts[u][1] != scale * multiple for u, scale in zip(ball.coordinates, ball.scales)
        ):
            return None
        centres[tuple(shifts[u][0] for u in ball.coordinates)] = None
        level = quotient(powers.rest * -powers.side, multiple)
        signs = given.signs if powers.side > 0 else flipped(given.signs)
        near = test(s - power(level, reciprocal(ball.p)), signs)
        changed[given] = either(test(level, LT), near) if signs & GT else both(test(level, GE), near)
    if len(centres) != 1:
        return None
    apart = _length(list(next(iter(centres))), ball.scales, ball.p)
    within = [at_least_zero(ball.radius + (apart - s) * side, ball.strict) for side in (1, -1)]
    formula = both(ball.inhabited, test(s, GE), *within, map_tests(ball.rest, own, changed.__getitem__))
    theorem = (
        "On a ball of radius r, the distance to a point at distance D takes the values from D − r to D + r."
    )
    return Rewrite("adding radii", theorem, formula, inner=(distance,))


def _by_nearest_point(ball: Ball) -> Rewrite | None:
    if ball.p is not _TWO or not all(scale.constant for scale in ball.scales):
        return None
    metric = {u: 1 / scale.leading_coefficient for u, scale in zip(ball.coordinates, ball.scales)}
    return meets_polyhedron(metric, ball.level, ball.strict, ball.rest, ball.problem)


def _by_length_and_form(ball: Ball) -> Rewrite | None:
    """For p = 2, the rest sees only the length s of u and one linear form t."""
    own = frozenset(ball.coordinates)
    if ball.p is not _TWO or not all(scale.constant for scale in ball.scales):
        return None
    s, t = map(Poly.generator, new := (build.fresh("s"), build.fresh("t")))
    square = Poly.sum(scale * Poly.generator(u) ** 2 for u, scale in zip(ball.coordinates, ball.scales))

    def shortened(given: Test) -> Formula:
        multiple = given.poly.collect(own.__contains__).get(((ball.coordinates[0], 2),), ZERO)
        return test(given.poly + multiple * (s * s - square), given.signs)

    if (found := through_one_form(map_tests(ball.rest, own, shortened), own, new[1])) is None:
        return None
    reach = s * _dual_norm([found[0].get(u, ZERO) for u in ball.coordinates], ball)
    within = (
        at_least_zero(ball.radius - s, ball.strict),
        test(s, GE),
        test(reach - t, GE),
        test(reach + t, GE),
    )
    theorem = "On a sphere of radius s, in two or more dimensions, w·u takes all values within s‖w‖ of 0."
    return Rewrite("rotational symmetry", theorem, both(ball.inhabited, *within, found[1]), inner=new)
