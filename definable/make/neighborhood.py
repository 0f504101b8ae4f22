"""Neighborhoods as rules that combine with `&`, and are written out once the inputs are known."""

from __future__ import annotations

import numbers
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from definable.algebra.reals import to_node
from definable.analysis.neighborhood.coordinates import Coordinates
from definable.analysis.neighborhood.parts import ColumnBound
from definable.analysis.neighborhood.unbudgeted import unbudgeted
from definable.classes.manipulation import Moves, read_move_text
from definable.document.blocks import Block, Code
from definable.document.shown import Shown
from definable.document.wording import did_you_mean
from definable.errors import InputError
from definable.logic.evaluate import approximate
from definable.make.from_sympy import read_sympy_move
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import BOUND, Node
from definable.syntax.walk import free_variables
from definable.tables.names import InputNames, column_declarations
from definable.tables.raw_columns import RawColumn

Features = tuple[str | int, ...] | None  # None means all


@dataclass(frozen=True, repr=False)
class PerRow:
    """A budget that each row holds in a column of its own."""

    column: str

    def __repr__(self) -> str:
        return f"per_row({self.column!r})"


def read_features(given: Any) -> Features:
    """Names and positions, alone or in lists."""
    if given is None or type(given) is int:
        return None if given is None else (given,)
    if isinstance(given, str):
        return (str(given),)
    if isinstance(given, numbers.Integral) and not isinstance(given, bool):
        return (int(given),)
    if not isinstance(given, Iterable) or isinstance(given, set | frozenset | bytes):
        raise InputError(f"give features as names or positions from 0, alone or in a list, not {given!r:.40}")
    return tuple(feature for item in given for feature in read_features(item) or ())


class RangeEnd(NamedTuple):
    """A bound that widens to take in the row's own value."""

    place: int
    value: Fraction
    is_lower: bool

    def formula(self, at: Coordinates) -> Node:
        end = (build.min_ if self.is_lower else build.max_)(build.num(self.value), at.inputs[self.place])
        return ColumnBound((self.place,), end, self.is_lower).formula(at)


class MoveDraft:
    """What the rules have said so far about the moves of one class's inputs. Places count from 0."""

    def __init__(self, definition: Definition, budgets: Sequence[str], columns: Sequence[RawColumn]) -> None:
        self.definition = _with_columns(definition, budgets)
        self.old, self.new = self.definition.inputs, self.definition.moved
        self.at = Coordinates(self.old, self.new)
        self.budget_places = list(dict.fromkeys(self._find(name)[0] for name in budgets))
        self.columns = [*columns, *[RawColumn()] * (len(self.old) - len(columns))]
        # These stay unless a rule names them: text, and the columns that an imported model drops.
        self.set_aside = [place for place, column in enumerate(self.columns) if not column.is_quantity]
        self.formulas: list[Node | RangeEnd] = []
        self.listed: set[int] = (
            set()
        )  # the places whose lists of values make the ends of their ranges needless
        self.limited: set[int] = set()  # the places that some rule gives a range to
        self.has_budget = False
        self.lows: dict[int, list[Fraction]] = {}
        self.highs: dict[int, list[Fraction]] = {}
        self.reaches: dict[int, list[Fraction]] = {}  # the longest steps that balls allow

    @cached_property
    def _names(self) -> InputNames:
        return InputNames(self.definition)

    def quantities(self, features: Features, rule: str) -> list[int]:
        """The places of features that a rule measures or compares, which text does not allow."""
        places = self.places(features)
        if text := [self.old[place].name for place in places if self.columns[place].is_text]:
            raise InputError(
                f"`{rule}` needs numbers, but `{text[0]}` is a category of text: let it change with `free`, "
                "or with `ordered` and its `levels`"
            )
        return places

    def places(self, features: Features) -> list[int]:
        if features is None:
            skipped = {*self.budget_places, *self.set_aside}
            return [place for place in range(len(self.old)) if place not in skipped]
        places = [place for feature in features for place in self._find(feature)]
        if len(set(places)) < len(places):
            raise InputError(f"a feature occurs twice in {list(features)!r:.80}: name each once")
        return places

    def _find(self, feature: str | int) -> list[int]:
        if isinstance(feature, int):
            if not 0 <= feature < len(self.old):
                raise InputError(
                    f"there is no feature {feature}: positions run from 0 to {len(self.old) - 1}"
                )
            return [feature]
        found = self._names.find(feature)
        if not found:
            declared = ", ".join(map(str, self.definition.input_declarations[:8]))
            advice = did_you_mean(feature, self._names.places) or f"the inputs are {declared}"
            raise InputError(f"there is no feature `{feature}`: {advice}")
        return found

    def limit(self, places: Iterable[int], *formulas: Node | RangeEnd) -> None:
        self.limited.update(places)
        self.formulas += formulas

    def amount(self, budget: Any) -> Node:
        """A budget, which is a value or `PerRow`, as a term of the row."""
        return self.old[self._find(budget.column)[0]] if isinstance(budget, PerRow) else to_node(budget)

    def charge(self, places: Iterable[int], cost: Node, budget: Any) -> None:
        """Keep a cost within a budget, or with None only price the moves."""
        self.limit(places, unbudgeted(cost) if budget is None else build.le(cost, self.amount(budget)))
        self.has_budget = True

    def read(self, given: Any, is_formula: bool) -> tuple[list[int], Node]:
        """Text or a sympy expression, with the places whose moves it mentions."""
        reader = read_move_text if isinstance(given, str) else read_sympy_move
        node = reader(self.definition, given, is_formula)
        mentioned = set(free_variables(node, BOUND))
        return [place for place, variable in enumerate(self.new) if variable in mentioned], node


