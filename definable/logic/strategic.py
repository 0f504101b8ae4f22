"""The formula that gives a point its label, with or without manipulation."""

from __future__ import annotations

from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import Node
from definable.syntax.walk import substitute


def at_moved_point(definition: Definition, formula: Node) -> Node:
    return substitute(formula, dict(zip(definition.inputs, definition.moved)))


def allowed_move(definition: Definition) -> Node:
    """Dom(x′) ∧ Φ_N(x, x′), for a class with a neighborhood."""
    assert definition.neighborhood is not None
    return build.and_(at_moved_point(definition, definition.input_domain), definition.neighborhood)


def winning_move(definition: Definition) -> Node:
    """Dom(x′) ∧ Φ_N(x, x′) ∧ Φ_H(x′, a), with x′ free."""
    return build.and_(allowed_move(definition), at_moved_point(definition, definition.hypothesis))


def label_formula(definition: Definition) -> Node:
    """Φ(x, a): the hypothesis, or with a neighborhood ∃x′ (Dom(x′) ∧ Φ_N(x, x′) ∧ Φ_H(x′, a))."""
    if definition.neighborhood is None:
        return definition.hypothesis
    return build.exists(definition.moved, winning_move(definition))


def staying_put(definition: Definition) -> Node:
    """Φ_N(x, x)."""
    assert definition.neighborhood is not None
    return substitute(definition.neighborhood, dict(zip(definition.moved, definition.inputs)))
