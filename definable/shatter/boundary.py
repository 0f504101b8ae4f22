"""The search for local certificates: many points on one decision boundary, with independent gradients."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from definable.certificates.format import Certificate, Labeling, Row
from definable.certificates.labels import Claim, truths
from definable.certificates.local import cuts, krawczyk, linearised
from definable.certificates.proofs import holds
from definable.certificates.reach import existential_claim
from definable.certificates.verdict import NotProved
from definable.errors import GaveUp
from definable.logic.derivatives import gradient
from definable.numeric.floats import FloatProgram
from definable.numeric.sampling import Floats, Mask
from definable.runtime.budget import Budget
from definable.shatter.pivots import pivot_columns, pivot_rows
from definable.shatter.region import InputDomain, shortest
from definable.shatter.siblings import with_sibling
from definable.shatter.standing import move_ends, some_moves, staying
from definable.shatter.weights import Weights, WeightStyle, pruned
from definable.syntax import build
from definable.syntax.nodes import PARAM, QUANTIFIER, WILD, Node, Op, postorder
from definable.syntax.walk import conjuncts

_FAR = 2.0**48  # times the size of a move, which is then lost in the rounding of floats
_PROBE = 2.0**-36  # the first radius, in units that change a score by about 1
_STYLES = (WeightStyle(4, 0.15), WeightStyle(8, 0.3, 4), WeightStyle(2, 0.3), WeightStyle(8, 0.45, 5))
_TOLERANCES = (1e-7, 1e-5, 1e-4, 1e-3, 1e-2)  # of a pivot: each gives fewer and more independent points
_HALVINGS = 60
_SMALL, _STARTS = 12, 200  # a set of so few points gets a second boundary, from so many starts
_WORK, _MOST_DRAWS = 320, 20  # draws without progress: at most so many, and fewer the more points are sought
_NEGLIGIBLE = 1e-5  # of the domain: smaller moves may fit in the margins


def local_certificate(
    empty: Certificate, region: InputDomain, sizes: range, budget: Budget
) -> Certificate | None:
    """One of the largest of these sizes that can be found.

    Moves are met by putting the points far apart, or in a bounded domain by weights that favour one corner.
    """
    if (claim := existential_claim(empty.definition)) is None:
        return None
    test = staying(empty.definition, claim, pruned(claim.split()[1], sizes.stop + sizes.stop // 10))
    search, best = _Boundaries(empty, claim, test, region, budget), None
    if search.is_cramped:
        return None
    most, sizes = sizes.stop - 1, range(sizes.start, min(sizes.stop, len(search.free) + 1))
    patience = left = min(max(_WORK // sizes.stop, 2), _MOST_DRAWS)
    with suppress(GaveUp):
        for style in itertools.cycle(_STYLES):
            if not (sizes and left):
                break
            left -= 1
            if (found := search.certificate(sizes, style)) is not None:
                best, sizes, left = found, range(len(found.points) + 1, sizes.stop), patience - 1
        if (
            best
            and len(best.centres) == 2
            and len(best.points) + 1 in range(sizes.start, min(most, _SMALL) + 1)
        ):
            best = search.extended(best) or best
    return best


def with_radii(found: Certificate, steepness: Floats, budget: Budget) -> Certificate | None:
    """The certificate with radii for which it holds. `steepness` is the largest slope in each parameter."""

    def rounded(radii: Floats) -> tuple[Certificate, Floats]:
        powers = 2.0 ** np.clip(np.ceil(np.log2(radii)), -1000, 1000)
        return replace(found, radii=tuple(map(shortest, powers.tolist()))), powers

    probe, radii = rounded(_PROBE / steepness)
    with suppress(NotProved):
        centres = probe.centres if len(probe.centres) > 2 else probe.centres[:1]  # a mirror drifts alike
        drift = np.max([krawczyk(linearised(probe, centre, budget), radii)[0] for centre in centres])
        if np.isfinite(drift) and holds(final := rounded(radii * max(2 * drift, 2.0**-20))[0], budget):
            return final
    return None


def _after(point: Row, step: Floats) -> Row:
    return tuple(x + shortest(s) if isinstance(x, Fraction) else x for x, s in zip(point, step.tolist()))


class _Boundary(NamedTuple):
    values: dict[Node, float]
    points: Floats
    slopes: Floats  # of each point's own test, in each free parameter


class _Boundaries:
    def __init__(
        self, empty: Certificate, claim: Claim, test: Node, region: InputDomain, budget: Budget
    ) -> None:
        self._empty, self._claim, self._region, self._budget = empty, claim, region, budget
        self._inputs, domain = empty.definition.inputs, empty.definition.parameter_domain
        self._weights, self._rng = Weights(empty.definition, test, budget), np.random.default_rng(0)
        tied = set(postorder(*[node for node in postorder(domain) if node.op is Op.EQ], within=PARAM))
        self.free = [a for a in self._weights.parameters if a not in tied]
        self._test, self._gaps = FloatProgram(test), list(cuts(test))
        self._domain = FloatProgram(build.and_(*[p for p in conjuncts(domain) if not p.flags & QUANTIFIER]))
        self._corner = self._allowed_corner() if claim.variables and region.is_bounded else None
        self._step: Floats = np.zeros(len(self._inputs))  # the best move under the last parameters
        self._gradients: dict[Node, FloatProgram] = {}
        self._scale = (
            self._far_scale() if claim.variables or empty.definition.input_domain.flags & WILD else 1.0
        )

    @property
    def is_cramped(self) -> bool:
        """Whether the moves matter, and no corner of theirs is known to be the best."""
        if not (self._claim.variables and self._region.is_bounded) or self._corner is not None:
            return False
        low, high = self._steps()
        return bool(((high - low) > _NEGLIGIBLE * (self._region.high - self._region.low)).any())

    def _steps(self) -> tuple[Floats, Floats]:
        """The longest steps down and up from the middle of the domain."""
        middle = self._region.middle
        low, high = move_ends(self._empty.definition, self._claim, middle[None], self._budget)
        return np.round(low[0] - middle, 10), np.round(high[0] - middle, 10)

    def _allowed_corner(self) -> tuple[Floats, Floats] | None:
        """Those steps, if a point may take all of them at once."""
        middle, steps = tuple(map(shortest, self._region.middle.tolist())), self._steps()
        if not (self._claim.can_stay and np.isfinite(steps).all()):
            return None
        rows = [middle + _after(middle, step) for step in steps]
        variables = self._inputs + self._claim.variables
        return steps if all(truths(self._claim.split()[0], variables, rows, self._budget)) else None

    def _far_scale(self) -> float:
        low, high = move_ends(self._empty.definition, self._claim, self._region.samples[:1], self._budget)
        width = float(np.nan_to_num(high - low, posinf=0).max())
        return _FAR * 2.0 ** np.ceil(np.log2(np.clip(width, 1, 1e30)))

    def _pool(self, style: WeightStyle, count: int) -> Floats:
        shape = self._rng.integers(-64, 65, (count, len(self._inputs))) / 64
        shape /= 2.0 ** self._rng.integers(style.scales, size=(len(shape), 1))
        pool = self._region.pulled_in(self._region.placed(self._scale * shape))
        if self._corner:  # the bounds of the domain must not cut the move short
            low, high = self._region.low - self._corner[0], self._region.high - self._corner[1]
            pool = self._region.pulled_in(low + (shape + 1) / 2 * (high - low))
        return pool

    def certificate(self, sizes: range, style: WeightStyle) -> Certificate | None:
        """From one draw of the parameters."""
        pool = self._pool(style, 3 * sizes.stop + 300)
        styles = (style._replace(spread=style.spread / 8**turn) for turn in range(3))  # for a bound on a norm
        drawn = (self._weights.draw(pool, each, self._rng, bool(self._corner)) for each in styles)
        if (values := next(filter(self._is_allowed, drawn), None)) is None:
            return None
        if self._corner:
            self._step = 0 * self._step
            self._step = max(self._corner, key=lambda step: self._labels((pool + step).T, values).sum())
        labels = self._labels(pool.T, values)
        if labels.all() or not labels.any():
            return None
        boundary = self._boundary(values, *self._bracketed(pool, labels, values))
        columns, pivots = pivot_columns(boundary.slopes)
        mirrored = None if self._corner else self._mirrored(values, pool, labels)
        for count in dict.fromkeys(min(int((pivots > least).sum()), sizes.stop - 1) for least in _TOLERANCES):
            for extra in (mirrored, None) if mirrored else (None,):
                if count + bool(extra) in sizes and (
                    found := self._certified(boundary, columns[:count], extra)
                ):
                    return found
        return None

    def extended(self, found: Certificate) -> Certificate | None:
        """With a second boundary through the same points, if the outermost test decides them all."""
        parameters, pool = found.definition.parameters, self._pool(_STYLES[1], 300)
        styles = itertools.islice(itertools.cycle(_STYLES), _STARTS)
        draws = (self._weights.draw(pool, style, self._rng) for style in styles)
        starts = np.array([[values.get(a, 0.0) for a in parameters] for values in draws])
        steepness = _PROBE / np.array(found.radii, float)
        proposals = with_sibling(
            found, self._gaps[-1], self._pool(_STYLES[0], 10_000), starts, self._region, self._budget
        )
        return next(filter(None, (with_radii(each, steepness, self._budget) for each in proposals)), None)

    def _is_allowed(self, values: dict[Node, float]) -> bool:
        return bool(self._domain.values({a: values.get(a, 0.0) for a in self._domain.variables})[0])

    def _labels(self, columns: Floats, values: dict[Node, float]) -> Mask:
        self._budget.check()
        return np.broadcast_to(self._test.values(self._at(columns, values))[0], columns.shape[1])

    def _at(self, columns: Floats, values: dict[Node, float]) -> dict[Node, Any]:
        if self._region.space.solved:
            columns = self._region.completed(columns.T).T
        return {
            **values,
            **dict(zip(self._inputs, columns + self._step[:, None] if self._corner else columns)),
        }

    def _bracketed(self, pool: Floats, labels: Mask, values: dict[Node, float]) -> tuple[Floats, Floats]:
        """Pairs of neighbouring columns with different labels. All their coordinates but one stay short."""
        rng, (count, dimension) = self._rng, pool.shape
        inside, outside = (pool[rng.choice(np.flatnonzero(side), count)].T for side in (labels, ~labels))
        turns = rng.permuted(np.tile(np.arange(dimension)[:, None], count), axis=0)
        first, last = np.zeros(count, int), np.full(count, dimension)
        while (last - first > 1).any():  # the coordinates change in turn, and one change flips the label
            middle = (first + last) // 2
            is_in = self._labels(np.where(turns < middle, outside, inside), values)
            first, last = np.where(is_in, middle, first), np.where(is_in, last, middle)
        columns, place = (
            np.where(turns < first, outside, inside),
            ((turns == first).argmax(axis=0), np.arange(count)),
        )
        near, far = inside[place], outside[place]
        for _ in range(_HALVINGS):
            halfway = near / 2 + far / 2
            columns[place] = halfway = np.where(np.abs(halfway) > _FAR / 64, np.round(halfway), halfway)
            is_in = self._labels(columns, values)
            near, far = np.where(is_in, halfway, near), np.where(is_in, far, halfway)
        other = columns.copy()
        columns[place], other[place] = near, far
        return columns, other

    def _boundary(self, values: dict[Node, float], near: Floats, far: Floats) -> _Boundary:
        points = self._region.completed(near.T)
        left = self._region.inside(points) & np.isclose(points, near.T).all(axis=1, where=self._unsolved())
        slopes, program = np.zeros((len(points), len(self.free))), FloatProgram(*self._gaps)
        for gap, here, there in zip(
            self._gaps, *(program.values(self._at(side, values)) for side in (near, far))
        ):
            if len(rows := np.flatnonzero(left & (np.sign(here) != np.sign(there)))):
                self._budget.check()
                if gap not in self._gradients:
                    self._gradients[gap] = FloatProgram(*gradient(gap, self.free))
                for column, slope in enumerate(self._gradients[gap].values(self._at(near[:, rows], values))):
                    slopes[rows, column] = slope
                left[rows] = False
        return _Boundary(values, points, slopes)

    def _unsolved(self) -> Mask:
        return np.array([x not in self._region.space.solved for x in self._region.space.parameters])

    def _mirrored(
        self, values: dict[Node, float], pool: Floats, labels: Mask
    ) -> tuple[dict[Node, float], Floats] | None:
        """Parameters with the opposite labels, and an accepted point. They add that point to the set."""
        for negated in self._negatable():
            mirror = values | {a: -values[a] for a in negated}
            flips = self._labels(pool.T, mirror) != labels
            if flips.mean() > 0.99 and (flips & labels).any() and self._is_allowed(mirror):
                return mirror, pool[np.argmax(flips & labels)]
        return None

    def _negatable(self) -> Iterator[Sequence[Node]]:
        """The outermost weights, or the parameters that are no weights."""
        outer: list[Node] = []
        for units in self._weights.layers[:-3:-1]:
            yield (outer := outer + [a for unit in units for a in unit.factors])
        weights = {a for units in self._weights.layers for unit in units for a in unit.factors}
        yield [a for a in self._weights.parameters if a not in weights]

    def _certified(
        self, boundary: _Boundary, columns: Any, extra: tuple[dict[Node, float], Floats] | None
    ) -> Certificate | None:
        definition, claim, budget = self._empty.definition, self._claim, self._budget
        slopes = boundary.slopes[:, columns := np.sort(columns)]
        chosen, centres = boundary.points[pivot_rows(slopes)], {"": boundary.values}
        if extra:
            chosen = np.concatenate([chosen, extra[1][None]])
            centres = {"10"[claim.label]: extra[0], "01"[claim.label]: boundary.values}
        if (points := self._region.exact(chosen, budget)) is None:
            return None
        moves, zero = some_moves(definition, claim, points, budget), Fraction(0)
        if self._corner:
            moves = {place: _after(point, self._step) for place, point in enumerate(points)}
        listed = tuple(
            Labeling(
                labels,
                tuple(shortest(values[a]) if a in values else zero for a in definition.parameters),
                moves,
            )
            for labels, values in centres.items()
        )
        places = {a: place for place, a in enumerate(definition.parameters)}
        free = tuple(places[self.free[column]] for column in columns)
        found = replace(self._empty, kind="local", points=points, free=free, centres=listed)
        return with_radii(found, np.abs(np.nan_to_num(slopes)).max(axis=0), budget)
