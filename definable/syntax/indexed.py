"""Terms and formulas whose arrays and loops are not written out, because a size is open or large.

No engine meets these nodes. Only the reader of files and `definable.sizes` do.

A binder names its index by how deeply binders are nested beneath it, so sums that differ only in that name
are one node. To combine the body of a binder with anything else, take it from `opened`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache

from definable.runtime.budget import check_enforced
from definable.syntax import build
from definable.syntax.nodes import BOUND, INPUT, OPEN, PARAM, QUANTIFIERS, Node, Op, intern

BINDERS = frozenset({Op.OVER, Op.ALL, Op.ANY})
ROLES = INPUT | PARAM | BOUND

_NEUTRAL = {Op.ADD: build.ZERO, Op.MUL: build.ONE, Op.AND: build.TRUE, Op.OR: build.FALSE}
_OF_FORMULAS = {Op.AND: Op.ALL, Op.OR: Op.ANY}
_CONNECTIVES = {Op.ALL: Op.AND, Op.ANY: Op.OR}
_REMEMBERED = 1 << 15
_FIRST_FRESH = 1 << 32  # `build.new_serial` starts above this, and the names that binders choose stay below


def size(name: str) -> Node:
    return build.var(name, OPEN)


def new_index(first: Node, last: Node) -> Node:
    return intern(Op.INDEX, (first, last), build.new_serial())


def is_fresh(index: Node) -> bool:
    return bool(index.value > _FIRST_FRESH)


def entry(variable: Node, places: Sequence[Node], lengths: Sequence[Node]) -> Node:
    return intern(Op.ENTRY, (variable, *places, *lengths)) if places else variable


def array_of(scalar: Node) -> Node:
    """The variable that names the array of an entry. A plain variable is an array with no axes."""
    return scalar.args[0] if scalar.args else scalar


def places_of(scalar: Node) -> tuple[Node, ...]:
    return scalar.args[1 : (len(scalar.args) + 1) // 2]


def lengths_of(scalar: Node) -> tuple[Node, ...]:
    return scalar.args[(len(scalar.args) + 1) // 2 :]


def any_entry(scalar: Node) -> Node:
    """The entry of its array at new indices, which run over the whole array."""
    return entry(array_of(scalar), [new_index(build.ONE, n) for n in lengths_of(scalar)], lengths_of(scalar))


def is_scalar(node: Node) -> bool:
    """Whether it is one input, parameter or bound variable."""
    return node.op in (Op.VAR, Op.ENTRY) and bool(node.flags & ROLES)


def scalars(root: Node, roles: int = ROLES) -> list[Node]:
    """The distinct variables and entries of these roles."""
    found: dict[Node, None] = {}
    pending = [root]
    while pending:
        if (node := pending.pop()).flags & roles and node not in found:
            found[node] = None
            pending += () if node.op is Op.ENTRY else reversed(node.args)
    return list(filter(is_scalar, found))


def covers(indices: Iterable[Node], scalar: Node) -> bool:
    """Whether the scalar takes each place of its array once, as these indices run."""
    places = places_of(scalar)
    return (
        len(set(places)) == len(places)
        and set(places) == set(indices)
        and all(place.args == (build.ONE, length) for place, length in zip(places, lengths_of(scalar)))
    )


@lru_cache(maxsize=_REMEMBERED)
def free_indices(node: Node) -> frozenset[Node]:
    """With the indices that the ends of their ranges read."""
    below = frozenset[Node]().union(*[free_indices(arg) for arg in node.args if arg.flags & OPEN])
    return below | {node} if node.op is Op.INDEX else below - {node.args[0]} if node.op in BINDERS else below


@lru_cache(maxsize=_REMEMBERED)
def _highest_name(node: Node) -> int:
    below = max([_highest_name(arg) for arg in node.args if arg.flags & OPEN], default=0)
    return max(below, node.args[0].value) if node.op in BINDERS else below


def over(op: Op, index: Node, body: Node) -> Node:
    """The sum, product, maximum, minimum, conjunction or disjunction of the body, as the index runs."""
    if body is _NEUTRAL.get(op):
        return body
    taken = {other.value for other in free_indices(body) | free_indices(index) if other is not index}
    name = 1 + max(_highest_name(body), _highest_name(index))
    while name in taken:
        name += 1
    named = intern(Op.INDEX, index.args, name)
    args = named, body if named is index else at(body, {index: named})
    return intern(_OF_FORMULAS[op], args) if op in _OF_FORMULAS else intern(Op.OVER, args, op)


def over_all(op: Op, indices: Sequence[Node], body: Node) -> Node:
    """The same for nested loops, with the outermost first."""
    for index in reversed(indices):
        body = over(op, index, body)
    return body


def each_holds(index: Node, formulas: Iterable[Node]) -> Node:
    """Their conjunction as the index runs. One that does not read it stays outside, to be shared."""
    first, last = index.args
    is_empty = build.FALSE if first is build.ONE and last.op is Op.VAR else build.gt(first, last)
    return build.and_(
        *[over(Op.AND, index, f) if index in free_indices(f) else build.or_(is_empty, f) for f in formulas]
    )


def joining(binder: Node) -> Op:
    """The operation that a binder applies."""
    return _CONNECTIVES.get(binder.op, binder.value)


def opened(binder: Node) -> tuple[Node, Node]:
    """A fresh index, and the body over it."""
    index = new_index(*binder.args[0].args)
    return index, at(binder.body, {binder.args[0]: index})


def rebuilt(node: Node, args: Sequence[Node]) -> Node:
    """Like `build.rebuild`, and a binder names its index anew."""
    if node.op in BINDERS and tuple(args) != node.args:
        return over(joining(node), *args)
    return build.rebuild(node, args)


def at(node: Node, places: Mapping[Node, Node]) -> Node:
    """With these terms in place of some free indices."""

    def change(part: Node) -> Node | None:
        return places.get(part) or (part if places.keys().isdisjoint(free_indices(part)) else None)

    return _replaced(node, change, [*places, *places.values()])


def with_entries(node: Node, scalar: Node, value: Node) -> Node:
    """With a value for each entry of an array. The value is given for a scalar whose places are indices."""

    def change(part: Node) -> Node | None:
        if is_scalar(part) and array_of(part) is array_of(scalar):
            return at(value, dict(zip(places_of(scalar), places_of(part))))
        return None if part.flags & array_of(scalar).flags else part

    return _replaced(node, change, [value])


def _replaced(root: Node, change: Callable[[Node], Node | None], incoming: Sequence[Node]) -> Node:
    """`change` gives a node's replacement, or None to look inside it. No binder captures what comes in."""
    check_enforced()
    names = {index.value for node in incoming for index in free_indices(node)}

    @cache
    def visit(node: Node) -> Node:
        if (changed := change(node)) is not None:
            return changed
        if node.op in QUANTIFIERS:
            return build.quantify(node.op, node.variables, visit(node.body))
        if node.op in BINDERS and node.args[0].value in names:
            return over(joining(node), *map(visit, opened(node)))
        return rebuilt(node, [visit(arg) for arg in node.args])

    return visit(root)
