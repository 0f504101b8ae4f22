"""Chains: families of nested sets, such as g(x) ≤ φ(a)."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.bounds.outcome import Bound
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.cuts import (
    cut_of,
    has_input,
    has_parameter,
    is_inequality,
    is_test,
)
from definable.bounds.structural.normal_form.switches import Best, Case, Union, settled
from definable.bounds.structural.rules.alternations import FALLING, INTERVAL, RISING
from definable.bounds.structural.rules.line import feature_of, words_along
from definable.document.wording import counted
from definable.reason import MOST_RECORDED, Phrase, Reason, clauses, listing, phrase
from definable.syntax import build
from definable.syntax.nodes import INPUT, PARAM, Node, Op
from definable.syntax.walk import atoms, conjuncts, free_variables, is_mixed

Chain = Hashable  # a name: parts with the same one give sets that are nested together


def by_feature(formula: Node, facts: CaseFacts, largest: tuple[int, int] = INTERVAL) -> list[Chain] | None:
    """The chains {g ≥ c} and {g ≤ c} whose intersections hold all its sets, for one feature g."""
    along = feature_of([formula] if is_inequality(formula) else atoms(formula))
    words = None if along is None else words_along(formula, along, facts)
    if words is None or words.from_zero > largest[0] or words.from_one > largest[1]:
        return None
    sides = [1] if words.within(RISING) else [-1] if words.within(FALLING) else [1, -1]
    return [("feature", along, side) for side in sides]


def by_threshold(formula: Node, facts: CaseFacts) -> list[Chain] | None:
    """Its one chain, if each test with a parameter grows with the same φ(a)."""
    if not has_input(formula):
        return [formula]
    if is_test(formula):
        found = cut_of(formula).in_one_threshold if is_inequality(formula) else None
        side = found and facts.direction(found[1])
        return [("threshold", found[0], side)] if found and side else None
    parts = [part for part in formula.args if is_mixed(part)]
    if len(parts) == 1:
        return [formula] if one_chain(parts[0], facts) is not None else None
    if not parts:
        return [formula]
    first = by_threshold(parts[0], facts)
    if not first or any(by_threshold(part, facts) != first for part in parts[1:]):
        return None
    return first if all(map(has_input, formula.args)) else [formula]


def one_chain(formula: Node, facts: CaseFacts) -> Chain | None:
    for find in (by_feature, by_threshold):
        if (found := find(formula, facts)) is not None and len(found) == 1:
            return found[0]
    return None


def sorted_parts(parts: Iterable[Node], facts: CaseFacts) -> tuple[dict[Chain, list[Node]], list[Node]]:
    """A few chains with the parts that they cover, and the parts that no chains cover."""
    options, rest = [], []
    for part in parts:
        feature, threshold = by_feature(part, facts), by_threshold(part, facts)
        if feature or threshold:
            options.append((part, feature or [], threshold or []))
        else:
            rest.append(part)
    features_first: dict[Chain, list[Node]] = {}
    thresholds_first: dict[Chain, list[Node]] = {}
    for part, feature, threshold in options:
        for cover, names in (
            (features_first, feature or threshold),
            (thresholds_first, threshold or feature),
        ):
            for chain in names:
                cover.setdefault(chain, []).append(part)
    return min(features_first, thresholds_first, key=len), rest


def chain_phrases(cover: dict[Chain, list[Node]]) -> list[Phrase]:
    """Which parts each chain gives the sets of."""
    shown = []
    for chain, parts in itertools.islice(cover.items(), MOST_RECORDED):
        match chain:
            case ("feature", Poly() as along, int() as side):
                kind = phrase(f"the {'upper' if side > 0 else 'lower'} rays of {{}}", along)
            case ("threshold", Poly() as level, int() as side):
                kind = phrase(f"sets that {'grow' if side > 0 else 'shrink'} as {{}} rises", level)
            case _:
                kind = Phrase("its own nested sets")
        shown.append(phrase("{}, for {}", kind, listing(parts)))
    words = f"the {'chain is' if len(cover) == 1 else f'{len(cover)} chains are'} {{}}"
    uses = Counter(part for parts in cover.values() for part in parts)
    intervals = Phrase(
        "a part with two chains accepts an interval of that feature, by Lemma S18 and Lemma S20"
    )
    return [
        phrase(words, clauses(shown, len(cover) - len(shown))),
        *[intervals] * (len(uses) < uses.total()),
    ] * bool(cover)


def chains(union: Union, best: Best) -> Bound | None:
    """Each chain in a conjunction adds at most 1."""
    conjunction = union.as_conjunction
    if conjunction is None:
        return _union_of_chains(union)
    case = conjunction.cases[0]
    cover, rest = sorted_parts(conjuncts(case.formula), case.facts)
    count = len(cover)
    if (bound := _two_valued(case, union.complement_note)) is not None and (rest or (bound.vc or 0) < count):
        return bound
    if not count:
        return None
    shown = (*union.complement_note, *chain_phrases(cover))
    if not rest:
        return Bound(
            Reason(f"VC ≤ {count}", conditions=(f"c = {count}",), by=theorems.CHAINS, objects=shown), count
        )
    inner = best(settled(build.and_(*rest), case.facts, conjunction.trivial - {False}))
    if inner is None or inner.dimension is None:
        return None
    vc = count + inner.dimension
    shown += (
        phrase(
            f"the further class is that of {{}}, with d = {inner.dimension}, and c = {count}",
            build.and_(*rest),
        ),
    )
    claim = f"VC ≤ {count} + {inner.dimension} = {vc}"
    return Bound(Reason(claim, steps=(inner.derivation,), by=theorems.CHAINS, objects=shown), vc)


def _two_valued(case: Case, note: tuple[Phrase, ...]) -> Bound | None:
    if not (two_valued := {x for x, values in case.facts.listed.items() if len(values) <= 2}):
        return None
    read = [free_variables(part, INPUT) for part in conjuncts(case.formula)]
    if not all(len(inputs) == 1 and inputs[0] in two_valued for inputs in read):
        return None
    vc = max(len(set(read)), 2)
    shape = phrase(
        f"each part reads one of the d = {len(set(read))} inputs {{}}",
        listing(x for (x,) in dict.fromkeys(read)),
    )
    return Bound(Reason(f"VC ≤ {vc}", by=theorems.TWO_VALUES, objects=(*note, shape)), vc)


def _union_of_chains(union: Union) -> Bound | None:
    found: dict[Chain, list[Node]] = {}
    for place, case in enumerate(union.cases):
        rays = by_feature(case.formula, case.facts, (2, 2)) if has_parameter(case.formula) else [case.formula]
        if rays is None and one_chain(case.formula, case.facts) is None:
            return None
        for chain in rays or [place]:
            found.setdefault(chain, []).append(case.formula)
    if not found:
        return None
    vc = 1
    while math.comb(vc + 1, (vc + 1) // 2) <= len(found):
        vc += 1
    size = (
        f"c = {len(found)}, and C({vc + 1}, {(vc + 1) // 2}) = {math.comb(vc + 1, (vc + 1) // 2)} is larger"
    )
    return Bound(
        Reason(
            f"VC ≤ {vc}", conditions=(size,), by=theorems.UNION_OF_CHAINS, objects=tuple(chain_phrases(found))
        ),
        vc,
    )


def equal_widths(union: Union) -> Bound | None:
    """Boxes whose sides keep their ratios."""
    conjunction = union.as_conjunction
    if conjunction is None:
        return None
    case = conjunction.cases[0]
    sides: dict[Poly | None, list[Node]] = {}
    for part in conjuncts(case.formula):
        sides.setdefault(feature_of([part]) if is_inequality(part) else None, []).append(part)
    widths = {along: _width(along, tests, case.facts) for along, tests in sides.items() if along is not None}
    groups = Counter(width for width in widths.values() if width is not None)
    # Only a hypothesis that accepts every point shows that a fixed width is wide enough.
    free = sum(True in conjunction.trivial or not width.is_fixed for width in groups)
    saved = (groups.total() - free + 1) // 2
    if not saved:
        return None
    others = [part for along, tests in sides.items() if not (along and widths[along]) for part in tests]
    cover, rest = sorted_parts(others, case.facts)
    if rest:
        return None
    d = groups.total()
    most = 2 * d - saved + len(cover)
    vc = max(most, 2)
    members = (
        phrase(
            "{}, whose widths are fixed multiples of {}",
            listing(g for g in widths if widths[g] == width),
            width.term,
        )
        for width in groups
    )
    shape = phrase(f"the features form {counted(len(groups), 'group')}: {{}}", clauses(members))
    sizes = (f"d = {d}, G = {free} and k = {len(cover)}, and ⌊(3·{d} + {free})/2⌋ + {len(cover)} = {most}",)
    shown = (*union.complement_note, shape, *chain_phrases(cover))
    return Bound(Reason(f"VC ≤ {vc}", conditions=sizes, by=theorems.EQUAL_WIDTHS, objects=shown), vc)


class _Width(NamedTuple):
    """A name for the width of an interval. Proportional widths share theirs."""

    strictness: frozenset[Op]
    slope: Poly
    size: Poly
    is_squared: bool = False

    @property
    def term(self) -> Node:
        size = self.size.to_node()
        return build.div(build.sqrt(size) if self.is_squared else size, self.slope.to_node())

    @property
    def is_fixed(self) -> bool:
        return not (self.slope.flags | self.size.flags) & PARAM


def _width(along: Poly, tests: list[Node], facts: CaseFacts) -> _Width | None:
    strictness = frozenset(test.op for test in tests)
    if len(tests) == 1 and cut_of(tests[0]).in_one_feature is None:
        columns = cut_of(tests[0]).columns if cut_of(tests[0]).separated else {}
        t = along.generators[0]
        low, middle, top = (columns.get(key, Poly({})) for key in ((), ((t, 1),), ((t, 2),)))
        if not top or not columns.keys() <= {(), ((t, 1),), ((t, 2),)} or facts.direction(top) >= 0:
            return None
        if 0 in facts.signs(top):
            return None
        return _Width(strictness, top.primitive(), (middle * middle - low * top * 4).primitive(), True)
    lines = [found[1] for test in tests if (found := cut_of(test).in_one_feature)]
    if len(tests) != 2 or len(lines) != 2 or lines[0].primitive() != -lines[1].primitive():
        return None
    if not facts.direction(lines[0]):
        return None
    scale = -lines[0].leading_coefficient / lines[1].leading_coefficient
    width = cut_of(tests[0]).poly + cut_of(tests[1]).poly * scale
    return _Width(strictness, lines[0].normalized(), width.primitive())
