"""Tests that lie in a linear space of functions of the inputs: Dudley's bound and its variants."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from definable import theorems
from definable.algebra.polynomials import Monomial, Poly
from definable.algebra.spans import Span, dependencies
from definable.bounds.growth import BinomialSum, Constant, Growth, cover, total
from definable.bounds.outcome import Bound
from definable.bounds.structural.normal_form.cuts import (
    Cut,
    cut_of,
    holds_parameter,
    is_inequality,
    make_test,
    parameter_part,
)
from definable.bounds.structural.normal_form.switches import Case, Union, least_bound
from definable.logic.signs import NEGATIVE, POSITIVE
from definable.reason import Phrase, Reason, listing, phrase
from definable.syntax.nodes import INPUT, PARAM, Node, Op
from definable.syntax.walk import conjuncts
from definable.theorems import Numbered

_MOST_MULTIPLIED = 2_500  # terms in the product of two tests
_MOST_COMBINED = 60
_AT_ZERO = "L(P) = 0, and "
_Option = tuple[int, Numbered, tuple[Phrase, ...]]  # a bound, its statement, and what that is applied to


class _Sign(NamedTuple):
    """A coefficient of fixed sign, and the statement by which it saves a dimension."""

    by: Numbered
    shown: Phrase


def _sign_of(
    coefficient: Phrase, term: Poly, sign: int, by: Numbered, more: str, strict: bool = False
) -> _Sign:
    """`more` says which condition of the statement holds."""
    words = (
        f"always {'positive' if sign > 0 else 'negative'}"
        if strict
        else f"never {'negative' if sign > 0 else 'positive'}"
    )
    return _Sign(by, phrase(f"L is {{}}, so {more}L(p) is {{}}, which is {words}", coefficient, term))


def linear(union: Union) -> Bound | None:
    """The best bound that ranks give."""
    if not union.cases or not all(cut_of(test).separated for case in union.cases for test in case.tests):
        return None
    return least_bound(_bounds(union))


def _bounds(union: Union) -> Iterator[Bound]:
    if all(is_inequality(case.formula) for case in union.cases):
        yield _one_cut(union)
    elif (conjunction := union.as_conjunction) is not None:
        yield from _several_cuts(conjunction.cases[0], conjunction.trivial, union.complement_note)


def _one_cut(union: Union) -> Bound:
    """Each case is one cut."""
    cuts = [cut_of(case.formula) for case in union.cases]
    relations = union.cases[0].facts.relations
    span = Span(relations).extend(
        row for cut in cuts for key, row in cut.rows.items() if holds_parameter(key)
    )
    rank = span.dimension
    positive = [key for key in [(), *cuts[0].columns] if union.cases[0].facts.signs(_term(key)) == POSITIVE]
    rows_hold_unit = any(_term(key) in span for key in positive)
    span.extend(row for cut in cuts for key, row in cut.rows.items() if not holds_parameter(key))
    plain = span.dimension
    unit = next((key for key in positive if _term(key) in span), ())  # any positive function serves as 1 does
    size = span.extend([_term(unit)]).dimension
    space = _space(cuts, size, unit, relations)
    options: list[_Option] = [(size, theorems.COVER, (space,))]
    if union.only is not None and (rows_hold_unit or not union.trivial):
        held = [Phrase("their span holds a positive function, so constant labelings may be added")] * bool(
            union.trivial
        )
        options.insert(0, (rank, theorems.DUDLEY, (_weighted(cuts[0], rank, relations), *held)))
    least = min(option[0] for option in options)
    saving: list[_Option] = []
    if least >= size and (found := _fixed_sign(union, relations, unit)):
        saving.append((size - 1, found.by, (space, *_complemented(union, found), found.shown)))
    if (
        least - len(saving) >= plain < size
        and not union.trivial
        and (found := _strict_sign(union, relations))
    ):
        saving.append(
            (
                plain - 1,
                found.by,
                (_space(cuts, plain, None, relations), *_complemented(union, found), found.shown),
            )
        )
    vc, theorem, objects = min([*options, *saving], key=lambda option: option[0])
    vc = max(vc, int(bool(union.trivial) or len(cuts) > 1))
    equations = (phrase("the allowed inputs make {} equal to 0", listing(relations)),) * bool(relations)
    if theorem not in (theorems.DUDLEY, theorems.COVER) and any(
        _is_composite(key) for key in cuts[0].columns
    ):
        objects += (
            Phrase(
                "a coefficient is well defined, as each product or function of inputs may count as "
                "a new input by Lemma S2"
            ),
        )
    count = Reason(f"Π(m) ≤ {cover(size)}", by=theorems.COVER, objects=(*equations, space))
    reason = Reason(f"VC ≤ {vc}", by=theorem, objects=(*equations, *objects))
    return Bound(reason, vc, cover(size), counts=((cover(size), count),)) if size else Bound(reason, vc)


def _is_composite(key: Monomial) -> bool:
    return len(key) > 1 or any(exponent > 1 or generator.op is not Op.VAR for generator, exponent in key)


def _complemented(union: Union, sign: _Sign) -> list[Phrase]:
    is_flipped = sign.by is not theorems.ONE_SIGN and union.cases[0].formula.op is Op.GT
    return [Phrase("the cut is strict, so p is the negative of its term")] * is_flipped


def _space(cuts: list[Cut], dimension: int, unit: Monomial | None, relations: tuple[Poly, ...]) -> Phrase:
    rows = [row for cut in cuts for row in cut.rows.values()]
    words = f"V is the span of {{}}, which has dimension D = {dimension}"
    if unit is None:
        return phrase(words, _basis(rows, dimension, relations))
    return phrase(words + ", and P is {}", _basis([_term(unit), *rows], dimension, relations), _term(unit))


def _weighted(cut: Cut, rank: int, relations: tuple[Poly, ...]) -> Phrase:
    if not (rows := [row for key, row in cut.rows.items() if holds_parameter(key)]):
        return Phrase("there is one cut, and it has no parameter")
    words = f"g_0 is {{}}, and the other g_i lie in the span of {{}}, which has rank r = {rank}"
    return phrase(words, cut.poly.split(PARAM)[1], _basis(rows, rank, relations))


def _basis(rows: Iterable[Poly], rank: int, relations: tuple[Poly, ...] = ()) -> Phrase:
    """Some of the rows that span them all, with a constant last."""
    distinct = list(dict.fromkeys(row.normalized() for row in rows))
    if rank < len(distinct) <= _MOST_COMBINED:
        span = Span(relations)
        distinct = [row for row in distinct if span.dimension < span.extend([row]).dimension]
    distinct.sort(key=lambda row: not row.flags)
    return listing(distinct)


def _named(key: Monomial) -> Phrase:
    return phrase("the coefficient of {}", _term(key)) if key else Phrase("the constant term")


def _term(key: Monomial) -> Poly:
    return Poly({key: Fraction(1)})


def _free_terms(cut: Cut, relations: tuple[Poly, ...]) -> list[Monomial]:
    """The input terms whose coefficient the relations cannot change."""
    tied = {key for relation in relations for key in relation.terms}
    return [key for key in cut.columns if key not in tied]


def _coefficient(case: Case, key: Monomial) -> Poly:
    """In the form p ≥ 0 of the case or its complement."""
    column = cut_of(case.formula).columns.get(key, Poly({}))
    return column if case.formula.op is Op.GE else -column


def _fixed_sign(union: Union, relations: tuple[Poly, ...], unit: Monomial) -> _Sign | None:
    """A coefficient whose sign forbids a labeling that no trivial case supplies."""
    first = union.cases[0]
    others = "it has one sign in all cases, and in the first " * (len(union.cases) > 1)
    for key in _free_terms(cut_of(first.formula), relations):
        columns = [(case.facts, cut_of(case.formula).columns.get(key)) for case in union.cases]
        directions = (facts.direction(column) for facts, column in columns if column is not None)
        if key != unit and (sign := next(directions)) and all(other == sign for other in directions):
            return _sign_of(
                _named(key), cut_of(first.formula).columns[key], sign, theorems.ONE_SIGN, _AT_ZERO + others
            )
    if union.only is None:
        return None
    keys = [key for key in _free_terms(cut_of(first.formula), relations) if key != unit]
    for term in _limited_combinations(first, keys):
        if sign := first.facts.direction(term):
            free = {key: cut_of(first.formula).columns[key] for key in keys}
            return _sign_of(_as_combination(term, free), term, sign, theorems.ONE_SIGN, _AT_ZERO)
    if any(unit in relation.terms for relation in relations):
        return None
    constant, flipped = _coefficient(first, unit), first.formula.op is Op.GT
    if first.facts.direction(constant) > 0 and flipped not in union.trivial:
        return _sign_of(_named(unit), constant, 1, theorems.OTHER_SIGNS, "condition 2 holds: L(P) = 1, and ")
    if first.facts.signs(constant) == NEGATIVE and (not flipped) not in union.trivial:
        return _sign_of(
            _named(unit), constant, -1, theorems.OTHER_SIGNS, "condition 3 holds: L(P) = 1, and ", strict=True
        )
    return _signed_combination(
        first, _free_terms(cut_of(first.formula), relations), unit, {t != flipped for t in union.trivial}
    )


def _signed_combination(
    case: Case, keys: list[Monomial], unit: Monomial, constants: set[bool]
) -> _Sign | None:
    """A combination of coefficients in which the terms of unknown sign cancel, and the others agree.

    `constants` are the labelings that are added to the cut in its form p ≥ 0.
    """
    keys = [key for key in keys if len(cut_of(case.formula).columns[key].terms) > 1]
    columns = [_coefficient(case, key) for key in keys]
    if len(keys) < 2 or sum(len(column.terms) for column in columns) > _MOST_COMBINED:
        return None
    unsigned = [
        Poly({m: c for m, c in p.terms.items() if not case.facts.direction(_term(m))}) for p in columns
    ]
    for j, others in dependencies(unsigned).items():
        weights = {j: Fraction(1)} | {i: -weight for i, weight in others.items()}
        term = Poly.sum(columns[i] * weight for i, weight in weights.items())
        if term and (sign := case.facts.direction(term)):
            share = sign * sum(weight for i, weight in weights.items() if keys[i] == unit)
            if not share or (share > 0 and False not in constants):
                combination = _combination({keys[i]: weight * sign for i, weight in weights.items()})
                return _sign_of(
                    combination, term * sign, 1, theorems.SIGNED_COMBINATION, f"L(P) = {share}, and "
                )
            if share < 0 and True not in constants and case.facts.side(term):
                combination = _combination({keys[i]: -weight * sign for i, weight in weights.items()})
                more = f"condition 3 holds: L(P) = {-share}, and "
                return _sign_of(combination, term * -sign, -1, theorems.OTHER_SIGNS, more, strict=True)
    return None


def _combination(weights: dict[Monomial, Fraction]) -> Phrase:
    shares = (
        phrase(f"{weight} times {{}}" if weight != 1 else "{}", _named(key))
        for key, weight in weights.items()
    )
    return listing(shares, " plus ", " plus ")


def _as_combination(term: Poly, columns: dict[Monomial, Poly]) -> Phrase:
    """The term lies in the span of these coefficients."""
    keys = list(columns)
    if (own := next((key for key in keys if columns[key] == term), None)) is not None:
        return _named(own)
    return _combination(
        {keys[i]: weight for i, weight in dependencies([*columns.values(), term])[len(keys)].items()}
    )


def _limited_combinations(case: Case, keys: list[Monomial]) -> list[Poly]:
    """The sums of parameters that the facts limit, and that are combinations of these coefficients."""
    sums = [term for term in case.facts.compared if len(term.terms) > 1 and term.flags & PARAM]
    if not sums:
        return []
    span = Span().extend(cut_of(case.formula).columns[key] for key in keys)
    return [term for term in sums if term in span]


def _strict_sign(union: Union, relations: tuple[Poly, ...]) -> _Sign | None:
    if (case := union.only) is None:
        return None
    keys = _free_terms(cut_of(case.formula), relations)
    columns = {key: _coefficient(case, key) for key in keys}
    for term in [*columns.values(), *_limited_combinations(case, keys)]:
        if case.facts.signs(term) in (POSITIVE, NEGATIVE):
            named, sign = _as_combination(term, columns), case.facts.direction(term)
            return _sign_of(named, term, sign, theorems.OTHER_SIGNS, "condition 1 holds: ", strict=True)
    return None


def _several_cuts(case: Case, trivial: frozenset[bool], note: tuple[Phrase, ...]) -> Iterator[Bound]:
    tests = [test for test in case.tests if test.flags & PARAM]
    rank = joint_rank(tests)
    moving, still = _distinct_cuts(tests)
    growth: Growth = total([BinomialSum(rank, len(moving), len(still))] + [Constant(1)] * len(trivial))
    columns = (parameter_part(column) for test in tests for column in cut_of(test).columns.values())
    shape = phrase(
        f"at each point the tests are affine in {{}}, of rank r = {rank}", _basis(filter(None, columns), rank)
    )
    cuts = phrase(f"s = {len(moving)}, for the cuts on {{}}", listing(moving))
    switches = phrase(f"s′ = {len(still)}, for those on {{}}", listing(still)) if still else Phrase("s′ = 0")
    constants = (f"the constant labelings add {len(trivial)}",) * bool(trivial)
    yield Bound(
        Reason(
            f"Π(m) ≤ {growth}",
            conditions=constants,
            by=theorems.LINEAR_CUTS,
            objects=(shape, cuts, switches),
        ),
        growth=growth,
    )
    parts = conjuncts(case.formula)
    if all(part.op is Op.EQ for part in parts):
        vc = max(rank + (True in trivial and not _is_homogeneous(tests)), int(bool(trivial)))
        homogeneous = ("the equations are homogeneous in those terms",) * (True in trivial and vc == rank)
        yield Bound(
            Reason(
                f"VC ≤ {vc}", conditions=homogeneous, by=theorems.LINEAR_EQUATIONS, objects=(*note, shape)
            ),
            vc,
        )
    if (product := _as_product(case, parts, trivial)) is not None:
        shown = phrase("up to positive factors, the terms of {} are p and q", listing(parts))
        cut = product.cases[0].formula
        step = Reason(
            "unless they reject every point, the two cuts are one",
            formula=cut,
            by=theorems.SLAB,
            objects=(*note, shown),
            leads=True,
        )
        yield _one_cut(product).about(product.described).after(step)


def joint_rank(tests: list[Node]) -> int:
    """The rank of the matrices side by side, found from their columns."""
    columns = (column for test in tests for column in cut_of(test).columns.values())
    return Span().extend(map(parameter_part, columns)).dimension


def _distinct_cuts(tests: list[Node]) -> tuple[list[Poly], list[Poly]]:
    """The terms of the cuts that read an input, and of the others."""
    cuts: dict[Poly, bool] = {}
    for test in tests:
        p = cut_of(test).poly
        sides = [p, -p] if test.op is Op.EQ else [p] if test.op is Op.GE else [-p]
        cuts.update(dict.fromkeys(sides, bool(test.flags & INPUT)))
    return [p for p in cuts if cuts[p]], [p for p in cuts if not cuts[p]]


def _is_homogeneous(tests: list[Node]) -> bool:
    return all(holds_parameter(key) for test in tests for key in cut_of(test).rows)


def _as_product(case: Case, parts: tuple[Node, ...], trivial: frozenset[bool]) -> Union | None:
    """A slab as one cut."""
    if len(parts) != 2 or parts[0].op is not parts[1].op or not is_inequality(parts[0]):
        return None
    p, q = (cut_of(part).poly for part in parts)
    key = next((m for m in p.terms if any(generator.flags & INPUT for generator, _ in m)), None)
    if key not in q.terms or key is None or len(p.terms) * len(q.terms) > _MOST_MULTIPLIED:
        return None
    scale = -p.terms[key] / q.terms[key]
    if scale < 0 or (width := p + q * scale).flags & INPUT:
        return None
    wide = case.facts.simplified(make_test(parts[0].op, width)).op is Op.TRUE
    return Union((Case(make_test(parts[0].op, p * q), case.facts),), trivial if wide else trivial | {False})
