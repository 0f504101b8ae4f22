"""Continuous piecewise polynomials, such as ReLU networks: their branches are counted on k points only."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace

from definable import theorems
from definable.bounds.counted.factors import Factor, staged_factor
from definable.bounds.counted.groups import count_parameters
from definable.bounds.counted.inventory import Comparisons
from definable.bounds.counted.shapes import Shapes
from definable.bounds.growth import frozen_at, product, regions
from definable.document.wording import counted
from definable.reason import Reason, listing, phrase
from definable.syntax.nodes import BRANCH, BRANCHES, INPUT, PARAM, QUANTIFIER, Node, Op, postorder
from definable.syntax.walk import atoms


def nearest_point_factor(formula: Node, shapes: Shapes, size: int) -> Factor | None:
    """For a formula that polynomial cuts decide. None if a term can jump as the parameters vary."""
    kinks = [n for n in postorder(formula, within=BRANCH) if n.op in BRANCHES and n.flags & PARAM]
    if formula.flags & QUANTIFIER or any(n.op is Op.IF and n.args[0].flags & PARAM for n in kinks):
        return None
    kinks = [node for node in kinks if node.op is not Op.IF]
    if not (k := count_parameters(formula)) or not all(node.flags & INPUT for node in kinks):
        return None
    cuts: Counter[int] = Counter()
    for atom in atoms(formula):
        cuts[shapes(atom).param] += 2 if atom.op is Op.EQ else 1
    ties: Counter[int] = Counter()
    tests = []
    for node in kinks:
        options, shape = max(len(node.args), 2), shapes(node)
        ties[shape.param] += k * (options - 1)
        tests.append(Comparisons(node, shape._replace(homogeneous=False), math.comb(options, 2)))
    stages = staged_factor(tests, size)
    outcomes = frozen_at(stages.growth, k)
    growth = product([outcomes, regions(k, cuts, ties if max(cuts + ties) > 1 else None)])
    conditions = (
        f"the tests are continuous in k = {k} parameters, with {len(kinks)} branches",
        f"S(k) ≤ {outcomes}",
        f"each point has {_by_degree(cuts, 'cut')}, and k points have {_by_degree(ties, 'tie')}",
        *["all degrees are 1, so the ties are left out"] * (max(cuts + ties) <= 1),
    )
    taken = f"the bound {stages.growth} is taken at m = {k}"
    step = replace(
        stages.reason,
        claim=f"the branch tests have at most {outcomes} joint outcomes on {k} points",
        conditions=(*stages.reason.conditions, taken, "it does not use homogeneity"),
    )
    return Factor(
        growth,
        Reason(
            f"Π(m) ≤ {growth}",
            conditions=conditions,
            steps=(step,),
            by=theorems.NEAREST_POINT,
            objects=(phrase("the cuts are {}", listing(atoms(formula))),),
        ),
    )


def _by_degree(counts: Counter[int], noun: str) -> str:
    each = [f"{counted(count, noun)} of degree {degree}" for degree, count in counts.items() if degree]
    return ", ".join(each) or f"no {noun} that reads a parameter"
