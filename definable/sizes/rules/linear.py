"""One test that lies in a space of few functions, and conjunctions of chains or of halfspaces."""

from __future__ import annotations

from fractions import Fraction

from definable import theorems
from definable.algebra.polynomials import Poly
from definable.logic.signs import NON_ZERO, WHEN_TRUE
from definable.runtime.methods import Declined
from definable.sizes.counts import ONE, add_up, copies, larger
from definable.sizes.exact.expansion import expanded
from definable.sizes.exact.formulas import INEQUALITIES, Conjunct, conjunction, conjuncts, negation
from definable.sizes.exact.knowledge import Knowledge
from definable.sizes.open_class import OpenClass
from definable.sizes.outcome import Bounder, OpenBound, Weights, least
from definable.sizes.rules.spans import POINT, Ray, family_of, rank, rays, separated, size_of_families
from definable.syntax import build, indexed
from definable.syntax.indexed import ROLES, free_indices
from definable.syntax.nodes import INPUT, PARAM, Node, Op
from definable.syntax.walk import atoms


def linear(family: OpenClass) -> OpenBound | Declined:
    test = family.label.body if family.label.op is Op.NOT else family.label
    if test.op not in WHEN_TRUE:
        return Declined("the formula is not one test")
    if test.op is Op.EQ and (found := separated(build.gap(test))) is not None:
        weights = larger(rank([product for product in found if product.reading(PARAM)]), ONE)
        return OpenBound(weights, f"The equation is affine in {weights} terms.", theorems.LINEAR_EQUATIONS)
    bounds = list(map(_of_a_cut, rays(test, family.known))) if test.op in INEQUALITIES else []
    return least(bounds) or Declined("the test does not split into terms of the parameters and of the point")


def _of_a_cut(ray: Ray) -> OpenBound:
    own = [product for product in ray.products if product.reading(PARAM)]
    with_constant = ray.weights + 1
    size = with_constant if ray.beside == PARAM else rank(own)
    families = frozenset(
        family_of(product, PARAM) for product in (ray.weighted if ray.beside == PARAM else own)
    )
    return OpenBound(
        size,
        f"The test lies in a space of {size} functions of the point, up to one fixed function.",
        theorems.DUDLEY if not ray.beside else theorems.RAYS,
        allows_constants=size == with_constant and ray.beside != INPUT,
        weights=None if ray.may_turn else Weights(families, ONE * int(ray.beside == PARAM)),
    )


def is_chain(formula: Node, known: Knowledge) -> bool:
    """Whether it gives all points one label, or grows with one term of the parameters, or of the inputs."""
    return not formula.flags & INPUT or any(
        _grows_with_one_term(formula, role, known) for role in (PARAM, INPUT)
    )


def _grows_with_one_term(formula: Node, role: int, known: Knowledge) -> bool:
    terms = set()
    for test in (test for test in atoms(formula) if test.flags & role):
        term = expanded(build.gap(test)).split(role)[0]
        if term.flags & ROLES & ~role and len(groups := term.collect(lambda g: g.flags & role)) == 1:
            ((monomial, slope),) = groups.items()
            if not (signs := known.signs(slope.to_node())) >= NON_ZERO:
                term = Poly({monomial: Fraction(-1 if -1 in signs else 1)})
        if test.op is Op.EQ or term.flags & ROLES & ~role:
            return False
        terms |= {term.primitive()} if term else set()
    return len(terms) <= 1 and all(free_indices(term.to_node()) <= free_indices(formula) for term in terms)


def _parts(label: Node) -> list[list[Conjunct]]:
    """The conjuncts that read a parameter, of the label and of its negation."""
    return [
        [part for part in conjuncts(side) if part.formula.flags & PARAM] for side in (label, negation(label))
    ]


def chains(bound_of: Bounder, family: OpenClass) -> OpenBound | Declined:
    """One further conjunct may be any class."""
    for parts in _parts(family.label):
        others = [part for part in parts if not is_chain(part.formula, family.known)]
        if len(others) == len(parts) or len(others) > 1 or any(part.indices for part in others):
            continue
        count = larger(add_up(copies(part.indices) for part in parts if part not in others), ONE)
        why = f"It joins {count} chains, each of which grows with one term."
        if not others:
            return OpenBound(count, why, theorems.CHAINS, allows_constants=True)
        if rest := bound_of(family.with_label(conjunction(others))):
            return OpenBound(
                count + rest.expression, f"{why} One part is left. {rest.argument}", theorems.CHAINS
            )
    return Declined("the formula is not a conjunction or a disjunction of chains")


def polytope(family: OpenClass) -> OpenBound | Declined:
    for parts in _parts(family.label):
        splits = [separated(build.gap(test)) if test.op in INEQUALITIES else None for _, test in parts]
        if None in splits:
            continue
        features = {family_of(p, POINT) for split in splits for p in split or () if p.reading(POINT)}
        is_shared = all(free_indices(feature) <= free_indices(family.label) for feature in features)
        if is_shared and (size := size_of_families(features)) in (1, 2, 3):
            count = larger(add_up(copies(part.indices) for part in parts), ONE)
            why = f"It joins {count} halfspaces in {size} features."
            bound = [2 * ONE, 2 * count + 1, 4 * count][size - 1]
            return OpenBound(bound, why, theorems.POLYTOPES, allows_constants=True)
    return Declined("the tests are not halfspaces in at most three features")


def few_points(family: OpenClass) -> OpenBound | Declined:
    for options in _parts(family.label):
        fixed = {_fixed_features(negation(option.formula)) for option in options}
        features = fixed.pop() if len(fixed) == 1 else None
        if features and all(free_indices(feature) <= free_indices(family.label) for feature in features):
            count = add_up(copies(option.indices) for option in options)
            return OpenBound(
                count, f"Each of {count} parts picks one value of the features.", theorems.FEW_POINTS
            )
    return Declined("the formula is not a union of single points")


def _fixed_features(formula: Node) -> frozenset[Node] | None:
    """The features, if it only sets each equal to a term of the parameters."""
    features = set()
    for indices, test in conjuncts(formula):
        if test.op is not Op.EQ or (feature := expanded(build.gap(test)).split(POINT)[0]).flags & PARAM:
            return None
        features.add(indexed.over_all(Op.AND, indices, build.eq(feature.normalized().to_node(), _ANY_VALUE)))
    return frozenset(features)


_ANY_VALUE = build.fresh("c", PARAM)
