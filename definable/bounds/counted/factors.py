"""Each counting theorem, applied to an inventory: one factor of the growth bound, with its reason."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from definable import theorems
from definable.algebra.balls import round_up
from definable.bounds.counted.collins import collins_growth, project
from definable.bounds.counted.discriminants import LiteralSets, SetsByKind, TightSets
from definable.bounds.counted.groups import ParameterGroups, count_parameters
from definable.bounds.counted.inventory import Comparisons, Inventory
from definable.bounds.counted.khovanskii import Chain, growth_of_block, growth_of_cuts, literal_sets
from definable.bounds.counted.shapes import Shape, Shapes
from definable.bounds.growth import Constant, Growth, minimum, product, regions, total
from definable.bounds.rounding import show_count
from definable.document.wording import counted, plural
from definable.reason import Phrase, Reason, clauses, later, listing, phrase
from definable.syntax.build import TRUE, ZERO
from definable.syntax.nodes import BOUND, PARAM, PFAFFIANS, TRANSCENDENTAL, Node, Op, postorder

_MOST_VISITS = 1_500_000  # past this, a stage is charged for the parameters of earlier stages too
_SMALL_SPACE, _LARGEST_SHOWN = 100, 10**100
_MOST_VARIABLES_SHOWN, _MOST_KINDS_OF_SETS, _MOST_SUMMANDS = 50, 1_000, 16
_ADDED_UP = Phrase("a program added up the Δ_J")
_MEMBERS = PFAFFIANS | {Op.LOG, Op.RPOW}
_FIRST_STAGE = "the stages are those of Theorem R4"
_LATER_STAGE = "the outcomes of the earlier stages are fixed"


class Factor(NamedTuple):
    growth: Growth
    reason: Reason


class Wall(NamedTuple):
    """`number` walls of one degree, in the parameters of `node`."""

    node: Node
    degree: int
    number: int
    per_point: bool = True
    homogeneous: bool = False


def walls_of_cuts(tests: Iterable[Comparisons], pieces: bool = True) -> list[Wall]:
    return [
        Wall(t.node, t.shape.param, t.polynomials if pieces else t.number, t.per_point, t.shape.homogeneous)
        for t in tests
        if t.shape.param
    ]


def count_regions(walls: Sequence[Wall], groups: ParameterGroups | None = None) -> Factor:
    """At least the number of joint outcomes of the tests that make these walls."""
    factors, sizes = [], Counter[int]()
    for k, places in (groups or ParameterGroups()).split([wall.node for wall in walls]):
        sizes[k] += 1
        each: Counter[int] = Counter()
        once: Counter[int] = Counter()
        for place in places:
            (each if walls[place].per_point else once)[walls[place].degree] += walls[place].number
        options = [regions(k, each, once)]
        if k and all(walls[place].homogeneous for place in places):
            halves = product([Constant(2), regions(k - 1, each, once)])
            options.append(Constant(3) if k == 1 else total([Constant(1), halves]))
        if not each and k <= _SMALL_SPACE:
            options = [Constant(min(option.ceiling(1) for option in options))]
        factors.append(minimum(options))
    growth = product(factors)
    spaces = ", ".join(
        f"{counted(times, 'group')} in k = {k} {plural('parameter', k)}{' each' * (times > 1)}"
        for k, times in sizes.items()
    )
    conditions = (f"by their shared parameters, the walls form {spaces}",) * bool(sizes)
    reason = Reason(f"Π(m) ≤ {growth}", "", conditions, by=theorems.SIGN_PATTERNS, objects=_described(walls))
    return Factor(growth, reason)


def plain_factor(walls: Sequence[Wall], steps: Sequence[Reason] = ()) -> Factor:
    growth, reason = count_regions(walls)
    return Factor(growth, replace(reason, steps=tuple(steps)))


def _shown(node: Node) -> Node:
    """An inventory writes p ≥ 0 for a strict test and an equation too, so a proof shows only p."""
    return node.args[0] if node.op is Op.GE and node.args[1] is ZERO else node


def _described(walls: Sequence[Wall]) -> tuple[Phrase, ...]:
    """Which parts of the formula give which walls."""
    alike: dict[Wall, list[Node]] = {}
    for wall, times in Counter(walls).items():
        alike.setdefault(wall._replace(node=TRUE, number=wall.number * times), []).append(_shown(wall.node))
    each = (
        phrase(
            f"{'each of ' * (len(nodes) > 1)}{{}} gives {show_count(wall.number)} "
            f"{'homogeneous ' * wall.homogeneous}"
            f"{plural('wall', wall.number)} "
            f"of degree {show_count(wall.degree)} {'for each point' if wall.per_point else 'in all'}",
            listing(nodes),
        )
        for wall, nodes in alike.items()
    )
    return (clauses(each) if walls else Phrase("no test reads a parameter"),)


def staged_factor(tests: Iterable[Comparisons], size: int) -> Factor:
    stages: dict[int, list[Comparisons]] = {}
    for test in tests:
        stages.setdefault(test.shape.stage, []).append(test)
    groups = ParameterGroups() if len(stages) * size > _MOST_VISITS else None
    walls = [walls_of_cuts(stages[stage], pieces=False) for stage in sorted(stages)]
    counts = [count_regions(each, groups) for each in walls]
    growth = product(count.growth for count in counts)
    steps = tuple(
        replace(
            reason,
            claim=f"on m points, the tests of stage {i} have at most {count.as_factor(False)} joint outcomes",
            conditions=(*reason.conditions, _LATER_STAGE if i > 1 else _FIRST_STAGE),
        )
        for i, (count, reason) in enumerate(counts, 1)
    )
    conditions = (f"the tests fall into {counted(len(stages), 'stage')}",)
    return Factor(growth, Reason(f"Π(m) ≤ {growth}", conditions=conditions, steps=steps, by=theorems.STAGES))


def walls_of_block(
    block: Node, options: Sequence[tuple[Inventory, int]], bounded: bool
) -> tuple[list[Wall], Reason]:
    """Each option is an inventory of the block, and the total degree of the walls of its bound variables."""

    def walls(inventory: Inventory, degree: int) -> list[Wall]:
        outside = walls_of_cuts(test for test in inventory.tests.values() if not test.shape.bound)
        return [Wall(block, degree, 1)] * bool(degree) + [
            wall._replace(homogeneous=False) for wall in outside
        ]

    inventory, degree = min(options, key=lambda option: sum(w.degree * w.number for w in walls(*option)))
    is_tight = inventory is not options[0][0]
    alike: dict[tuple[int, int, int], list[Node]] = {}
    for (node, shape), count in _by_node(inventory).items():
        if shape.bound:
            alike.setdefault((count, shape.bound, shape.param), []).append(node)
    literals = clauses(
        phrase(
            f"{show_count(count)} with ({d}, {e}) from {'each of ' * (len(nodes) > 1)}{{}}", listing(nodes)
        )
        for (count, d, e), nodes in alike.items()
    )
    kinds = tuple(inventory.literals.items())
    shown = (
        phrase("the block is {}", block),
        _variables(inventory),
        phrase("by their degrees (d, e), and up to signs, the literals are {}", literals),
        *[Phrase("the moves are bounded, so by Theorem D8 no ball is added")] * bounded,
        *[Phrase("by Theorem D8, a set J needs to lie in one conjunction and hold no parallel literals")]
        * is_tight,
        later(_summands_of_degree, inventory.variables, kinds, block if is_tight else None, bounded, degree),
    )
    claim = f"for each point, the block leaves walls of total degree {show_count(degree)}"
    return walls(inventory, degree), Reason(claim, by=theorems.COUNTED_ELIMINATION, objects=shown)


def _variables(inventory: Inventory) -> Phrase:
    """How many bound variables there are, and which terms got some."""
    if not inventory.named:
        return Phrase(f"the number of bound variables is n = {inventory.variables}")
    each = (
        phrase("{} as {}, with {}", term, name.value, name.definition)
        for term, name in inventory.named.items()
    )
    return phrase(
        f"the number of bound variables is n = {inventory.variables}, as Lemma R1 names {{}}", clauses(each)
    )


def _by_node(inventory: Inventory) -> Counter[tuple[Node, Shape]]:
    """How many polynomials each test gives."""
    counts: Counter[tuple[Node, Shape]] = Counter()
    for test in inventory.tests.values():
        counts[_shown(test.node), test.shape] += test.polynomials
    return counts


def _summands_of_degree(
    variables: int,
    kinds: tuple[tuple[tuple[int, int], int], ...],
    tight: Node | None,
    bounded: bool,
    total: int | None,
) -> Phrase:
    """The summands of the total degree, if they are few. With `tight`, only that block's tight sets count."""
    literals = Counter(dict(kinds))
    with_ball = literals + Counter({(2, 0): int(not bounded)})
    if (
        variables > _MOST_VARIABLES_SHOWN
        or math.prod(n + 1 for n in with_ball.values()) > _MOST_KINDS_OF_SETS
    ):
        return _ADDED_UP
    sets = SetsByKind(with_ball)
    families = [sets.literal(2, 0)] * (not bounded) + (
        [sets.literal(*kind) for kind in literals.elements()]
        if tight is None
        else [TightSets(sets, Shapes()).of(tight, tight.op is not Op.FORALL)]
    )
    summands = [
        (times, degree, members)
        for members, times in sets.counts(sets.together(families)).items()
        if len(members) <= variables + 1 and (degree := LiteralSets(variables).degree_of_set(members))
    ]
    if len(summands) > _MOST_SUMMANDS or total not in (
        None,
        sum(times * degree for times, degree, _ in summands),
    ):
        return _ADDED_UP
    each = (
        Phrase(f"{f'{times} times ' * (times > 1)}{degree} for J = " + ", ".join(map(str, members)))
        for times, degree, members in summands
    )
    return phrase("the Δ_J that are not 0 are {}", clauses(each))


