"""Whether a row's moves can take its linear features into a box. See docs/internals/prediction-methods.md.

Wolfe's method looks for the shortest gap between the two convex sets. Only `_separates` bears on the proof.
Features and steps have sides as in `records`, and a feature is measured from the row's own value.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from definable.predict.arrays.rounding import TINY, Array
from definable.predict.trees.compiled import subroutine
from definable.predict.trees.records import Grid

OUT_OF_REACH, UNSURE, REACHED = range(3)
_ERROR = 2.0**-36  # of a sum of some thousand products, as a share of their sizes
_MARGIN = 2.0**-24  # of a feature's size, by which a point keeps inside its box
_SINGULAR, _STALLED = 1e-13, 1e-10
_FIRST_TURNS, _TURNS_A_FEATURE = 40, 4

FEATURE = np.dtype([*[(name, float) for name in ("size", "unit", "slope")], ("is_held", np.int64)])


class Image(NamedTuple):
    """The features are `matrix` times the steps, whose norm is at most the square root of a cap."""

    matrix: Array
    scales: Array  # by side of a step, its weight in the norm, or 0
    power: float  # 1, 2 or inf
    bounds: Array  # by row and side, the longest step
    found: Array  # the steps of each row's win, and then those of each doubt
    # Scratch space. Vertex 0 is the present point, which is a mean of the next ones.
    longest: Array  # by side of a step, within the cap
    reach: Array  # by side of a feature, an upper bound within the cap
    features: Array
    gains: Array  # by step, its slope in the present direction
    steps: Array  # by vertex
    points: Array  # by vertex, its features
    gaps: Array  # by vertex, from a corner of the box to its point, in the features that are held
    shares: Array  # by vertex, in the present mean and in the next
    factor: Array  # Cholesky's, of the gaps' products

    @staticmethod
    def of(matrix: Array, scales: Array, power: float, bounds: Array, results: int) -> Image:
        (features, steps), vertices = matrix.shape, len(matrix) + 4
        shapes = (vertices, steps), *[(vertices, features)] * 2, (2, vertices), (vertices, vertices)
        sides = np.zeros(2 * steps), np.zeros(2 * features), np.zeros(features, FEATURE), np.zeros(steps)
        return Image(
            matrix, scales, power, bounds, np.zeros((results, steps)), *sides, *map(np.zeros, shapes)
        )

    def for_another_job(self) -> Image:
        """With scratch space of its own."""
        return Image.of(self.matrix, self.scales, self.power, self.bounds, 0)._replace(found=self.found)


@subroutine
def _within_diamond(image: Image, radius: float, steps: Array) -> float:
    """Take the steps that gain most for their price. Returns the gain of the last unit of price."""
    left, rate = radius, 0.0
    while left > 0:
        best, rate = -1, 0.0
        for step in range(len(steps)):
            side, gain = 2 * step + (image.gains[step] < 0), abs(image.gains[step])
            if steps[step] == 0 and image.longest[side] > 0 and gain > rate * image.scales[side]:
                best, rate = side, gain / image.scales[side]
        if best < 0:
            break
        steps[best >> 1] = max(min(image.longest[best], left / image.scales[best]), TINY)
        left -= image.scales[best] * image.longest[best]
    return rate


@subroutine
def _within_ball(image: Image, cap: float, steps: Array) -> float:
    """The same for a sum of squares. Each step grows with its gain, until it meets its bound."""
    stretch, wider = np.float64(-1.0), np.float64(0.0)
    while wider > stretch:
        stretch, spent, growing = wider, 0.0, 0.0
        for step in range(len(steps)):
            side, gain = 2 * step + (image.gains[step] < 0), abs(image.gains[step])
            weight, longest = image.scales[side] * image.scales[side], image.longest[side]
            if weight > 0 and gain > 0:
                steps[step] = min(stretch * gain / weight, longest)
                spent += weight * longest * longest if steps[step] == longest else 0.0
                growing += 0.0 if steps[step] == longest else gain * gain / weight + TINY
        if growing == 0:  # no underflow may pass for this, as the rate 0 needs each step at its bound
            return 0.0
        wider = np.sqrt((cap - spent) / growing)
    return float(0.5 / stretch)


@subroutine
def _farthest(image: Image, cap: float, vertex: int) -> float:
    """Put the best move along the features' slopes at that vertex. Returns a bound on what any move gains.

    The bound is Lagrange's, which holds at any rate.
    """
    steps, gains, features, size = image.steps[vertex], image.gains, image.features, 0.0
    for step in range(len(steps)):
        gains[step] = 0.0
    for feature in range(len(features)):
        slope = features[feature]["slope"]
        if slope != 0:
            size += abs(slope) * features[feature]["size"]
            for step in range(len(steps)):
                gains[step] += slope * image.matrix[feature, step]
    for step in range(len(steps)):
        side = 2 * step + (gains[step] < 0)
        is_free = gains[step] != 0 and (image.scales[side] == 0 or image.power > 2)
        steps[step] = image.longest[side] if is_free else 0.0
    budget, rate = cap if image.power == 2 else np.sqrt(cap), 0.0
    if image.power <= 2:
        rate = _within_ball(image, cap, steps) if image.power == 2 else _within_diamond(image, budget, steps)
    bound = rate * budget
    for step in range(len(steps)):
        side, gain = 2 * step + (gains[step] < 0), abs(gains[step])
        price = rate * image.scales[side]
        if image.power == 2:
            bound += steps[step] * max(gain - price * image.scales[side] * steps[step], gain / 2)
        else:
            bound += image.longest[side] * max(gain - price, 0.0)
        steps[step] *= -1 if side & 1 else 1
    for feature in range(len(features)):
        total = 0.0
        for step in range(len(steps)):
            total += image.matrix[feature, step] * steps[step]
        image.points[vertex, feature] = total
    return float(bound + _ERROR * (bound + size) + TINY)


@subroutine
def _start_of(grid: Grid, sides: Array, side: int, position: int) -> float:
    """How far the feature must go on that side to be at the position, up to one rounding."""
    return float(grid.edges[position] - sides[side]["origin"])


@subroutine
def _last_within(grid: Grid, sides: Array, box: Array, side: int, length: float) -> int:
    low, high = box[side], len(grid.edges) - box[side ^ 1]
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (low, middle) if _start_of(grid, sides, side, middle) > length else (middle, high)
    return int(low)


@subroutine
def narrow_to_reach(image: Image, grid: Grid, sides: Array, box: Array, row: int, cap: float) -> None:
    """Start the search of a row, whose first box shrinks to how far each feature can go alone."""
    for side in range(len(image.longest)):
        image.longest[side], image.steps[0, side >> 1] = image.bounds[row, side], 0.0
        if image.scales[side] > 0:
            image.longest[side] = min(image.longest[side], np.sqrt(cap) / image.scales[side] * (1 + _ERROR))
    for feature in range(len(image.features)):
        size = 0.0
        for step in range(len(image.gains)):
            size += abs(image.matrix[feature, step]) * max(
                image.longest[2 * step], image.longest[2 * step + 1]
            )
        image.features[feature]["size"], image.features[feature]["slope"] = size, 0.0
        image.points[0, feature] = 0.0
    for side in range(len(box)):
        own = image.features[side >> 1]
        own["slope"] = -1.0 if side & 1 else 1.0
        image.reach[side] = _farthest(image, cap, 1) if own["size"] > 0 else 0.0
        own["slope"], own["unit"] = 0.0, 1 / (image.reach[side] + image.reach[side & ~1] + TINY)
        box[side ^ 1] = len(grid.edges) - 1 - _last_within(grid, sides, box, side, image.reach[side])


@subroutine
def _end(image: Image, grid: Grid, sides: Array, box: Array, side: int, margin: float) -> float:
    """Where the box starts on that side, times the side's sign."""
    inside = margin * image.features[side >> 1]["size"]
    return float(max(_start_of(grid, sides, side, box[side]) + inside, -image.reach[side ^ 1]))


