"""The best moves of a block against a halfspace, once its discrete columns have their values."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from fractions import Fraction

from definable import theorems
from definable.analysis.neighborhood.known_rows import KnownRows
from definable.analysis.neighborhood.move_set import MoveSet, known_from
from definable.analysis.neighborhood.parts import (
    ColumnBound,
    FixedColumn,
    KLBall,
    LimitedChanges,
    LinearRow,
    LineTransport,
    NormBall,
    Part,
    Prices,
    QuadraticCost,
    TransportPlan,
)
from definable.bounds.moves import cones
from definable.bounds.moves.cones import Cover, PricedColumn
from definable.bounds.moves.edges import Polyhedron
from definable.bounds.moves.response import Response, columns_of, is_priced, together
from definable.bounds.moves.tangencies import BoxedBall, DivergenceBall
from definable.bounds.moves.wording import named
from definable.reason import Reason
from definable.syntax import build
from definable.syntax.nodes import Op


def on_a_line(
    columns: Sequence[int], read: Collection[int], rows: KnownRows, equation: LinearRow | None = None
) -> Response:
    """One column, or two that an equation ties together."""
    is_read = any(j in read for j in columns)
    return Response(covers=(cones.by_sign(columns, rows, equation),) if is_read else ())


class Slice:
    """The parts that still read a free column. A column that is not picked to change has one value."""

    def __init__(
        self, parts: Sequence[Part], settled: set[int], moves: MoveSet, rows: KnownRows, read: Collection[int]
    ) -> None:
        self._settled, self._moves, self._rows, self._read = settled, moves, rows, read
        rest = [part for part in parts if not settled.issuperset(part.columns)]
        self._free = [j for j in columns_of(rest) if j not in settled]
        self._own = [part for part in rest if len(part.columns) == 1]
        self._changes = [part for part in rest if isinstance(part, LimitedChanges)]
        self._joint = [p for p in rest if len(p.columns) > 1 and not isinstance(p, LimitedChanges)]
        limits = [part for part in self._own if not rows.only_sets_a_direction(part)]
        self._limited = set(columns_of([*limits, *self._changes])) - settled  # by more than a direction

    def response(self, relaxed: int | None) -> Response | None:
        """The values of the column `relaxed` may be any set. The other free columns have intervals."""
        free, joint, rows = self._free, self._joint, self._rows
        if not joint or len(free) == 1:
            return together([on_a_line([j], self._read, rows) for j in free])
        equations = [part for part in joint if isinstance(part, LinearRow) and part.relation is Op.EQ]
        if len(free) == 2 and equations:
            return on_a_line(free, self._read, rows, equations[0])
        if not all(isinstance(p, ColumnBound | FixedColumn) or p.columns == (relaxed,) for p in self._own):
            return None
        cover = self._greedy() or self._by_edges()
        if relaxed is None:
            return self._curved() if cover is None else Response(covers=(cover,))
        if cover is None:
            return None
        is_alone = self._limited == {relaxed} and not self._changes and len(joint) == 1
        is_exact = is_alone and is_priced(joint[0]) and rows.may_stay(self._own)
        outcome = "stays, or takes its longest step" if is_exact else "has two candidates"
        step = Reason(
            f"{named([relaxed], rows.at)} {outcome}",
            conditions=("this is item 2",),
            by=theorems.SLICES,
        )
        return Response(1 if is_exact else 2, (cover,), steps=(step,))

    def _greedy(self) -> Cover | None:
        """One budget with prices, or one linear row."""
        only, *others = self._joint
        if others or not set(only.columns).issuperset(self._free):
            return None
        if isinstance(only, LinearRow):
            return cones.along_a_row(only, self._free, self._rows)
        if not isinstance(only, NormBall | Prices) or not is_priced(only):
            return None
        at, norm, columns = known_from(self._own, self._rows.at), only.norm, []
        for j, down, up in zip(only.columns, norm.downs or norm.weights, norm.weights):
            if j not in self._settled and j in self._read:
                prices = None if j in at.rising else down, None if j in at.falling else up
                columns.append(PricedColumn(j, prices, j in self._limited))
        return cones.by_order(columns, self._rows)

    def _by_edges(self) -> Cover | None:
        transport = next((p for p in self._joint if isinstance(p, LineTransport | TransportPlan)), None)
        bins = set(transport.columns if transport else ())
        for part in self._joint:
            is_row = isinstance(part, LinearRow) or (is_priced(part) and bins.isdisjoint(part.columns))
            if not is_row and part is not transport:
                return None
        totals = [total for total in self._moves.kept_totals if set(total.columns) == bins]
        if isinstance(transport, LineTransport) and not totals:
            return None
        joint = [part for part in self._joint if part not in totals]
        if isinstance(transport, TransportPlan):  # its flows know no limits on a bin, so those are a row
            limits = [p for p in (*self._own, *self._changes) if not _is_sign(p) or _is_strict(p)]
            ended = bins & self._settled.union(columns_of(limits))
            joint += [LinearRow((j,), (Fraction(1),), build.ZERO, Op.GE) for j in sorted(ended)]
        return Polyhedron(self._free, joint, self._rows).by_edges(self._read)

    def _curved(self) -> Response | None:
        ball, *others = sorted(self._joint, key=lambda part: isinstance(part, LinearRow))
        if not set(ball.columns).issuperset(self._free):
            return None
        if isinstance(ball, KLBall):
            is_plain = not ball.reverse and self._is_simplex(ball, others)
            return Response(curved=(DivergenceBall(ball.columns),)) if is_plain else None
        if isinstance(ball, QuadraticCost) and not (others or self._own or self._changes):
            return self._one_gain()
        if others or not isinstance(ball, NormBall):
            return None
        read = tuple(j for j in self._free if j in self._read)
        if not self._limited or not read:
            return self._one_gain()
        if ball.p is not build.num(2):
            return None
        boxed = tuple(sorted(set(columns_of([*self._own, *self._changes])).intersection(read)))
        ends = 1 if self._rows.may_stay(self._own) else 2
        return Response(curved=(BoxedBall(read, boxed or read[:1], ends),))

    def _one_gain(self) -> Response:
        claim = f"the gain from moving {named(self._free, self._rows.at)} is a multiple of the radius"
        line = "this is line 3 of its table" + ", for each choice of Lemma M12" * bool(
            self._settled or self._changes
        )
        return Response(gains=1, steps=(Reason(claim, conditions=(line,), by=theorems.GAINS),))

    def _is_simplex(self, ball: KLBall, others: list[Part]) -> bool:
        """Whether the other parts only give the bins a total, and keep them from falling below 0."""
        if self._settled or self._changes or not all(map(_is_sign, self._own)):
            return False
        if ball.allows_zeros and any(map(_is_strict, self._own)):  # the set of moves need not be closed
            return False
        totals = [isinstance(part, LinearRow) and part.is_total and part.columns for part in others]
        return totals == [ball.columns] and tuple(columns_of(self._own)) == ball.columns


def _is_sign(part: Part) -> bool:
    return isinstance(part, ColumnBound) and part.is_lower and part.end is build.ZERO


def _is_strict(part: Part) -> bool:
    return isinstance(part, ColumnBound) and part.strict
