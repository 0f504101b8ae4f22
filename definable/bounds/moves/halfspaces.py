"""Halfspaces under moves whose best responses have a shape that all rows share."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from fractions import Fraction

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.algebra.spans import Span
from definable.analysis.form import class_form
from definable.analysis.halfspaces import LinearTest, linear_test
from definable.analysis.neighborhood.move_set import MoveSet
from definable.analysis.neighborhood.parts import KLBall, LinearRow, OneHot
from definable.bounds.growth import BinomialSum, Constant, Growth, cover, minimum, product, total
from definable.bounds.moves.blocks import Responder
from definable.bounds.moves.edges import rank
from definable.bounds.moves.response import Response
from definable.bounds.outcome import Bound, Outcome, pooled
from definable.bounds.prepared import Prepared
from definable.bounds.rounding import show_count
from definable.document.wording import counted
from definable.reason import Phrase, Reason, listing, phrase
from definable.runtime.methods import Declined
from definable.syntax import build
from definable.syntax.nodes import Op
from definable.theorems import Numbered


def best_moves(prepared: Prepared) -> Outcome:
    definition = prepared.definition
    if definition is None or (moves := class_form(definition).moves) is None:
        return Declined("there are no moves")
    if (test := linear_test(definition)) is None:
        return Declined("the hypothesis is not a halfspace")
    read = {j for j, weight in enumerate(test.weights) if weight is not build.ZERO}
    responder, bounds = Responder(moves, class_form(definition).rows, read), list[Bound]()
    for response in dict.fromkeys(filter(None, map(responder.response, (True, False)))):
        spanned = read.union(*[ball.columns for ball in moves.of(KLBall) if response.curved])
        bounds += _bounds(response, _dimension(moves, spanned) + response.gains, test, moves)
    return pooled(bounds) or Declined("the best moves have no shape that all rows share")


def _dimension(moves: MoveSet, read: Collection[int]) -> int:
    """Of an affine space that holds these columns of all moved points."""
    equations = [
        dict(zip(row.columns, row.weights))
        for row in moves.of(LinearRow)
        if row.relation is Op.EQ and row.level.is_closed
    ]
    equations += [dict.fromkeys(part.columns, Fraction(1)) for part in moves.of(OneHot) if not part.or_stays]
    return len(read) - rank([each for each in equations if all(j in read for j in each)], sorted(read))


def _bounds(response: Response, n: int, test: LinearTest, moves: MoveSet) -> Iterator[Bound]:
    cones, candidates = response.cones, response.candidates
    steps = (*response.steps, *[each.reason for each in response.covers if each.count > 1])
    sizes = f"C = {show_count(cones)}, G = {show_count(candidates)} and n = {n}"

    read = (weight for weight in test.weights if weight is not build.ZERO)
    shown = (
        phrase("w is {}, and b is {}", listing(read), test.offset),
        *[Phrase("C is the product of the numbers of cones in those steps, and G that of the candidates")]
        * bool(steps),
    )
    space = f"n counts {n - response.gains} coordinates of a move, and {counted(response.gains, 'gain')}"

    def reason(claim: str, theorem: Numbered, *conditions: str) -> Reason:
        return Reason(claim, "", (*conditions, space), steps=steps, by=theorem, objects=shown)

    def count(growth: Growth, theorem: Numbered, *conditions: str) -> Bound:
        return Bound(reason(f"Π(m) ≤ {growth}", theorem, *conditions), growth=growth)

    if response.curved:
        body, *others = response.curved
        steps += (body.reason(moves.at, n),)
        if not others:
            touching = body.touching(n)
            growth = product([Constant(cones * touching), BinomialSum(n, candidates)])
            yield count(growth, theorems.TOUCHING, f"T = {show_count(touching)}, {sizes}")
        return
    if cones == candidates == 1:
        vc = n if response.gains else n + 1
        yield Bound(reason(f"VC ≤ {vc}", theorems.BEST_MOVES, sizes, "this is item 1"), vc, cover(n + 1))
    else:
        growth = product([Constant(max(cones, 2)), _unions(n, candidates)])
        yield count(growth, theorems.BEST_MOVES, sizes, "this is item 2")
    free = Span().extend(map(Poly.of, [*test.weights, test.offset])).dimension
    if 0 < (free := free + response.gains + response.shifts) <= n:
        growth = product([Constant(cones), total([Constant(2), *[_unions(free - 1, candidates)] * 2])])
        yield count(growth, theorems.BEST_MOVES, sizes, f"this is item 3, with r = {free}")


def _unions(n: int, candidates: int) -> Growth:
    """The labelings by n parameters, if a point is positive when one of its affine functions is."""
    plain = BinomialSum(n, candidates)
    if candidates == 1 or n < 2:
        return plain
    return minimum([plain, product([Constant(_most_vertices(n, n * (candidates + 1) + 1)), BinomialSum(n)])])


def _most_vertices(dimension: int, facets: int) -> int:
    """The upper bound theorem."""
    low, high = dimension // 2, (dimension + 1) // 2
    return math.comb(facets - high, low) + math.comb(facets - low - 1, high - 1)
