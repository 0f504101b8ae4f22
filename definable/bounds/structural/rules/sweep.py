"""One halfplane against a few points of each input, such as the two ends of a segment."""

from __future__ import annotations

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.algebra.spans import dependencies
from definable.bounds.outcome import Bound
from definable.bounds.structural.normal_form.cuts import NOTHING, cut_of, is_inequality
from definable.bounds.structural.normal_form.switches import Union
from definable.reason import Reason, listing, phrase
from definable.syntax.walk import conjuncts

_MOST_TERMS = 400


def sweep(union: Union) -> Bound | None:
    if (conjunction := union.as_conjunction) is None:
        return None
    formula = conjunction.cases[0].formula
    tests = conjuncts(formula)
    if len(tests) < 2 or not all(is_inequality(test) and test.op is tests[0].op for test in tests):
        return None
    cuts = [cut_of(test) for test in tests]
    if sum(len(cut.poly.terms) for cut in cuts) > _MOST_TERMS or not all(cut.separated for cut in cuts):
        return None
    slopes = [column for cut in cuts for key, column in cut.columns.items() if key]
    terms = [*slopes, *[cut.columns.get((), NOTHING) for cut in cuts]]
    rows = dependencies(terms)
    basis = [j for j in range(len(terms)) if j not in rows]
    weights, offsets = basis[:2], basis[2:]
    if len(offsets) > 1 or any(j < len(slopes) for j in offsets):
        return None
    shares = (rows.get(j, {j: 1}).get(b, 0) for b in offsets for j in range(len(slopes), len(terms)))
    if any(share <= 0 for share in shares):
        return None
    vc = 1
    while 2 + len(tests) * (vc + 1) * vc >= 2 ** (vc + 1):
        vc += 1
    w, b = listing((terms[j] for j in weights), last=", "), Poly.sum(terms[j] for j in offsets)
    shown = phrase(
        f"the G = {len(tests)} cuts are {{}}. Up to a positive factor, each is on w·z + b for a point "
        f"z whose coordinates are features, with w = ({{}}) and b = {{}}",
        listing(tests),
        w,
        b,
    )
    m = vc + 1
    count = f"at m = {m} the bound is {2 + len(tests) * m * vc}, which is below 2^{m} = {2**m}"
    return Bound(
        Reason(f"VC ≤ {vc}", conditions=(count,), by=theorems.SWEEP, objects=(*union.complement_note, shown)),
        vc,
    )
