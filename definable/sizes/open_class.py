"""A class with open sizes, as the routes for all sizes read it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from definable.language.formula_file import FormulaFile
from definable.logic.strategic import label_formula
from definable.sizes.exact.formulas import with_domains
from definable.sizes.exact.knowledge import Knowledge
from definable.sizes.exact.normal_form import normal_form, without_names
from definable.syntax import build
from definable.syntax.nodes import INPUT, PARAM, QUANTIFIER, Node, Op


@dataclass(frozen=True)
class OpenClass:
    """Each free index of the label has one fixed value, and a bound holds whatever those are."""

    label: Node
    known: Knowledge
    domain: Node  # of the inputs and the parameters

    @staticmethod
    def read(file: FormulaFile, sizes: Sequence[str]) -> OpenClass:
        definition = file.read_open(sizes)
        written = build.and_(definition.input_domain, definition.parameter_domain)
        domain = normal_form(with_domains(written), Knowledge())
        return OpenClass(with_domains(label_formula(definition)), Knowledge().assuming(domain), domain)

    def with_label(self, label: Node) -> OpenClass:
        return replace(self, label=label)

    @cached_property
    def spellings(self) -> list[Core]:
        """The normal form, that with ∃ inside the disjunctions, and the formula as it is written."""
        normal = normal_form(self.label, self.known)
        inside = normal_form(normal, self.known, distributes=True) if normal.flags & QUANTIFIER else normal
        labels = normal, inside, without_names(self.label, self.known)
        return [_core(self.with_label(label)) for label in dict.fromkeys(labels)]


class Core(NamedTuple):
    """A class without the outer parts that read no parameter, or no input."""

    family: OpenClass
    added: int  # how many hypotheses the parts without inputs add
    are_constant: bool  # whether those give all the points that matter one label


def _core(family: OpenClass) -> Core:
    label, known, added, are_constant = family.label, family.known, 0, True
    while label.op in (Op.AND, Op.OR):
        fixed = [part for part in label.args if not part.flags & PARAM]
        kept = [part for part in label.args if part.flags & PARAM and part.flags & INPUT]
        if not 0 < len(kept) < len(label.args):
            break
        are_constant = are_constant and not (fixed and added)
        added += len(fixed) + len(kept) < len(label.args)
        known = known.assuming(*fixed) if label.op is Op.AND else known
        label = build.rebuild(label, kept)
    return Core(OpenClass(label, known, family.domain), added, are_constant)
