"""Routes that bound a class by simpler ones: its parts, its regions, its cases, or a class of fixed size."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import sympy

from definable import theorems
from definable.bounds.prepared import Prepared
from definable.bounds.routes import run_routes
from definable.logic.normal import total_negation
from definable.runtime.methods import Declined
from definable.sizes.counts import ONE, add_up, copies, larger, lesser
from definable.sizes.exact.formulas import LOOPS, Conjunct
from definable.sizes.exact.listed import listings
from definable.sizes.open_class import OpenClass
from definable.sizes.outcome import Bounder, OpenBound, OpenGrowth
from definable.sizes.rules.spans import size_of_families
from definable.syntax import build, indexed
from definable.syntax.indexed import ROLES
from definable.syntax.nodes import ATOMS, INPUT, OPEN, PARAM, Node, Op, postorder
from definable.syntax.walk import fold, substitute

_MOST_PARTS, _MOST_PATHS = 16, 200
_MOST_VALUES, _MOST_SPLITS, _LARGEST_FIXED = 6, 2, 400


def _leaves(formula: Node, indices: tuple[Node, ...] = ()) -> Iterator[Conjunct]:
    """The tests and the blocks that read a parameter, with the indices of the loops around them."""
    if formula.op in LOOPS and formula.flags & PARAM:
        index, body = indexed.opened(formula)
        yield from _leaves(body, (*indices, index))
    elif formula.op in (Op.AND, Op.OR):
        for part in formula.args:
            yield from _leaves(part, indices)
    elif formula.flags & PARAM:
        yield Conjunct(tuple(i for i in indices if i in indexed.free_indices(formula)), formula)


def product(bound_of: Bounder, family: OpenClass) -> OpenBound | Declined:
    paths = list(itertools.islice(_leaves(family.label), _MOST_PATHS + 1))  # shared parts can multiply them
    parts = list(dict.fromkeys(paths))
    if family.label.op not in (Op.AND, Op.OR, *LOOPS) or len(parts) > _MOST_PARTS or len(paths) > _MOST_PATHS:
        return Declined("the formula does not join a few kinds of part")
    bounds = [bound for part in parts if (bound := bound_of(family.with_label(part.formula)))]
    growths = [growth for bound in bounds if (growth := bound.any_growth)]
    if len(growths) < len(parts):
        return Declined("a part has no bound")
    each = [larger(copies(part.indices), ONE) for part in parts]
    count, exponent = add_up(each), add_up(n * growth.exponent for n, growth in zip(each, growths))
    base, bits = (
        count * larger(*[growth.base for growth in growths]),
        sum({growth.bits for growth in growths}),
    )
    why = f"It joins {count} parts, whose bounds on Π have exponents that add up to {exponent}."
    why += _for_parts(bound.cited_why for bound in bounds)
    return OpenBound.of_growth(OpenGrowth(exponent, base, bits), why, theorems.JOINED_GROWTH)


def _for_parts(whys: Iterable[str]) -> str:
    return "".join(f" In a part: {why}" for why in dict.fromkeys(whys))


def _regions(family: OpenClass) -> list[OpenClass]:
    """One for each value of a listed input, or for each outcome of a test of the inputs."""
    label, read = family.label, indexed.scalars(family.label, INPUT)
    for listed in listings(family.domain).values():
        if listed.scalar.op is Op.VAR and listed.scalar in read and 0 < len(listed.values) <= _MOST_VALUES:
            return [family.with_label(substitute(label, {listed.scalar: value})) for value in listed.values]
    tests = [node for node in postorder(label, within=INPUT) if node.op in ATOMS and node.flags == INPUT]
    if not 0 < len({frozenset(test.args) for test in tests}) <= _MOST_SPLITS:
        return []
    sides = tests[0], total_negation(tests[0])
    return [
        OpenClass(
            substitute(label, {holds: build.TRUE, fails: build.FALSE}),
            family.known.assuming(holds),
            family.domain,
        )
        for holds, fails in (sides, sides[::-1])
    ]


def regions(bound_of: Bounder, family: OpenClass) -> OpenBound | Declined:
    parts = _regions(family)
    bounds = [bound for part in parts if (bound := bound_of(part))]
    if not parts or len(bounds) < len(parts):
        return Declined("no listed input, and no test of the inputs, splits it into classes with a bound")
    total, whys = sympy.Add(*[bound.expression for bound in bounds]), _for_parts(b.argument for b in bounds)
    if len(weights := [bound.weights for bound in bounds if bound.weights]) == len(bounds):
        shared = size_of_families(family for each in weights for family in each.families)
        if (joint := shared + add_up(each.further for each in weights)) is lesser(joint, total):
            why = f"It is one cut in each of {len(parts)} regions of the inputs, with {joint} weights in all."
            return OpenBound(joint, why + whys, theorems.SHARED_WEIGHTS)
    return OpenBound(
        total, f"Its dimensions in {len(parts)} regions of the inputs add up.{whys}", theorems.TWO_SIDES
    )


def cases(bound_of: Bounder, family: OpenClass) -> OpenBound | Declined:
    """Each listed parameter is read as an input that all points share."""
    read = {indexed.array_of(scalar) for scalar in indexed.scalars(family.label, PARAM)}
    listed = {array: each for array, each in listings(family.domain).items() if array in read}
    if not listed:
        return Declined("no parameter is listed")
    bits = sympy.Add(*[each.bits for each in listed.values()])
    why = f"The listed parameters have at most 2^({bits}) values."
    if len(listed) == len(read):
        return OpenBound(bits, why, theorems.FINITE)
    label = substitute(family.label, {array: build.fresh(array.value[0], INPUT) for array in listed})
    if not (rest := bound_of(family.with_label(label))) or not (growth := rest.any_growth):
        return Declined("the class has no bound when its listed parameters are fixed")
    growth = growth.times_two_to(bits / growth.exponent)
    return OpenBound.of_growth(growth, f"{why} Fix them. {rest.cited_why}", theorems.LISTED_PARAMETERS)


def fixed_size(family: OpenClass) -> OpenBound | Declined:
    """With a new input or parameter for each open term of one role, `bound`'s own routes may apply."""

    def is_replaced(node: Node) -> bool:
        return bool(node.flags & OPEN) and node.flags & ROLES in (0, INPUT, PARAM)

    def visit(node: Node, args: list[Node]) -> Node:
        if args or not is_replaced(node):
            return build.rebuild(node, args)
        variable = build.fresh("z", node.flags & ROLES or INPUT)
        return build.gt(variable) if node.is_formula else variable

    label = fold(family.label, visit, lambda node: not is_replaced(node))
    if label.flags & OPEN or len(postorder(label)) > _LARGEST_FIXED:
        return Declined("a loop reads a moved point, or parameters and inputs together")
    if not (
        found := [(route.vc, route.name) for route in run_routes(Prepared(label)) if route.vc is not None]
    ):
        return Declined("the class of fixed size has no bound")
    vc, name = min(found)
    why = f"The sizes occur only in terms of the inputs, or of the parameters. Route ‘{name}’ does the rest."
    return OpenBound(vc * ONE, why, theorems.WIDER)
