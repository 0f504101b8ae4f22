"""∃ blocks that move a point and then test it, brought to a normal form without elimination."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from definable import theorems
from definable.algebra.polynomials import Monomial, Poly
from definable.analysis.neighborhood.offsets import OffsetSet, offset_set
from definable.analysis.neighborhood.recession import endless_directions
from definable.bounds.structural.manipulation import move_reasons
from definable.bounds.structural.manipulation.convexity import is_convex
from definable.bounds.structural.manipulation.corners import best_corners, box_meets_box
from definable.bounds.structural.manipulation.move_shapes import (
    FreeRadius,
    always_stays,
    rises,
    with_free_radius,
)
from definable.bounds.structural.manipulation.ridges import as_ridge, keeps_order, with_words
from definable.bounds.structural.normal_form.connectives import branching, merged
from definable.bounds.structural.normal_form.cuts import (
    NOTHING,
    UNIT,
    cut_of,
    fresh_term,
    has_input,
    has_parameter,
    is_inequality,
    make_test,
    negated,
    opaque_test,
    with_tests,
)
from definable.bounds.structural.normal_form.substitution import Normaliser, Style
from definable.bounds.structural.normal_form.terms import expanded
from definable.bounds.structural.rules.alternations import INTERVAL
from definable.bounds.structural.rules.chains import by_feature, chain_phrases, one_chain
from definable.bounds.structural.rules.hulls import convex_hull
from definable.bounds.structural.rules.line import Changes, changes_along, feature_of
from definable.errors import TooLarge
from definable.logic.cases import simpler_atoms
from definable.logic.evaluate import holds
from definable.logic.normal import negation_normal_form
from definable.reason import Phrase, Reason, later, listing, phrase
from definable.runtime.methods import DEBUG, Method, first_answer
from definable.syntax import build
from definable.syntax.build import ONE, TRUE, and_
from definable.syntax.definition import Declaration, Definition
from definable.syntax.nodes import BOUND, INPUT, PARAM, QUANTIFIER, Node, Op
from definable.syntax.walk import atoms, conjuncts, free_variables, map_atoms, substitute

_LONGEST_WORD, _MOST_FIXED_TESTS = 400, 4


def moved_form(
    definition: Definition | None, normaliser: Normaliser, variables: tuple[Node, ...], body: Node
) -> Node | None:
    """The normal form of ∃ variables: body, if a rule gives one."""
    parts = conjuncts(negation_normal_form(body))
    # An input that cannot move is read where it stands.
    pins = {part: pin for part in parts if (pin := _pinned(part, variables)) is not None}
    fixed = dict(pins.values())
    parts = conjuncts(substitute(and_(*[p for p in parts if p not in pins]), fixed)) if fixed else parts
    equations = [build.eq(*pin) for pin in dict.fromkeys(pins.values())]
    outside = normaliser.formula(and_(*[part for part in parts if not part.flags & BOUND]))
    move = and_(*equations, *[part for part in parts if part.flags & BOUND and not has_parameter(part)])
    goal = and_(*[part for part in parts if part.flags & BOUND and has_parameter(part)])
    inside = _Block(definition, normaliser, variables, move, goal).normal_form()
    return None if inside is None else and_(outside, inside)


def _pinned(part: Node, variables: tuple[Node, ...]) -> tuple[Node, Node] | None:
    """A bound variable and an input, if `part` says that they are equal."""
    if part.op is not Op.EQ or part.flags != INPUT | BOUND:
        return None
    p = expanded(build.gap(part))
    if len(p.generators) != 2 or p.degree() != 1 or sorted(p.primitive().terms.values()) != [-1, 1]:
        return None
    y, x = sorted(p.generators, key=has_input)
    return (y, x) if y in variables and has_input(x) else None


class _Block:
    """∃ y (move(x, y) ∧ goal(x, y, a)). In normal forms the y are inputs, called the targets."""

    def __init__(
        self,
        definition: Definition | None,
        normaliser: Normaliser,
        variables: tuple[Node, ...],
        move: Node,
        goal: Node,
    ) -> None:
        self._definition, self._normaliser, self._move, self._goal = definition, normaliser, move, goal
        self._variables = variables
        read = set(free_variables(goal, BOUND))
        self._read = tuple(variable for variable in variables if variable in read)
        self._targets = dict(zip(variables, build.fresh_copies(variables, INPUT)))
        normaliser.aliases |= {target: y for y, target in self._targets.items()}
        self._is_target = set(self._targets.values())
        self._still = set(free_variables(goal, INPUT))
        self._features: dict[Hashable, Poly] = {}

    def normal_form(self) -> Node | None:
        try:
            result = self._of_goal(self._normaliser.formula(substitute(self._goal, self._targets)))
        except TooLarge:
            result = None
        if result is None and self._nested_move is not None:
            chain = make_test(Op.GE, fresh_term(INPUT) + fresh_term(PARAM))
            words = (
                "as the moved point varies, the points that can reach it are those with {}, "
                "and these form one chain"
            )
            self._note(move_reasons.NESTED_MOVES, phrase(words, self._nested_move))
            return self._noting(move_reasons.NESTED_MOVES, self._goal, chain)
        return result

    def _of_goal(self, goal: Node) -> Node | None:
        if not has_input(self._move):
            limits = self._normaliser.formula(substitute(simpler_atoms(self._move), self._targets))
            if (hull := convex_hull(tuple(self._targets.values()), limits, goal, self._moves)) is not None:
                return self._noting(hull[1], goal, hull[0])
        if (reached := self._reached(goal)) is None:
            return None
        if self._nested_move is not None and one_chain(reached, self._normaliser.facts) is None:
            return None
        if self._may_stay and (self._offsets is self._exact_offsets or self._always_stays):
            return reached
        can_move = make_test(Op.GE, fresh_term(INPUT))
        words = (
            'a point without a move is rejected, so the new formula is joined by "and" to {}. '
            "Its feature is 1 at the points that have a move, and −1 elsewhere"
        )
        self._normaliser.note(move_reasons.FEATURE, phrase(words, can_move))
        return and_(can_move, reached)

    def _noting(self, step: Reason, goal: Node, reached: Node) -> Node:
        shown = [phrase("the condition that some move has {} becomes {}", goal, reached)]
        if self._is_widened(goal):
            shown.append(Phrase("Lemma S36 allows the new parameters that earlier steps put into that test"))
        if self._goal.flags & QUANTIFIER:
            shown.append(Phrase(f"Lemma {theorems.INNER_BLOCKS.number} lets the inner block go first"))
        self._note(step, *shown)
        return reached

    def _note(self, step: Reason, *objects: Phrase) -> None:
        is_still = self._definition is not None and self._definition.neighborhood is None
        words = (
            "call the values of the bound variables with {} moves"
            if is_still
            else "the moves are those with {}"
        )
        self._normaliser.note(step, phrase(words, self._move), *objects)

    def _moves(self, node: Node) -> bool:
        """Whether it depends on a target. So may a fresh input that an inner block brought in."""
        return not self._still.issuperset(free_variables(node, INPUT))

    def _reached(self, goal: Node) -> Node | None:
        """The points that can reach the goal, among those that can move at all."""
        if not self._moves(goal):
            return goal
        if goal.op is Op.AND and sum(map(self._moves, goal.args)) == 1:
            return self._by_parts(goal)
        return first_answer(METHODS, (self, goal))

    def _shifted_by_a_constant(self, goal: Node) -> Node | None:
        return self._shifted(goal) if is_inequality(goal) and self._scale == UNIT else None

    def _shifted_by_a_scale(self, goal: Node) -> Node | None:
        return self._shifted(goal) if is_inequality(goal) and self._scale != UNIT else None

    def _on_the_line(self, goal: Node) -> Node | None:
        if (changes := self._changes(goal)) is None:
            return None
        words = changes.words
        # Over all its moves, a block with a widened goal can lose labelings, so that one is written out.
        is_written = words.within(INTERVAL) or words.complement.within(INTERVAL) or self._is_widened(goal)
        if is_written and max(words) > _LONGEST_WORD:
            return None
        self._note_changes(move_reasons.ON_THE_LINE, changes)
        if is_written:
            self._note(move_reasons.ON_THE_LINE, move_reasons.ALTERNATIONS)
            return with_words(words, self._line)
        # There can be too many stretches to write out, and the rules need only their number. That holds
        # among the points that can move, so a new variable keeps this block apart from any written one.
        (y,), (copy,) = self._variables, build.fresh_copies(self._variables)
        body = substitute(and_(self._move, self._over_variables(goal)), {y: copy})
        block = opaque_test(build.exists([copy], body))
        self._normaliser.facts.words[block] = words
        return block

    def _note_changes(self, step: Reason, changes: Changes) -> None:
        for earlier in changes.steps:
            self._normaliser.note(earlier)
        self._note(step, phrase(f"t is {{}}, along which {changes.words.described}", changes.along))

    def _as_a_feature(self, goal: Node) -> Node | None:
        if has_parameter(goal):
            return None
        feature = self._features.setdefault(goal, fresh_term(INPUT))
        self._normaliser.note(
            move_reasons.FEATURE, phrase("{} is 1 where the next condition holds, and −1 elsewhere", feature)
        )
        return make_test(Op.GE, feature)

    def _as_one_chain(self, goal: Node) -> Node | None:
        if (chain := one_chain(goal, self._normaliser.facts)) is None:
            return None
        self._note(move_reasons.NESTED_GOAL, *chain_phrases({chain: [goal]}))
        return self._nested(goal)

    def _by_alternatives(self, goal: Node) -> Node | None:
        return self._by_parts(goal) if goal.op is Op.OR else None

    def _by_ends(self, goal: Node) -> Node | None:
        """Rays in one feature, or intervals if the moves map onto an interval of it."""
        facts, along = self._normaliser.facts, feature_of(atoms(goal))
        changes = None if along is None else changes_along(goal, along, facts)
        if along is None or changes is None or max(words := changes.words) > _LONGEST_WORD:
            return None
        moving = set(filter(self._moves, along.generators))
        is_affine = moving <= self._is_target and along.degree(moving.__contains__) == 1
        if max(words) > 2 and not (is_affine and is_convex(self._move, facts)):
            return None
        shape = "t is linear, and the moves are convex" if max(words) > 2 else "so only rays are accepted"
        self._note_changes(move_reasons.BY_ENDS, changes)
        self._note(move_reasons.BY_ENDS, Phrase(shape))

        def reached(test: Node) -> Node:
            return self._nested(test) if has_input(test) else test

        return map_atoms(with_words(words, along), reached)

    def _nested(self, goal: Node) -> Node:
        """The test for a goal that is one chain. Rays in the same direction share their feature."""
        rays = by_feature(goal, self._normaliser.facts) or []
        feature = self._features.setdefault(rays[0] if len(rays) == 1 else goal, fresh_term(INPUT))
        return make_test(Op.GE, feature + fresh_term(PARAM))

    def _by_parts(self, goal: Node) -> Node | None:
        parts = [reached for part in goal.args if (reached := self._reached(part)) is not None]
        return build.rebuild(goal, parts) if len(parts) == len(goal.args) else None

    @cached_property
    def _point(self) -> tuple[Node, ...]:
        """What the moves start from: the inputs of the class, or the targets of a block around this one."""
        declared = self._definition.inputs if self._definition else ()
        read = free_variables(self._move, INPUT)
        if (own := set(read)) <= set(declared):
            return declared
        return tuple(filter(own.__contains__, dict.fromkeys([*self._normaliser.aliases, *declared, *read])))

    @cached_property
    def _origins(self) -> dict[Node, Node]:
        """For each bound variable that is a moved input, that input's place."""
        if self._definition is None:
            return {}
        moved = self._definition.moved
        if set(self._read) <= set(moved) <= set(self._variables) and self._point == self._definition.inputs:
            return dict(zip(moved, self._definition.inputs))
        read = set(free_variables(self._move, INPUT))
        inputs = [x for x in self._point if x in read]
        return next(
            (dict(zip(ys, inputs)) for ys in (self._read, self._variables) if len(ys) == len(inputs)), {}
        )

    def _as_offsets(self, move: Node) -> OffsetSet | None:
        if self._definition is None or not self._origins or not has_input(self._move):
            return None
        space = self._definition
        if self._point != space.inputs:
            space = Definition((Declaration("x", (len(self._point),)),), (), TRUE)
        names, primed = (dict(zip(self._point, variables)) for variables in (space.inputs, space.moved))
        hidden = build.exists([v for v in self._variables if v not in self._origins], move)
        neighborhood = substitute(hidden, names | {y: primed.pop(x) for y, x in self._origins.items()})
        neighborhood = and_(neighborhood, *[build.eq(y, names[x]) for x, y in primed.items()])
        found = offset_set(replace(space, neighborhood=neighborhood, input_domain=TRUE), space.input_domain)
        return found and replace(found, scale=substitute(found.scale, dict(zip(space.inputs, self._point))))

    @cached_property
    def _exact_offsets(self) -> OffsetSet | None:
        return self._as_offsets(self._move)

    @cached_property
    def _offsets(self) -> OffsetSet | None:
        """The moves of the inputs that can move at all."""
        if self._exact_offsets is not None or len(self._origins) < len(self._variables):
            return self._exact_offsets
        return self._free_radius and self._as_offsets(self._free_radius.move)

    @cached_property
    def _free_radius(self) -> FreeRadius | None:
        return with_free_radius(self._move, self._origins, self._normaliser.facts)

    @property
    def _scale(self) -> Poly:
        return Poly.of(self._offsets.scale if self._offsets else ONE)

    @cached_property
    def _may_stay(self) -> bool:
        if self._offsets is not None:
            return bool(self._offsets.allows_staying)
        at_zero = substitute(self._move, dict.fromkeys(self._variables, build.ZERO))
        return at_zero.is_closed and not has_input(self._move) and bool(holds(at_zero))

    @cached_property
    def _always_stays(self) -> bool:
        return always_stays(self._move, self._origins, self._normaliser.facts)

    def _shifted(self, test: Node) -> Node | None:
        cut = cut_of(test)
        if not cut.separated or (has_input(self._move) and self._offsets is None):
            return None
        groups = cut.poly.collect(self._is_target.__contains__)
        rest = offset = groups.pop((), NOTHING)
        endless = build.FALSE
        if self._moves(rest.to_node()) or any(factor.flags & INPUT for factor in groups.values()):
            return None
        if self._offsets is not None:
            if any(len(key) > 1 or key[0][1] > 1 for key in groups):
                return None
            inputs = {self._targets[variable]: x for variable, x in self._origins.items()}
            slopes = {inputs[key[0][0]]: factor for key, factor in groups.items()}
            endless, slopes = self._endless_gains(slopes)
            rest += Poly.sum(Poly.generator(x) * slope for x, slope in slopes.items())
        gain = fresh_term(PARAM) ** (2 if self._may_stay else 1)
        self._note_shift(gain, groups, offset)
        shifted = make_test(test.op, rest + self._scale * gain)
        if endless is build.FALSE or not self._is_widened(test):
            return build.or_(endless, shifted)
        # A widened test can be met where the goal cannot, so either constant labeling may result.
        return build.or_(make_test(Op.GT, fresh_term(PARAM)), and_(negated(endless), shifted))

    def _note_shift(self, gain: Poly, weights: dict[Monomial, Poly], offset: Poly) -> None:
        if self._offsets is None:
            shown = [Phrase("they read no input, so they are K itself, with 0 for x and ρ = 1")]
        else:
            steps = later(move_reasons.set_of_steps, self._offsets.variables, self._offsets.formula)
            shown = [phrase("they are x + ρ·K, where ρ is {}, and K is {}", self._scale, steps)]
        if self._offsets is not self._exact_offsets and self._free_radius is not None:
            shown.append(phrase("at each point that can move, {} stands for {}", *self._free_radius[1:]))
            shown += [Phrase("every allowed point can move, as it may stay where it is")] * self._always_stays
        moved = listing(Poly({key: Fraction(1)}) for key in weights)
        sign = "as K holds 0, σ ≥ 0 is written {}" if self._may_stay else "σ is {}"
        test = phrase(f"take {{}} for φ, and {{}} for ψ; {sign}", listing(weights.values()), offset, gain)
        self._note(move_reasons.SHIFTED, *shown, phrase("y is {}", moved), test)

    def _endless_gains(self, slopes: dict[Node, Poly]) -> tuple[Node, dict[Node, Poly]]:
        """The switch under which the moves gain without limit, and the slopes where it is off."""
        assert self._offsets is not None
        if self._scale != UNIT:
            return build.FALSE, slopes
        inputs, (lines, rays) = self._point, endless_directions(self._offsets)
        kept, tests = dict(slopes), []
        for j, others in lines.items():
            kept[inputs[j]] = Poly.sum(slopes.get(inputs[i], NOTHING) * w for i, w in others.items())
            tests.append(negated(make_test(Op.EQ, slopes.get(inputs[j], NOTHING) - kept[inputs[j]])))
        tests += [make_test(Op.GT, slopes.get(inputs[j], NOTHING) * side) for j, side in rays.items()]
        if (switch := self._normaliser.facts.simplified(build.or_(*tests))) is not build.FALSE:
            directions = [
                *(
                    phrase("±{}", _direction(inputs, {j: 1} | {i: -w for i, w in lines[j].items()}))
                    for j in lines
                ),
                *(_direction(inputs, {j: side}) for j, side in rays.items()),
            ]
            words = "the directions v are {}, and one of them has φ·v > 0 just if {}"
            self._normaliser.note(move_reasons.ENDLESS, phrase(words, listing(directions), switch))
        return switch, kept

    def _at_corners(self, goal: Node) -> Node | None:
        if not is_inequality(goal):
            return None
        if self._moves(moved := self._over_variables(goal)):
            return None
        found = best_corners(self._variables, self._move, moved, self._normaliser.facts)
        return found and self._normaliser.formula(found)

    def _in_a_box(self, goal: Node) -> Node | None:
        """This keeps the parameters of the goal, so that tests on other moves or labels stay linked."""
        if not has_parameter(goal) or not all(map(is_inequality, conjuncts(goal))) or self._is_widened(goal):
            return None
        if self._moves(moved := self._over_variables(goal)):
            return None
        found = box_meets_box(self._variables, self._move, moved)
        return found and self._normaliser.formula(found)

    def _over_variables(self, goal: Node) -> Node:
        return substitute(goal, {target: y for y, target in self._targets.items()})

    def _is_widened(self, goal: Node) -> bool:
        return not set(free_variables(goal, PARAM)) <= set(free_variables(self._goal, PARAM))

    def _by_a_fixed_test(self, goal: Node) -> Node | None:
        fixed = [test for test in atoms(goal) if not self._moves(test)]
        if not 0 < len(fixed) <= _MOST_FIXED_TESTS:
            return None
        then, otherwise = (
            self._reached(merged(with_tests(goal, {fixed[0]: side, negated(fixed[0]): not side}.get)))
            for side in (True, False)
        )
        return None if then is None or otherwise is None else branching(fixed[0], then, otherwise)

    def _widened(self, goal: Node) -> Node | None:
        """A slab, a ball or a shell, after moves that keep its shape."""
        if self._offsets is None or self._scale != UNIT:
            return None
        inputs = {self._targets[y]: x for y, x in self._origins.items()}
        offsets = dict(zip(self._point, self._offsets.variables))
        ridge = as_ridge(goal, self._normaliser.facts)
        if ridge is None or not keeps_order(
            ridge[0], {y: offsets[x] for y, x in inputs.items()}, self._offsets
        ):
            return None
        if self._goal.flags & QUANTIFIER and self._is_widened(ridge[0].to_node()):
            return None  # an inner block's new parameters depend on the moves chosen, and t must not
        is_linear = ridge[0].degree(has_input) == 1 and not any(
            g.op is Op.SQRT and has_input(g) for g in ridge[0].generators
        )
        shape = f"they are x + K, where K is {'star-shaped about 0' if is_linear else 'a Euclidean ball'}"
        along = phrase(
            f"t is {{}}. Each test compares it with a level, and along it {ridge[1].described}", ridge[0]
        )
        self._note(move_reasons.WIDENED, Phrase(shape), along)
        return with_words(ridge[1], expanded(substitute(ridge[0].to_node(), inputs)))

    @cached_property
    def _nested_move(self) -> Node | None:
        """The move with the bound variables as parameters, if it is one chain."""
        if has_input(self._goal) or not has_input(self._move):
            return None
        choices = dict(zip(self._variables, build.fresh_copies(self._variables, PARAM)))
        self._normaliser.aliases |= {copy: y for y, copy in choices.items()}
        facts = self._normaliser.facts
        try:
            move = Normaliser(Style.CASES, facts).formula(substitute(self._move, choices))
        except TooLarge:
            return None
        return move if has_parameter(move) and one_chain(move, facts) is not None else None

    @cached_property
    def _line(self) -> Poly:
        return Poly.sum(map(Poly.generator, free_variables(self._move, INPUT)))

    def _changes(self, goal: Node) -> Changes | None:
        if len(self._variables) != 1 or len(self._line.terms) != 1 or not self._rises:
            return None
        target = self._targets[self._variables[0]]
        if free_variables(goal, INPUT) != (target,):
            return None
        return changes_along(goal, Poly.generator(target), self._normaliser.facts)

    @cached_property
    def _rises(self) -> bool:
        (target,) = self._targets.values()
        return rises(substitute(self._move, self._targets), self._line.generators[0], target)


