"""How a model gets from its scores to the wanted answer: in the library's floats, and as a formula."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from definable.analysis.linear import combination, summands
from definable.learn.imported.bisection import last_float_of_one
from definable.learn.imported.dense_scores import DenseScores
from definable.learn.imported.links import (
    Link,
    Scaled,
    Sigmoid,
    Softmax,
    exact_outputs,
    number,
    output_ranges,
)
from definable.learn.imported.tree_scores import Leaves, TreeScores
from definable.learn.imported.tree_tables import forest_of
from definable.learn.imported.units import ColumnTerms
from definable.make.declarations import Draft
from definable.predict.arrays.rounding import Array
from definable.predict.trees.forest import Forest
from definable.syntax import build
from definable.syntax.nodes import INPUT, Node, Op
from definable.syntax.walk import free_variables

# A threshold is often one row's own output. That row must reach it, though its score is rounded differently.
_TIE = 2.0**-44
_CANCELLATION = 2.0**10  # a score's terms are taken to be at most this much larger than its level and bias


class Member(NamedTuple):
    scores: TreeScores | DenseScores
    links: tuple[Link, ...]

    def outputs(self, values: Array) -> Array:
        with np.errstate(all="ignore"):
            for link in self.links:
                values = _finite(link.floats(values))
        return values


class Lead(NamedTuple):
    """The test mix·scores > level, or ≥ if it is not strict."""

    mix: Array
    level: float
    is_strict: bool


@dataclass(frozen=True)
class DecisionReading:
    """Which formula stands for a decision of trees. By default, the original accepts all that it accepts."""

    is_loose: bool = False  # it accepts all that the original does
    refused: tuple[Leaves, ...] = ()  # it rejects these leaves of a forest, as the original does


SURE, LOOSE = DecisionReading(), DecisionReading(is_loose=True)


@dataclass(frozen=True, eq=False)
class Decision:
    """The members' outputs are averaged. One output must be the first largest, or reach a threshold."""

    members: tuple[Member, ...]
    output: int
    threshold: float | None = None
    is_negated: bool = False
    reading: DecisionReading = SURE

    def read_as(self, reading: DecisionReading) -> Decision:
        if reading == SURE:
            return self
        other = replace(self, reading=reading)
        vars(other)["leads"] = self.leads  # they take a bisection, and are the same in every reading
        return other

    def holds(self, scores: Sequence[Array]) -> Array:
        """From each member's scores, with a row for each row."""
        return self._by_mean([member.outputs(values) for values, member in zip(scores, self.members)])

    def holds_between(self, ranges: Sequence[Any]) -> Array:
        """From each member's lowest and highest scores. Some members' links may fall where others rise."""
        outputs = []
        for (low, high), member in zip(ranges, self.members):
            cases, is_own = [low, high], np.arange(low.shape[1]) == self.output
            if len(is_own) > 1:
                cases += [np.where(is_own, low, high), np.where(is_own, high, low)]
            tried = list(map(member.outputs, cases))
            is_needed = (np.arange(tried[0].shape[1]) == self.output) != self.is_negated
            outputs.append(np.where(is_needed, reduce(np.minimum, tried), reduce(np.maximum, tried)))
        return np.asarray(self._by_mean(outputs) & ~np.isnan(np.hstack(outputs)).any(axis=1))

    def _by_mean(self, outputs: Sequence[Array]) -> Array:
        with np.errstate(all="ignore"):
            mean = sum(outputs[1:], outputs[0]) / len(outputs)
            if self.threshold is None:
                return np.asarray(mean.argmax(axis=1) == self.output)
            return np.asarray((mean[:, self.output] >= self.threshold) != self.is_negated)

    @cached_property
    def leads(self) -> list[Lead] | None:
        """The decision as linear tests that must all hold, if it is so simple."""
        if len(self.members) > 1:
            return None
        variables = [build.fresh("score", INPUT) for _ in range(self.members[0].scores.width)]
        outputs = exact_outputs(self.members[0].links, variables)
        read = free_variables(build.add(*outputs) if self.threshold is None else outputs[self.output])
        axes = np.eye(len(variables), dtype=int)
        if len(read) == 1:
            return [self._cut(axes[variables.index(read[0])])]
        if self.threshold is None and all(map(_keeps_order, self.members[0].links)):
            others = [k for k in range(len(axes)) if k != self.output]
            return [Lead(axes[self.output] - axes[k], 0.0, k < self.output) for k in others]
        return None

    def _cut(self, axis: Array) -> Lead:
        """With one score every link is monotone, so the library's own floats change their answer once."""
        scores = self.members[0].scores
        kind: Any = scores.dtype if isinstance(scores, TreeScores) else np.dtype(float)

        def holds(values: Array) -> Array:
            return self.holds([np.repeat(values[:, None], len(axis), 1)])

        at_bottom = bool(holds(np.array([np.finfo(kind).min], kind))[0])
        last = last_float_of_one(lambda values: holds(values) == at_bottom, kind)
        if math.isinf(last):
            return Lead(0 * axis, -1.0 if at_bottom else 1.0, True)
        sign = -1 if at_bottom else 1
        if last == -np.finfo(kind).smallest_subnormal:
            return Lead(sign * axis, 0.0, at_bottom)
        if last and self.threshold is not None and isinstance(scores, DenseScores):
            size = abs(last) + float(max(map(abs, scores.layers[-1][1])))
            last += _TIE * min(1 + size, _CANCELLATION * size) * (1 if at_bottom != self.is_negated else -1)
        return Lead(sign * axis, sign * last, not at_bottom)

    @cached_property
    def _trees(self) -> list[TreeScores]:
        return [scores for scores, _ in self.members if isinstance(scores, TreeScores)]

    @cached_property
    def has_close_calls(self) -> bool:
        """Whether trees are added with roundings, so that the sure and the loose formula differ."""
        if not any(len(scores.splits.sources) for scores in self._trees):
            return False
        if len(self.members) == len(self._trees[0].roots) == 1:
            return False
        return self.leads is None or any(self._trees[0].is_rounded(lead.mix) for lead in self.leads)

    @property
    def is_forest(self) -> bool:
        """Whether the formula tests sums of several trees, which split on single columns."""
        scores = self.members[0].scores
        if not isinstance(scores, TreeScores) or scores.splits.sums is not None or self.leads is None:
            return False
        is_read = all(lead.mix.any() for lead in self.leads) and len(scores.splits.sources) > 0
        return len(scores.roots) > 1 and is_read

    def forest(self, at: ColumnTerms) -> Forest:
        """That formula as tables. The loose one has the sure one as its floors, where they differ."""
        scores, leads, reading = self.members[0].scores, self.leads, self.reading
        assert isinstance(scores, TreeScores) and leads is not None
        tests = [(scores.lead(lead.mix, lead.level, reading.is_loose), _relation(lead)) for lead in leads]
        tests += [(scores.avoiding(leaves), Op.GT) for leaves in reading.refused]
        has_floors = reading == LOOSE and self.has_close_calls
        return forest_of(
            scores, at, tests, [scores.lead(lead.mix, lead.level) for lead in leads if has_floors]
        )

    def write(self, draft: Draft, at: ColumnTerms) -> tuple[Node, list[Fraction]]:
        """The formula, and the values of the parameters that it declares in the draft.

        A sum of trees must win by more than the library's roundings can take away.
        """
        scores = self.members[0].scores
        if isinstance(scores, TreeScores) and len(self.members) == len(scores.roots) == 1:
            signs = np.where(self.holds([scores.values + scores.start]), 1, -1)
            return build.gt(scores.term(scores.splits.cases(at), signs)), []
        if self.leads is None:
            return self._through_links(draft, at)
        if isinstance(scores, TreeScores):
            cases, sums = (
                scores.splits.cases(at),
                [scores.lead(lead.mix, lead.level, self.reading.is_loose) for lead in self.leads],
            )
            terms = [build.add(scores.term(cases, leaves), offset) for leaves, offset in sums]
            return build.and_(*map(_test, self.leads, terms)), []
        mix, shifts = (
            np.array([lead.mix for lead in self.leads]),
            [Fraction(-lead.level) for lead in self.leads],
        )
        terms, values = scores.combined(mix, shifts).declare(draft, at)
        return build.and_(*map(_test, self.leads, terms)), values

    def _through_links(self, draft: Draft, at: ColumnTerms) -> tuple[Node, list[Fraction]]:
        ranges, values, margin = [], [], 0.0
        for scores, links in self.members:
            if isinstance(scores, DenseScores):
                terms, own = scores.declare(draft, at)
                values += own
                ranges.append((outputs := exact_outputs(links, terms), outputs))
            else:
                ranges.append(output_ranges(links, *scores.ranges(at), scores.dtype))
                margin = max(
                    margin, (8 + len(self.members)) * float(np.finfo(scores.dtype).eps)
                )  # of the mean
        lows, highs = (
            [build.div(build.add(*terms), build.num(len(ranges))) for terms in zip(*ends)]
            for ends in zip(*ranges)
        )
        owns, others = (highs, lows) if self.reading.is_loose != self.is_negated else (lows, highs)
        del others[self.output]
        rivals = others if self.threshold is None else [number(self.threshold)]
        gaps = [build.sub(owns[self.output], rival) for rival in rivals]
        gaps = [combination(summands(build.neg(gap) if self.is_negated else gap)) for gap in gaps]
        level = number(-margin if self.reading.is_loose else margin)
        return build.and_(*[build.gt(gap, level) for gap in gaps]), values


def _finite(values: Array) -> Array:
    """An overflow would give the next link no value, and the decision would not be monotone."""
    largest = np.finfo(values.dtype).max
    return np.asarray(values.clip(-largest, largest))


def _keeps_order(link: Link) -> bool:
    return (
        isinstance(link, Softmax)
        or (isinstance(link, Scaled) and link.factor > 0)
        or (isinstance(link, Sigmoid) and link.slope > 0)
    )


def _test(lead: Lead, term: Node) -> Node:
    return build.atom(_relation(lead), term)


def _relation(lead: Lead) -> Op:
    return Op.GT if lead.is_strict else Op.GE
