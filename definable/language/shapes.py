"""The shape of an expression and its least cost, from those of its operands, without building it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from lark import Token, Tree

from definable.syntax.keywords import UNARY_FUNCTIONS

Shape = tuple[int, ...] | None  # None if it is not known

_BY_ELEMENT = {*UNARY_FUNCTIONS, "abs", "sqrt", "relu", "frac"}
_REDUCTIONS = {"sum", "prod", "max", "min", "all", "any"}


def foreseen(tree: Tree[Token], operands: Sequence[Shape]) -> tuple[Shape, int]:
    """Its shape, and no more scalar operations than `Expressions` counts for it, its operands apart."""
    shape: Shape = None
    work = 0
    match tree.data:
        case "index":  # looking up is free
            return None if operands[0] is None else operands[0][len(operands) - 1 :], 0
        case "number" | "conjunction" | "disjunction":
            shape = ()
        case "comparison":
            shape, work = (), sum(max(size(a), size(b), 1) - 1 for a, b in itertools.pairwise(operands))
        case "sign" | "power":
            shape = _broadcast(operands)
        case "sum":
            negated = [term for sign, term in zip(tree.children[1::2], operands[1:]) if sign != "+"]
            shape, work = _broadcast(operands), sum(max(size(term), 1) - 1 for term in negated)
        case "product":
            shape, work = _product(tree, operands)
        case "call":
            shape, work = _call(str(tree.children[0]), operands)
        case "reduce":
            shape = operands[0] and operands[0][1:]
        case "comprehension":
            shape = operands[0]
    return shape, work + size(shape)


def size(shape: Shape) -> int:
    return 0 if shape is None else math.prod(shape)


def _broadcast(operands: Sequence[Shape]) -> Shape:
    """An operand of unknown shape must be a scalar or match the arrays, or else the file is wrong."""
    arrays = {shape for shape in operands if shape}
    return arrays.pop() if len(arrays) == 1 else None if arrays or None in operands else ()


def _product(tree: Tree[Token], operands: Sequence[Shape]) -> tuple[Shape, int]:
    left, work = operands[0], 0
    for symbol, right in zip(tree.children[1::2], operands[1:]):
        if symbol != "@":
            left = _broadcast([left, right])
        elif left and right and left[-1] == right[0]:
            work += size(left) * size(right[1:])
            left = left[:-1] + right[1:]
        else:
            left = None
    return left, work


def _call(name: str, operands: Sequence[Shape]) -> tuple[Shape, int]:
    work = sum(map(size, operands))
    if name == "norm":
        return (), 0
    if name == "dot" or (name in _REDUCTIONS and len(operands) == 1):
        return (), work
    return (_broadcast(operands), work) if name in _BY_ELEMENT or name in _REDUCTIONS else (None, 0)