def _direction(inputs: tuple[Node, ...], steps: Mapping[int, Fraction | int]) -> Phrase:
    each = (phrase(f"{step} in {{}}".replace("-", "−"), inputs[j]) for j, step in sorted(steps.items()))
    return phrase("({})", listing(each, last=", "))


def _rule(
    name: str, rule: Callable[[_Block, Node], Node | None], step: Reason | None = None
) -> Method[tuple[_Block, Node], Node]:
    """A row of the table. The derivation gets `step` when the rule applies."""

    def noted(subject: tuple[_Block, Node], _: object) -> Node | None:
        reached = rule(*subject)
        return reached if reached is None or step is None else subject[0]._noting(step, subject[1], reached)

    return Method(name, noted, "the goal or the moves do not have its form", level=DEBUG)


# The ways to write the points that can reach a goal. The first that applies is taken.
METHODS = (
    _rule("box in a box", _Block._in_a_box, move_reasons.BOX_MEETS_BOX),
    _rule("shifted test", _Block._shifted_by_a_constant, move_reasons.SHIFTED),
    _rule("on the line", _Block._on_the_line, move_reasons.ON_THE_LINE),
    _rule("fixed goal", _Block._as_a_feature, move_reasons.FEATURE),
    _rule("nested goal", _Block._as_one_chain, move_reasons.NESTED_GOAL),
    _rule("scaled shift", _Block._shifted_by_a_scale, move_reasons.SHIFTED),
    _rule("alternatives", _Block._by_alternatives),
    _rule("widened shape", _Block._widened, move_reasons.WIDENED),
    _rule("ends of a range", _Block._by_ends, move_reasons.BY_ENDS),
    _rule("corners", _Block._at_corners, move_reasons.CORNERS),
    _rule("fixed test", _Block._by_a_fixed_test),
)
