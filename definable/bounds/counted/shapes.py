"""What a term looks like once the point is fixed: its degrees and its pieces, found without expanding it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from definable.bounds.counted.readings import VARYING
from definable.logic.branches import branch_graph
from definable.logic.domains import named_term
from definable.logic.signs import POSITIVE, possible_signs
from definable.syntax import build
from definable.syntax.increasing import INCREASING
from definable.syntax.nodes import ATOMS, BRANCHES, PARAM, PARTIALS, Node, Op
from definable.syntax.walk import fold

WITNESS, CHAIN = 1, 2  # what a term needs to be a polynomial: a new bound variable, a Pfaffian function

# For f(u): how many members it adds to the chain, and (i, j) such that their degree α is i·b + D + j.
MEMBERS = {op: row.chain for op, row in INCREASING.items()} | {Op.RPOW: INCREASING[Op.EXP].chain}


class Shape(NamedTuple):
    """Upper bounds that hold at every point, and for each piece."""

    bound: int = 0  # degree in the bound variables
    param: int = 0  # degree in the parameters
    joint: int = 0  # degree in both, and in the members of the chain
    homogeneous: bool = True  # in the parameters, of exactly that degree
    pieces: int = 1  # polynomials that it can equal
    lattice: bool = True  # it is a max of mins of its pieces, so their signs alone give its sign
    stage: int = 0  # rounds of branch tests that select the piece
    alpha: int = 0  # the largest degree α of a member in it
    needs: int = 0


_CONSTANT, _PARAMETER, _BOUND = Shape(), Shape(0, 1, 1), Shape(1, 0, 1)


class Naming(NamedTuple):
    """New variables that stand for a term. Some values of them always meet `definition`."""

    variables: int
    definition: Node
    value: Node


class Shapes:
    """Measures tame terms. With `name_branches`, abs, min, max and if get variables instead of pieces."""

    def __init__(self, name_branches: bool = False) -> None:
        self._name_branches = name_branches
        self._done: dict[Node, Shape] = {}
        self._choices = 1  # of all the branches met so far: no term has more pieces
        self.namings: dict[Node, Naming] = {}

    def __call__(self, node: Node) -> Shape:
        return fold(node, self._visit, _has_structure, self._done)

    def _visit(self, node: Node, args: list[Shape]) -> Shape:
        if not args:
            return _flat_shape(node)
        op = node.op
        if op is Op.ADD or op in ATOMS:
            return self._combined(_unless_zero(node.args, args), self._product(args))
        if op is Op.MUL:
            return self._multiplied(node, args)
        if op is Op.POW:
            base, n = args[0], node.value
            degrees = {"bound": base.bound * n, "param": base.param * n, "joint": base.joint * n}
            return base._replace(lattice=base.lattice and base.pieces == 1, **degrees)
        if node.is_formula:
            return self._combined(args, 1)
        if op in BRANCHES:
            return self._branched(node, args)
        if op in PARTIALS and node.args[0].flags & VARYING:
            variables, definition, value, undefined = named_term(node)
            self.namings[node] = Naming(len(variables), build.or_(definition, undefined), value)
            return self(value)._replace(needs=WITNESS)
        return self._member(node, args[-1])

    def _product(self, args: Sequence[Shape]) -> int:
        pieces = 1
        for arg in args:
            if arg.pieces > 1 and (pieces := pieces * arg.pieces) > self._choices:
                break
        return pieces

    def _combined(self, args: Sequence[Shape], pieces: int) -> Shape:
        """The shape of a sum, or of a choice."""
        bound, param, joint, homogeneous, _, lattice, stage, alpha, needs = zip(*set(args))
        return Shape(
            max(bound),
            max(param),
            max(joint),
            all(homogeneous) and min(param) == max(param),
            min(pieces, self._choices),
            all(lattice) and pieces <= self._choices,
            max(stage),
            max(alpha),
            sum(need for need in (WITNESS, CHAIN) if any(each & need for each in needs)),
        )

    def _multiplied(self, node: Node, args: list[Shape]) -> Shape:
        shape = self._combined(args, self._product(args))
        scaled = sum(bool(factor.flags & VARYING) for factor in node.args) == 1
        return shape._replace(
            bound=sum(arg.bound for arg in args),
            param=sum(arg.param for arg in args),
            joint=sum(arg.joint for arg in args),
            homogeneous=all(arg.homogeneous for arg in args),
            lattice=shape.lattice and (scaled or shape.pieces == 1),
        )

    def _branched(self, node: Node, args: list[Shape]) -> Shape:
        is_if = node.op is Op.IF
        options = _unless_zero(node.args[is_if:], args[is_if:])
        if is_if and not node.args[0].flags & VARYING:  # the point decides
            return self._combined(options, max(option.pieces for option in options))
        if self._name_branches:
            value = build.fresh("v")
            self.namings[node] = Naming(1, branch_graph(node, value), value)
            return _BOUND._replace(needs=WITNESS)
        signs = 2 if node.op is Op.ABS else 1
        self._choices *= signs * len(args[is_if:])
        shape = self._combined(options, signs * sum(option.pieces for option in args[is_if:]))
        if is_if:
            stage, needs = max(shape.stage, args[0].stage + 1), shape.needs | args[0].needs
            return shape._replace(lattice=False, stage=stage, needs=needs)
        return shape._replace(stage=shape.stage + 1)

    def _member(self, node: Node, argument: Shape) -> Shape:
        """A Pfaffian function. A power of a constant is an exponential."""
        _, times, extra = MEMBERS[node.op]
        alpha = max(1, times * argument.joint + argument.joint - 1 + argument.alpha + extra)
        cases = 2 if may_be_power_of_zero(node) else 1
        self._choices *= cases
        pieces = cases * argument.pieces
        return Shape(
            0, 0, 1, False, pieces, argument.lattice and pieces == 1, 0, alpha, argument.needs | CHAIN
        )


def may_be_power_of_zero(node: Node) -> bool:
    """0^t is 0, 1 or undefined, by the sign of t."""
    return node.op is Op.RPOW and possible_signs(node.args[0]) != POSITIVE


def _has_structure(node: Node) -> bool:
    return bool(node.flags & VARYING) and not (node.depth == 1 and node.op is Op.MUL)


def _flat_shape(node: Node) -> Shape:
    """Of a constant, a variable or a product of them."""
    if not node.flags & VARYING:
        return _CONSTANT
    factors = [factor for factor in node.args or (node,) if factor.flags & VARYING]
    if len(factors) == 1:
        return _PARAMETER if node.flags & PARAM else _BOUND
    param = sum(bool(factor.flags & PARAM) for factor in factors)
    return Shape(len(factors) - param, param, len(factors))


def _unless_zero(nodes: Sequence[Node], shapes: list[Shape]) -> list[Shape]:
    """Zero is homogeneous of every degree."""
    return [shape for node, shape in zip(nodes, shapes) if node is not build.ZERO] or shapes
