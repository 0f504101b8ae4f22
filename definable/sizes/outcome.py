"""What a route for all sizes answers, and the step from a growth bound to a dimension."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import sympy
from sympy.codegen.cfunctions import log2

from definable.document.letters import with_hats
from definable.sizes.counts import ONE, ZERO, Count, is_count, is_nonnegative, larger, when_large
from definable.syntax.nodes import Node
from definable.theorems import SOLVED_GROWTH, Numbered

if TYPE_CHECKING:
    from definable.sizes.open_class import OpenClass

_SAUER = 4 * ONE  # in place of e, since a base is at least 4
_GROWTH, _BITS = "Π(m) ≤ (B·m/K)^K for m ≥ K", "L ≥ log2(B)"
_OF_A_STATEMENT = re.compile(rf"{re.escape(_GROWTH)}|{re.escape(_BITS)}|\b\w(?= = )")


class OpenGrowth(NamedTuple):
    """Π(m) ≤ (2^bits·base·m/exponent)^exponent for all m ≥ exponent ≥ 1. The base is a polynomial from 4."""

    exponent: Count
    base: Count = _SAUER
    bits: Count = ZERO

    def times_two_to(self, bits: Count) -> OpenGrowth:
        """The bound with the base multiplied by 2^bits."""
        return self._replace(bits=self.bits + bits)

    @property
    def dimension(self) -> Count:
        exponent, bits = sympy.factor(self.exponent), binary_log(self.base) + self.bits
        if bits.is_Rational:
            return sympy.ceiling(bits + binary_log(2 * bits)) * exponent
        if isinstance(bits, log2):
            return exponent * log2(2 * bits.args[0] * bits)
        if bits.replace(log2, lambda _: ZERO).is_number:
            return exponent * (bits + log2(2 * bits))
        return exponent * (sympy.Rational(33, 32) * bits + sympy.Rational(21, 4))


class Weights(NamedTuple):
    """Each hypothesis agrees, on any finite set, with one cut whose weights are these terms and some more."""

    families: frozenset[Node]  # as `rules.spans.size_of_family` counts them
    further: Count = ZERO


@dataclass(frozen=True)
class OpenBound:
    expression: Count  # with `log2`, which prints well
    why: str
    by: Numbered | None = None
    growth: OpenGrowth | None = None
    allows_constants: bool = False  # it still holds with the two constant labelings
    weights: Weights | None = None

    @staticmethod
    def of_growth(growth: OpenGrowth, why: str, by: Numbered) -> OpenBound:
        return OpenBound(growth.dimension, why, by, growth)

    @property
    def cited_why(self) -> str:
        return f"Statement {self.by.number} ({self.by.title}) applies. {self.why}" if self.by else self.why

    @property
    def argument(self) -> str:
        """With the step from the count to the dimension, if the route takes it."""
        if (growth := self.growth) is None or self.expression != growth.dimension:
            return self.cited_why
        base = f"({growth.base})*2^({growth.bits})" if growth.bits != 0 else growth.base
        return (
            f"{self.cited_why} So {_GROWTH}, with K = {growth.exponent} and B = {base}. Statement "
            f"{SOLVED_GROWTH.number} ({SOLVED_GROWTH.title}) gives the dimension, for an {_BITS}."
        )

    @property
    def any_growth(self) -> OpenGrowth | None:
        """Its own, or Sauer's."""
        return self.growth or (
            OpenGrowth(larger(self.expression, ONE)) if is_count(self.expression) else None
        )

    def carried_over(self, why: str, by: Numbered) -> OpenBound:
        """For a class that has no more labelings. What is known of constants and weights is lost."""
        return OpenBound(self.expression, why, by, self.growth)

    def with_more(self, hypotheses: int, are_constant: bool) -> OpenBound:
        if not hypotheses:
            return self
        further = 0 if are_constant and self.allows_constants else hypotheses
        return replace(
            self,
            expression=self.expression + further,
            why=self.argument + f" Tests of the parameters alone add {further}." * bool(further),
            by=None,  # `why` now cites it
            growth=self.growth and self.growth.times_two_to(hypotheses),
            allows_constants=not further,
            weights=None,
        )


def with_hats_on_counts(why: str, names: Collection[str]) -> str:
    """With a hat on each letter of a statement that is one of these names, as the first k of "k = 2*k"."""
    return _OF_A_STATEMENT.sub(lambda found: with_hats(found[0], names), why)


def least(outcomes: Iterable[object]) -> OpenBound | None:
    """The bound among them that is least at large sizes, if there is one."""
    bounds = [outcome for outcome in outcomes if isinstance(outcome, OpenBound)]
    return min(bounds, key=lambda bound: when_large(bound.expression), default=None)


Bounder = Callable[["OpenClass"], OpenBound | None]  # the least bound of all routes, for a part of a class


def binary_log(value: Count) -> Count:
    """Rounded up to a tenth if it is a number. A count that can be 0 is raised, so that this is real."""
    if is_count(value) and not is_nonnegative(value - 1):
        value = larger(value, ONE)
    value = min(value, sympy.factor_terms(sympy.expand(value)), key=sympy.count_ops)
    if not value.is_Rational:
        return log2(value)
    return sympy.Rational((int(sympy.ceiling(value**10)) - 1).bit_length(), 10)
