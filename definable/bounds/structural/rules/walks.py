"""The changes of label along a line, where linearly dependent cuts each change once, as in an argmax."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce

from definable.algebra.polynomials import Poly
from definable.algebra.spans import dependencies
from definable.bounds.structural.normal_form.cuts import cut_of, has_input
from definable.bounds.structural.rules.alternations import Words, either
from definable.reason import Phrase, later, listing, phrase
from definable.syntax import build
from definable.syntax.nodes import Node, Op
from definable.syntax.walk import fold, is_compound

_MOST_CUTS, _MOST_STATES, _MOST_SWITCHES = 9, 30, 5


def by_walks(formula: Node, own: dict[Node, Words]) -> Words | None:
    """The longest words on any walk through the possible outcomes of the cuts that changes each cut once."""
    switches = [test for test in own if not has_input(test)]
    moving = [test for test in own if has_input(test)]
    if len(switches) > _MOST_SWITCHES or any(t.op is Op.EQ or own[t].changes > 1 for t in moving):
        return None
    weak = {test: _weak(test) for test in moving}
    cuts = list(dict.fromkeys(weak.values()))
    if not 2 < len(cuts) <= _MOST_CUTS:
        return None
    states = _possible_states(cuts)
    if len(states) > _MOST_STATES or len(states) == 2 ** len(cuts):
        return None
    everywhere = (1 << len(states)) - 1
    # A set of states is a number with one bit for each.
    holds = {p: sum((state >> j & 1) << i for i, state in enumerate(states)) for j, p in enumerate(cuts)}
    sets = {test: holds[p] ^ (0 if test.op is Op.GE else everywhere) for test, p in weak.items()}
    sets |= {build.TRUE: everywhere, build.FALSE: 0}

    def visit(node: Node, args: list[int]) -> int:
        if not args:
            return sets[node]
        if node.op is Op.NOT:
            return args[0] ^ everywhere
        return reduce(operator.and_ if node.op is Op.AND else operator.or_, args)

    accepted = set()
    for outcomes in itertools.product((0, everywhere), repeat=len(switches)):
        sets.update(zip(switches, outcomes))
        accepted.add(fold(formula, visit, is_compound))
    return either(
        _longest({state ^ start: bool(each >> i & 1) for i, state in enumerate(states)})
        for each in accepted
        for start in states
    )


def _weak(test: Node) -> Poly:
    """p, if the test is p ≥ 0 or its negation."""
    return cut_of(test).poly * (1 if test.op is Op.GE else -1)


def dependences(tests: list[Node]) -> Phrase:
    """What `by_walks` knows of these tests, in words."""
    return later(_dependences_in_words, tuple(dict.fromkeys(map(_weak, tests))))


def _dependences_in_words(cuts: tuple[Poly, ...]) -> Phrase:
    sums = (
        f"p_{j + 1} = "
        + " + ".join(f"({weight})·p_{i + 1}" for i, weight in weights.items()).replace("-", "−")
        for j, weights in _dependences(cuts)
    )
    return phrase(
        f"the cuts are on p_1, p_2, … = {{}}. Their dependences are {{}}. That leaves "
        f"{len(_possible_states(cuts))} possible vectors. All their sequences were tried, with each outcome "
        "of the switches",
        listing(cuts),
        listing(map(Phrase, dict.fromkeys(sums))),
    )


def _dependences(cuts: Sequence[Poly]) -> Iterator[tuple[int, dict[int, Fraction]]]:
    """Each cut that is a combination of one or two others, with their weights, by place."""
    for places in itertools.combinations(range(len(cuts)), 3):
        for j, weights in dependencies([cuts[place] for place in places]).items():
            yield places[j], {places[i]: weight for i, weight in weights.items()}


def _possible_states(cuts: Sequence[Poly]) -> list[int]:
    """Bit j says that cut j is at least 0. Terms that are at least 0, and not all 0, cannot add up to 0."""
    excluded = []
    for j, weights in _dependences(cuts):
        read = sum(1 << i for i in (j, *weights))
        positive = sum(1 << i for i, weight in weights.items() if weight > 0)
        excluded += [(read, signs) for signs in (positive, read ^ positive) if signs != read]
    return [state for state in range(1 << len(cuts)) if all(state & read != s for read, s in excluded)]


def _longest(labels: dict[int, bool]) -> Words:
    """Each state is given by the cuts that have changed since the start, and along a walk those only grow."""
    changes = {0: 0}
    for state in sorted(labels)[1:]:
        changes[state] = max(n + (labels[s] != labels[state]) for s, n in changes.items() if not s & ~state)
    return Words.of(max(changes.values()), labels[0])
