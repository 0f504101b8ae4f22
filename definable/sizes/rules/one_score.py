"""Classes that read their parameters through one score. The changes along it are counted as in `bound`."""

from __future__ import annotations

import itertools

from definable import theorems
from definable.analysis.cores import over_scores
from definable.bounds.structural.rules.one_score import along_score
from definable.runtime.methods import Declined
from definable.sizes.exact.formulas import as_exists
from definable.sizes.exact.knowledge import Slice
from definable.sizes.exact.listed import listings
from definable.sizes.open_class import OpenClass
from definable.sizes.outcome import Bounder, OpenBound
from definable.syntax import build
from definable.syntax.nodes import BOUND, INPUT, OPEN, PARAM, QUANTIFIER, Node, Op
from definable.syntax.walk import conjuncts, free_variables

_MOST_SCORES = 2


def one_score(bound_of: Bounder, family: OpenClass) -> OpenBound | Declined:
    label = as_exists(family.label)
    moved, parts = (label.variables, conjuncts(label.body)) if label.op is Op.EXISTS else ((), (label,))
    tests = build.and_(*[part for part in parts if part.flags & PARAM])
    piece = Slice(family.known, tests, bound_as_inputs=True)
    moving = {variable for leaf, variable in piece.variables.items() if leaf.flags & BOUND}
    found = () if tests.flags & QUANTIFIER else over_scores(piece.plain, piece.facts)
    for score, outer in itertools.islice(found, _MOST_SCORES):
        if outer.flags & OPEN or not moving.isdisjoint(free_variables(outer)):
            continue
        along = along_score(outer, score, _rows(piece, family), build.TRUE)
        level = build.fresh("t", INPUT)
        if along is None or (test := along.level_test(piece.back(score), level, bool(moved))) is None:
            continue
        levels = build.exists(moved, build.and_(test, *[part for part in parts if not part.flags & PARAM]))
        if not (rest := bound_of(family.with_label(levels))) or not (growth := rest.any_growth):
            continue
        changes = max(along.words.changes, 1)
        why = f"The label has at most {changes} changes along one score. Test its level. {rest.cited_why}"
        if changes == 1:
            return rest.carried_over(why, theorems.ONE_SCORE)
        return OpenBound.of_growth(growth._replace(base=changes * growth.base), why, theorems.ONE_SCORE)
    return Declined("the label is not a function of one score and of inputs that stay")


def _rows(piece: Slice, family: OpenClass) -> Node:
    """What is known of the inputs of the slice, with the values of those that are listed."""
    listed = [
        build.or_(*[build.eq(piece.variables[each.scalar], value) for value in each.values])
        for each in listings(family.domain).values()
        if each.scalar.op is Op.VAR and each.scalar in piece.variables and each.values
    ]
    return build.and_(
        *[test for test in (*conjuncts(piece.domain), *listed) if not test.flags & (PARAM | OPEN)]
    )
