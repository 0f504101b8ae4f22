"""Classes with one parameter: the rule of the line, with inputs and parameters exchanged."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.analysis.facts import Facts
from definable.bounds.growth import BinomialSum
from definable.bounds.outcome import Bound
from definable.bounds.prepared import Prepared
from definable.bounds.structural.normal_form.case_facts import CaseFacts
from definable.bounds.structural.normal_form.substitution import Normaliser, Style
from definable.bounds.structural.normal_form.switches import least_bound
from definable.bounds.structural.rules.line import Changes, changes_along, feature_of
from definable.errors import TooLarge
from definable.logic.domains import defined
from definable.reason import Phrase, Reason, phrase
from definable.syntax import build
from definable.syntax.nodes import INPUT, PARAM, QUANTIFIER, VARIABLE, Node, Op, postorder
from definable.syntax.walk import atoms, conjuncts, free_variables, substitute

_MOST_NODES, _MOST_TERMS = 2_000, 4


def one_parameter(prepared: Prepared) -> Bound | None:
    if prepared.size > _MOST_NODES or prepared.formula.flags & QUANTIFIER:
        return None
    return least_bound(_along(term, prepared) for term in _sole_terms(prepared))


def _sole_terms(prepared: Prepared) -> list[Node]:
    """The terms of the parameters alone outside which no parameter occurs, the largest first."""
    terms = [
        node for node in postorder(prepared.formula) if node.flags & VARIABLE == PARAM and not node.is_formula
    ]
    if len(prepared.parameters) > 1:  # only an operation can hold them all
        terms = [
            term for term in terms if len(term.args) and len(free_variables(term)) == len(prepared.parameters)
        ]
    stand_in = build.fresh("s", INPUT)
    sole = (term for term in terms[::-1] if not substitute(prepared.formula, {term: stand_in}).flags & PARAM)
    return [term for term, _ in zip(sole, range(_MOST_TERMS))]


def _along(term: Node, prepared: Prepared) -> Bound | None:
    definition = prepared.definition
    rows, allowed = (
        (definition.input_domain, definition.parameter_domain) if definition else (build.TRUE,) * 2
    )
    inputs, line = free_variables(build.and_(prepared.formula, rows), INPUT), build.fresh("s", INPUT)
    exchanged = dict(zip(inputs, build.fresh_copies(inputs, PARAM))) | {term: line}
    known = Facts.of(allowed)
    limits = [substitute(part, exchanged) for part in conjuncts(allowed)]
    domain = build.and_(substitute(rows, exchanged), *[part for part in limits if not part.flags & PARAM])
    facts = CaseFacts().assuming(conjuncts(Normaliser(Style.CASES, CaseFacts()).formula(domain))).copy()
    facts.add(Poly.generator(line), known.term_signs(term))
    options = _changes(substitute(prepared.formula, exchanged), facts)
    if (best := min(options, key=lambda option: option[0].words.changes, default=None)) is None:
        return None
    (found, rewriting), changes = best, best[0].words.changes
    is_total = known.simplified(defined(term)) is build.TRUE
    growth = BinomialSum(1, changes, int(not is_total)) if changes else BinomialSum(1)
    aliases = tuple((copy, old) for old, copy in exchanged.items() if old.op is Op.VAR)
    roles = (
        phrase("the parameters occur only through {}", term),
        *[phrase("it is written {}", line)] * (term.op is not Op.VAR),
        Phrase(
            "in the next steps the roles are exchanged: that term runs along the line, and the "
            "inputs are fixed like parameters"
        ),
    )
    setting = Reason(
        "fix one point, and read its label as a function of the parameters",
        objects=roles,
        leads=True,
        aliases=aliases,
    )
    claim = "no sequence of labels is lost in passing to this formula"
    step = Reason(claim, formula=found.formula, steps=rewriting, by=theorems.NORMAL_FORM, leads=True)
    # The normal form may read the term only through a function of it, and the changes are counted along that.
    s = substitute(found.along.to_node(), {line: term})
    shown = phrase(
        f"s is {{}}, which {'is always defined' if is_total else 'may be undefined'}, and c = {changes}", s
    )
    steps = (*prepared.steps, setting, step, *found.steps)
    return Bound(
        Reason(f"Π(m) ≤ {growth}", steps=steps, by=theorems.ONE_PARAMETER, objects=(shown,)), growth=growth
    )


def _changes(formula: Node, facts: CaseFacts) -> Iterator[tuple[Changes, tuple[Reason, ...]]]:
    """A bound from each normal form that gives one, and the steps to that form."""
    wanted = {Style.CASES}
    for style in filter(wanted.__contains__, Style):
        normaliser = Normaliser(style, facts)
        with suppress(TooLarge):
            normal = normaliser.formula(formula)
            if (along := feature_of(atoms(normal))) is not None and (
                found := changes_along(normal, along, facts)
            ):
                yield found, normaliser.take_steps()
        wanted |= normaliser.other_styles
