"""Reading expressions without writing out their long arrays and loops, or those of open length.

This one pass serves the bounds for all sizes, and foresees the work of writing a file out.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from lark import Token, Tree

from definable.language import arrays, functions, open_terms
from definable.language.arrays import Array, Length, Unexpanded
from definable.language.expressions import Expressions, Function, Scope, inside
from definable.language.source import Source, UnplacedError, name_of
from definable.language.work import STEP_COST
from definable.runtime.budget import check_enforced
from definable.syntax import build, indexed
from definable.syntax.nodes import OPEN, Node, Op
from definable.syntax.walk import fold

_DEEPEST, _NODES_A_STEP = 300, 2
_TOO_LONG = "this has too many different terms to count on: use loops, whole arrays and shorter tables"


@dataclass(frozen=True)
class _Turns:
    """The items of a loop, at each value of its index."""

    index: Node
    items: list[Any]


class UnexpandedExpressions(Expressions):
    """Axes and loops up to the length `longest` are still written out. It gives up after `steps` terms.

    Its `work` is at most that of `Expressions`. So it counts nothing that a size could skip, and nothing
    inside a `def`, whose results are used again.
    """

    def __init__(self, source: Source, longest: int, steps: int) -> None:
        super().__init__(source)
        self._longest, self._steps_left, self._times = longest, steps, 1
        self._seen: dict[Node, None] = {}

    def for_text(self, source: Source) -> Expressions:
        return UnexpandedExpressions(source, self._longest, self._steps_left)

    @contextmanager
    def _repeated(self, times: int) -> Iterator[None]:
        outer = self._times
        self._times *= times
        try:
            yield
        finally:
            self._times = outer

    def _spend(self, work: int) -> None:
        self.work += self._times * work

    def value(self, tree: Tree[Token], scope: Scope) -> Array:
        check_enforced()
        if self._steps_left <= 0:
            raise self.source.error(tree, _TOO_LONG)
        return super().value(tree, scope)

    def _check(self, result: Array, looked_up: bool) -> None:
        if looked_up and arrays.written_size(result) > self._steps_left:
            raise UnplacedError(_TOO_LONG)
        nodes = [] if looked_up else arrays.flat(result)
        self._steps_left -= max(1, len(nodes), self._steps_for(nodes))
        if any(functions.check_digits(node).depth > _DEEPEST for node in nodes):
            raise UnplacedError("this is nested too deeply to count on")
        self._spend(STEP_COST + (0 if looked_up else arrays.size(result)))

    def _steps_for(self, nodes: list[Node]) -> int:
        """One term can be long: each layer that reads the last at several places may multiply its nodes."""
        before = len(self._seen)
        for node in nodes:
            fold(node, lambda *_: None, results=self._seen)
        return (len(self._seen) - before) // _NODES_A_STEP

    def _whole(self, tree: Tree[Token], scope: Scope, what: str) -> int:
        return self.source.located(tree, functions.whole_number, self._whole_term(tree, scope, what), what)

    def _whole_term(self, tree: Tree[Token], scope: Scope, what: str) -> Node:
        value = self.value(tree, scope)
        if isinstance(value, Node) and open_terms.is_open_constant(value):
            return self.source.located(tree, open_terms.polynomial, value)
        return build.num(self.source.located(tree, functions.whole_number, value, what))

    def _length(self, tree: Tree[Token], scope: Scope) -> Length:
        length = self._whole_term(tree, scope, "a size")
        return int(length.value) if length.op is Op.NUM and length.value <= self._longest else length

    def _index(self, span: Any, scope: Scope) -> Node | None:
        """An index for the range, unless it is to be written out."""
        with self._repeated(0):
            first, last = (self._whole_term(end, scope, "each end of a range") for end in span.children)
        is_short = first.op is last.op is Op.NUM and last.value - first.value < self._longest
        return None if is_short else indexed.new_index(first, last)

    def _loop(self, scope: Scope, body: Tree[Token], *clauses: Any) -> list[Array]:
        if not clauses or (index := self._index(clauses[2], scope)) is None:
            return super()._loop(scope, body, *clauses)
        turns = _turns(index)
        with self._repeated(arrays.count([arrays.as_length(turns)])):
            items = self._loop(inside(scope, {self.new_name(clauses[0]): index}), body, *clauses[3:])
        lengths = [arrays.as_term(length) for item in _plain_items(items) for length in arrays.shape(item)]
        if lengths and not open_terms.is_surely_positive(turns):
            raise UnplacedError(
                "a loop over arrays that may be empty has no one shape: loop over their entries"
            )
        if any(index in indexed.free_indices(length) for length in lengths):
            raise UnplacedError(
                f"the length of these arrays depends on `{clauses[0]}`: loop over their entries"
            )
        return [_Turns(index, items)] if items else []

    def _reduced(self, name: str, items: list[Any]) -> Array:
        op = functions.REDUCTIONS[name][0]
        return functions.reduce(
            name,
            [
                arrays.by_element(partial(indexed.over, op, item.index), self._reduced(name, item.items))
                if isinstance(item, _Turns)
                else item
                for item in items
            ],
        )

    def _listed(self, items: list[Any]) -> Array:
        plain = arrays.stack(list(_plain_items(items)))
        if _Turns not in map(type, items):
            return plain
        if len(plain) == 1 and _Turns not in map(type, items[0].items):
            index = items[0].index
            skipped = build.sub(index.args[0], build.ONE)
            return Unexpanded.of(
                _turns(index), lambda place: arrays.with_places(plain[0], {index: build.add(place, skipped)})
            )
        return Unexpanded.of(_how_many(items), partial(_item_at, items, arrays.is_formula(plain)))

    def _entry(self, array: Array, place: Array) -> Array:
        if isinstance(place, Node) and open_terms.is_open_constant(place):
            entry = arrays.entry_at(array, place)
        elif isinstance(array, Unexpanded):
            entry = arrays.entry_at(array, build.num(functions.whole_number(place, "an index")))
        else:
            return super()._entry(array, place)
        self._steps_left -= self._steps_for(arrays.flat(entry))
        return entry

    def _on_membership(self, scope: Scope, tree: Any, token: Token, *members: Any) -> Node:
        indices = {id(m): index for m in members if m.data == "range" and (index := self._index(m, scope))}
        if not indices:
            return super()._on_membership(scope, tree, token, *members)
        options = [option for m in members if id(m) not in indices for option in self._options(m, scope, 0)]
        if any(map(arrays.shape, options)):
            raise UnplacedError("a set that holds an open range may hold no array")

        def is_member(entry: Node) -> Node:
            in_ranges = [indexed.over(Op.OR, index, build.eq(entry, index)) for index in indices.values()]
            return build.or_(*in_ranges, *[build.eq(entry, option) for option in options])

        return arrays.all_hold(arrays.by_element(is_member, self.term(tree, scope)))

    def _on_call(self, scope: Scope, token: Token, *trees: Any) -> Array:
        with self._repeated(not isinstance(scope.get(name_of(token)), Function)):
            return super()._on_call(scope, token, *trees)

    def _on_implies(self, scope: Scope, *parts: Any) -> Node:
        with self._repeated(0):
            return super()._on_implies(scope, *parts)

    def _on_choice(self, scope: Scope, *parts: Any) -> Array:
        with self._repeated(0):
            return super()._on_choice(scope, *parts)

    def _chosen(self, condition: Node, first: Array, second: Array) -> Array:
        # A condition that is constant at some size picks one branch there, with that branch's shape.
        if condition.flags & OPEN and arrays.shape(first) != arrays.shape(second):
            raise UnplacedError(
                "the branches of this `if` need the same shape: write `0*v` for a vector of zeros"
            )
        return super()._chosen(condition, first, second)


def _turns(index: Node) -> Node:
    return open_terms.polynomial(build.add(build.sub(index.args[1], index.args[0]), build.ONE))


def _plain_items(items: Sequence[Any]) -> Iterator[Array]:
    for item in items:
        yield from _plain_items(item.items) if isinstance(item, _Turns) else [item]


def _how_many(items: Sequence[Any]) -> Node:
    return build.add(
        *[
            indexed.over(Op.ADD, item.index, _how_many(item.items)) if isinstance(item, _Turns) else build.ONE
            for item in items
        ]
    )


def _item_at(items: Sequence[Any], is_formula: bool, place: Node) -> Array:
    """The item at a place of the flattened list, as a sum in which all others are 0, or false."""
    op, join, nothing = (Op.OR, build.or_, build.FALSE) if is_formula else (Op.ADD, build.add, build.ZERO)
    parts = []
    for item in items:
        if isinstance(item, _Turns):
            earlier = indexed.new_index(item.index.args[0], build.sub(item.index, build.ONE))
            skipped = indexed.over(Op.ADD, earlier, indexed.at(_how_many(item.items), {item.index: earlier}))
            inner = _item_at(item.items, is_formula, build.sub(place, skipped))
            parts.append(arrays.by_element(partial(indexed.over, op, item.index), inner))
        else:
            parts.append(arrays.by_element(build.if_, build.eq(place, build.ONE), item, nothing))
        place = build.sub(place, _how_many([item]))
    return arrays.by_element(join, *parts)