def _degrees_of_sets(variables: int, literals: tuple[tuple[int, int], ...]) -> Phrase:
    """For all sets of these literals. Stored reports name this function."""
    return _summands_of_degree(variables, tuple(Counter(literals).items()), None, True, None)


def _size(inventory: Inventory) -> tuple[int, int]:
    """The number of polynomials, and their largest degree in all that varies."""
    tests = inventory.tests.values()
    return sum(test.polynomials for test in tests), max([1, *(test.shape.joint for test in tests)])


def collins_factor(block: Node, inventory: Inventory) -> Factor:
    k, n, (s, d) = count_parameters(block), inventory.variables, _size(inventory)
    growth = collins_growth(k, left := project(n, s, d))
    conditions = [f"k = {k}, s = {show_count(s)} and d = {show_count(d)}"]
    if left.count < _LARGEST_SHOWN and left.degree < _LARGEST_SHOWN:
        conditions.append(
            f"so S ≤ {show_count(round_up(left.count))} and D ≤ {show_count(round_up(left.degree))}"
        )
    conditions.append("the factors that do not depend on m are rounded up to powers of 2")
    shown, about = (_variables(inventory), _polynomials(inventory)), phrase("the part {}", block)
    return Factor(
        growth,
        Reason(f"Π(m) ≤ {growth}", "", tuple(conditions), by=theorems.COLLINS, objects=shown, about=about),
    )


