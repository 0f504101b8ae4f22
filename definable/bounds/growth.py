"""Upper bounds on a growth function Π(m), and the inverter from such a bound to a VC dimension."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from flint import arb

from definable.algebra.balls import round_up, working_precision
from definable.bounds.region_series import count_exactly, log_count
from definable.bounds.rounding import GUARD_BITS, log_binomial, log_sum, show_count, upper_end

_EXACT_TERMS = 256  # longer sums are bounded in constant time instead
_EXACT_BITS = 1 << 23
_EXACT_PRODUCT_BITS = 1 << 14
_SCANNED = 8  # a bound need not stay under 2^m once it is there, so small m are all tried
LARGEST_VC_BITS = 8000
_PARTS_SHOWN = 16


class Growth(ABC):
    """A function of m that is at least Π(m). Subclasses are frozen plain data; `str` gives the formula."""

    def exact(self, m: int) -> int | None:
        """The value at m ≥ 1, where an integer is cheap."""
        return None

    def log_ball(self, m: int) -> arb:
        """A ball whose upper end is at least the logarithm of the value. Used where `exact` is None."""
        return arb.pos_inf()

    @abstractmethod
    def __str__(self) -> str: ...

    def as_factor(self, raised: bool) -> str:
        is_sum = isinstance(self, Sum) or (isinstance(self, BinomialSum) and self.top == 1)
        bare = isinstance(self, Regions | Constant | Minimum)
        return f"({self})" if is_sum or (raised and not bare) else str(self)

    def log(self, m: int) -> arb:
        """An exact number that is at least ln Π(m), for m ≥ 1."""
        value = self.exact(m)
        return upper_end(self.log_ball(m) if value is None else arb(value).log())

    def ceiling(self, m: int) -> int:
        """An integer that is at least the value at m ≥ 1."""
        value = self.exact(m)
        with working_precision(2 * GUARD_BITS):
            return round_up(self.log(m).exp()) if value is None else value

    def at(self, m: int) -> int:
        """An integer that is at least Π(m), and at most 2^m."""
        return self.ceiling(m) if m > 0 and self.rules_out(m) else 1 << m

    def rules_out(self, m: int) -> bool:
        """Is it proved that Π(m) < 2^m?"""
        value = self.exact(m)
        return self.log(m) < m * arb.const_log2() if value is None else value.bit_length() <= m


def vc_from_growth(growth: Growth) -> int | None:
    """A d with Π(d + 1) < 2^(d + 1), so that VC ≤ d. None if it would have thousands of digits."""
    low, high = 0, 1
    while not growth.rules_out(high):
        if high.bit_length() > LARGEST_VC_BITS:
            return None
        low, high = high, high + 1 if high < _SCANNED else high << max(1, high.bit_length() // 16)
    while high - low > max(1, high >> 50):
        middle = math.isqrt(low * high) if high > 4 * low else (low + high) // 2
        low, high = (low, middle) if growth.rules_out(middle) else (middle, high)
    return high - 1


@dataclass(frozen=True)
class Constant(Growth):
    value: int

    def exact(self, m: int) -> int:
        return self.value

    def __str__(self) -> str:
        return show_count(self.value)


@dataclass(frozen=True)
class PowerOfTwo(Growth):
    """A constant that is too long to write out: 2^(hundredths/100)."""

    hundredths: int

    @staticmethod
    def above(log: arb) -> PowerOfTwo:
        return PowerOfTwo(round_up(100 * log / arb.const_log2()))

    def log_ball(self, m: int) -> arb:
        return self.hundredths * arb.const_log2() / 100

    def __str__(self) -> str:
        whole, rest = divmod(self.hundredths, 100)
        if rest and show_count(whole).isdigit():
            return f"2^{whole}.{rest:02}"
        return f"2^{show_count(whole + bool(rest))}"


@dataclass(frozen=True)
class BinomialSum(Growth):
    """Σ_{i ≤ top} C(per_point·m + once, i)."""

    top: int
    per_point: int = 1
    once: int = 0

    def exact(self, m: int) -> int | None:
        n = self.per_point * m + self.once
        if self.top <= _EXACT_TERMS:
            term = total = 1
            for i in range(min(self.top, n)):
                term = term * (n - i) // (i + 1)
                total += term
            return total
        if n <= min(2 * self.top + math.isqrt(self.top), _EXACT_BITS):
            return (1 << n) - (n > self.top)  # a fixed share of all subsets is counted
        return None

    def log_ball(self, m: int) -> arb:
        n, top = self.per_point * m + self.once, self.top
        if n <= 2 * top:
            return n * arb.const_log2()
        # Going down from the last term, the terms fall at least geometrically.
        return log_binomial(n, top) + (arb(n - top + 1) / (n - 2 * top + 1)).log()

    def __str__(self) -> str:
        if self.top == 1:
            return linear_text(self.per_point, self.once + 1)
        return f"Σ_{{i≤{show_count(self.top)}}} C({linear_text(self.per_point, self.once)}, i)"


@dataclass(frozen=True)
class Multisets(Growth):
    """C(m + shift + size, size), for a shift of at least −1."""

    size: int
    shift: int = 0

    def exact(self, m: int) -> int | None:
        return math.comb(m + self.shift + self.size, self.size) if self.size <= _EXACT_TERMS else None

    def log_ball(self, m: int) -> arb:
        return log_binomial(m + self.shift + self.size, self.size)

    def __str__(self) -> str:
        return f"C({linear_text(1, self.shift + self.size)}, {self.size})"


def frozen_at(growth: Growth, m: int) -> Growth:
    """A constant that is at least the value at m ≥ 1."""
    value = growth.exact(m)
    return PowerOfTwo.above(growth.log(m)) if value is None or value >> _EXACT_TERMS else Constant(value)


def sauer(vc: int) -> Growth:
    """The bound of Sauer and Shelah for a class of dimension at most `vc`."""
    return BinomialSum(vc)


def cover(rank: int) -> Growth:
    """Cover's count 2·Σ_{i < rank} C(m − 1, i), for rank ≥ 1."""
    return product([Constant(2), BinomialSum(rank - 1, once=-1)])


