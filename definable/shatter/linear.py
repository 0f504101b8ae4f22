"""The search for rank certificates."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import numpy as np
from flint import fmpq, fmpq_mat

from definable.algebra.reals import to_fmpq, to_fraction
from definable.budget import Budget
from definable.certificates.format import MOST_POINTS, Certificate, Labeling, Row
from definable.certificates.labels import PROVED, Claim, LabelCheck, truths
from definable.certificates.proofs import holds
from definable.certificates.rank import Score, existential_claim, linear_score, reach
from definable.errors import GaveUp
from definable.labelings.space import Floats
from definable.logic.evaluate import Evaluator, Point, approximate, bind, exact_value
from definable.logic.floats import FloatProgram
from definable.shatter import layouts
from definable.shatter.evidence import labels_text
from definable.shatter.region import Region
from definable.shatter.trial import every_labeling
from definable.solve.decide import satisfy
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import PARAM, Node
from definable.syntax.walk import substitute

_FIXED_VALUES = (Fraction(1, 2), Fraction(1), Fraction(0), Fraction(-1))
_MOST_CHOICES = 32  # of the declarations to hold fixed
_SCALES = (1.0, 16.0, 512.0, 2.0**15, 2.0**25)


def rank_certificate(empty: Certificate, region: Region, most: int, budget: Budget) -> Certificate | None:
    """One with as many points as can be found, up to `most`."""
    definition, best = empty.definition, None
    if (claim := existential_claim(definition)) is None:
        return None
    for fixed, score in _scores(definition, claim, budget):
        limit = min(most, MOST_POINTS, len(score.features))
        base = tuple(fixed.get(a, Fraction(0)) for a in definition.parameters)
        places = {a: place for place, a in enumerate(definition.parameters)}
        for scale in _SCALES[: None if claim.variables and not region.is_bounded else 1]:
            if best is not None and len(best.points) >= limit:
                break
            for points, free in _proposals(definition, claim, score, limit, scale, region):
                budget.check()
                if len(free) <= (len(best.points) if best else 0) or not (
                    rows := region.exact(points, budget)
                ):
                    continue
                moves = Labeling("", base, _moves(definition, claim, rows, budget))
                found = replace(
                    empty, kind="rank", points=rows, free=tuple(places[a] for a in free), base=moves
                )
                if holds(found, budget):
                    best = found
                    if len(free) == limit:
                        break
    return best


def listed(certificate: Certificate, budget: Budget) -> Certificate | None:
    """A rank certificate's points with all their labelings, each by solving for scores of ±λ."""
    definition, points, base = certificate.definition, certificate.points, certificate.base
    claim = existential_claim(definition)
    assert base is not None and claim is not None
    free = [definition.parameters[place] for place in certificate.free]
    fixed = {a: value for a, value in bind(definition.parameters, base.parameters).items() if a not in free}
    score = linear_score(substitute(claim.split()[1], fixed))
    assert score is not None
    rows = [dict(zip(definition.inputs, point)) for point in points]
    box = reach(definition, claim, points, [base.witnesses.get(i, ()) for i in range(len(points))], budget)
    for y in claim.variables:
        with np.errstate(all="ignore"):
            middles = np.nan_to_num(np.round((box[y].low + box[y].high) * 2**19) / 2**20, posinf=0, neginf=0)
        for row, middle in zip(rows, middles.tolist()):
            row[y] = Fraction(middle)
    inverse = fmpq_mat([[_near(score.features[a], row) for a in free] for row in rows]).inv().transpose()
    whole = int(inverse.numer_denom()[1])
    offsets = [_near(score.offset, row) for row in rows]
    tests = [Evaluator(score.test).holds(row | {score.value: 2**200}) for row in rows]
    moves = {i: move for i, move in base.witnesses.items() if move != points[i]}
    for scale in (1, 64, 2**20):
        size = scale * (whole if whole < 10**6 else 1)
        wanted = every_labeling(len(points))
        scores = [
            [
                (size if (label == claim.label) == test else -size) - offset
                for label, test, offset in zip(labels, tests, offsets)
            ]
            for labels in wanted
        ]
        labelings = []
        for labels, solution in zip(wanted, (fmpq_mat(scores) * inverse).tolist()):
            budget.check()
            values = dict(enumerate(base.parameters)) | dict(zip(certificate.free, map(_short, solution)))
            witnesses = {i: move for i, move in moves.items() if labels[i] == claim.label}
            labelings.append(Labeling(labels_text(labels), tuple(values.values()), witnesses))
        found = replace(certificate, kind="labelings", labelings=tuple(labelings), free=(), base=None)
        check = LabelCheck(definition, points, labelings)
        check.try_witnesses(budget)
        check.try_covers(budget, cut=False)
        if (check.verdicts == PROVED).all():
            return found
    return None


