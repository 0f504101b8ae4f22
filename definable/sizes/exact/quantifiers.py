"""Steps that narrow an ∃ block, or remove its variables. Each gives an equivalent formula."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from definable.analysis.definitions import without_definitions
from definable.analysis.neighborhood.witnesses import named_by
from definable.logic.domains import defined
from definable.sizes.exact.formulas import Conjunct, conjunction, conjuncts
from definable.sizes.exact.knowledge import Knowledge, Slice
from definable.syntax import build, indexed, walk
from definable.syntax.nodes import BOUND, PARAM, PARTIAL, QUANTIFIERS, Node, Op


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
    simpler = _entry_by_entry(variables, conjuncts(body), known)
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
