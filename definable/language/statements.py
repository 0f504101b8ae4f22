"""The statements of a formula file to a `Definition`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from lark import Token, Tree

from definable.algebra.reals import exact_number
from definable.document.wording import did_you_mean
from definable.errors import GaveUp, InputError, LimitError
from definable.language import arrays
from definable.language.arrays import Array
from definable.language.classifier_functions import UNRESERVED
from definable.language.expressions import Declared, Expressions, Function
from definable.language.parser import parse_tree
from definable.language.source import Source, UnplacedError, name_of
from definable.language.unexpanded import UnexpandedExpressions
from definable.language.work import check_work
from definable.runtime import limits
from definable.runtime.budget import Budget
from definable.runtime.files import printable
from definable.syntax import build, indexed
from definable.syntax.definition import Declaration, Definition
from definable.syntax.keywords import KEYWORDS
from definable.syntax.nodes import BOUND, INPUT, OPEN, PARAM, VARIABLE, Node
from definable.syntax.subgraph import subgraph
from definable.syntax.walk import free_variables

_NAMES = ("NAME", "LOSS_OR_VALUE")
_KINDS = {INPUT: "the input", PARAM: "the parameter", BOUND: "the moved input"}
# The longest axis that is still written out, and the most terms that are read.
_FOR_ALL_SIZES, _FOR_THE_FORECAST = (8, 20_000), (2, 2_000)
_SECONDS_TO_FORESEE = 2


def read_definition(
    text: str, name: str = "<formula>", constants: Mapping[str, Any] | None = None, printed: bool = False
) -> Definition:
    """`constants` override the file's own. Each is a number, nested lists, or the text of a term.

    `printed` text may have any length written out: the printer gives a `def` to each unit of a deep network.
    """
    if not isinstance(text, str):
        raise InputError(f"expected the text of a formula file, not {type(text).__name__}")
    source = Source(re.sub(r"\r\n?", "\n", text), name)
    statements, overrides = parse_tree(source).children, dict(constants or {})

    def foresee() -> None:
        forecast = _Statements(UnexpandedExpressions(source, *_FOR_THE_FORECAST), overrides)
        forecast.foresee(statements, reader.constants)

    reader = _Statements(Expressions(source, foresee), overrides, printed)
    return reader.read(statements)


def read_with_open_sizes(
    text: str, name: str, constants: Mapping[str, Any], sizes: Iterable[str]
) -> Definition:
    """The formulas hold the nodes of `syntax.indexed`, and a declared variable may name a whole array."""
    source = Source(text, name)
    overrides = {**constants, **{size: indexed.size(size) for size in sizes}}
    reader = _Statements(UnexpandedExpressions(source, *_FOR_ALL_SIZES), overrides)
    return reader.read(parse_tree(source).children)


def read_constant(text: str, name: str = "<term>", scope: Mapping[str, Any] | None = None) -> Array:
    """A term without variables, such as `sqrt(2)/2` or `[1, 2]`."""
    source = Source(text, name)
    return Expressions(source).term(parse_tree(source, "expr"), scope or {})


class _Statements:
    def __init__(self, expressions: Expressions, overrides: dict[str, Any], printed: bool = False) -> None:
        source = expressions.source
        self._printed = printed
        self._has_primes = any(prime in source.text for prime in "'′’")
        self._source = source
        self._overrides = overrides
        self._expressions = expressions
        self._scope: dict[str, Any] = {}
        self.constants: dict[str, Array] = {}
        self._written_out: dict[str, int] = {}
        self._declarations: dict[int, list[Declaration]] = {INPUT: [], PARAM: []}
        self._domains: dict[int, list[Node]] = {INPUT: [], PARAM: []}
        self._formulas: dict[str, tuple[Token, Node]] = {}
        self._scalars = 0

    def foresee(self, statements: list[Any], constants: Mapping[str, Array]) -> None:
        """Refuse a file that is surely past a limit. The `constants` are those that have been read already.

        It stops at the first statement that it cannot read. A fault there is reported when the file is read.
        """
        budget = Budget(_SECONDS_TO_FORESEE)
        for statement in statements:
            if statement.data == "const" and (name := name_of(statement.children[0])) in constants:
                self._scope[name] = self.constants[name] = constants[name]
                continue
            try:
                with budget.enforced():
                    self._read(statement)
            except (InputError, GaveUp):
                return
            finally:
                self._source.located(statement, arrays.check_size, self._scalars)
                self._source.located(statement, check_work, self._expressions.work)

    def _read(self, statement: Any) -> None:
        getattr(self, f"_on_{statement.data}")(*statement.children)

    def read(self, statements: list[Any]) -> Definition:
        for statement in statements:
            self._read(statement)
        for name in self._overrides.keys() - self.constants.keys():
            advice = did_you_mean(name, self.constants) or f"it has {', '.join(self.constants) or 'none'}"
            raise InputError(f"{self._source.name} has no `const {name}` to set: {advice}")
        end = len(self._source.text.rstrip())
        if "hypothesis" not in self._formulas:
            raise self._source.error(end, "there is no hypothesis: add one, such as `hypothesis: x >= a`")
        if not self._declarations[INPUT]:
            raise self._source.error(0, "there is no input: declare one, such as `input x`")
        title = re.match(r"[\s\ufeff]*#+([^\n]*)", self._source.text)
        definition = Definition(
            tuple(self._declarations[INPUT]),
            tuple(self._declarations[PARAM]),
            self._formulas["hypothesis"][1],
            self._formulas["neighborhood"][1] if "neighborhood" in self._formulas else None,
            build.and_(*self._domains[INPUT]),
            build.and_(*self._domains[PARAM]),
            printable(title.group(1).replace("\t", " ").strip()) if title else "",
        )
        if definition.neighborhood is not None:
            self._check_moves(definition, *self._formulas["neighborhood"])
        token, body = self._formulas["hypothesis"]
        if token == "value":
            return subgraph(definition, body)
        return replace(definition, statement="loss") if token == "loss" else definition

    def _new_name(self, token: Token) -> str:
        name = self._expressions.new_name(token)
        if name.endswith("'"):
            raise self._source.error(token, "a prime marks a moved input: declare the name without it")
        if name in self._scope:
            raise self._source.error(token, f"`{name}` is already declared: choose another name")
        return name

    def _only(self, roles: int, value: Array, tree: Tree[Token], rule: str) -> Array:
        others = VARIABLE & ~(roles | OPEN)
        for node in arrays.flat(value):
            if node.flags & others:
                for variable in free_variables(node, others):
                    names = tree.scan_values(lambda token: isinstance(token, Token) and token.type == "NAME")
                    place = {name_of(token): token for token in reversed(list(names))}.get(
                        variable.value[0], tree
                    )
                    raise self._source.error(place, f"{rule}, not {_KINDS[variable.flags]} `{variable.name}`")
        return value

    def _on_const(self, token: Token, _: Token, tree: Tree[Token]) -> None:
        name = self._new_name(token)
        if name in self._overrides:
            value = self._given(name, self._overrides[name])
        else:
            value = self._only(
                0, self._expressions.term(tree, self._scope), tree, "a constant holds only numbers"
            )
        self._scope[name] = self.constants[name] = value

    def _given(self, name: str, value: Any, depth: int = 0) -> Array:
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, Node) and value.flags == OPEN:
            return value
        if isinstance(value, str):
            source = Source(value, f"<the value of {name}>")
            return self._expressions.for_text(source).term(parse_tree(source, "expr"), self.constants)
        try:
            if isinstance(value, list | tuple) and depth < limits.SHALLOW:
                return arrays.stack([self._given(name, item, depth + 1) for item in value])
            return build.num(exact_number(value))
        except (UnplacedError, InputError) as problem:
            raise InputError(f"cannot set `{name}`: {problem}") from None

    def _on_input(self, declarations: Any, domain: Tree[Token] | None) -> None:
        self._declare(INPUT, declarations, domain, "the `where` of inputs may hold only inputs")

    def _on_param(self, declarations: Any, domain: Tree[Token] | None) -> None:
        self._declare(PARAM, declarations, domain, "the `where` of parameters may hold only parameters")

    def _declare(self, role: int, declarations: Any, domain: Tree[Token] | None, rule: str) -> None:
        for tree in declarations.children:
            name = self._new_name(tree.children[0])
            if tree.data == "column":
                declared = Declared(Declaration(name, column=self._heading(tree.children[1])))
            else:
                declared = self._expressions.declared(tree, self._scope)
            declaration = declared.declaration
            self._scalars += declared.size
            self._source.located(tree, arrays.check_size, self._scalars)
            self._declarations[role].append(declaration)
            self._scope[name] = declared.array(declaration.variables(role))
            if role == INPUT and self._has_primes:
                self._scope[name + "'"] = declared.array(declaration.primed.variables(BOUND))
        if domain is not None:
            self._domains[role].append(
                self._only(role, self._expressions.formula(domain, self._scope), domain, rule)
            )

    def _heading(self, token: Token) -> str:
        try:
            return str(json.loads(token, strict=False))
        except ValueError:
            raise self._source.error(token, "in the name of a column, write a backslash twice") from None

    def _on_def(self, token: Token, arguments: Any, _: Token, body: Tree[Token]) -> None:
        name = self._new_name(token)
        names = [self._expressions.new_name(argument) for argument in arguments.children] if arguments else []
        if len(set(names)) < len(names):
            raise self._source.error(token, f"`{name}` has two arguments of one name: rename one")
        used = self._check_names(name, names, body)
        self._written_out[name] = sum(self._written_out.get(other, 1) for other in used) + 1
        if self._written_out[name] > limits.WRITTEN_OUT and not self._printed:
            message = f"written out, `{name}` is longer than the limit of {limits.WRITTEN_OUT:,} symbols"
            raise self._source.error(token, message, LimitError)
        if arguments is None:
            self._scope[name] = self._expressions.value(body, self._scope)
        else:
            self._scope[name] = Function(
                names, body, {other: self._scope[other] for other in used if other in self._scope}
            )

    def _check_names(self, name: str, arguments: list[str], body: Tree[Token]) -> list[str]:
        """The names that a `def` uses. Checked here, since its body is read only when it is called."""
        local, used = {*arguments, *KEYWORDS, "root"}, []
        for tree in body.iter_subtrees_topdown():
            tokens = [child for child in tree.children if isinstance(child, Token) and child.type in _NAMES]
            if tree.data in ("declaration", "loop"):
                local.update(map(name_of, tokens))
            elif tree.data != "call" or tokens[0] not in UNRESERVED or tokens[0] in {*self._scope, name}:
                used += tokens
        for token in used:
            if name_of(token) not in local and name_of(token) not in self._scope:
                if name_of(token) == name:
                    raise self._source.error(
                        token, f"`{name}` uses itself: write a loop, as there is no recursion"
                    )
                raise self._expressions.unknown(token, {**self._scope, **dict.fromkeys(arguments)})
        return [name_of(token) for token in used if name_of(token) not in arguments]

    def _on_hypothesis(self, token: Token, tree: Tree[Token]) -> None:
        if "hypothesis" in self._formulas and "value" in (token, first := self._formulas["hypothesis"][0]):
            raise self._source.error(token, f"there is already a {first}: a file has only one of the two")
        self._state("hypothesis", token, tree, INPUT | PARAM, f"a {token} holds only inputs and parameters")

    def _on_neighborhood(self, token: Token, tree: Tree[Token]) -> None:
        self._state(
            "neighborhood", token, tree, INPUT | BOUND, "a neighborhood holds only inputs and constants"
        )

    def _state(self, kind: str, token: Token, tree: Tree[Token], roles: int, rule: str) -> None:
        if kind in self._formulas:
            first = self._formulas[kind][0]
            raise self._source.error(token, f"there is already a {first}: join the two with `and` or `or`")
        body = (self._expressions.term if token == "value" else self._expressions.formula)(tree, self._scope)
        if not isinstance(body, Node):
            raise self._source.error(tree, f"a value is one number, not {arrays.describe(body)}")
        self._formulas[kind] = token, self._only(roles, body, tree, rule)

    def _check_moves(self, definition: Definition, token: Token, neighborhood: Node) -> None:
        nodes = [neighborhood, *dict.fromkeys(self._expressions.multiplied_by_zero)]
        mentioned = {variable for node in nodes for variable in free_variables(node, BOUND)}
        for moved, original in zip(definition.moved, definition.inputs):
            if moved not in mentioned:
                new, old = moved.name, original.name
                raise self._source.error(
                    token,
                    f"the neighborhood does not mention `{new}`, so it could move anywhere: add "
                    f"`and {new} = {old}` to keep it fixed, or a range such as `and abs({new} - {old}) <= 1`",
                )
