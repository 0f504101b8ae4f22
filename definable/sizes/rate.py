"""The order of growth of a bound, as all its sizes grow."""

from __future__ import annotations

import sympy
from sympy.codegen.cfunctions import log2

from definable.sizes.counts import ONE, Count


def rate(expression: Count) -> Count:
    """A sum of products of sizes and their logarithms. The expression is at most a constant times it."""
    if expression.is_number:
        return ONE
    if isinstance(expression, log2):
        growing = rate(expression.args[0])
        sizes = {
            size
            for summand in sympy.Add.make_args(growing)
            for size in summand.free_symbols
            if _order(summand, size) > (0, 0)
        }
        return sympy.Add(*map(sympy.log, sizes)) if sizes else ONE
    if expression.is_Pow and not expression.exp.is_number:
        return expression
    if expression.is_Pow:
        base, power = rate(expression.base), expression.exp
        # A denominator is a polynomial that is at least 1, so it is at least a multiple of a leading term.
        return _leading(base**power) if power > 0 else min(sympy.Add.make_args(base), key=str) ** power
    return _leading(expression.func(*map(rate, expression.args))) if expression.args else expression


def _order(summand: Count, size: Count) -> tuple[Count, Count]:
    powers = summand.as_powers_dict()
    return powers.get(size, 0), powers.get(sympy.log(size), 0)


def _exponential(summand: Count) -> Count:
    return sympy.Mul(*[f for f in sympy.Mul.make_args(summand) if f.is_Pow and not f.exp.is_number])


def _leading(expression: Count) -> Count:
    summands = {summand.as_coeff_Mul()[1] for summand in sympy.Add.make_args(sympy.expand(expression))}

    def is_below(one: Count, other: Count) -> bool:
        if _exponential(one) != 1:
            return False
        if _exponential(other).free_symbols >= one.free_symbols and _exponential(other) != 1:
            return True
        return one != other and all(_order(one, s) <= _order(other, s) for s in expression.free_symbols)

    return sympy.Add(*[one for one in summands if not any(is_below(one, other) for other in summands)])