def _with_columns(definition: Definition, names: Sequence[str]) -> Definition:
    if not names:
        return definition
    known, inputs = InputNames(definition), definition.input_declarations
    others = {each.name for each in (*definition.parameter_declarations, *(d for d in inputs if d.shape))}
    for name in others.intersection(names):
        raise InputError(f"`{name}` names an array or a parameter: give the budget's column another name")
    added = column_declarations(
        [name for name in names if not known.has_column(name)], others | {each.name for each in inputs}
    )
    return replace(definition, input_declarations=inputs + added)


@dataclass(frozen=True)
class Rule:
    text: str
    write: Callable[
        ..., None
    ]  # takes a `MoveDraft` and the arguments; a module's function, so that it pickles
    arguments: tuple[Any, ...]
    stage: int = 0  # a rule may read what those of earlier stages wrote


@dataclass(frozen=True, repr=False)
class Neighborhood(Moves, Shown):
    """The moves that satisfy all of some rules. Join rules with `&`, and give the result to `under`.

    No feature moves freely by omission. With a budget, such as `ball`, a feature that no rule limits stays as
    it is. Without one, such a feature is an error.

    Example:
        >>> definable.ball(1) & definable.immutable("age")
        ball(1, 2) & immutable(['age'])
    """

    rules: tuple[Rule, ...]

    @property
    def budget_columns(self) -> list[str]:
        """The columns that hold a budget for each row."""
        budgets = [item for rule in self.rules for item in rule.arguments if isinstance(item, PerRow)]
        return list(dict.fromkeys(budget.column for budget in budgets))

    def applied_to(self, definition: Definition, columns: Sequence[RawColumn] = ()) -> Definition:
        sheet = MoveDraft(definition, self.budget_columns, columns)
        for rule in sorted(self.rules, key=lambda rule: rule.stage):
            rule.write(sheet, *rule.arguments)
        rest = [place for place in sheet.places(None) if place not in sheet.limited]
        if rest and not sheet.has_budget:
            name = sheet.old[rest[0]].name
            raise InputError(
                f"nothing limits how far `{name}` moves: add a budget such as `& ball(1)`, "
                f'or `& immutable("{name}")`, or `& free("{name}")` to let it move anywhere'
            )
        rest += [place for place in sheet.set_aside if place not in sheet.limited]
        staying = [build.eq(sheet.new[place], sheet.old[place]) for place in (*rest, *sheet.budget_places)]
        formulas = [
            rule if isinstance(rule, Node) else rule.formula(sheet.at)
            for rule in sheet.formulas
            if isinstance(rule, Node) or rule.place not in sheet.listed
        ]
        return replace(sheet.definition, neighborhood=build.and_(*formulas, *staying))

    def __and__(self, other: Any) -> Neighborhood:
        return Neighborhood(self.rules + (other if isinstance(other, Neighborhood) else moves(other)).rules)

    def __rand__(self, other: Any) -> Neighborhood:
        return moves(other) & self

    def __bool__(self) -> bool:
        raise InputError("combine neighborhoods with `&`: `and` and `or` would keep only one of them")

    def __repr__(self) -> str:
        return " & ".join(rule.text for rule in self.rules)

    __str__ = __repr__

    def blocks(self) -> list[Block]:
        return [Code(repr(self))]


def single_rule(name: str, write: Callable[..., None], *arguments: Any, stage: int = 0) -> Neighborhood:
    shown = re.sub(r"(, None)+$", "", ", ".join(map(_shown, arguments)))
    return Neighborhood((Rule(f"{name}({shown})", write, arguments, stage),))


def _shown(argument: Any) -> str:
    if isinstance(argument, tuple):
        return f"[{', '.join([*map(_shown, argument[:4]), *['…'] * (len(argument) > 4)])}]"
    if isinstance(argument, Fraction):
        return f"{approximate(argument):g}"
    return f"{argument!r:.60}"


def moves(formula: Any) -> Neighborhood:
    """Allow the moves that satisfy any formula.

    Args:
        formula: Text or a sympy formula, over the inputs and their primed copies.

    Returns:
        A rule. Beside `&` and in `under`, plain text does the same.

    Example:
        >>> h = definable.halfspaces(1).at(w=[1], b=-3)
        >>> h.under(definable.moves("x <= x' <= 2*x")).predict([[1], [2]]).tolist()
        [False, True]
    """
    return single_rule("moves", _write_formula, expression(formula))


def expression(given: Any) -> Any:
    if not isinstance(given, str) and not hasattr(given, "free_symbols"):
        raise InputError(f"expected the text of a formula or a sympy expression, not {type(given).__name__}")
    return given


def _write_formula(sheet: MoveDraft, formula: Any) -> None:
    sheet.limit(*sheet.read(formula, is_formula=True))
