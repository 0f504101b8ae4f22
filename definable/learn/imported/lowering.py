"""An imported hypothesis over more inputs, for the engines: flags for gaps, indicators for categories."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from definable.analysis.form import class_form
from definable.analysis.linear import combination, summands
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.parts import OneHot
from definable.analysis.neighborhood.rows import RowFacts
from definable.classes.manipulation import has_changed
from definable.learn.imported.dense_scores import DenseScores
from definable.learn.imported.links import number
from definable.learn.imported.model import ImportedModel
from definable.learn.imported.tree_scores import TreeScores
from definable.learn.imported.units import VALUE, ColumnTerms, ColumnUnit, category_codes, is_set
from definable.make.declarations import Draft
from definable.predict.arrays.rounding import Array
from definable.syntax import build
from definable.syntax.definition import Declaration, Definition
from definable.syntax.nodes import ATOMS, Node, Op, postorder
from definable.syntax.walk import conjuncts, free_variables, rewrite, substitute
from definable.tables.frames import RawRows
from definable.tables.names import column_declarations, legal_name
from definable.tables.raw_columns import UNSEEN

# A bound holds a column still at its gaps, so elsewhere it needs a step that is longer than any of use.
_FAR_BITS, _MOST_FAR_BITS = 128, 999  # past every float32, and the most that the quick methods take
_CANCELLED_BITS = 64
_HALF = build.num(Fraction(1, 2))


@dataclass(frozen=True)
class ExtraInputs:
    """The raw columns that get further inputs."""

    flagged: tuple[int, ...]  # a flag that is 1 at a gap
    spread: tuple[int, ...]  # an indicator for each category, which moves in the column's place
    far_bits: int = _FAR_BITS  # of the longest step in a flagged column
    has_roundings: bool = False  # an input for each sum that trees read, with `ImportedModel.roundings`

    @staticmethod
    def of(model: ImportedModel, definition: Definition, gaps: Collection[int]) -> ExtraInputs:
        """Weighted sums are linear in indicators. Trees need them only to put a price on a change."""
        moves = class_form(definition).moves
        rules = conjuncts(definition.neighborhood or build.TRUE)
        flagged, spread = [], []
        for place, (column, old, new) in enumerate(zip(model.columns, definition.inputs, definition.moved)):
            if not column.levels and place not in gaps:
                continue
            joint = build.and_(
                *[
                    rule
                    for rule in rules
                    if {old, new} & (read := set(free_variables(rule))) and read - {old, new}
                ]
            )
            is_fixed = moves is None or place in moves.at.fixed
            if place in gaps and (column.is_quantity or not is_fixed or joint is not build.TRUE):
                flagged.append(place)
            change = has_changed(old, new)
            if not column.levels or (
                not is_fixed and new in free_variables(substitute(joint, {change: build.ZERO}))
            ):
                continue
            if model.has_trees:
                is_useful = column.is_text and not is_fixed and bool(_prices(joint, change))
            else:
                dense = [scores for scores, _ in model.decision.members if isinstance(scores, DenseScores)]
                # A limit on changes counts columns, so the category has to stay one.
                is_counted = not is_fixed and change in postorder(joint) and not _prices(joint, change)
                is_useful = not is_counted and all(
                    ColumnUnit(place, VALUE) not in scores.first.units for scores in dense
                )
            spread += [place] * is_useful
        return ExtraInputs(tuple(flagged), tuple(spread))

    def reaching(self, model: ImportedModel, rows: RawRows) -> ExtraInputs:
        """With steps that are long enough for these rows, and with their roundings if they have any."""
        layout = replace(self, has_roundings=bool(model.projections and model.roundings(rows).any()))
        if not self.flagged:
            return layout
        needed = max(_needed_bits(scores, rows) for scores, _ in model.decision.members)
        return replace(layout, far_bits=min(max(needed, _FAR_BITS), _MOST_FAR_BITS))

    def rows(self, model: ImportedModel, rows: RawRows) -> Array:
        parts = [rows.gaps[:, list(self.flagged)]] * bool(self.flagged)
        for place in self.spread:
            codes = category_codes(model.columns[place], rows.floats[:, place], rows.gaps[:, place])
            parts.append(codes[:, None] == model.columns[place].codes)
        if self.has_roundings:
            parts.append(model.roundings(rows))
        return np.hstack([rows.floats, *parts]) if parts else rows.floats

    def points(self, model: ImportedModel, wide: Array, width: int) -> Array:
        """Back on the `width` inputs of the raw rows."""
        if wide.shape[1] == width:
            return wide
        points, start = wide[:, :width].copy(), width + len(self.flagged)
        for place in self.spread:
            column = model.columns[place]
            chosen = wide[:, start : start + len(column.codes)].argmax(axis=1)
            is_level = chosen < len(column.levels)
            points[is_level, place] = np.take(column.values, chosen[is_level])
            start += len(column.codes)
        return points

    def widened(self, model: ImportedModel, given: Definition) -> tuple[Draft, ColumnTerms]:
        """The moves over all these inputs, and how the model reads them."""
        sizes = [len(model.columns[place].codes) for place in self.spread]
        names = [f"{legal_name(given.inputs[place].name)}_missing" for place in self.flagged]
        names += [f"{legal_name(given.inputs[place].name)}_is" for place in self.spread]
        counts = {sums: len(sums.offsets) for sums in model.projections if self.has_roundings}
        names += [f"rounding{member}" for member in range(len(counts))]
        added = column_declarations(names, {each.name for each in given.input_declarations})
        shapes = [*[()] * len(self.flagged), *[(size,) for size in (*sizes, *counts.values())]]
        declarations = tuple(Declaration(each.name, shape) for each, shape in zip(added, shapes))
        wide = Definition(given.input_declarations + declarations, (), build.TRUE)
        places = iter(range(len(given.inputs), len(wide.inputs)))
        flags = {place: wide.inputs[next(places)] for place in self.flagged}
        groups = {place: [next(places) for _ in range(size)] for place, size in zip(self.spread, sizes)}
        roundings = {sums: [wide.inputs[next(places)] for _ in range(n)] for sums, n in counts.items()}
        if given.neighborhood is not None:
            moves = _WideMoves(model, given, Coordinates(wide.inputs, wide.moved), flags, groups)
            wide = replace(wide, neighborhood=moves.formula(build.num(2**self.far_bits)))
        indicators = {
            place: dict(zip(model.columns[place].codes, [wide.inputs[j] for j in group]))
            for place, group in groups.items()
        }
        return Draft(wide), ColumnTerms(model.columns, wide.inputs, flags, indicators, roundings)


class _WideMoves:
    """A missing value stays missing. A rule that needs it cannot be checked, so its columns stay too."""

    def __init__(
        self,
        model: ImportedModel,
        given: Definition,
        at: Coordinates,
        flags: dict[int, Node],
        groups: dict[int, list[int]],
    ) -> None:
        moves = class_form(given).moves
        assert moves is not None and given.neighborhood is not None
        self._model, self._at, self._groups, self._width = model, at, groups, len(given.inputs)
        self._rules, self._fixed, self._facts = (
            conjuncts(given.neighborhood),
            moves.at.fixed,
            RowFacts(build.TRUE),
        )
        self._gaps = {place: is_set(flag) for place, flag in flags.items()}
        self._held = {place: [gap] for place, gap in self._gaps.items()}  # when each column has to stay

    def formula(self, far: Node) -> Node:
        at, rules = self._at, list(map(self._with_gaps, self._rules) if self._gaps else self._rules)
        indicators = {j for group in self._groups.values() for j in group}
        staying = [j for j in range(self._width, len(at.inputs)) if j not in indicators]
        for place, group in self._groups.items():
            if place in self._fixed:
                staying += group
            else:
                rules = self._spread(place, group, rules)
                staying.append(place)
        for place, reasons in self._held.items():
            if place not in self._fixed and place not in self._groups:
                reach = build.if_(build.or_(*reasons), build.ZERO, far)
                rules.append(build.ge(at.moved[place], build.sub(at.inputs[place], reach)))
                rules.append(build.le(at.moved[place], build.add(at.inputs[place], reach)))
        return build.and_(*rules, *[build.eq(at.moved[j], at.inputs[j]) for j in staying])

    def _with_gaps(self, rule: Node) -> Node:
        at, read, excused = self._at, set(free_variables(rule)), []
        for place, gap in self._gaps.items():
            if read.isdisjoint((at.inputs[place], at.moved[place])):
                continue
            if at.inputs[place] in free_variables(_cancelled(at.staying(rule, [place]))):
                for other in at.columns_in(rule):
                    self._held.setdefault(other, []).append(gap)
                excused.append(gap)
        if not excused or self._always(at.staying(rule, at.columns_in(rule))):
            return rule
        return build.or_(*excused, rule)

    def _always(self, formula: Node) -> bool:
        return self._facts.always(_cancelled(formula))

    def _spread(self, place: int, group: list[int], rules: Sequence[Node]) -> list[Node]:
        """The rules on one category's column become an upper bound on each of its indicators."""
        at, column = self._at, self._model.columns[place]
        old, new = at.inputs[place], at.moved[place]
        change, held = has_changed(old, new), build.or_(*self._held.get(place, []))
        own = [rule for rule in rules if at.columns_in(rule) == (place,) and not _prices(rule, change)]
        result = [OneHot(tuple(group)).formula(at)]
        for code, j in zip(column.codes, group):
            is_level = code < len(column.levels) + UNSEEN
            test = substitute(build.and_(*own), {new: number(column.values[code]) if is_level else old})
            end = build.if_(held, at.inputs[j], build.ONE) if is_level else at.inputs[j]
            end = end if self._always(test) else build.if_(test, end, build.ZERO)
            result += [build.le(at.moved[j], end)] * (end is not build.ONE)

        def total(power: int) -> Node:
            """Two indicators change by 1 each."""
            steps = [at.step(j) for j in group]
            return build.mul(
                _HALF, build.add(*[build.power(u if power % 2 == 0 else build.abs_(u), power) for u in steps])
            )

        for rule in (rule for rule in rules if rule not in own):
            prices = _prices(rule, change).items()
            costs = {
                node: build.mul(build.num(price**power), total(power)) for node, (price, power) in prices
            }
            result.append(substitute(rule, costs | {change: total(1)}))
        return result


