"""From steps that look good to moves that are offered, as cheap as the line to each allows."""

from __future__ import annotations

from functools import partial

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.branch_and_bound.boxes import Boxes, Frame, Geometry, cost_radius
from definable.predict.branch_and_bound.support_function import Ball
from definable.predict.findings import Findings
from definable.predict.links import Links
from definable.predict.networks.attack import Attack, within
from definable.predict.networks.bounds import Prover, StepSet

_LEAST_SAVING = 0.15  # of the way down to the cap; a smaller one is not worth a check
_CORRECTIONS = 2  # toward the links; the first may run into a bound
_ENDLESS = 2.0**20  # times the size of the row
_LONG_STEPS = (1.0, 32.0, 1024.0)  # times the size of the row, tried in turn where steps have no limit


def steps_in(boxes: Boxes, frame: Frame, balls: list[Ball]) -> StepSet:
    return StepSet(boxes.lower - frame.ends[1], boxes.upper - frame.ends[0], balls)


class Mover:
    """Rows are given by their places in the frame."""

    def __init__(
        self,
        findings: Findings,
        geometry: Geometry,
        prover: Prover,
        links: Links,
        frame: Frame,
        roots: Boxes,
        sources: Array,
    ) -> None:
        self._findings, self._geometry, self._frame, self._roots = findings, geometry, frame, roots
        self._attack, self._links, self._base = Attack(prover), links, prover.network.direct @ sources
        self.at_row = self._attack.inputs(self._base, 0 * frame.x)
        self._link_ends = links.ends(findings.rows[frame.index])
        region, columns = geometry.region, np.arange(len(frame.x))
        self._is_whole = np.isin(columns, region.integers)
        self._is_moving = ~np.isin(columns, list(region.moves.at.fixed))
        charged = np.isin(columns, region.moves.cost.columns if region.moves.cost else [])
        self._may_shrink = (charged & self._is_moving & ~(self._is_whole & links.matrix.any(axis=0)))[:, None]

    def attack(self) -> None:
        """Climb from each row, or from its best move so far."""
        findings, index = self._findings, self._frame.index
        for length in _LONG_STEPS:
            boxes = self._roots.take(findings.is_open(index[self._roots.owner]))
            frame = self._frame.take(boxes.owner)
            caps = findings.caps(frame.index)
            self._geometry.tighten(boxes, frame, caps)
            steps = steps_in(boxes, frame, self._geometry.balls(frame, caps))
            is_endless = (steps.highest - steps.lowest > _ENDLESS * (1 + np.abs(frame.x))).any()
            if is_endless:
                far = length * (1 + np.abs(frame.x))
                steps = StepSet(np.maximum(steps.lowest, -far), np.minimum(steps.highest, far), steps.balls)
            if len(boxes):
                start = within(steps, findings.points[frame.index].T - frame.x, self._is_whole)
                self.offer(boxes.owner, steps, self._attack.climbed(self._base[:, boxes.owner], steps, start))
            if not (is_endless or findings.improving):
                return

    def offer(self, owners: Array, steps: StepSet, step: Array) -> Array:
        """Offer what can be made of steps near these sets. Returns where the network seems to accept them."""
        step = within(steps, step, np.zeros_like(self._is_whole))
        scores = self._attack.inputs(self._base[:, owners], step)[-1]
        if self._is_whole.any():
            x = self._frame.x[:, owners]
            for group in self._geometry.region.one_hots:
                step[group] = (np.arange(len(group))[:, None] == (x + step)[group].argmax(axis=0)) - x[group]
            self._offer(owners, step, np.ones(len(owners), bool))
        else:
            order = np.lexsort((-scores, owners))
            best = order[np.append(True, owners[order][1:] != owners[order][:-1])]
            self._offer(owners[best], step[:, best], scores[best] <= 0)
        return scores > 0

    def _offer(self, owners: Array, step: Array, is_short: Array) -> None:
        """Steps that are short of winning are stretched. Others could pass a peak of the score."""
        frame = self._frame.take(owners)
        allowed, stretch = self._allowed(frame)
        step = within(
            allowed,
            self._rounded(frame.x, np.where(self._may_shrink & is_short, step * stretch, step)),
            self._is_whole,
        )
        for _ in range(_CORRECTIONS if self._links else 0):
            ends = self._link_ends[0][:, owners], self._link_ends[1][:, owners]
            step = self._links.corrected(frame.x, step, ends, self._is_free(allowed, step))
            step = within(allowed, step, self._is_whole)
        won = np.flatnonzero(self._attack.inputs(self._base[:, owners], step)[-1] > 0)
        if not len(won):
            return
        frame, allowed, step = frame.take(won), allowed.take(won), step[:, won]
        if self._findings.wants_points and self._may_shrink.any():
            near = np.where(self._may_shrink, np.clip(0, allowed.lowest, allowed.highest), step)
            step = self._attack.shortened(
                self._base[:, owners[won]], near, step, partial(self._rounded, frame.x)
            )
        points = np.minimum(np.maximum(frame.x + step, frame.inner_lower), frame.inner_upper)
        points[self._is_whole] = np.round(points[self._is_whole])
        points = np.where(self._is_moving[:, None], points, frame.x).T
        is_tight, is_free = np.tile(self._links.is_equation, (len(points), 1)), self._is_free(allowed, step).T
        moves = self._links.met(self._findings.rows[frame.index], points, is_tight, is_free)
        self._findings.offer_table(frame.index, moves)

    def _rounded(self, x: Array, step: Array) -> Array:
        return (
            np.where(self._is_whole[:, None], np.round(x + step) - x, step) if self._is_whole.any() else step
        )

    def _is_free(self, allowed: StepSet, step: Array) -> Array:
        """The columns that can give a little either way."""
        return (
            (step > allowed.lowest) & (step < allowed.highest) & (self._is_moving & ~self._is_whole)[:, None]
        )

    def _allowed(self, frame: Frame) -> tuple[StepSet, Array]:
        """The steps worth offering, and by how much they reach beyond the cap.

        A move just above the cap lowers it, and so leaves room for the proof.
        """
        findings, norm = self._findings, self._geometry.cost_norm
        caps, stretch = findings.caps(frame.index), np.ones(len(frame.index))
        lowest, highest = frame.inner_lower - frame.x, frame.inner_upper - frame.x
        if findings.improving and norm:
            cost = findings.cost[frame.index]
            worthwhile = np.maximum(cost - _LEAST_SAVING * (cost - caps), 0)
            radius = cost_radius(norm, worthwhile)
            caps, stretch = worthwhile, np.fmin(radius / cost_radius(norm, caps), 2)
            if norm.power is None:
                lowest[norm.columns] = np.maximum(lowest[norm.columns], -radius / norm.float_scales)
                highest[norm.columns] = np.minimum(highest[norm.columns], radius / norm.float_scales)
        return StepSet(lowest, highest, self._geometry.balls(frame, caps)), stretch