@subroutine
def _separates(image: Image, grid: Grid, sides: Array, box: Array, cap: float, vertex: int) -> bool:
    """Whether the whole box lies further along the slopes than any move. The best move is a new vertex."""
    most, least = _farthest(image, cap, vertex), 0.0
    for feature in range(len(image.features)):
        own, image.gaps[vertex, feature] = image.features[feature], 0.0
        if own["is_held"]:
            side, sign = (2 * feature, 1.0) if own["slope"] > 0 else (2 * feature + 1, -1.0)
            part = abs(own["slope"]) * _end(image, grid, sides, box, side, 0.0)
            least += part - _ERROR * abs(part)
            corner = sign * _end(image, grid, sides, box, side, _MARGIN)
            image.gaps[vertex, feature] = (image.points[vertex, feature] - corner) * own["unit"]
    return least > most


@subroutine
def _best_mean(image: Image, count: int) -> bool:
    """Set the next shares, which may be negative, to those with the shortest gap. False if many have it."""
    factor, shares, total = image.factor, image.shares[1], 0.0
    for row in range(1, count + 1):
        shares[row] = 1.0
        for column in range(1, row + 1):
            entry = 1.0
            for feature in range(len(image.features)):
                entry += image.gaps[row, feature] * image.gaps[column, feature]
            for earlier in range(1, column):
                entry -= factor[row, earlier] * factor[column, earlier]
            if column == row and not entry > _SINGULAR:
                return False
            factor[row, column] = np.sqrt(entry) if column == row else entry / factor[column, column]
            shares[row] -= factor[row, column] * shares[column] if column < row else 0.0
        shares[row] /= factor[row, row]
    for row in range(count, 0, -1):
        for later in range(row + 1, count + 1):
            shares[row] -= factor[later, row] * shares[later]
        shares[row] /= factor[row, row]
        total += shares[row]
    for row in range(1, count + 1):
        shares[row] /= total
    return True


