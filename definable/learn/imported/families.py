"""The class that an imported model was chosen from. It may hold nothing that was fitted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from definable.analysis.form import class_form
from definable.bounds.outcome import Bound
from definable.classes.hypothesis_class import HypothesisClass
from definable.classes.manipulation import MovesLike, with_neighborhood
from definable.errors import InputError
from definable.learn.imported.links import number
from definable.learn.imported.lowering import ExtraInputs
from definable.learn.imported.model import ImportedModel
from definable.learn.imported.units import ColumnTerms, is_set
from definable.make.declarations import Draft
from definable.make.trees import tree_class
from definable.reason import Reason
from definable.runtime.budget import Budget
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import Node
from definable.tables.raw_columns import RawColumn

if TYPE_CHECKING:
    from definable.bounds.report import Report

_WITH_GAPS = Reason(
    "The model also labels rows with missing values, so the class is widened to those rows. A further input "
    "flags each missing value, which stays missing. A split reads its own parameter `fill` in its place."
)
_NOTE = (
    "The upper bounds also cover rows with missing values, as the model takes them. For complete rows alone, "
    "`definable.trees` and `definable.forests` give smaller ones."
)


@dataclass(frozen=True, repr=False, eq=False)
class ImportedClass(HypothesisClass):
    """A family that reads moves as its model does: on the raw columns, where a gap stays a gap."""

    given: Definition  # with the moves on the raw columns
    columns: Sequence[RawColumn]
    family_of: Callable[[Definition], HypothesisClass]

    @property
    def base(self) -> HypothesisClass:
        return self.under(None)

    def under(self, neighborhood: MovesLike) -> HypothesisClass:
        return self.family_of(with_neighborhood(self.given, neighborhood, self.columns))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, HypothesisClass) and self.definition == other.definition

    __hash__ = HypothesisClass.__hash__


@dataclass(frozen=True, repr=False, eq=False)
class TreesWithGaps(ImportedClass):
    """Its formula reads complete rows, and its upper bounds cover rows with gaps too.

    A fitted tree need not show that it saw a gap, and it labels such rows either way.
    """

    family_of: TreeFamily

    @cached_property
    def _bounded(self) -> Definition:
        return self.family_of.with_gaps(self.given)

    def _report(self, eps: Any, delta: Any, budget: Budget) -> Report:
        """Shattered sets are sought among complete rows, where the search knows the trees."""
        from definable.bounds.schedule import upper_report

        wide = upper_report(self._bounded, budget.part(0.6))
        is_strategic = self.definition.neighborhood is not None
        wide_base = upper_report(self._bounded.base, budget.part(0.5)) if is_strategic else wide
        report = super()._report(eps, delta, budget)
        base = report.base and _with_upper_bounds(report.base, wide_base)
        return replace(_with_upper_bounds(report, wide), base=base).with_note(_NOTE)


def _with_upper_bounds(report: Report, wide: Report) -> Report:
    """The report of a class, with the upper bounds of a wider one in place of its own."""
    routes = []
    for route in wide.routes:
        if isinstance(bound := route.outcome, Bound):
            reason = replace(bound.reason, steps=(_WITH_GAPS, *bound.reason.steps))
            route = replace(route, outcome=replace(bound, reason=reason))
        routes.append(route)
    emptied = replace(report, routes=(), published=wide.published, obstacle=wide.obstacle)
    return emptied.with_routes(routes).with_dropped(wide.dropped)


def _widened(model: ImportedModel, definition: Definition) -> tuple[Draft, ColumnTerms] | None:
    """Over the further inputs for all the rows that the model takes, or None if those need none."""
    gaps = [place for place, column in enumerate(model.columns) if column.takes_gaps]
    layout = ExtraInputs.of(model, definition, gaps)
    return None if layout == ExtraInputs((), ()) else layout.widened(model, definition)


@dataclass(frozen=True)
class TreeFamily:
    """The limits that were set before the data was seen. The fitted shape plays no part."""

    kind: str
    features: int
    count: int | None  # None for a single tree
    depth: int | None
    leaves: int | None
    rivals: int = 1  # the other classes, each of which a sum of trees must beat
    model: ImportedModel | None = None  # None in a stored hypothesis that takes no gaps

    def __call__(self, definition: Definition) -> HypothesisClass:
        if self.depth is None and self.leaves is None:
            raise InputError(
                f"this {self.kind} was fitted with no limit on its size, so it comes from trees that can "
                "fit any labels, and no bound holds: fit it with `max_depth` or `max_leaf_nodes`"
            )
        plain = self._trees(definition, {})
        if self.model is None:
            return HypothesisClass(plain)
        given, columns = replace(definition, hypothesis=build.TRUE), self.model.columns
        if not any(column.takes_gaps for column in columns):
            return ImportedClass(plain, given, columns, self)
        titled = replace(plain, title=f"{plain.title}, on rows without missing values")
        return TreesWithGaps(titled, given, columns, self)

    def with_gaps(self, definition: Definition) -> Definition:
        """The same trees, where each split sends a missing value to a side of its choice."""
        assert self.model is not None
        if (wide := _widened(self.model, definition)) is None:
            return self._trees(definition, {})
        draft, at = wide
        gaps = {place: is_set(flag) for place, flag in at.flags.items()}
        return self._trees(draft.finish(build.TRUE, ""), gaps)

    def _trees(self, definition: Definition, gaps: dict[int, Node]) -> Definition:
        draft = Draft(definition, self.features)
        return tree_class(draft, self.count, self.depth, self.leaves, self.rivals, gaps).definition


@dataclass(frozen=True)
class DenseFamily:
    """All weights, also on a flag for each column's gaps and on an indicator for each category."""

    model: ImportedModel

    def __call__(self, definition: Definition) -> HypothesisClass:
        wide = _widened(self.model, definition)
        written = definition if wide is None else self.model.written(*wide)[0]
        return ImportedClass(self._off_markers(written), definition, self.model.columns, self)

    def _off_markers(self, definition: Definition) -> Definition:
        """With the rule that no move ends at a number that stands for a gap, where that can matter.

        By Lemma M14 it cannot if the moves are convex and the accepted set is open. Every activation is
        continuous, and a category that can change makes the moves non-convex, so strict tests suffice.
        """
        if not self.model.marked or (moves := class_form(definition).moves) is None:
            return definition
        if moves.is_convex and all(lead.is_strict for lead in self.model.decision.leads or ()):
            return definition
        rules = [
            build.or_(
                build.ne(moves.at.moved[j], number(self.model.columns[j].marker)),
                build.eq(moves.at.moved[j], moves.at.inputs[j]),
            )
            for j in self.model.marked
            if j not in moves.at.fixed
        ]
        return replace(definition, neighborhood=build.and_(definition.neighborhood or build.TRUE, *rules))


@dataclass(frozen=True)
class NoFamily:
    kind: str
    reason: str

    def __call__(self, definition: Definition) -> HypothesisClass:
        raise InputError(
            f"this {self.kind} has no family that was fixed before the data was seen, as {self.reason}. "
            "`audit` bounds its error on held-out rows instead"
        )
