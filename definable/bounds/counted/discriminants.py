"""The walls that a polynomial ∃ block leaves in parameter space, from the degrees of its literals."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from flint import fmpz, fmpz_poly

from definable.analysis.linear import summands
from definable.bounds.counted.readings import VARYING
from definable.bounds.counted.shapes import Shape, Shapes
from definable.syntax import build
from definable.syntax.nodes import ATOMS, BOUND, BRANCH, BRANCHES, QUANTIFIERS, Node, Op, postorder
from definable.syntax.walk import free_variables


class Family(NamedTuple):
    """Sets J of literals, as two series in t. In `degrees`, the coefficient of t^(n+1) is Σ Δ_J."""

    sets: fmpz_poly  # Σ_J ∏_{i∈J} d_i·t/(1 − (d_i − 1)·t)
    degrees: fmpz_poly  # the same, times Σ_{j∈J} e_j/(d_j·(1 − (d_j − 1)·t))


_NO_LITERAL = Family(fmpz_poly([1]), fmpz_poly([]))


class LiteralSets:
    """Families of sets of literals, in a block of n variables. Each family holds the empty set once."""

    def __init__(self, variables: int, bounded: bool = False) -> None:
        self._length, self._bounded = variables + 2, bounded

    def degree(self, family: Family) -> int:
        """The total degree of the walls, for one point. Unless the variables are bounded, a ball is added."""
        whole = family if self._bounded else self.together([family, self.literal(2, 0)])
        return int(whole.degrees[self._length - 1])

    def degree_of_set(self, literals: Iterable[tuple[int, int]]) -> int:
        """Δ_J for one set J of literals, each given by its two degrees."""
        each = (self.literal(*degrees) for degrees in literals)
        return int(
            self.together(Family(sets - 1, degrees) for sets, degrees in each).degrees[self._length - 1]
        )

    def literal(self, bound: int, param: int) -> Family:
        """One literal, with these degrees in the bound variables and in the parameters."""
        if not bound:
            return _NO_LITERAL
        powers = [(bound - 1) ** i for i in range(self._length - 1)]
        sets = fmpz_poly([1, *[bound * power for power in powers]])
        return Family(sets, fmpz_poly([0, *[param * i * power for i, power in enumerate(powers, 1)]]))

    def all_of(self, literals: Mapping[tuple[int, int], int]) -> Family:
        """Every set of the literals, which are counted by their two degrees.

        The series of the sets is S = ∏ (1 + t)/(1 − (d − 1)·t). With U = S/((1 + t)·(1 − (d − 1)·t)) for each
        literal, S′ is Σ d·U and the degrees are t·Σ e·U. So the steps do not grow with the counts.
        """
        sets, degrees = [fmpz(1)], [fmpz(0)]
        latest = {d: (fmpz(0), fmpz(0)) for d, _ in literals if d}  # two coefficients of each U
        for n in range(1, self._length):
            latest = {d: (sets[-1] + (d - 2) * u + (d - 1) * v, u) for d, (u, v) in latest.items()}
            shares = [(d, e, count * latest[d][0]) for (d, e), count in literals.items() if d]
            sets.append(sum((d * share for d, _, share in shares), fmpz(0)) // n)
            degrees.append(sum((e * share for _, e, share in shares), fmpz(0)))
        return Family(fmpz_poly(sets), fmpz_poly(degrees))

    def together(self, families: Iterable[Family]) -> Family:
        """The unions of one set from each family."""
        sets, degrees = _NO_LITERAL
        for other in families:
            degrees = degrees.mul_low(other.sets, self._length) + sets.mul_low(other.degrees, self._length)
            sets = sets.mul_low(other.sets, self._length)
        return Family(sets, degrees)


class SetsByKind(LiteralSets):
    """For a printed proof, families that count their sets by how many literals of each kind they hold.

    A kind is a pair of degrees. Those numbers are the digits of the exponent of t.
    """

    def __init__(self, literals: Mapping[tuple[int, int], int]) -> None:
        self._literals, self._places, self._length = literals, dict[tuple[int, int], int](), 1
        for kind, count in literals.items():
            self._places[kind], self._length = self._length, self._length * (count + 1)

    def literal(self, bound: int, param: int) -> Family:
        place = self._places.get((bound, param))
        return Family(fmpz_poly([0, 1]) ** place + 1, fmpz_poly([])) if place else _NO_LITERAL

    def counts(self, family: Family) -> dict[tuple[tuple[int, int], ...], int]:
        def members(code: int) -> tuple[tuple[int, int], ...]:
            digits = {
                kind: code // place % (self._literals[kind] + 1) for kind, place in self._places.items()
            }
            return tuple(Counter(digits).elements())

        return {
            members(code): int(count) for code, count in enumerate(family.sets.coeffs()) if code and count
        }


def _either(families: Iterable[Family], times: int = 1) -> Family:
    """The sets of any one family, each of which stands for that many."""
    sets, degrees = fmpz_poly([]), fmpz_poly([])
    for family in families:
        sets, degrees = sets + family.sets - 1, degrees + family.degrees
    return Family(sets * times + 1, degrees * times)


class TightSets:
    """The sets of literals that lie in one term of the disjunctive form, and hold no two parallel ones.

    A test with branches is a disjunction over their outcomes. No term may need a variable of its own.
    """

    def __init__(self, sets: LiteralSets, shapes: Shapes) -> None:
        self._sets, self._shapes = sets, shapes
        self._formula = cache(self._of_formula)

    def of(self, block: Node, positive: bool) -> Family:
        return self._formula(block.body if block.op in QUANTIFIERS else block, positive)

    def _of_formula(self, node: Node, positive: bool) -> Family:
        if not node.flags & BOUND:
            return _NO_LITERAL
        if node.op in ATOMS:
            return self._atom(node)
        if node.op in QUANTIFIERS:  # a closed one is a block of its own
            return self._formula(node.body, positive) if free_variables(node, BOUND) else _NO_LITERAL
        if node.op is Op.NOT:
            return self._formula(node.body, not positive)
        if (node.op is Op.OR) == positive:
            return _either(self._formula(arg, positive) for arg in node.args)
        parallel: dict[Hashable, list[Family]] = {}
        for arg in node.args:
            parallel.setdefault(_direction(arg), []).append(self._formula(arg, positive))
        return self._sets.together(map(_either, parallel.values()))

    def _atom(self, atom: Node) -> Family:
        """For each outcome of its branches, the sets of their tests and of the piece that they select."""
        parts = [_either([self._literal(self._shapes(atom))], 2 if atom.op is Op.EQ else 1)]
        outcomes: Counter[int] = Counter()
        for node in postorder(atom, within=BRANCH):
            if node.op is Op.IF and node.args[0].flags & VARYING:
                yes, no = (self._formula(node.args[0], positive) for positive in (True, False))
                parts.append(Family(yes.sets + no.sets, yes.degrees + no.degrees))
            elif node.op in BRANCHES and node.op is not Op.IF and node.flags & VARYING:
                outcomes[options := max(len(node.args), 2)] += 1
                parts += [self._literal(self._shapes(node))] * (options - 1)
        sets, degrees = self._sets.together(parts)
        times = math.prod(options**count for options, count in outcomes.items())
        return Family((sets - sets[0]) * times + 1, degrees * times)

    def _literal(self, shape: Shape) -> Family:
        return self._sets.literal(shape.bound, shape.param)


def _direction(formula: Node) -> Hashable:
    """Tests with one key differ by a constant of the point, up to a factor, so no two are tight at once."""
    if formula.op not in ATOMS or any(
        node.op in BRANCHES and node.flags & VARYING for node in postorder(formula, within=BRANCH)
    ):
        return formula
    weights = {term: weight for term, weight in summands(build.gap(formula)).items() if term.flags & VARYING}
    scale = weights[min(weights, key=lambda term: term.order)] if weights else 1
    return frozenset((term, weight / scale) for term, weight in weights.items()) or formula