@subroutine
def _copy(image: Image, source: int, target: int) -> None:
    for table in (image.steps, image.points, image.gaps):
        for place in range(table.shape[1]):
            table[target, place] = table[source, place]


@subroutine
def _shorten(image: Image, count: int) -> int:
    """Move to the mean with the shortest gap. Returns how many vertices have a share in it, or 0 if stuck."""
    shares, wanted, blocked = image.shares[0], image.shares[1], -1
    while blocked:
        if not _best_mean(image, count):
            return 0
        way, blocked = 1.0, 0
        for vertex in range(1, count + 1):
            if wanted[vertex] < 0 and shares[vertex] <= way * (shares[vertex] - wanted[vertex]):
                way, blocked = shares[vertex] / (shares[vertex] - wanted[vertex]), vertex
        for vertex in range(1, count + 1):
            shares[vertex] = max(shares[vertex] + way * (wanted[vertex] - shares[vertex]), 0.0)
        if blocked:
            _copy(image, count, blocked)
            shares[blocked], count = shares[count], count - 1
    for table in (image.steps, image.points, image.gaps):
        for place in range(table.shape[1]):
            table[0, place] = 0.0
            for vertex in range(1, count + 1):
                table[0, place] += shares[vertex] * table[vertex, place]
    return count


@subroutine
def _is_inside(image: Image, grid: Grid, sides: Array, box: Array, count: int) -> bool:
    """Whether the present point is in the box. The features in which it is not are held from now on."""
    is_inside = True
    for feature in range(len(image.features)):
        own, value = image.features[feature], image.points[0, feature]
        low = _end(image, grid, sides, box, 2 * feature, _MARGIN)
        high = -_end(image, grid, sides, box, 2 * feature + 1, _MARGIN)
        if own["size"] > 0 and max(low - value, value - high) > _MARGIN / 2 * own["size"]:
            for vertex in range(0 if own["is_held"] else count + 1):
                nearest = min(max(value, low), high)
                image.gaps[vertex, feature] = (image.points[vertex, feature] - nearest) * own["unit"]
            is_inside, own["is_held"] = False, 1
    return is_inside


@subroutine
def find_point(image: Image, grid: Grid, sides: Array, box: Array, cap: float, counts: Array) -> int:
    """Look for a move into the box, from the last one on. If there is one, its cell is the box's `near`."""
    features, count = image.features, 0
    for feature in range(len(features)):
        features[feature]["is_held"], image.gaps[0, feature] = 0, 0.0
    for _ in range(_FIRST_TURNS + _TURNS_A_FEATURE * len(features)):
        if _is_inside(image, grid, sides, box, count):
            for side in range(0, len(box), 2):
                near = _last_within(grid, sides, box, side, image.points[0, side >> 1])
                near = near if features[side >> 1]["size"] > 0 else sides[side]["near"]
                sides[side]["near"], sides[side + 1]["near"] = near, len(grid.edges) - 1 - near
            return REACHED
        counts[1] += image.matrix.size + (count + 4) * (len(image.gains) + count * len(features))
        if not 0 < count <= len(features) + 1:
            _copy(image, 0, 1)
            count, image.shares[0, 1] = 1, 1.0
        for feature in range(len(features)):
            own = features[feature]
            own["slope"] = -image.gaps[0, feature] * own["unit"] if own["is_held"] else 0.0
        if _separates(image, grid, sides, box, cap, count + 1):
            return OUT_OF_REACH
        length = overlap = 0.0
        for feature in range(len(features)):
            length += image.gaps[0, feature] * image.gaps[0, feature]
            overlap += image.gaps[0, feature] * image.gaps[count + 1, feature]
        if not length - overlap > _STALLED * length:
            break
        image.shares[0, count + 1] = 0.0
        count = _shorten(image, count + 1)
    return UNSURE


@subroutine
def keep_point(image: Image, place: int) -> None:
    for step in range(len(image.gains)):
        image.found[place, step] = image.steps[0, step]