def _needed_bits(scores: TreeScores | DenseScores, rows: RawRows) -> int:
    """Those of a step that makes up for the largest number through the smallest weight of each layer."""
    if isinstance(scores, DenseScores):
        layers, levels = scores.layers, []
    else:
        sums, ends = scores.splits.sums, scores.splits.ends.end
        layers, levels = [(sums.weights, sums.offsets)] if sums else [], [ends[np.isfinite(ends)]]
    numbers = rows.floats, *levels, *[np.array(offsets, float) for _, offsets in layers]
    bits = _CANCELLED_BITS + max(np.log2(np.abs(each).max(initial=1)) for each in numbers)
    for sizes in (np.abs(weights[weights != 0]) for weights, _ in layers):
        bits += np.log2(sizes.max(initial=1)) - np.log2(sizes.min(initial=1))
    return int(bits)


def _prices(formula: Node, change: Node) -> dict[Node, tuple[Fraction, int]]:
    """The terms of a norm that are |price·change|^power."""
    found = {}
    for node in postorder(formula):
        if node.op in (Op.ABS, Op.POW) and list(weights := summands(node.args[0])) == [change]:
            power = node.value if node.op is Op.POW else 1
            found[node] = (
                abs(weights[change]) if power % 2 == 0 or node.op is Op.ABS else weights[change],
                power,
            )
    return found


def _cancelled(formula: Node) -> Node:
    """With x − x as 0, and x = x as true."""

    def change(node: Node) -> Node:
        if node.op is Op.ADD:
            return combination(summands(node))
        if node.op in ATOMS:
            gap = combination(summands(build.gap(node)))
            return node if len(free_variables(gap)) == len(free_variables(node)) else build.atom(node.op, gap)
        return node

    return rewrite(formula, change)
