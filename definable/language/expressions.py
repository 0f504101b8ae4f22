"""Expressions of the parse tree to nodes: names are resolved, shapes checked and loops carried out."""

from __future__ import annotations

import difflib
import itertools
import unicodedata
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lark import Token, Tree

from definable.algebra.reals import parse_rational
from definable.errors import InputError, LimitError
from definable.language import arrays, classifier_functions, functions
from definable.language.arrays import Array, Length
from definable.language.classifier_functions import UNRESERVED
from definable.language.source import PastLimit, Place, Source, UnplacedError, name_of
from definable.language.work import FORESEEN_FROM, OPERANDS_AN_OPERATION, STEP_COST, check_joining, check_work
from definable.runtime import limits
from definable.syntax import build
from definable.syntax.definition import Declaration
from definable.syntax.keywords import FUNCTIONS, KEYWORDS
from definable.syntax.nodes import BOUND, QUANTIFIER, QUANTIFIERS, Node, Op
from definable.syntax.walk import fold

_RELATIONS: dict[str, Callable[[Node, Node], Node]] = {
    **dict.fromkeys(("<=", "≤"), build.le),
    **dict.fromkeys((">=", "≥"), build.ge),
    **dict.fromkeys(("=", "==", "!=", "≠"), build.eq),
    "<": build.lt,
    ">": build.gt,
}
_LARGEST_COMPARED = 256  # a larger argument is remembered by identity: hashing it at each call would be slow

Scope = Mapping[str, Any]  # a name's array or Function


@dataclass
class Function:
    arguments: list[str]
    body: Tree[Token]
    scope: Scope
    results: dict[tuple[Any, ...], tuple[Array, list[Array]]] = field(default_factory=dict)


class Declared(NamedTuple):
    """A name with the length of each axis. `declaration` has the axes that are written out."""

    declaration: Declaration
    lengths: tuple[Length, ...] = ()

    @property
    def size(self) -> int:
        return arrays.count([n if isinstance(n, int) else arrays.as_length(n) for n in self.lengths])

    def array(self, variables: tuple[Node, ...]) -> Array:
        return arrays.declared(iter(variables), self.lengths)