@dataclass(frozen=True)
class Regions(Growth):
    """R(k; walls): the most regions into which walls of the given degrees cut R^k. Build it by `regions`."""

    dimension: int
    walls: tuple[tuple[int, int, int], ...]  # degree, how many for each point, how many in all

    def _counts(self, m: int) -> list[tuple[int, int]]:
        return [(degree, per_point * m + once) for degree, per_point, once in self.walls]

    def exact(self, m: int) -> int | None:
        k = self.dimension
        if k * len(self.walls) > _EXACT_TERMS or self.walls[-1][0].bit_length() > _EXACT_TERMS:
            return None
        return count_exactly(k, self._counts(m))

    def log_ball(self, m: int) -> arb:
        return log_count(self.dimension, self._counts(m))

    def __str__(self) -> str:
        walls = [f"{linear_text(*counts)} of degree {show_count(degree)}" for degree, *counts in self.walls]
        return f"R({self.dimension}; {_join(walls, ', ')})"


def regions(dimension: int, per_point: Mapping[int, int], once: Mapping[int, int] | None = None) -> Growth:
    """R(dimension; walls). The mappings take a degree to a number of walls; degree 0 drops out."""
    each, fixed = Counter(per_point), Counter(once or {})
    walls = tuple((degree, each[degree], fixed[degree]) for degree in sorted(each + fixed) if degree > 0)
    if not walls or dimension == 0:
        return Constant(1)
    if walls[-1][0] == 1:
        return BinomialSum(dimension, each[1], fixed[1])
    return Regions(dimension, walls)


