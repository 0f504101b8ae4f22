"""The dimension of a class on a small finite domain, from the list of all its labelings there."""

from __future__ import annotations

import itertools
import math

from definable import theorems
from definable.algebra.reals import Rows
from definable.analysis.choices import listed_values
from definable.bounds.growth import Constant
from definable.bounds.outcome import Bound, Outcome
from definable.logic.evaluate import Evaluator
from definable.reason import Reason
from definable.runtime.budget import Budget
from definable.runtime.methods import Declined
from definable.syntax.definition import Definition
from definable.syntax.nodes import QUANTIFIER

_MOST_POINTS, _MOST_TRIED = 32, 512


def all_points(definition: Definition) -> Rows | None:
    """Every allowed point, if each input is listed and they are few."""
    listed = listed_values(definition.input_domain)
    columns = [[value.value for value in listed.get(x, ())] for x in definition.inputs]
    if not 0 < math.prod(map(len, columns)) <= _MOST_TRIED or definition.input_domain.flags & QUANTIFIER:
        return None
    domain = Evaluator(definition.input_domain)
    verdicts = {row: domain.holds(dict(zip(definition.inputs, row))) for row in itertools.product(*columns)}
    rows = [row for row, is_inside in verdicts.items() if is_inside]
    return rows if None not in verdicts.values() and 0 < len(rows) <= _MOST_POINTS else None


def by_all_points(definition: Definition, rows: Rows, shattered: int, budget: Budget) -> Outcome:
    """The exact dimension, given that some set of the size `shattered` is known."""
    import numpy as np

    from definable.labelings.enumeration import all_labelings
    from definable.matrices.combinatorial.concepts import Concepts
    from definable.matrices.combinatorial.shattering import vc_search

    found = all_labelings(definition, rows, budget.part(0.8))
    if not found.complete or not len(found):
        return Declined("the labelings of all the points were not listed in the time")
    concepts = Concepts(np.where(np.array(list(found)), 1, -1).astype(np.int8))
    vc = shattered + sum(1 for _ in vc_search(concepts, shattered, budget))
    conditions = (
        f"the {len(rows)} allowed points have {len(found):,} labelings, and no n = {vc + 1} of them get all",
        "this step is a computation, which `definable labelings` repeats on those points",
    )
    return Bound(
        Reason(f"VC ≤ {vc}", conditions=conditions, by=theorems.ALL_POINTS), vc, Constant(len(found))
    )
