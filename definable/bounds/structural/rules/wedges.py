"""Quadrants, and other wedges with fixed directions, under convex moves."""

from __future__ import annotations

from definable import theorems
from definable.bounds.outcome import Bound
from definable.bounds.prepared import Prepared
from definable.bounds.structural.manipulation.move_shapes import (
    SWITCHES_ASIDE,
    goal_under_convex_moves,
    is_fixed_form,
)
from definable.bounds.structural.normal_form.cuts import cut_of
from definable.reason import Phrase, Reason, listing, phrase
from definable.syntax.nodes import INPUT


def moved_wedge(prepared: Prepared) -> Bound | None:
    sides = prepared.definition and goal_under_convex_moves(prepared.definition)
    if (
        not sides
        or len(sides) != 2
        or not all(is_fixed_form(cut_of(side).poly.split(INPUT)[0]) for side in sides)
    ):
        return None
    shown = (
        phrase("the two cuts are {}", listing(sides)),
        Phrase("the moves are x + K for one convex set K"),
        SWITCHES_ASIDE,
    )
    return Bound(Reason("VC ≤ 2", by=theorems.QUADRANTS, objects=shown), 2)