@dataclass(frozen=True)
class Product(Growth):
    factors: tuple[tuple[Growth, int], ...]  # each with its exponent

    def exact(self, m: int) -> int | None:
        powers = []
        for factor, exponent in self.factors:
            if (value := factor.exact(m)) is None:
                return None
            powers.append((value, exponent))
        longest = max(value.bit_length() for value, _ in powers)
        if sum(value.bit_length() * exponent for value, exponent in powers) > longest + _EXACT_PRODUCT_BITS:
            return None
        return math.prod(value**exponent for value, exponent in powers)

    def log_ball(self, m: int) -> arb:
        return sum((exponent * factor.log(m) for factor, exponent in self.factors), arb(0))

    def log(self, m: int) -> arb:
        return upper_end(self.log_ball(m))

    def __str__(self) -> str:
        texts = [
            factor.as_factor(exponent > 1) + (f"^{exponent}" if exponent > 1 else "")
            for factor, exponent in self.factors
        ]
        return _join(texts, " · ")


@dataclass(frozen=True)
class Sum(Growth):
    terms: tuple[Growth, ...]

    def exact(self, m: int) -> int | None:
        values = [term.exact(m) for term in self.terms]
        return None if None in values else sum(filter(None, values))

    def log_ball(self, m: int) -> arb:
        return log_sum(term.log(m) for term in self.terms)

    def __str__(self) -> str:
        return _join([str(term) for term in self.terms], " + ")


@dataclass(frozen=True)
class Minimum(Growth):
    options: tuple[Growth, ...]

    def exact(self, m: int) -> int | None:
        return self.best(m).exact(m)

    def log_ball(self, m: int) -> arb:
        return self.log(m)

    def log(self, m: int) -> arb:
        return min(option.log(m) for option in self.options)

    def rules_out(self, m: int) -> bool:
        return any(option.rules_out(m) for option in self.options)

    def best(self, m: int) -> Growth:
        """The option that is least at m. Integers break ties that the logarithms are too coarse for."""
        logs = [option.log(m) for option in self.options]
        near = min(logs) * (1 + 1e-12)
        close = [option for option, log in zip(self.options, logs) if not log > near]
        return close[0] if len(close) == 1 else min(close, key=lambda option: option.exact(m) or math.inf)

    def __str__(self) -> str:
        return f"min({_join([str(option) for option in self.options], ', ')})"


@dataclass(frozen=True)
class Stretched(Growth):
    """Another class's bound, taken at `times`·m points."""

    inner: Growth
    times: int

    def exact(self, m: int) -> int | None:
        return self.inner.exact(self.times * m)

    def log_ball(self, m: int) -> arb:
        return self.inner.log(self.times * m)

    def log(self, m: int) -> arb:
        return self.log_ball(m)

    def __str__(self) -> str:
        return f"[{self.inner}, with {linear_text(self.times, 0)} for m]"


def product(factors: Iterable[Growth]) -> Growth:
    counted = Counter(factor for factor in factors if factor != Constant(1))
    return Product(tuple(counted.items())) if counted.total() > 1 else next(iter(counted), Constant(1))


def power(base: Growth, exponent: int) -> Growth:
    return base if exponent == 1 else Product(((base, exponent),))


def total(terms: Iterable[Growth]) -> Growth:
    """The sum of at least one bound."""
    merged = tuple(product([Constant(count), term]) for term, count in Counter(terms).items())
    return merged[0] if len(merged) == 1 else Sum(merged)


def options_of(growth: Growth | None) -> tuple[Growth, ...]:
    """The bounds of which this one is the least."""
    return growth.options if isinstance(growth, Minimum) else () if growth is None else (growth,)


def minimum(options: Iterable[Growth]) -> Growth:
    """The least of at least one bound."""
    distinct = tuple(dict.fromkeys(part for each in options for part in options_of(each)))
    return distinct[0] if len(distinct) == 1 else Minimum(distinct)


def linear_text(per_point: int, once: int) -> str:
    """per_point·m + once, as it is written by hand."""
    if not per_point:
        return show_count(once)
    slope = "m" if per_point == 1 else f"{show_count(per_point)}·m"
    return slope if not once else f"{slope} + {show_count(once)}" if once > 0 else f"{slope} − {-once}"


def _join(texts: list[str], separator: str) -> str:
    if len(texts) > _PARTS_SHOWN + 1:
        texts = [*texts[: _PARTS_SHOWN - 1], f"… {len(texts) - _PARTS_SHOWN} more …", texts[-1]]
    return separator.join(texts)