def _polynomials(inventory: Inventory) -> Phrase:
    each = (
        phrase(f"{show_count(count)} from {{}}", node) for (node, _), count in _by_node(inventory).items()
    )
    return phrase("up to signs, the polynomials are {}", listing(each))


def pfaffian_factor(parts: Sequence[Node], k: int, inventory: Inventory, bounded: bool = False) -> Factor:
    n, (s, beta) = inventory.variables, _size(inventory)
    chain = Chain(inventory.order, max(1, inventory.alpha))
    idle = sum(test.polynomials for test in inventory.tests.values() if not test.node.flags & PARAM)
    ball = int(not bounded)
    growth = (
        growth_of_block(k, n, (s + ball, idle + ball), chain, beta)
        if n
        else growth_of_cuts(k, s, chain, beta)
    )
    numbers = {"k": k, "s": s, "r": chain.order, "α": chain.degree, "β": beta}
    sizes = [k, k * chain.order, chain.degree, beta]
    if n:
        q, sets = literal_sets(n, (s + ball, idle + ball))
        numbers = {"k": k, "r": chain.order, "α": chain.degree, "β": beta, "q": q, "W": sets}
        sizes = [k + k * (n + q + 1), k * chain.order, chain.degree, chain.degree + beta]
    literals = f"there are {s + ball} literals, of which {idle + ball} read no parameter, "
    conditions = (
        *[literals + ("as the moves are bounded" if bounded else "with the ball")] * bool(n),
        ", ".join(f"{name} = {show_count(value)}" for name, value in numbers.items()),
        f"the power of 2 in the bound is at least B({', '.join(map(show_count, sizes))})",
    )
    theorem = theorems.PFAFFIAN_BLOCK if n else theorems.PFAFFIAN_CUTS
    about = phrase("the outcomes of {}", listing(parts))
    members = (
        node
        for node in postorder(*parts, within=TRANSCENDENTAL)
        if node.op in _MEMBERS and node.flags & (PARAM | BOUND)
    )
    shown = (
        *[_variables(inventory)] * bool(n),
        phrase("Lemma R10 gives the Pfaffian chain of {}", listing(members)),
        _polynomials(inventory),
    )
    return Factor(
        growth, Reason(f"Π(m) ≤ {growth}", conditions=conditions, by=theorem, objects=shown, about=about)
    )
