"""The ways to rescale the parameters, each by a power of one λ > 0, that change the truth of no test."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

from definable.syntax.build import ZERO
from definable.syntax.nodes import ATOMS, BRANCHES, PARAM, Node, Op, postorder

# The power of λ by which a term is multiplied, as a combination of the powers of some parameters.
Weight = dict[Node, Fraction | int]


class _Relations:
    """Linear equations between the powers. Each is solved for its newest parameter."""

    def __init__(self) -> None:
        self._solved: dict[Node, Weight] = {}
        self._age: dict[Node, int] = {}

    def new(self, parameter: Node) -> Weight:
        self._age.setdefault(parameter, len(self._age))
        return {parameter: 1}

    @property
    def fixes_all(self) -> bool:
        return len(self._solved) == len(self._age)

    def reduced(self, weight: Weight) -> Weight:
        while not self._solved.keys().isdisjoint(weight):
            newest = max(filter(self._solved.__contains__, weight), key=self._age.__getitem__)
            weight = dict(weight)
            times = weight.pop(newest)
            weight = _plus(weight, self._solved[newest], times)
        return weight

    def vanish(self, weight: Weight) -> bool:
        """Add the equation weight = 0. False if it follows from the others."""
        if not (weight := dict(self.reduced(weight))):
            return False
        newest = max(weight, key=self._age.__getitem__)
        scale = weight.pop(newest)
        self._solved[newest] = _plus({}, weight, -scale if abs(scale) == 1 else -1 / Fraction(scale))
        return True


def _plus(left: Weight, right: Weight, times: Fraction | int = 1) -> Weight:
    total = dict(left)
    for parameter, value in right.items():
        if value := total.pop(parameter, 0) + times * value:
            total[parameter] = value
    return total


def free_scales(formula: Node) -> list[Node]:
    """Parameters that can all be scaled to −1, 0 or 1 at once. Those nearest to the tests are preferred."""
    relations = _Relations()
    weights = _weights(formula, relations)
    seen, queue, scales = {formula}, [formula], []
    for node in queue:
        if relations.fixes_all:
            break
        if node.op is Op.VAR and relations.vanish({node: 1}):
            scales.append(node)
        queue += (fresh := [arg for arg in node.args if arg in weights and arg not in seen])
        seen.update(fresh)
    return scales


def scale_exponents(formula: Node, chosen: Sequence[Node]) -> dict[Node, Weight]:
    """For each of the `free_scales`, the exponents of the scale that is 1 on it, and 0 on the other ones."""
    relations = _Relations()
    for parameter in chosen:  # the oldest are never solved for
        relations.new(parameter)
    scales: dict[Node, Weight] = {parameter: {} for parameter in chosen}
    for node, weight in _weights(formula, relations).items():
        for parameter, exponent in relations.reduced(weight).items() if node.op is Op.VAR else ():
            scales[parameter][node] = exponent
    return scales


def _weights(formula: Node, relations: _Relations) -> dict[Node, Weight]:
    weights: dict[Node, Weight] = {}
    for node in postorder(formula, within=PARAM):
        weights[node] = relations.reduced(_weight(node, weights, relations))
    return weights


def _weight(node: Node, weights: dict[Node, Weight], relations: _Relations) -> Weight:
    if node.op is Op.VAR:
        return relations.new(node)
    args = [weights.get(arg, {}) for arg in node.args if arg is not ZERO and not arg.is_formula]
    if node.op is Op.MUL:
        return reduce(_plus, filter(None, args)) if any(args) else {}
    if node.op is Op.RPOW and node.args[1].op is Op.NUM:
        return _plus({}, args[0], node.args[1].value)
    if exponent := {Op.POW: node.value, Op.INV: -1, Op.SQRT: Fraction(1, 2)}.get(node.op):
        return _plus({}, args[0], exponent)
    common = args[0] if args and (node.op is Op.ADD or node.op in BRANCHES or node.op in ATOMS) else {}
    for weight in args:
        relations.vanish(_plus(weight, common, -1))
    return common
