"""Compare the work on open sizes with the expanded formulas of random files, at d = 1, 2 and 3.

Run `python -m tests.sizes.differential FIRST_SEED SECONDS` for a long check.
"""

import itertools
import math
import random
import sys
import time
from collections import Counter
from fractions import Fraction

import flint

import definable
from definable.errors import GaveUp
from definable.language.formula_file import FormulaFile
from definable.logic.evaluate import holds
from definable.logic.strategic import label_formula
from definable.runtime.budget import Budget
from definable.runtime.methods import Dropped
from definable.sizes import routes
from definable.sizes.counts import ZERO
from definable.sizes.exact.expansion import expanded
from definable.sizes.exact.normal_form import normal_form
from definable.sizes.open_class import OpenClass
from definable.sizes.outcome import OpenBound
from definable.sizes.result import value_at
from definable.sizes.rules import counted, degrees, spans
from definable.solve.decide import truth_at
from definable.syntax import build
from definable.syntax.nodes import BRANCH, PARAM, PARTIAL, QUANTIFIER, TRANSCENDENTAL, Op
from definable.syntax.walk import atoms, free_variables, substitute
from tests.sizes.drawn_files import draw_file
from tests.sizes.written_out import NoValue, written_out

POINTS = 4


def sample(rng, variables, reach=99):
    return {variable: Fraction(rng.randint(-reach, reach)) for variable in variables}


def value(term, values):
    return substitute(term, {variable: build.num(number) for variable, number in values.items()})


def truth(formula, values):
    closed = value(formula, values)
    if closed.flags & QUANTIFIER:
        return truth_at(closed, {}, Budget(1))
    return holds(closed)


def rank(rng, term, size):
    """That of the differences between the term at random parameters, on random points."""
    own = free_variables(term, PARAM)
    points = [sample(rng, set(free_variables(term)) - set(own)) for _ in range(size + 4)]
    table = [
        [value(term, at | x).value for x in points] for at in [sample(rng, own) for _ in range(size + 1)]
    ]
    return flint.fmpq_mat(
        [[flint.fmpq(*(u - v).as_integer_ratio()) for u, v in zip(row, table[0])] for row in table]
    ).rank()


def has_degree(rng, term, degree):
    """Whether its differences of the next order vanish along a random line of parameters."""
    start, step = sample(rng, free_variables(term)), sample(rng, free_variables(term, PARAM))
    line = [value(term, start | {a: start[a] + t * step[a] for a in step}) for t in range(degree + 2)]
    return sum((-1) ** t * math.comb(degree + 1, t) * each.value for t, each in enumerate(line)) == 0


def as_read_open(values, large):
    """An open formula names an entry by its short axes first. Those are short in `large` too."""
    shapes = {each.name: each.shape for each in large.input_declarations + large.parameter_declarations}
    renamed = {}
    for variable, number in values.items():
        name, index, role, serial = variable.value
        places = sorted(zip(index, shapes[name]), key=lambda pair: pair[1] > 8)
        renamed[build.var(name, role, tuple(place for place, _ in places), serial)] = number
    return renamed


def equivalences(rng, family, definition, large, sizes):
    """The reading and both normal forms label exact points as the file does. Small numbers make ties."""
    normal = normal_form(family.label, family.known)
    forms = {"reading": family.label, "normal form": normal}
    forms["distributed"] = normal_form(normal, family.known, distributes=True)
    forms = {kind: written_out(form, sizes) for kind, form in forms.items()}
    label = label_formula(definition)
    domain = build.and_(definition.input_domain, definition.parameter_domain)
    points = (sample(rng, definition.inputs + definition.parameters, 2) for _ in range(20 * POINTS))
    for values in itertools.islice((point for point in points if truth(domain, point)), POINTS):
        expected, renamed = truth(label, values), as_read_open(values, large) if large else values
        verdicts = {form: truth(form, renamed) for form in set(forms.values())}
        for kind, form in forms.items():
            if None not in (expected, verdicts[form]):
                yield kind, expected == verdicts[form]


def counts(rng, family, sizes):
    """What is counted on the normal form is at least what it has when it is written out."""

    def at(count):
        return value_at(count + ZERO, sizes)

    label = family.spellings[0].family.label
    found, plain = counted._inventory(label), written_out(label, sizes)
    if not label.flags & QUANTIFIER:
        yield (
            "tests",
            sum(1 + (t.op is Op.EQ) for t in atoms(plain) if t.flags & PARAM)
            <= at(degrees.literals_in(found.tests)),
        )
    if all(node.op is Op.VAR for node, _ in found.degrees.parameters):
        yield "parameters", len(free_variables(plain, PARAM)) <= at(found.degrees.dimension)
        for test in atoms(plain):
            if (
                not test.flags & (BRANCH | PARTIAL | TRANSCENDENTAL)
                and (degree := at(found.own.powers.piecewise)) < 30
            ):
                yield "degrees", has_degree(rng, build.gap(test), degree)
    if label.op in (Op.GE, Op.GT, Op.EQ) and not label.flags & (PARTIAL | QUANTIFIER | TRANSCENDENTAL):
        gap = written_out(build.gap(label), sizes)
        difference = build.sub(gap, written_out(expanded(build.gap(label)).to_node(), sizes))
        yield "expansion", value(difference, sample(rng, free_variables(difference))) is build.ZERO
        if (products := spans.separated(build.gap(label))) is not None:
            most = at(spans.rank([product for product in products if product.reading(PARAM)]))
            yield "rank", rank(rng, gap, min(most + 1, 16)) <= most


def check(text, names, rng, shatters=False, large=None):
    """Count the claims that were decided, by kind. Give `large` if an array has both open and short axes."""
    file, decided = FormulaFile.of(text, "<drawn>", {}), Counter()
    try:
        file.read()
        family = OpenClass.read(file, names)
    except definable.InputError:
        return decided
    outcomes = routes.run_routes(family)
    assert not any(isinstance(outcome, Dropped) for outcome in outcomes.values()), text
    bounds = {name: each.expression for name, each in outcomes.items() if isinstance(each, OpenBound)}
    for sizes in [dict.fromkeys(names, size) for size in (1, 2, 3)]:
        try:
            definition = file.read(**sizes)
            claims = [*equivalences(rng, family, definition, large, sizes), *counts(rng, family, sizes)]
        except (definable.InputError, NoValue, GaveUp):
            continue
        least = min((value_at(bound, sizes) for bound in bounds.values()), default=99)
        if shatters and least < 5:
            found = definable.parse(text, **sizes).shatter(least + 1, time=0.15)
            claims.append(("one point more", found.status != "shattered"))
        for kind, is_true in claims:
            assert is_true, (kind, sizes, text, bounds)
            decided[kind] += 1
    return decided


def check_seed(seed, shatters=False):
    return check(draw_file(seed), ["d"], random.Random(seed), shatters)


if __name__ == "__main__":
    seed, end, total = int(sys.argv[1]), time.monotonic() + float(sys.argv[2]), Counter()
    while time.monotonic() < end:
        total, seed = total + check_seed(seed, shatters=True), seed + 1
    print(f"up to seed {seed}: {dict(total)}")