class Expressions:
    """Each `_on_` method reads the grammar rule of that name.

    `foresee` is called once, before the work becomes large. It may refuse the file.
    """

    def __init__(self, source: Source, foresee: Callable[[], None] | None = None) -> None:
        self.source = source
        self.work = 0
        self._foresee = foresee
        self.multiplied_by_zero: list[Node] = []  # folded away, but the user did mention them
        self._depth = 0
        self._loops = 1
        self._quantifier_depths: dict[Node, int] = {}

    def for_text(self, source: Source) -> Expressions:
        """A reader of the same kind for another text."""
        return Expressions(source)

    def value(self, tree: Tree[Token], scope: Scope) -> Array:
        self._depth += 1
        try:
            if self._depth > limits.SHALLOW:
                _check_depth(self._depth)
                limits.make_room(self._depth)
            result = getattr(self, f"_on_{tree.data}")(scope, *tree.children)
            self._check(result, tree.data in ("name", "index"))
            return result
        except UnplacedError as problem:
            raise self.source.error(tree, str(problem), problem.kind) from None
        finally:
            self._depth -= 1

    def _check(self, result: Array, looked_up: bool) -> None:
        work, depth = STEP_COST, 0
        for node in [] if looked_up else arrays.flat(result):
            functions.check_digits(node)
            work += 1 + len(node.args) // OPERANDS_AN_OPERATION
            depth = max(depth, node.depth)
        _check_depth(depth)
        self._spend(work)

    def _spend(self, work: int) -> None:
        self.work += work
        if self.work > FORESEEN_FROM:
            if foresee := self._foresee:
                self._foresee = None
                foresee()
            check_work(self.work)

    def term(self, tree: Tree[Token], scope: Scope) -> Array:
        value = self.value(tree, scope)
        if arrays.is_formula(value):
            raise self.source.error(tree, "expected a number, not a formula: write `if F then 1 else 0`")
        return value

    def formula(self, tree: Tree[Token], scope: Scope) -> Node:
        value = self.value(tree, scope)
        if isinstance(value, Node) and value.is_formula:
            return value
        cure = "join them with `all` or `any`" if arrays.is_formula(value) else "compare it, as in `t >= 0`"
        raise self.source.error(tree, f"expected a formula, not {arrays.describe(value)}: {cure}")

    def new_name(self, token: Token) -> str:
        if token in KEYWORDS:
            raise self.source.error(token, f"`{token}` is a keyword: choose another name")
        return name_of(token)

    def declared(self, tree: Any, scope: Scope) -> Declared:
        token, *sizes = tree.children
        if len(sizes) > limits.ARRAY_AXES:
            message = f"`{token}` has more than the limit of {limits.ARRAY_AXES} indices"
            raise self.source.error(token, message, LimitError)
        lengths = tuple(self._length(size, scope) for size in sizes)
        shape = tuple(length for length in lengths if isinstance(length, int))
        if shape and min(shape) < 1:
            raise self.source.error(token, f"each size of `{token}` must be at least 1")
        declared = Declared(Declaration(self.new_name(token), shape), lengths)
        self.source.located(token, arrays.check_size, declared.size)
        self.source.located(token, self._spend, declared.size)
        return declared

    def _length(self, tree: Tree[Token], scope: Scope) -> Length:
        return self._whole(tree, scope, "a size")

    def _whole(self, tree: Tree[Token], scope: Scope, what: str) -> int:
        return self.source.located(tree, functions.whole_number, self.value(tree, scope), what)

    def unknown(self, token: Token, known: Scope) -> InputError:
        name = name_of(token)
        if name.endswith("'") and name[:-1] in known:
            return self.source.error(token, f"`{name[:-1]}` is not an input, so it has no primed copy")
        stem = name.rstrip("0123456789")
        if stem != name and isinstance(known.get(stem.rstrip("_")), tuple):
            close = [f"{stem.rstrip('_')}[{name[len(stem) :]}]"]
        elif name[-1] in "²³":
            close = [f"{name[:-1]}^{unicodedata.digit(name[-1])}"]
        elif len(name) == 2 and name[0] in known and name[1] in known:
            close = ["*".join(name)]
        else:
            names = {
                other.lower(): other for other in [*sorted(FUNCTIONS), *UNRESERVED, "true", "false", *known]
            }
            names["ln"] = "log"
            close = [names[key] for key in difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.5)]
        declared = ", ".join([other for other in known if not other.endswith("'")][:12])
        advice = (
            f"did you mean `{close[0]}`?" if close else f"declare it before use (known: {declared or 'none'})"
        )
        return self.source.error(token, f"unknown name `{name}`: {advice}")

    def _on_number(self, scope: Scope, token: Token) -> Node:
        try:
            return build.num(parse_rational(token))
        except InputError:
            raise functions.too_many_digits() from None

    def _on_name(self, scope: Scope, token: Token) -> Array:
        if token in ("true", "false"):
            return build.truth(token == "true")
        if token == "inf":
            raise UnplacedError("`inf` is only for `norm(v, inf)`: leave out a limit that is infinite")
        value = scope.get(name_of(token))
        if token in FUNCTIONS or isinstance(value, Function) or (value is None and token in UNRESERVED):
            raise UnplacedError(f"`{token}` is a function: write `{token}(...)`")
        if value is None:
            raise self.unknown(token, scope)
        return value

    def _on_call(self, scope: Scope, token: Token, *trees: Any) -> Array:
        callee = scope.get(name_of(token))
        if token == "norm":
            functions.check_count(token, list(trees), 2)
            p = None if trees[1] == Tree("name", ["inf"]) else self.term(trees[1], scope)
            return functions.norm(self.term(trees[0], scope), p)
        args = [self.value(tree, scope) for tree in trees]
        if token in FUNCTIONS or (token == "root" and not isinstance(callee, Function)):
            if token == "dot" and len(args) == 2:
                self._note_zeros(*args)
            self._spend(sum(map(arrays.size, args)))
            return functions.call(token, args)
        if callee is None and token in UNRESERVED:
            return classifier_functions.call(token, args, self._spend)
        if callee is None:
            raise self.unknown(token, scope)
        if not isinstance(callee, Function):
            raise UnplacedError(f"`{token}` is not a function: write `{token}*(...)` or `{token}[...]`")
        functions.check_count(token, args, len(callee.arguments))
        key = tuple([id(arg) if arrays.size(arg) > _LARGEST_COMPARED else arg for arg in args])
        if key not in callee.results:
            inner = inside(callee.scope, dict(zip(callee.arguments, args)))
            callee.results[key] = self.value(callee.body, inner), args  # kept, so that no id is used again
        return callee.results[key][0]

    def _on_reduce(self, scope: Scope, token: Token, loop: Any) -> Array:
        if token not in functions.REDUCTIONS:
            raise UnplacedError(
                f"`{token}` takes no loop: use one of {', '.join(functions.REDUCTIONS)}, or `[... for ...]`"
            )
        return self._reduced(token, self._loop(scope, *loop.children))

    def _reduced(self, name: str, items: list[Any]) -> Array:
        return functions.reduce(name, items)

    def _on_comprehension(self, scope: Scope, loop: Any) -> Array:
        return self._listed(self._loop(scope, *loop.children))

    def _listed(self, items: list[Any]) -> Array:
        return arrays.stack(items)

    def _range(self, tree: Any, scope: Scope) -> range:
        first, last = (self._whole(end, scope, "each end of a range") for end in tree.children)
        if (last - first + 1) * self._loops > limits.LOOP_LENGTH:
            raise PastLimit(f"this loop runs more than the limit of {limits.LOOP_LENGTH:,} times")
        return range(first, last + 1)

    def _loop(self, scope: Scope, body: Tree[Token], *clauses: Any) -> list[Array]:
        if not clauses:
            return [self.value(body, scope)]
        if len(clauses) > 3 * limits.SHALLOW:
            raise PastLimit(f"one loop takes at most {limits.SHALLOW} `for` clauses")
        name, steps, outer = self.new_name(clauses[0]), self._range(clauses[2], scope), self._loops
        self._loops *= max(1, len(steps))
        items: list[Array] = []
        for step in steps:
            items += self._loop(inside(scope, {name: build.num(step)}), body, *clauses[3:])
        self._loops = outer
        return items

    def _on_array(self, scope: Scope, *trees: Any) -> Array:
        return arrays.stack([self.value(tree, scope) for tree in trees])

    def _on_index(self, scope: Scope, target: Any, *trees: Any) -> Array:
        value = self.value(target, scope)
        for tree in trees:
            if isinstance(value, Node):
                raise self.source.error(tree, f"one index too many: {arrays.describe(value)} has no entries")
            value = self.source.located(tree, self._entry, value, self.value(tree, scope))
        return value

    def _entry(self, array: Array, place: Array) -> Array:
        return arrays.written_entry(array, functions.whole_number(place, "an index"))

    def _on_sign(self, scope: Scope, sign: Token, tree: Any) -> Array:
        value = self.term(tree, scope)
        return value if sign == "+" else arrays.by_element(build.neg, value)

    def _on_sum(self, scope: Scope, first: Any, *rest: Any) -> Array:
        terms = [self.term(tree, scope) for tree in (first, *rest[1::2])]
        negated = [place for place, sign in enumerate(rest[::2], 1) if sign != "+"]
        self._spend(sum(arrays.size(terms[place]) - 1 for place in negated))
        for place in negated:
            terms[place] = arrays.by_element(build.neg, terms[place])
        check_joining(Op.ADD, terms)
        return self.source.located(rest[0], arrays.by_element, functions.total, *terms)

    def _on_product(self, scope: Scope, first: Any, *rest: Any) -> Array:
        factors = [self.term(first, scope)]
        for symbol, tree in zip(rest[::2], rest[1::2]):
            value = self.term(tree, scope)
            if symbol == "@":
                left = self._multiplied(symbol, factors)
                self._spend(arrays.product_cost(left, value))
                self._note_zeros(left, value)
                factors = [self.source.located(symbol, arrays.matrix_product, left, value)]
            elif symbol == "/":
                self._spend(arrays.size(value) - 1)
                factors.append(arrays.by_element(build.inv, value))
            else:
                factors.append(value)
        return self._multiplied(rest[0], factors)

    def _multiplied(self, place: Place, factors: list[Array]) -> Array:
        if len(factors) == 1:
            return factors[0]
        check_joining(Op.MUL, factors)
        self._note_zeros(*factors)
        return self.source.located(place, arrays.by_element, functions.product, *factors)

    def _note_zeros(self, *factors: Array) -> None:
        nodes = [node for factor in factors for node in arrays.flat(factor)]
        if build.ZERO in nodes:
            self.multiplied_by_zero += [node for node in nodes if node.flags & BOUND]

    def _on_power(self, scope: Scope, base: Any, symbol: Token, exponent: Any) -> Array:
        operands = self.term(base, scope), self.term(exponent, scope)
        return self.source.located(symbol, arrays.by_element, functions.power, *operands)

    def _on_comparison(self, scope: Scope, *parts: Any) -> Node:
        sides = [self.term(tree, scope) for tree in parts[::2]]
        self._spend(sum(max(map(arrays.size, pair)) - 1 for pair in itertools.pairwise(sides)))
        links = []
        for symbol, left, right in zip(parts[1::2], sides, sides[1:]):
            link = arrays.all_hold(
                self.source.located(symbol, arrays.by_element, _RELATIONS[symbol], left, right)
            )
            links.append(build.not_(link) if symbol in ("!=", "≠") else link)
        return build.and_(*links)

    def _on_membership(self, scope: Scope, tree: Any, _: Token, *members: Any) -> Node:
        value = self.term(tree, scope)
        options = [option for m in members for option in self._options(m, scope, arrays.size(value))]
        if not all(isinstance(option, Node) for option in options):
            return build.or_(*[arrays.all_hold(arrays.by_element(build.eq, value, o)) for o in options])
        return arrays.all_hold(
            arrays.by_element(lambda entry: build.or_(*[build.eq(entry, o) for o in options]), value)
        )

    def _options(self, member: Any, scope: Scope, entries: int) -> list[Array]:
        """Those that one member of a set lists, for so many entries to be compared with."""
        if member.data != "range":
            option = self.term(member, scope)
            self._spend(max(entries, arrays.size(option)))
            return [option]
        values = self._range(member, scope)
        self._spend(len(values) * max(entries, 1))
        return list(map(build.num, values))

    def _on_negate(self, scope: Scope, _: Token, tree: Any) -> Node:
        return build.not_(self.formula(tree, scope))

    def _on_conjunction(self, scope: Scope, *trees: Any) -> Node:
        return functions.reduce("all", [self.formula(tree, scope) for tree in trees])

    def _on_disjunction(self, scope: Scope, *trees: Any) -> Node:
        return functions.reduce("any", [self.formula(tree, scope) for tree in trees])

    def _on_implies(self, scope: Scope, left: Any, _: Token, right: Any) -> Node:
        premise = self.formula(left, scope)
        # As with `if`, a constant guard protects an index: `i > 1 -> x[i - 1] <= x[i]`.
        return build.TRUE if premise is build.FALSE else build.implies(premise, self.formula(right, scope))

    def _on_iff(self, scope: Scope, left: Any, _: Token, right: Any) -> Node:
        return build.iff(self.formula(left, scope), self.formula(right, scope))

    def _on_choice(self, scope: Scope, _: Token, test: Any, then: Any, otherwise: Any) -> Array:
        condition = self.formula(test, scope)
        if condition.op in (Op.TRUE, Op.FALSE):
            return self.value(then if condition is build.TRUE else otherwise, scope)
        return self._chosen(condition, self.value(then, scope), self.value(otherwise, scope))

    def _chosen(self, condition: Node, first: Array, second: Array) -> Array:
        if arrays.is_formula(first) != arrays.is_formula(second):
            raise UnplacedError(
                f"the branches are {arrays.describe(first)} and {arrays.describe(second)}: "
                "`else` reaches as far right as it can, so put the whole `if` in brackets"
            )
        return arrays.by_element(build.if_, condition, first, second)

    def _on_quantified(self, scope: Scope, token: Token, declarations: Any, body: Any) -> Node:
        bound: dict[str, Array] = {}
        scalars: list[Node] = []
        for tree in declarations.children:
            declaration = (declared := self.declared(tree, scope)).declaration
            if declaration.name in bound:
                raise self.source.error(tree, f"`{declaration.name}` is bound twice: rename one")
            variables = declaration.variables(BOUND, build.new_serial())
            bound[declaration.name] = declared.array(variables)
            scalars += variables
        op = Op.EXISTS if token in ("exists", "∃") else Op.FORALL
        formula = build.quantify(op, scalars, self.formula(body, inside(scope, bound)))
        if _quantifier_depth(formula, self._quantifier_depths) > limits.QUANTIFIER_NESTING:
            raise PastLimit(f"quantifiers are nested deeper than the limit of {limits.QUANTIFIER_NESTING}")
        return formula


def _quantifier_depth(formula: Node, known: dict[Node, int]) -> int:
    def visit(node: Node, below: list[int]) -> int:
        return max(below, default=0) + (node.op in QUANTIFIERS)

    return fold(formula, visit, lambda node: bool(node.flags & QUANTIFIER), known)


def _check_depth(depth: int) -> None:
    if depth > limits.NESTING:
        raise PastLimit(f"this is nested deeper than the limit of {limits.NESTING:,}")


def inside(scope: Scope, local: dict[str, Array]) -> Scope:
    if isinstance(scope, ChainMap):
        return ChainMap({**scope.maps[0], **local}, scope.maps[1])
    return ChainMap(local, scope)  # type: ignore[arg-type]
