"""A bound for all sizes, as a user holds it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy
from sympy.codegen.cfunctions import log2

from definable.bounds.arguments import whole_number
from definable.bounds.summary import dimension_text
from definable.document.blocks import Block, Bullets, Heading, Paragraph, Table
from definable.document.shown import Shown, dropped_blocks
from definable.interval import Interval
from definable.runtime.methods import Declined, Dropped, dropped_json
from definable.sizes.counts import Count, when_large
from definable.sizes.outcome import OpenBound, with_hats_on_counts
from definable.sizes.rate import rate

_COMPARED_AT = 100  # the route that is least at this size is the answer
_ALSO_AT, _MUCH_LOWER = (10, 10_000), 1.5  # another joins it if it is that much lower at one of these
_PLOT_WIDTH = 36


def _natural(expression: Count) -> Count:
    return expression.replace(log2, lambda value: sympy.log(value) / sympy.log(2))


def value_at(expression: Count, sizes: Mapping[str, int]) -> int:
    """Rounded down, since a dimension is whole."""
    return int(sympy.floor(_natural(expression).subs({sympy.Symbol(n): v for n, v in sizes.items()})))


def _text(expression: Count | str) -> str:
    return str(expression).replace("**", "^")


@dataclass(frozen=True)
class SmallCase:
    """What `bound` proves at these sizes."""

    sizes: dict[str, int]
    interval: Interval


@dataclass(frozen=True, repr=False)
class BoundForSizes(Shown):
    """An upper bound on the dimension that holds at all sizes. `HypothesisClass.bound_for` returns it.

    Attributes:
        upper: The bound, as a sympy expression in plain symbols with the names of the sizes.
        rate: Its order of growth, as a sympy expression.
        winner: The name of the route that gives it.
        cases: The interval that `bound` proves at each of a few small sizes.

    Example:
        >>> result = definable.load("rectangle").bound_for("d", time=0)
        >>> result.upper, result.rate, result.at(d=50)
        (2*d, d, 100)
    """

    sizes: tuple[str, ...]
    routes: dict[str, OpenBound | Declined]
    cases: tuple[SmallCase, ...]
    is_real_valued: bool = False
    dropped: tuple[Dropped, ...] = ()

    @cached_property
    def _bounds(self) -> list[tuple[str, OpenBound]]:
        found = [(name, outcome) for name, outcome in self.routes.items() if isinstance(outcome, OpenBound)]
        return sorted(found, key=lambda route: when_large(route[1].expression, _COMPARED_AT))

    @cached_property
    def _answer(self) -> dict[str, OpenBound]:
        """The winner, and the routes that are much lower at other sizes."""
        chosen = dict(self._bounds[:1])
        for size in _ALSO_AT:
            name, bound = min(self._bounds, key=lambda route: when_large(route[1].expression, size))
            if all(
                _MUCH_LOWER * when_large(bound.expression, size) < when_large(each.expression, size)
                for each in chosen.values()
            ):
                chosen[name] = bound
        return chosen

    @property
    def _expression(self) -> Count:
        return (
            sympy.Min(*[bound.expression for bound in self._answer.values()], evaluate=False)
            if len(self._answer) > 1
            else self._bounds[0][1].expression
        )

    @property
    def winner(self) -> str:
        return self._bounds[0][0]

    @property
    def upper(self) -> sympy.Expr:
        return _natural(self._expression)

    @property
    def rate(self) -> sympy.Expr:
        expressions = [bound.expression for bound in self._answer.values()]
        return rate(min(expressions, key=lambda expression: when_large(expression, _ALSO_AT[-1])))

    @property
    def meets_at(self) -> list[dict[str, int]]:
        """The small sizes at which a shattered set is as large as the expression."""
        return [case.sizes for case in self.cases if case.interval.lower == self.at(**case.sizes)]

    def at(self, /, **sizes: int) -> int:
        """Evaluate the bound.

        Args:
            **sizes: A whole number from 1 for each open constant.

        Returns:
            The expression's value, rounded down.
        """
        return value_at(self.upper, {name: whole_number(name, sizes.get(name), 1) for name in self.sizes})

    def to_json(self) -> dict[str, Any]:
        """Give what `definable bound --for … --json` prints. Expressions are in sympy's notation."""
        routes = [
            {"name": name, "upper": str(_natural(outcome.expression)), "reason": outcome.why}
            if isinstance(outcome, OpenBound)
            else {"name": name, "upper": None, "reason": outcome.reason}
            for name, outcome in self.routes.items()
        ]
        cases = [
            {"sizes": case.sizes, **case.interval.to_json(), "expression": self.at(**case.sizes)}
            for case in self.cases
        ]
        return {
            "for": list(self.sizes),
            "upper": str(self.upper),
            "rate": str(self.rate),
            "latex": sympy.latex(self._expression),
            "winner": self.winner,
            "routes": routes,
            "cases": cases,
            "meets_at": self.meets_at,
            **dropped_json(self.dropped),
        }

    @property
    def dimension_name(self) -> str:
        """What is bounded, in words."""
        return "pseudo-dimension" if self.is_real_valued else "VC dimension"

    @property
    def claim(self) -> str:
        """The answer, as a sentence."""
        return (
            f"For all whole {', '.join(self.sizes)} ≥ 1, the {self.dimension_name} is at most "
            f"{_text(self._expression)}, which is O({_text(self.rate)})."
        )

    @property
    def grounds(self) -> list[str]:
        """For each route of the answer, its counts and the statements that it applies."""
        return [_route_text(name, bound, bound.argument) for name, bound in self._answer.items()]

    def blocks(self) -> list[Block]:
        others = [_route_text(name, b, b.cited_why) for name, b in self._bounds if name not in self._answer]
        grounds, others = (
            [with_hats_on_counts(text, self.sizes) for text in texts] for texts in (self.grounds, others)
        )
        declined = [name for name, outcome in self.routes.items() if isinstance(outcome, Declined)]
        also: list[Block] = [Paragraph("These hold too:"), Bullets(others)] if others else []
        return [
            Paragraph(self.claim),
            *dropped_blocks(self.dropped),
            *self._small_sizes(),
            Heading("Routes", 2),
            Paragraph(
                "The answer rests on these. `definable explain --for` prints the statements and their proofs."
            ),
            Bullets(grounds),
            *also,
            Paragraph(f"These do not apply: {', '.join(declined)}. With `--json`, each says why."),
        ]

    def _small_sizes(self) -> list[Block]:
        if not self.cases:
            return []
        label, values = " = ".join(self.sizes), [self.at(**case.sizes) for case in self.cases]
        top = max(1, *values, *[case.interval.upper or 0 for case in self.cases])
        rows = [
            [
                str(case.sizes[self.sizes[0]]),
                dimension_text(case.interval),
                str(value),
                _strip(case, value, top),
            ]
            for case, value in zip(self.cases, values)
        ]
        met = ", ".join(str(sizes[self.sizes[0]]) for sizes in self.meets_at)
        verdict = (
            f"A shattered set meets the expression at {label} = {met}. That proves nothing about other sizes."
            if met
            else "No shattered set that was found meets the expression."
        )
        header = [label, self.dimension_name, "expression", "[ lower end, ] upper end, * expression"]
        return [Heading("Small sizes", 2), Table(header, rows), Paragraph(verdict)]

    def __repr__(self) -> str:
        return f"<BoundForSizes: {self.dimension_name} at most {_text(self._expression)}>"


def _route_text(name: str, bound: OpenBound, why: str) -> str:
    return f"{name}: {_text(bound.expression)}. {_text(why)}"


def _strip(case: SmallCase, value: int, top: int) -> str:
    """One line of a plot in text, on a scale from 0 to `top`."""
    line = ["."] * (_PLOT_WIDTH + 1)
    for mark, end in (("]", case.interval.upper), ("[", case.interval.lower), ("*", value)):
        if end is not None:
            line[end * _PLOT_WIDTH // top] = mark
    return "".join(line)
