"""An affine test under moves, for all sizes. `docs/theory/all-sizes.md` states and proves each rule."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence

import sympy

from definable.runtime.methods import Declined
from definable.sizes.outcome import OpenBound, binary_log, from_base, from_bits
from definable.sizes.reading.counts import ONE, ZERO, Count, Index, larger
from definable.sizes.reading.formulas import BoundArray, Clause, WithinNorm
from definable.sizes.reading.linear_part import Form, Summed, Variable, entries
from definable.sizes.reading.statements import OpenClass, covers
from definable.sizes.reading.terms import NormOf, Term
from definable.sizes.structural import affine_tests, the_one_test
from definable.syntax.nodes import BOUND, INPUT, PARAM

_MOST_ROWS_WRITTEN_OUT, _MOST_GUESSES = 4, 6
_E_SQUARED = sympy.Rational(37, 5)  # rounded up


def _affine_test(family: OpenClass) -> tuple[Clause, Count] | Declined:
    """The one test of the parameters, and the number of its products."""
    if not any(clause.binds for clause in family.label.walk()):
        return Declined("nothing moves")
    if isinstance(found := the_one_test(family.label), Declined):
        return found
    clause, split, is_partial = found
    if split.point_degree > 1 or (is_partial and family.cases != 1):
        return Declined("the test is not affine in the point")
    return clause, split.products


def _without_inputs(forms: Iterable[Form]) -> list[Form] | None:
    """The forms at step 0, if reading some bound arrays as an input plus a step leaves no input."""
    forms = sorted(forms, key=str)
    pairs = list(_followers(forms).items())
    for size in range(len(pairs), -1, -1):
        for chosen in map(dict, itertools.islice(itertools.combinations(pairs, size), _MOST_GUESSES)):
            steps = [_at_the_inputs(form, chosen) for form in forms]
            if not any(entries(step, INPUT) for step in steps):
                return steps
    return None


def _followers(forms: Sequence[Form]) -> dict[Variable, Variable]:
    """A guess at the input that each bound array goes with: the one that it is subtracted from."""
    follows: dict[Variable, Variable] = {}
    for form in [*forms, *forms]:  # a variable may follow one that follows an input
        for one, other in itertools.product(entries(form, BOUND), entries(form, BOUND | INPUT)):
            leader = other.func if other.func.role == INPUT else follows.get(other.func)
            if leader and one.args == other.args and form.coeff(one) + form.coeff(other) == 0:
                follows.setdefault(one.func, leader)
    return follows


def _at_the_inputs(form: Form, follows: dict[Variable, Variable]) -> Form:
    moved = [each for each in entries(form, BOUND) if each.func in follows]
    return sympy.expand(form.xreplace({each: follows[each.func](*each.args) for each in moved}))


def _are_fixed(clauses: Iterable[Clause]) -> bool:
    forms = {form for clause in clauses if clause.term for form in clause.term.linear.forms}
    return _without_inputs(forms) is not None


def fixed_moves(family: OpenClass) -> OpenBound | Declined:
    if isinstance(found := _affine_test(family), Declined):
        return found
    test, products = found
    if not _are_fixed(clause for clause in family.label.walk() if clause is not test):
        return Declined("the moves depend on where the point is")
    offsets = "one offset" if family.cases == 1 else f"an offset for each of {family.cases} cases"
    why = f"The moves are the same at every point, so they add {offsets} to a test with {products} weights."
    return OpenBound(sympy.expand(products + larger(family.cases, ONE)), why)


def union_under_moves(family: OpenClass) -> OpenBound | Declined:
    arrays, parts = family.label.under_exists()
    unions = [part for part in parts if part.reads & PARAM]
    tests = unions[0].negation.conjuncts() if arrays and len(unions) == 1 and not unions[0].indices else []
    if not (splits := affine_tests(tests)) or any(test.kind != "≥" for test in tests):
        return Declined("the formula is not a union of affine tests under moves")
    if not _are_fixed(clause for part in parts if part is not unions[0] for clause in part.walk()):
        return Declined("the moves depend on where the point is")
    count = larger(sum(test.copies for test in tests), ONE)
    rank = larger(*[split.products for split in splits]) + larger(family.cases, ONE)
    why = f"It is a union of {count} tests, each of dimension at most {rank} under these fixed moves."
    return OpenBound(from_base(count * rank, 4 * count), why)


def interval_moves(family: OpenClass) -> OpenBound | Declined:
    if isinstance(found := _affine_test(family), Declined):
        return found
    test, products = found
    arrays, parts = family.label.under_exists()
    limits = [each for part in parts if part is not test for each in part.conjuncts()]
    if not all(_is_linear(each) and (not each.term or each.term.linear.limits_one) for each in limits):
        return Declined("the moves are not one interval for each variable")
    gains = sum((array.count for array in arrays), ZERO)
    why = f"Each of {gains} variables moves in an interval, and adds one weight to {products + 1}."
    return OpenBound(sympy.expand(larger(family.cases, ONE) * (products + gains + 1)), why)


def box_under_a_box(family: OpenClass) -> OpenBound | Declined:
    arrays, parts = family.label.under_exists()
    clauses = [each for part in parts for each in part.conjuncts()]
    tests = [each for each in clauses if each.reads & PARAM]
    splits = affine_tests(tests)
    if (
        not (arrays and splits and family.cases == 1)
        or any(split.products != 0 for split in splits)
        or any(test.kind != "≥" or test.reads & INPUT for test in tests)
        or not all(test.term and test.term.linear.holds_all_moved for test in tests)
        or not all(_is_linear(each) for each in clauses if not each.reads & PARAM)
        or not all(each.term.linear.limits_one for each in clauses if each.term)
    ):
        return Declined("the formula is not a box under moves in a box")
    count = sympy.expand(sum((test.copies for test in tests), ZERO))
    return OpenBound(count, f"Each of the {count} sides is reached or not on its own, which is one chain.")


def scaled_ball(family: OpenClass) -> OpenBound | Declined:
    if isinstance(found := _affine_test(family), Declined):
        return found
    test, products = found
    parts = [
        part for part in family.label.under_exists()[1] if part is not test and part.reads & (BOUND | PARAM)
    ]
    ball = _one_ball(parts[0]) if len(parts) == 1 and family.cases == 1 else None
    if (
        ball is None
        or not ball.norm.entry.linear.is_all
        or _without_inputs([ball.norm.entry.linear.form]) != [0]
    ):
        return Declined("the moves are not one ball around the point")
    why = f"The moves are one ball whose radius depends on the point. That adds two weights to {products}."
    return OpenBound(products + 2, why)


def _one_ball(part: Clause) -> WithinNorm | None:
    ball = part.ball
    is_one = ball and ball.holds and not part.indices and not part.reads & PARAM
    return ball if ball and is_one and ball.radius.reads in (0, INPUT) else None


def balls_under_a_ball(family: OpenClass) -> OpenBound | Declined:
    arrays, parts = family.label.under_exists()
    parts = sorted((part for part in parts if part.reads & (BOUND | PARAM)), key=lambda p: p.reads & PARAM)
    declined = Declined("the formula is not a Euclidean ball under Euclidean moves of one length")
    if len(arrays) != 1 or len(parts) != 2 or parts[1].indices or family.cases != 1:
        return declined
    moves, ball = _one_ball(parts[0]), parts[1].ball
    if not (moves and ball and _is_round(moves.norm, arrays) and _is_round(ball.norm, arrays)):
        return declined
    step, centred = moves.norm.entry.linear, ball.norm.entry
    is_fixed = not moves.radius.reads and step.is_all and _without_inputs([step.form]) == [0]
    if not is_fixed or centred.reads & INPUT or ball.radius.reads not in (0, PARAM):
        return declined
    return OpenBound(arrays[0].count + 1, "Euclidean moves of one length leave a Euclidean ball a ball.")


def _is_round(norm: NormOf, arrays: Sequence[BoundArray]) -> bool:
    """Whether it is a multiple of the Euclidean distance of a whole array from some point."""
    linear = norm.entry.linear
    moved = entries(linear.form, BOUND)
    if norm.order != 2 or len(moved) != 1 or not linear.holds_all_moved:
        return False
    return bool(linear.form.coeff(moved[0]).is_Rational) and _is_whole(norm.entry, moved[0], arrays)


def polyhedral_moves(family: OpenClass) -> OpenBound | Declined:
    if isinstance(found := _affine_test(family), Declined):
        return found
    test, products = found
    arrays, parts = family.label.under_exists()
    shape = _directions(arrays, [p for p in parts if p is not test and p.reads & (BOUND | PARAM)])
    if shape is None or family.cases != 1:
        return Declined("the moves are not a polyhedron with constant coefficients")
    (elementary, rows), rank = shape, products + 1
    why = (
        f"The moves are a polyhedron with D = {elementary} elementary moves and q = {rows} further rows, and "
        f"the test has {rank} weights."
    )
    if rows.is_Integer and rows <= _MOST_ROWS_WRITTEN_OUT:
        edges = (elementary + rows) ** (rows + 1) / sympy.factorial(rows + 1)
        return OpenBound(from_base(rank, _E_SQUARED * (edges / rank + 1)), why)
    return OpenBound(from_bits(rank, (rows + 1) * binary_log(elementary + rows + 1) + 3), why)


def _directions(arrays: Sequence[BoundArray], parts: Sequence[Clause]) -> tuple[Count, Count] | None:
    """The numbers of elementary moves and of further rows, if the parts make a polyhedron."""
    per_entry = dict.fromkeys([array.variable for array in arrays], ONE)
    tests: list[tuple[Clause, Term]] = []
    rows = ZERO
    for part in parts:
        if (priced := _priced_array(part)) and per_entry.get(priced) == 1:
            per_entry[priced], rows = 2 * ONE, rows + 1
        elif all(_is_linear(each) for each in part.conjuncts()):
            tests += [(each, each.term) for each in part.conjuncts() if each.term and each.reads & BOUND]
        else:
            return None
    signed = {moved.func for c, t in tests if (moved := _kept_nonnegative(c, t, arrays))}
    defined: dict[Variable, bool] = {}  # with whether it is a sum of variables that are not negative
    for clause, term in list(tests):
        if (found := _definition(clause, term, arrays)) and not defined and per_entry[found[0].func] == 1:
            own, others = found
            form = term.linear.form
            is_sum = term.linear.is_all and all(
                len(entries(summand, BOUND)) == 1
                and entries(summand, BOUND)[0].func in signed
                and _is_positive(-summand.coeff(entries(summand, BOUND)[0]) / form.coeff(own))
                for summand in sympy.Add.make_args(form - form.coeff(own) * own)
            )
            defined[own.func], per_entry[own.func] = bool(others and is_sum), ZERO
            tests.remove((clause, term))
    for clause, term in tests:
        moved, *more = entries(term.linear.form, BOUND) or [None]
        sums = list(moved.atoms(Summed)) if moved else []
        if moved is None or (term.linear.limits_one and moved.func not in defined):
            continue
        if defined.get(moved.func) and _kept_nonnegative(clause, term, arrays):
            continue
        if (
            not more
            and clause.kind == "="
            and per_entry[moved.func] == 1
            and _is_plain_total(term, moved, sums)
        ):
            per_entry[moved.func] = larger((sympy.Mul(*[place.turns for place in sums]) + 1) / 2, 3 * ONE / 2)
        else:
            rows += clause.copies
    return larger(sum((array.count * per_entry[array.variable] for array in arrays), ZERO), ONE), rows


def _is_positive(coefficient: Form) -> bool:
    """Whether it is a positive number times signs of sums."""
    number, rest = coefficient.as_coeff_Mul()
    is_sign = [factor == 1 or getattr(factor, "name", "") == "Σ" for factor in sympy.Mul.make_args(rest)]
    return bool(number > 0 and all(is_sign))


def _is_linear(clause: Clause) -> bool:
    if not clause.reads & (BOUND | PARAM):
        return True
    term = clause.term
    return bool(
        term
        and clause.kind in ("≥", "=")
        and not term.reads & PARAM
        and not term.is_partial
        and term.linear.holds_all_moved
    )


def _priced_array(part: Clause) -> Variable | None:
    """The array, if the part limits a weighted ℓ₁ distance of its entries from terms of the row."""
    if (ball := _one_ball(part)) is None or ball.norm.order != 1 or not ball.norm.entry.linear.is_all:
        return None
    moved = entries(ball.norm.entry.linear.form, BOUND)
    is_plain = len(moved) == 1 and set(ball.norm.indices) == set(moved[0].args[1:])
    return moved[0].func if is_plain else None


def _kept_nonnegative(clause: Clause, term: Term, arrays: Sequence[BoundArray]) -> Form | None:
    """The entry, if the test says just that a whole array is at least 0."""
    form = term.linear.form
    is_plain = clause.is_weak and term.linear.is_all and entries(form, BOUND) == [form]
    return form if is_plain and _is_whole(term, form, arrays) else None


def _is_whole(term: Term, moved: Form, arrays: Sequence[BoundArray]) -> bool:
    return any(array.variable == moved.func and covers(term, moved, array.shape) for array in arrays)


def _definition(clause: Clause, term: Term, arrays: Sequence[BoundArray]) -> tuple[Form, list[Form]] | None:
    """The entry and the other bound entries, if the test gives each entry of an array by other arrays."""
    moved = entries(term.linear.form, BOUND)
    for own in moved if clause.kind == "=" and len(moved) > 1 else []:
        others = [other for other in moved if other is not own]
        if (
            _is_whole(term, own, arrays)
            and term.linear.form.coeff(own).is_Rational
            and all(other.func != own.func for other in others)
        ):
            return own, others
    return None


def _is_plain_total(term: Term, moved: Form, sums: Sequence[Summed]) -> bool:
    """Whether it fixes the totals of disjoint groups of entries."""
    coefficient = term.linear.form.coeff(moved) / sympy.Mul(*[place.sign for place in sums])
    places = [place for place in moved.args[1:] if not isinstance(place, Summed)]
    return bool(
        coefficient.is_Rational
        and all(place.turns is not None for place in sums)
        and all(isinstance(place, Index) for place in places)
    )
