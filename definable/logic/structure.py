"""Which structure a formula is definable in, and the shape of its quantifiers."""

from __future__ import annotations

from enum import Enum

from definable.logic.domains import explicit_domains
from definable.logic.normal import prenex
from definable.syntax.increasing import BEYOND_EXP, INCREASING
from definable.syntax.nodes import QUANTIFIER, TRANSCENDENTAL, WILD, WILDS, Node, Op, is_radical, postorder


class Structure(Enum):
    REAL = "R"
    EXPONENTIAL = "R_exp"
    PFAFFIAN = "Pfaffian"
    NOT_TAME = "not tame"


def structure_of(formula: Node) -> Structure:
    """The smallest one that has all its functions. Any real constant, such as `sin(1)`, is allowed in R."""
    terms = [node for node in postorder(formula, within=TRANSCENDENTAL) if not node.is_closed]
    if any(term.op in WILDS for term in terms):
        return Structure.NOT_TAME
    if any(term.op in BEYOND_EXP for term in terms):
        return Structure.PFAFFIAN
    exponentials = {Op.LOG, *INCREASING}
    if any(term.op in exponentials or (term.op is Op.RPOW and not is_radical(term)) for term in terms):
        return Structure.EXPONENTIAL
    return Structure.REAL


def wild_terms(formula: Node) -> list[Node]:
    """The uses of sin, cos and floor on a variable."""
    return [node for node in postorder(formula, within=WILD) if node.op in WILDS and not node.is_closed]


def quantifier_shape(formula: Node) -> str:
    """The blocks of its prenex form, such as "∃∀", or "" for none. Functions need no quantifier."""
    if not formula.flags & QUANTIFIER:
        return ""
    return prenex(explicit_domains(formula, keep=lambda term: not term.flags & QUANTIFIER)).shape
