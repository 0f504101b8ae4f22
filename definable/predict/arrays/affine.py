"""Affine forms: read off terms exactly, and evaluated a layer at a time with an error bound."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from definable.analysis.linear import shift_of
from definable.predict.arrays.rounding import (
    ROUNDING,
    TINY,
    Array,
    Bounds,
    Broadcast,
    coefficient,
    down,
    is_exact_sum,
    up,
)
from definable.syntax import build
from definable.syntax.nodes import Node, Op
from definable.syntax.walk import fold

_NONE, _ONE = Fraction(0), Fraction(1)
_NUM, _ADD, _MUL = Op.NUM, Op.ADD, Op.MUL  # an enum's attributes are slow to read


@dataclass(frozen=True)
class Form:
    weights: dict[Node, Fraction]  # of terms that are not affine in others; none is 0
    offset: Fraction

    def scaled(self, factor: Fraction | int) -> Form:
        """By a factor that is not 0."""
        exact = Fraction(factor) if isinstance(factor, int) else factor
        # Products of fractions are slow, and most are by 1 or 0.
        weights = {term: exact if w is _ONE else exact * w for term, w in self.weights.items()}
        return Form(weights, self.offset and exact * self.offset)

    def to_node(self) -> Node:
        return build.add(
            build.dot(map(build.num, self.weights.values()), self.weights), build.num(self.offset)
        )


def is_affine(node: Node) -> bool:
    """Whether the node is a sum or a rational multiple."""
    return node.op is _ADD or (node.op is _MUL and len(node.args) == 2 and node.args[0].op is _NUM)


def form_of(term: Node, memo: dict[Node, Form] | None = None) -> Form:
    """It agrees with the term wherever that is defined."""
    if memo is None and (shifted := shift_of(term)):
        return Form({shifted[0]: _ONE}, shifted[1])

    def visit(node: Node, parts: list[Form]) -> Form:
        if not parts:
            return _flat_form(node.args if node.op is Op.ADD else (node,))
        if node.op is Op.MUL:
            return parts[1].scaled(parts[0].offset) if parts[0].offset else parts[0]
        weights: dict[Node, Fraction] = {}
        for part in parts:
            for term, weight in part.weights.items():
                weights[term] = weights[term] + weight if term in weights else weight
        offset = sum((part.offset for part in parts if part.offset), _NONE)
        return Form({term: weight for term, weight in weights.items() if weight}, offset)

    return fold(term, visit, _is_nested, memo)


def _is_nested(node: Node) -> bool:
    if node.op is not Op.ADD:
        return is_affine(node) and is_affine(node.args[1])
    return any(arg.op is _ADD or (is_affine(arg) and is_affine(arg.args[1])) for arg in node.args)


def _flat_form(summands: Sequence[Node]) -> Form:
    """Of numbers, terms that are not affine, and multiples of those. Most sums are such, and long."""
    weights: dict[Node, Fraction] = {}
    offset = _NONE
    for summand in summands:
        if summand.op is _NUM:
            offset = offset + summand.value if offset else summand.value
            continue
        term, weight = (summand.args[1], summand.args[0].value) if is_affine(summand) else (summand, _ONE)
        weights[term] = weights[term] + weight if term in weights else weight
    return Form({term: weight for term, weight in weights.items() if weight}, offset)


def difference(node: Node) -> tuple[Node, Node] | None:
    """The a and b of a node a − b, if they are two terms with variables that are not affine."""
    if node.op is not Op.ADD or len(node.args) != 2 or not is_affine(second := node.args[1]):
        return None
    a, b = node.args[0], second.args[1]
    is_plain = not (a is b or a.is_closed or b.is_closed or is_affine(a) or is_affine(b))
    return (a, b) if is_plain and second.op is Op.MUL and second.args[0] is build.MINUS_ONE else None


class Layer:
    """Several forms over the same terms, as one matrix."""

    def __init__(self, nodes: Sequence[Node], forms: Sequence[Form]) -> None:
        self.nodes = nodes
        self.terms = list(forms[0].weights)
        exact = [[*form.weights.values(), form.offset] for form in forms]
        matrix = np.array([[coefficient(number) for number in row] for row in exact])
        self.weights, self.offsets = np.ascontiguousarray(matrix[:, :-1]), matrix[:, -1:]
        self._unflushed, self.sizes = self.weights.copy(), np.abs(self.weights)
        # Weight decay leaves weights that are too small for a relative error. Their sizes cover all of them.
        for form, term in np.argwhere(np.isnan(self.weights)).tolist():
            if abs(exact[form][term]) < 1:
                self.weights[form, term], self.sizes[form, term] = 0.0, 2 * TINY / ROUNDING
        # A sum of n rounded products errs by less than this share of the sum of their sizes, in any order.
        self.error = (len(self.terms) + 4) * ROUNDING
        denominators = {number.denominator for row in exact for number in row}
        dyadic = all(denominator.bit_count() == 1 for denominator in denominators)
        self._fraction_bits = max(denominators).bit_length() - 1 if dyadic else 1000

    def bounds(self, terms: Sequence[Bounds], count: int, careful: bool) -> Bounds:
        """One row a form. If `careful`, a result that needed no rounding is recognised as exact."""
        lower = stacked([term[0] for term in terms], count)
        if all(term[0] is term[1] for term in terms):
            middle, radius = lower, None
        else:
            radius = (stacked([term[1] for term in terms], count) - lower) * 0.5
            middle = lower + radius
        # Doubled, so that it overflows whenever a partial sum of the centre does.
        size = self.sizes @ (2 * np.abs(middle) + TINY) + 2 * np.abs(self.offsets)
        reach = size * self.error + TINY
        if radius is not None:
            reach += (self.sizes @ radius) * (1 + self.error)
        if careful and self._fraction_bits < 53:
            points = np.logical_and.reduce([np.broadcast_to(a == b, count) for a, b in terms])
            reach[:, points & self._on_grid(middle)] = 0.0
        centre = self.weights @ middle + self.offsets
        result = centre - reach, centre + reach
        if radius is not None and not np.isfinite(radius.sum()):
            wide = ~np.isfinite(radius).all(axis=0)
            upper = stacked([term[1] for term in terms], count)
            result[0][:, wide] = self._one_side(lower[:, wide], upper[:, wide], -1)
            result[1][:, wide] = self._one_side(upper[:, wide], lower[:, wide], 1)
        return result

    def _one_side(self, same: Array, opposite: Array, sign: int) -> Array:
        """Slower, but an infinite bound on one side does not spoil the other."""
        total, size = self.offsets, 2 * np.abs(self.offsets)
        for weights, first, second in zip(self._unflushed.T[:, :, None], same, opposite):
            part = weights * np.where(weights > 0, first, second)
            total, size = total + part, size + 2 * np.abs(part)
        return total + sign * (size * self.error + TINY)

    def _on_grid(self, values: Array) -> Array:
        """Whether all products and partial sums are multiples of one power of 2, below 2^53 times it."""
        size = (self.sizes @ np.abs(values) + np.abs(self.offsets)).max(axis=0)
        shift = 53 - np.frexp(size * (1 + self.error))[1] - self._fraction_bits
        scaled = np.ldexp(values, shift)
        return (size < 2.0**52) & (shift >= 0) & (shift < 900) & (scaled == np.floor(scaled)).all(axis=0)


class Difference(Layer):
    """One form a − b, such as a step. A neighborhood has many, so they are spared the matrices."""

    weights, sizes, offsets = np.array([[1.0, -1.0]]), np.ones((1, 2)), np.zeros((1, 1))

    def __init__(self, node: Node, terms: Sequence[Node]) -> None:
        self.nodes, self.terms = [node], list(terms)

    def bounds(self, terms: Sequence[Bounds], count: int, careful: bool) -> Bounds:
        (a_lower, a_upper), (b_lower, b_upper) = terms
        lower, upper = a_lower - b_upper, a_upper - b_lower
        if not careful:
            return down(lower)[None], up(upper)[None]
        is_exact = is_exact_sum(a_lower, -b_upper, lower)
        if a_lower is not a_upper or b_lower is not b_upper:
            is_exact &= (a_lower == a_upper) & (b_lower == b_upper)
        if is_exact.all():
            return lower[None], lower[None]
        return np.where(is_exact, lower, down(lower))[None], np.where(is_exact, upper, up(upper))[None]


def stacked(arrays: Sequence[Broadcast], count: int) -> Array:
    result = np.empty((len(arrays), count))
    for place, array in enumerate(arrays):
        result[place] = array
    return result
