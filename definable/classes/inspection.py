"""What kind of formula a class has: its structure, quantifiers, normal form, format and degree."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from definable.document.blocks import Block, Heading, Paragraph, Table
from definable.document.formulas import formula_block
from definable.document.shown import Shown
from definable.document.wording import counted
from definable.logic.format_degree import ExistentialForm, existential_form
from definable.logic.strategic import label_formula
from definable.logic.structure import Structure, quantifier_shape, structure_of, wild_terms
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import Node
from definable.syntax.printer import brief, show

_SHAPES = {"": "none", "∃": "∃ (existential)", "∀": "∀ (universal)"}


@dataclass(frozen=True, repr=False)
class Inspection(Shown):
    """What kind of formula a class has. `HypothesisClass.inspect` returns it.

    Attributes:
        structure: The least structure that defines the formula, such as R or R_exp.
        quantifiers: The blocks of quantifiers from the outside in, such as "∃" or "∀∃".
        inputs: The number of scalar inputs.
        parameters: The number of scalar parameters.
        format: The format of the existential normal form, or None if there is none.
        degree: The degree of that normal form, or None.
        base: The same for the class without manipulation, or None if it has no neighborhood.

    Example:
        >>> found = definable.load("halfspace-l2").inspect()
        >>> found.inputs, found.parameters, found.base.quantifiers
        (2, 3, '')
    """

    definition: Definition
    formula: Node  # the strategic formula, if there is a neighborhood
    structure: Structure
    quantifiers: str
    normal_form: ExistentialForm | None
    complemented: bool  # the formula is universal, and the normal form is that of its negation
    base: Inspection | None

    @property
    def inputs(self) -> int:
        return len(self.definition.inputs)

    @property
    def parameters(self) -> int:
        return len(self.definition.parameters)

    @property
    def format(self) -> int | None:
        return self.normal_form.format if self.normal_form else None

    @property
    def degree(self) -> int | None:
        return self.normal_form.degree if self.normal_form else None

    @property
    def why_no_normal_form(self) -> str | None:
        if self.normal_form:
            return None
        if wild := wild_terms(self.formula):
            return f"{brief(wild[0], self.definition)} is not tame"
        return "it is defined for existential formulas, and this one needs both ∃ and ∀"

    def to_json(self) -> dict[str, Any]:
        result = {
            "inputs": self.inputs,
            "parameters": self.parameters,
            "structure": self.structure.value,
            "quantifiers": self.quantifiers,
            "formula": show(self.formula, self.definition),
            "normal_form": self.normal_form and show(self.normal_form.formula, self.definition),
            "normal_form_of": "the negation" if self.complemented else "the formula",
            "format": self.format,
            "degree": self.degree,
        }
        result |= {} if self.normal_form else {"reason": self.why_no_normal_form}
        return result | ({"base": self.base.to_json()} if self.base else {})

    def _column(self) -> list[str]:
        numbers = ["none" if value is None else f"{value:,}" for value in (self.format, self.degree)]
        shape = _SHAPES.get(self.quantifiers, self.quantifiers)
        return [f"{self.inputs:,}", f"{self.parameters:,}", self.structure.value, shape, *numbers]

    def blocks(self) -> list[Block]:
        names = ["inputs", "parameters", "structure", "quantifiers", "format", "degree"]
        header = ["", "strategic class", "base class"] if self.base else ["", ""]
        columns = [self._column(), *([self.base._column()] if self.base else [])]
        return [
            Table(header, list(zip(names, *columns))),
            Heading("The strategic formula" if self.base else "The formula", 2),
            formula_block(self.formula, self.definition),
            Heading("Existential normal form" + " of its negation" * self.complemented, 2),
            *self.normal_form_blocks(),
        ]

    def normal_form_blocks(self) -> list[Block]:
        if (form := self.normal_form) is None:
            return [Paragraph(f"There is none: {self.why_no_normal_form}.")]
        bound, polynomial, count = len(form.witnesses), sum(form.degrees), len(form.degrees)
        size = f"Format {form.format:,} = {form.free:,} free + {bound:,} bound variables"
        degree = f"Degree {form.degree:,} = the total degree of {counted(count, 'polynomial')}"
        if graphs := len(form.graphs):
            size += f" + {form.format - form.free - bound:,} for {counted(graphs, 'atom')} z = g(w)"
            size += ", where g is no polynomial"
            degree += f" ({polynomial:,}) + {form.degree - polynomial:,} for those atoms"
        negation = " Negating every hypothesis leaves all bounds as they are." * self.complemented
        return [formula_block(form.formula, self.definition), Paragraph(f"{size}. {degree}.{negation}")]

    def __repr__(self) -> str:
        return f"<Inspection: {self.structure.value}, format {self.format}, degree {self.degree}>"


def inspect_class(definition: Definition) -> Inspection:
    formula = label_formula(definition)
    shape = quantifier_shape(formula)
    free = len(definition.inputs) + len(definition.parameters)
    form = existential_form(build.not_(formula) if shape == "∀" else formula, free)
    base = None if definition.neighborhood is None else inspect_class(definition.base)
    return Inspection(definition, formula, structure_of(formula), shape, form, shape == "∀", base)