def _near(term: Node, point: Point) -> fmpq:
    value = exact_value(term, point)
    if value is None:
        raise GaveUp("a feature has no value in the middle of the moves")
    return to_fmpq(value if isinstance(value, Fraction) else Fraction(approximate(value)))


@lru_cache(maxsize=1_024)
def _short(value: fmpq) -> Fraction:
    return to_fraction(value) if value.height_bits() < 200 else Fraction(float(value))


def _scores(
    definition: Definition, claim: Claim, budget: Budget
) -> Iterator[tuple[dict[Node, Fraction], Score]]:
    """Values for some declarations that leave a linear score, those with the fewest scalars first."""
    declarations = sorted(definition.parameter_declarations, key=lambda declaration: declaration.size)
    choices = (c for count in range(len(declarations)) for c in itertools.combinations(declarations, count))
    test = claim.split()[1]
    for chosen in sorted(itertools.islice(choices, _MOST_CHOICES), key=lambda c: sum(d.size for d in c)):
        held = [a for declaration in chosen for a in declaration.variables(PARAM)]
        for value in _FIXED_VALUES[: None if held else 1]:
            budget.check()
            constants = bind(held, [value] * len(held))
            if substitute(definition.parameter_domain, constants) is build.TRUE and (
                score := linear_score(substitute(test, constants))
            ):
                yield dict.fromkeys(held, value), score


def _proposals(
    definition: Definition, claim: Claim, score: Score, size: int, scale: float, region: Region
) -> Iterator[tuple[Floats, list[Node]]]:
    """Points, and as many parameters whose features look independent on them."""
    rng, parameters = np.random.default_rng(0), list(score.features)
    if (
        len(parameters) == size
        and (corner := layouts.lay_out("corner", size, scale, region, rng)) is not None
    ):
        yield corner, parameters
    axes = np.eye(min(size, region.dimension), region.dimension)
    spread = max(2, size // region.dimension)
    grid = rng.integers(-spread, spread + 1, (2 * size + 8, region.dimension))
    pool = region.pulled_in(region.placed(scale * np.concatenate([0 * axes[:1], axes, -axes, grid])))
    pool = np.concatenate(
        [pool, region.pulled_in(region.placed(np.concatenate([axes, 0 * axes[:1]]))), region.samples[:64]]
    )
    if not (short := region.rounded(pool, 2.0**-16))[region.inside(short)].size:
        short = pool
    pool = np.unique(short[region.inside(short)], axis=0)
    at = dict(zip(definition.inputs, pool.T)) | dict(zip(claim.variables, itertools.cycle(pool.T)))
    features = FloatProgram(*score.features.values()).values(at)
    rows, columns = _pivots(np.stack([np.broadcast_to(g, len(pool)) for g in features], axis=1), size)
    yield pool[rows], [parameters[column] for column in columns]
    if len(rows) < size <= len(pool):  # floats lose the rank of high powers
        yield pool[rng.permutation(len(pool))[:size]], parameters[:size]


def _pivots(matrix: Floats, most: int) -> tuple[Floats, Floats]:
    """Rows and columns of a large square submatrix that is far from singular."""
    from scipy.linalg import qr

    usable = np.flatnonzero((np.abs(matrix) < 1e100).all(axis=1))
    scaled = matrix[usable] / (np.abs(matrix[usable]).max(axis=0, initial=0) + 1e-300)
    if not scaled.any():
        return usable[:0], usable[:0]
    triangle, columns = qr(scaled, mode="r", pivoting=True)
    diagonal = np.abs(np.diag(triangle))
    columns = np.sort(columns[: min(most, int((diagonal > 1e-10 * diagonal[0]).sum()))])
    return np.sort(usable[qr(scaled[:, columns].T, mode="r", pivoting=True)[1][: len(columns)]]), columns


def _moves(definition: Definition, claim: Claim, points: tuple[Row, ...], budget: Budget) -> dict[int, Row]:
    """An allowed move for each point, staying put if possible."""
    if not claim.variables:
        return {}
    allowed, moves = claim.split()[0], {}
    rows = [point + claim.default_witness(point) for point in points]
    stays = truths(allowed, definition.inputs + claim.variables, rows, budget)
    for place, point in enumerate(points):
        if stays[place]:
            moves[place] = claim.default_witness(point)
        else:
            model = satisfy(substitute(allowed, bind(definition.inputs, point)), budget.part(0.2)).model
            moves[place] = tuple(model.get(y, Fraction(0)) for y in claim.variables)
    return moves
