"""Steps that narrow an ∃ block, or remove its variables. Each gives an equivalent formula."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction

from definable.analysis.definitions import without_definitions
from definable.analysis.linear import combination, summands
from definable.analysis.neighborhood.witnesses import named_by
from definable.errors import TooLarge
from definable.logic.domains import defined
from definable.logic.signs import NON_NEGATIVE
from definable.sizes.exact.expansion import gap_products
from definable.sizes.exact.formulas import INEQUALITIES, Conjunct, conjunction, conjuncts
from definable.sizes.exact.knowledge import Knowledge, Slice
from definable.syntax import build, indexed, walk
from definable.syntax.nodes import BOUND, PARAM, PARTIAL, QUANTIFIER, QUANTIFIERS, Node, Op


def scalars_of(formula: Node, variables: Sequence[Node]) -> list[Node]:
    """The entries of these bound arrays that it reads."""
    return [scalar for scalar in indexed.scalars(formula, BOUND) if indexed.array_of(scalar) in variables]


def narrowed(variables: Sequence[Node], body: Node, known: Knowledge, distributes: bool) -> Node:
    """∃ variables: body, after the first step that applies. With `distributes`, ∃ passes a disjunction."""
    read = set(map(indexed.array_of, scalars_of(body, variables)))
    variables = [variable for variable in variables if variable in read]
    parts = walk.conjuncts(body)
    if outside := [part for part in parts if not scalars_of(part, variables)]:
        return build.and_(
            *outside, build.exists(variables, build.and_(*[p for p in parts if p not in outside]))
        )
    if inner := next((part for part in parts if part.op is Op.EXISTS), None):
        further, opened = walk.opened(inner)
        return build.exists([*variables, *further], build.and_(*[opened if p is inner else p for p in parts]))
    tests = conjuncts(body)
    simpler = _entry_by_entry(variables, tests, known) or _at_an_end(variables, tests, known)
    if simpler is None and distributes:
        return _distributed(variables, parts) or build.exists(variables, body)
    return build.exists(variables, simpler or body)


def _whole_array(part: Conjunct, variable: Node) -> Node | None:
    """The one entry of the array that the part reads, if its copies take each entry once."""
    read = scalars_of(part.formula, [variable])
    return read[0] if len(read) == 1 and indexed.covers(part.indices, read[0]) else None


def without_a_name(block: Node, known: Knowledge) -> Node | None:
    """With its value in place of an array that a conjunct defines."""
    variables, parts = block.variables, conjuncts(block.body)

    def names() -> Iterator[tuple[Conjunct, Node, Node, Node]]:
        for part in parts:
            for variable in variables if part.formula.op in (Op.EQ, Op.OR) else ():
                piece, scalar = Slice(known, part.formula), _whole_array(part, variable)
                if scalar is None or piece.hides(scalar):
                    continue
                if named := named_by(piece.plain, piece.variables[scalar], piece.facts):
                    yield part, scalar, piece.back(named.condition), piece.back(named.value)

    if (found := min(names(), key=lambda name: name[3].flags & PARTIAL, default=None)) is None:
        return None
    part, scalar, condition, value = found
    value = walk.rewrite(value, _renamed)  # or a quantifier could land inside another use of its own `def`
    others = indexed.with_entries(conjunction([other for other in parts if other is not part]), scalar, value)
    conditions = Conjunct(part.indices, build.and_(condition, defined(value))).whole
    return build.exists(
        [v for v in variables if v is not indexed.array_of(scalar)], build.and_(conditions, others)
    )


def _renamed(node: Node) -> Node:
    return build.quantify(node.op, *walk.opened(node)) if node.op in QUANTIFIERS else node


def _entry_by_entry(variables: Sequence[Node], parts: list[Conjunct], known: Knowledge) -> Node | None:
    """An array whose entries no part links gets a quantifier for each, which goes if it can."""
    for variable in variables:
        own = [part for part in parts if scalars_of(part.formula, [variable])]
        entries = [entry for part in own if (entry := _whole_array(part, variable))]
        if len(entries) < len(own):
            continue
        places = indexed.places_of(entries[0])
        tests = build.and_(
            *[indexed.at(p.formula, dict(zip(indexed.places_of(e), places))) for p, e in zip(own, entries)]
        )
        piece, alone = Slice(known, tests), build.fresh(variable.value[0])
        block = build.exists([piece.variables.get(entries[0], alone)], piece.plain)
        if not piece.hides(entries[0]) and (free := without_definitions(block, piece.facts)) is not None:
            each = piece.back(free)
        elif places and scalars_of(tests, variables) == entries[:1]:
            each = build.exists([alone], indexed.with_entries(tests, entries[0], alone))
        else:
            continue
        return conjunction([Conjunct(places, each), *[part for part in parts if part not in own]])
    return None


def _at_an_end(variables: Sequence[Node], parts: list[Conjunct], known: Knowledge) -> Node | None:
    """An array takes its tightest limits on one side, if no other part loses by that."""
    for variable, side in itertools.product(variables, (1, -1)):
        own = [part for part in parts if scalars_of(part.formula, [variable])]
        entry = indexed.any_entry(scalars_of(own[0].formula, [variable])[0])
        ends = {part: end for part in own if (end := _end(part, entry, side))}
        others = [part.formula for part in own if part not in ends]
        if not ends or not all(_gains(test, variable, side, known) for test in others):
            continue
        value = (build.min_ if side > 0 else build.max_)(*ends.values())
        # The rules for moves need a score that stays linear in them.
        if not (value.flags & BOUND and any(test.flags & PARAM for test in others)):
            return indexed.with_entries(conjunction([p for p in parts if p not in ends]), entry, value)
    return None


def _end(part: Conjunct, entry: Node, side: int) -> Node | None:
    """The term that the entry may reach, if the part is one weak limit on that side of each entry."""
    test, variable = part.formula, indexed.array_of(entry)
    if test.op is not Op.GE or test.flags & (PARAM | PARTIAL | QUANTIFIER):
        return None
    weights, scalar = summands(build.gap(test)), _whole_array(part, variable)
    if scalar is None or (weight := weights.pop(scalar, Fraction(0))) * side >= 0:
        return None
    end = combination({term: -other / weight for term, other in weights.items()})
    places = dict(zip(indexed.places_of(scalar), indexed.places_of(entry)))
    return None if scalars_of(end, [variable]) else indexed.at(end, places)


def _gains(test: Node, variable: Node, side: int, known: Knowledge) -> bool:
    """Whether it is an inequality that is linear in the array, and stays true as entries go to that side."""
    if test.op not in INEQUALITIES:
        return False
    try:
        found = gap_products(test)
    except TooLarge:
        return False
    for product in found:
        own = [factor for factor in product.factors if scalars_of(factor, [variable])]
        slope = build.mul(build.num(side * product.weight), *[f for f in product.factors if f not in own])
        if own and not (len(own) == 1 and indexed.is_scalar(own[0]) and known.signs(slope) <= NON_NEGATIVE):
            return False
    return True


def _distributed(variables: Sequence[Node], parts: Sequence[Node]) -> Node | None:
    unions = [part for part in parts if part.flags & PARAM and part.op in (Op.OR, Op.ANY)]
    if len(unions) != 1:
        return None

    def block(option: Node) -> Node:
        return build.exists(variables, build.and_(*[option if part is unions[0] else part for part in parts]))

    if unions[0].op is Op.OR:
        return build.or_(*map(block, unions[0].args))
    index, option = indexed.opened(unions[0])
    return indexed.over(Op.OR, index, block(option))
