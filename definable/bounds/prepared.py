"""A class as the routes see it: one formula, with its normal forms made on demand and kept."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from definable import theorems
from definable.analysis.choices import listed_values
from definable.analysis.form import class_form
from definable.analysis.hypothesis import with_products
from definable.analysis.listed_inputs import with_interpolated_inputs
from definable.analysis.renaming import renamed_inputs, with_renamed_inputs, with_solved_parameters
from definable.errors import TooLarge
from definable.logic.domains import guarded
from definable.reason import Phrase, Reason, clauses, listing, phrase
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import PARAM, VARIABLE, Node, Op, postorder
from definable.syntax.scope import check_rewriting
from definable.syntax.walk import atoms, conjuncts, is_mixed

T = TypeVar("T")

_FEW_TESTS, _LARGEST_CHANGED = 4, 2_000


def _input_changes(old: Definition) -> Phrase:
    changes = (phrase("{} now stands for the old {}", x, term) for x, term in renamed_inputs(old).items())
    return phrase(
        "at the point and at its moves, {}. Each g is the inverse of that function", listing(changes)
    )


def _listed_inputs(old: Definition) -> Phrase:
    values = listed_values(old.input_domain).items()
    return clauses(phrase("the values of {} are {}", x, listing(each)) for x, each in values)


def _parameter_equations(old: Definition) -> Phrase:
    equations = (part for part in conjuncts(old.parameter_domain) if part.op is Op.EQ)
    return phrase("the parameters that are gone are replaced by their solutions from {}", listing(equations))


_CHANGES = (
    (with_renamed_inputs, "in other coordinates of the inputs", theorems.INPUT_COORDINATES, _input_changes),
    (with_interpolated_inputs, "on the listed values of the inputs", theorems.INTERPOLATION, _listed_inputs),
    (with_solved_parameters, "for the allowed parameters", theorems.PARAMETER_WHERE, _parameter_equations),
)


class Prepared:
    """Only upper bounds may use `formula`: it ignores the `where` of the parameters and unmoved inputs."""

    def __init__(self, label: Node | None, definition: Definition | None = None) -> None:
        self.definition = definition  # None for a bare formula, such as one case of a class
        self._label = label  # None for that of the definition, which is built only if a route asks
        self.step: Reason | None = None  # why a spelling in other terms has the labelings of the class
        self._kept: dict[Callable[..., Any], Any] = {}

    @cached_property
    def label(self) -> Node:
        """Φ(x, a), strategic if there is a neighborhood."""
        if self._label is not None:
            return self._label
        assert self.definition is not None
        return class_form(self.definition).label_with(self.definition.hypothesis)

    @cached_property
    def formula(self) -> Node:
        """A formula with at least as many labelings as `label`."""
        return _without_fixed_parts(self.label)

    @cached_property
    def steps(self) -> tuple[Reason, ...]:
        """Why `formula` has at least the labelings of `label`."""
        claim = (
            "the outermost parts without parameters only fix the labels of some points, "
            "and dropping them leaves"
        )
        step = Reason(claim, formula=self.formula, by=theorems.FIXED_LABELS, leads=True)
        return (step,) * (self.formula is not self.label)

    @cached_property
    def spellings(self) -> list[Prepared]:
        """The class with its hypothesis simplified, with products of tests, and as written.

        The written one is left out if the simplified one has only a few polynomial tests.
        """
        if self.definition is None:
            return [self]
        plain = class_form(self.definition).plain
        definitions = [plain, with_products(plain)]
        if plain is not self.definition and not _is_elementary(plain.hypothesis):
            definitions.append(self.definition)
        distinct = {definition.hypothesis: definition for definition in definitions}.values()
        found = [self if definition is self.definition else prepare(definition) for definition in distinct]
        for change, where, by, described in _CHANGES if found[0].size <= _LARGEST_CHANGED else ():
            # Solving an equation hides what it says about signs, so the simplification goes first.
            start = plain if change is with_solved_parameters else self.definition
            if (changed := change(start)) is not start:
                found.append(prepare(class_form(changed).plain))
                found[-1].step = Reason(
                    f"{where}, the label is this formula",
                    formula=class_form(changed).label,
                    by=by,
                    objects=(described(self.definition),),
                    leads=True,
                )
        return found

    @cached_property
    def size(self) -> int:
        """The number of distinct nodes in `formula`. Ask before doing anything worse than linear."""
        return len(self._nodes)

    @cached_property
    def parameters(self) -> tuple[Node, ...]:
        """The parameters that occur."""
        return tuple(node for node in self._nodes if node.op is Op.VAR and node.flags & PARAM)

    @cached_property
    def guarded(self) -> Node:
        """`formula` with each domain as a test of its own, so that its terms may be multiplied out."""
        return check_rewriting(guarded(self.formula), self.formula)

    @cached_property
    def _nodes(self) -> list[Node]:
        return postorder(self.formula)

    def shared(self, analysis: Callable[[Prepared], T]) -> T:
        """`analysis(self)`, worked out once for all the routes that ask, even if it proves too large."""
        if analysis not in self._kept:
            try:
                self._kept[analysis] = analysis(self)
            except TooLarge as error:
                self._kept[analysis] = error
        if isinstance(self._kept[analysis], TooLarge):
            raise self._kept[analysis]
        return self._kept[analysis]


def prepare(definition: Definition) -> Prepared:
    """The class with its hypothesis as written. The routes read its `spellings`."""
    return Prepared(None, definition)


def _is_elementary(formula: Node) -> bool:
    tests = atoms(formula)
    return not formula.flags & ~VARIABLE and len(tests) <= _FEW_TESTS and all(map(is_mixed, tests))


def _without_fixed_parts(formula: Node) -> Node:
    """Drop the outermost conjuncts, or disjuncts, without parameters: they only fix some points' labels.

    A part without inputs must stay: `b >= 0 and a*x >= 0` has more labelings than `a*x >= 0`.
    """
    if not formula.flags & PARAM:
        return build.TRUE
    if formula.op is Op.NOT:
        return build.not_(_without_fixed_parts(formula.body))
    if formula.op not in (Op.AND, Op.OR):
        return formula
    kept = [part for part in formula.args if part.flags & PARAM]
    return _without_fixed_parts(kept[0]) if len(kept) == 1 else build.rebuild(formula, kept)
