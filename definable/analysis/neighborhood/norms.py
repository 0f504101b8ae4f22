"""Weighted ℓ_p norms of a step, and the exact powers that their weights and radii need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from definable.algebra.reals import rational_root
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.logic.evaluate import rational_value
from definable.syntax import build
from definable.syntax.build import ONE, ZERO
from definable.syntax.nodes import Node, Op

_HIGHEST_ROOT = 1000


@dataclass(frozen=True)
class Norm:
    """The term (Σ weight·|step|^p)^(degree/p), or (max weight·|step|)^degree if p is None.

    All its numbers are constants above 0. With `downs`, a step down has that weight in place of its weight
    in `weights`, and one of the two may be 0.
    """

    columns: tuple[int, ...]
    weights: tuple[Node, ...]
    p: Node | None
    degree: Node = ONE
    downs: tuple[Node, ...] | None = None

    @staticmethod
    def of_scales(columns: Sequence[int], scales: Sequence[Node], p: Node | None) -> Norm:
        """The ℓ_p norm of the steps, each multiplied by its scale."""
        return Norm(tuple(columns), tuple(raised(scale, p or ONE) for scale in scales), p)

    @property
    def scales(self) -> tuple[Node, ...]:
        """What each step is multiplied by inside the norm."""
        root = quotient(ONE, self.p or ONE)
        return tuple(raised(weight, root) for weight in self.weights)

    def radius(self, budget: Node) -> Node:
        """The norm of a step at which the term equals a budget that is at least 0."""
        return raised(budget, quotient(ONE, self.degree))

    def reweighted(self, exponent: Node = ONE, factor: Node = ONE) -> Norm:
        """The same with factor·weight^exponent in place of each weight."""

        def changed(weights: tuple[Node, ...]) -> tuple[Node, ...]:
            return tuple(product(factor, raised(weight, exponent)) for weight in weights)

        if exponent is ONE and factor is ONE:
            return self
        return replace(self, weights=changed(self.weights), downs=self.downs and changed(self.downs))

    def term(self, at: Coordinates) -> Node:
        """It has the weights outside the powers, and so no roots of them."""
        if self.p is None:
            sizes = [build.mul(w, at.size(j)) for j, w in zip(self.columns, self.weights)]
            return build.real_power(build.max_(*sizes), self.degree)
        is_even = self.p.op is Op.NUM and self.p.value % 2 == 0
        terms = []
        for j, up, down in zip(self.columns, self.weights, self.downs or self.weights):
            if up is down:
                terms.append(product(up, build.real_power(at.step(j) if is_even else at.size(j), self.p)))
            else:
                ways = (up, at.step(j)), (down, build.sub(at.inputs[j], at.moved[j]))
                terms += [build.mul(w, build.real_power(build.relu(step), self.p)) for w, step in ways]
        return build.real_power(build.add(*terms), quotient(self.degree, self.p))

    def as_written(self, at: Coordinates) -> Node:
        """The term of a norm without `downs` as a file spells it, `norm(scales*(x' - x), p)`."""
        steps = [product(scale, at.step(j)) for j, scale in zip(self.columns, self.scales)]
        return build.real_power(build.norm(steps or [ZERO], self.p), self.degree)


def written_norm(term: Node, at: Coordinates) -> Norm | None:
    """An ℓ_1, ℓ_2 or ℓ_∞ norm with rational scales, as `as_written` spells it, read quickly."""
    p, body = (
        (build.num(2), term.args[0]) if term.op is Op.SQRT else (None if term.op is Op.MAX else ONE, term)
    )
    if body.op is not (Op.MAX if p is None else Op.ADD):
        return None
    is_square, weights, column_of = body is not term, {}, dict(zip(at.inputs, range(len(at.inputs))))
    for size in body.args:
        if (size.op, size.value) != ((Op.POW, 2) if is_square else (Op.ABS, None)):
            return None
        scale, step = ONE, size.args[0]
        if step.op is Op.MUL and len(step.args) == 2 and step.args[0].op is Op.NUM:
            scale, step = step.args
        first = step.args[0] if step.op is Op.ADD else step
        if first in column_of and step is build.sub(first, first):  # that of a fixed column
            continue
        if (column := at.column_of.get(first)) is None or column in weights or step is not at.step(column):
            return None
        weights[column] = scale if scale is ONE else build.power(scale, 2) if is_square else build.abs_(scale)
    if len(columns := tuple(sorted(weights))) < 2:
        return None
    return Norm(columns, tuple(weights[column] for column in columns), p)


def folded(term: Node) -> Node:
    """A constant as a number, if it is proved to be rational. Any other term stays as it is."""
    value = rational_value(term) if term.is_closed and term.op is not Op.NUM else None
    return term if value is None else build.num(value)


def product(left: Node, right: Node) -> Node:
    return right if left is ONE else left if right is ONE else folded(build.mul(left, right))


def quotient(top: Node, bottom: Node) -> Node:
    """top/bottom, for a bottom that is not 0."""
    if top.op is bottom.op is Op.NUM and bottom is not ONE and bottom is not ZERO:
        return build.num(top.value / bottom.value)
    return ONE if top is bottom else top if bottom is ONE else product(top, raised(bottom, build.MINUS_ONE))


def raised(base: Node, exponent: Node) -> Node:
    """base^exponent for a constant exponent, wherever base ≥ 0. Powers of powers and exact roots fold.

    With a whole exponent the base may have any sign.
    """
    if exponent is ONE or base is ONE or (base is ZERO and exponent is not build.MINUS_ONE):
        return base
    value: Fraction | None = exponent.value if exponent.op is Op.NUM else None
    is_whole = value is not None and value.denominator == 1
    match base.op:
        case Op.NUM if value is not None and base.value > 0 and value.denominator <= _HIGHEST_ROOT:
            if (root := rational_root(base.value, value.denominator)) is not None:
                return build.power(build.num(root), value.numerator)
        case Op.SQRT:
            return raised(base.args[0], product(exponent, build.num(Fraction(1, 2))))
        case Op.RPOW if base.args[1].is_closed:
            return raised(base.args[0], product(exponent, base.args[1]))
        case Op.INV:
            return raised(base.args[0], build.neg(exponent))
        case Op.POW:
            inner = base.args[0] if is_whole or base.value % 2 else build.abs_(base.args[0])
            return raised(inner, product(exponent, build.num(base.value)))
        case Op.ABS if is_whole and exponent.value % 2 == 0:
            return raised(base.args[0], exponent)
        case Op.MUL if is_whole:
            return build.mul(*[raised(factor, exponent) for factor in base.args])
        case Op.MUL if base.args[0].op is Op.NUM and base.args[0].value > 0:
            return build.mul(raised(base.args[0], exponent), raised(build.mul(*base.args[1:]), exponent))
    return folded(build.real_power(base, exponent))
