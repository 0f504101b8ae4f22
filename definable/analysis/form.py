"""One analysis of a class, made on demand and kept, for every engine to read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from definable.algebra.reals import Value
from definable.analysis.hypothesis import simplified
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.known_rows import KnownRows
from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import OtherPart, formula_of
from definable.analysis.neighborhood.recognise import recognise
from definable.analysis.neighborhood.unbudgeted import without_prices
from definable.analysis.support import without_dual_quantifiers
from definable.logic.domains import guarded
from definable.logic.evaluate import bind, holds
from definable.logic.strategic import allowed_move, at_moved_point
from definable.runtime.methods import DEBUG, Declined, Method, Unfinished, untimed
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import QUANTIFIER, Node
from definable.syntax.scope import check_variables
from definable.syntax.walk import free_variables, substitute

_REMEMBERED = 32


class ClassForm:
    """What a class means, however it was spelled. Get one from `class_form`.

    Its formulas are equivalent to those of the definition for all inputs and parameters in their domains.
    """

    def __init__(self, definition: Definition) -> None:
        self.definition = definition  # as the user wrote it
        self._labels: dict[Node, Node] = {}

    @property
    def plain(self) -> Definition:
        """The same class with its hypothesis in one spelling, or `definition` itself if it has that."""
        return simplified(self.definition)

    def hypothesis_at(self, values: Sequence[Value]) -> Node:
        """The one spelling at these values of the parameters, which need not meet their `where`."""
        definition, plain = self.definition, self.plain
        domain = definition.parameter_domain
        if plain is not definition and (
            domain.flags & QUANTIFIER or not holds(domain, dict(zip(definition.parameters, values)))
        ):
            plain = simplified(replace(definition, parameter_domain=build.TRUE))
        return substitute(plain.hypothesis, bind(definition.parameters, values))

    @cached_property
    def moves(self) -> MoveSet | None:
        """The allowed moves as typed parts, with the input domain at the moved point."""
        return (
            None if self.definition.neighborhood is None else self._recognised(self.definition.neighborhood)
        )

    @cached_property
    def label(self) -> Node:
        """Φ(x, a) in one spelling: the hypothesis, or that some allowed move satisfies it."""
        return self.label_with(self.plain.hypothesis)

    def label_with(self, hypothesis: Node) -> Node:
        """Φ(x, a) for another spelling of the hypothesis."""
        if self.moves is None:
            return hypothesis
        if hypothesis not in self._labels:
            winning = build.and_(self.moves.shortest_formula, at_moved_point(self.definition, hypothesis))
            self._labels[hypothesis] = build.exists(self.definition.moved, winning)
        return self._labels[hypothesis]

    @cached_property
    def rows(self) -> KnownRows:
        """What is known of the rows that can move."""
        declared = self._recognised(build.TRUE)
        return KnownRows(self.moves or declared, self.definition.input_domain, declared)

    @cached_property
    def with_plain_moves(self) -> Definition:
        """The same class, with its neighborhood in one spelling that does not repeat the input domain."""
        return self.definition if self.moves is None else self.with_moves(self.moves)

    def with_moves(self, moves: MoveSet) -> Definition:
        """The same for other moves within the input domain, such as those of its regular rows."""
        declared = set(self._recognised(build.TRUE).parts)
        own = [part for part in moves.parts if part not in declared]
        return replace(self.definition, neighborhood=formula_of(own, moves.at))

    def _recognised(self, neighborhood: Node) -> MoveSet:
        """If the recogniser crashes or fails its check, the moves are one part, as they were written."""
        definition = replace(self.definition, neighborhood=neighborhood)
        outcome = _RECOGNISER.run(definition)
        if isinstance(outcome, Unfinished):
            raise outcome.error(outcome.reason)
        if not isinstance(outcome, Declined):
            return outcome
        at, allowed = Coordinates(definition.inputs, definition.moved), guarded(allowed_move(definition))
        return MoveSet(at, (OtherPart(at.columns_in(allowed), allowed),))


def _checked_moves(definition: Definition) -> MoveSet:
    assert definition.neighborhood is not None
    written = without_prices(definition).neighborhood or build.TRUE
    if written.flags & QUANTIFIER:
        written = without_dual_quantifiers(guarded(written))
    moves = recognise(written, definition.input_domain, definition.inputs, definition.moved)
    if others := moves.variables.difference(definition.inputs, definition.moved):
        check_variables(others, free_variables(definition.neighborhood))
    return moves


_RECOGNISER = Method("recogniser", untimed(_checked_moves), level=DEBUG)


@lru_cache(maxsize=_REMEMBERED)
def class_form(definition: Definition) -> ClassForm:
    """The analysis of a class. It is kept here and not on the definition, so that no pickle holds it."""
    return ClassForm(definition)
