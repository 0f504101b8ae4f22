"""Upper bounds by decision: z3 refutes the sentence "some n points are shattered" over the reals."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from definable import theorems
from definable.algebra.reals import to_node
from definable.analysis.symmetry import interchangeable
from definable.bounds.outcome import Bound, Outcome
from definable.logic.strategic import label_formula
from definable.reason import Phrase, Reason, listing, phrase
from definable.runtime.budget import Budget
from definable.runtime.methods import Declined
from definable.solve.decide import satisfy
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import INPUT, PARAM, TRANSCENDENTAL, Node, postorder
from definable.syntax.walk import conjuncts, free_variables, substitute

Labeling = tuple[bool, ...]
Row = tuple[Node, ...]

LARGEST_SIZE = 10
_MOST_NODES = 4_000  # in the formula for one labeling
_ADDED_A_ROUND = 3
_SECONDS_A_LABELING = 0.5

_OUT_OF_TIME = Declined("z3 did not decide it in the time")


def refute_shattering(definition: Definition, size: int, budget: Budget) -> Outcome:
    """VC < size, if z3 proves that no `size` points get all of some labelings.

    It starts with the alternating labelings, and adds those that z3's points turn out to miss.
    """
    label = label_formula(definition)
    if label.flags & TRANSCENDENTAL:
        return Declined("z3 decides only formulas without exp and its relatives")
    if not 1 <= size <= LARGEST_SIZE or size * len(postorder(label)) > _MOST_NODES:
        return Declined("the sentence is too large for z3")
    sentence = _Sentence(definition, label)
    rows = [build.fresh_copies(definition.inputs, INPUT) for _ in range(size)]
    parts = [sentence.in_order(rows)]
    unused = sorted(itertools.product((False, True), repeat=size), key=_alternation, reverse=True)
    used: list[Labeling] = []
    added = unused[:2]
    while added:
        used += added
        unused = [labeling for labeling in unused if labeling not in added]
        parts += [sentence.realizes(rows, labeling) for labeling in added]
        answer = satisfy(build.and_(*parts), budget)
        if answer.satisfiable is None:
            return _OUT_OF_TIME
        if not answer.satisfiable:
            return _refuted(size, used, sentence.orders)
        points = [tuple(to_node(answer.model.get(x, 0)) for x in row) for row in rows]
        added = sentence.missed(points, unused, budget)
        if budget.expired:
            return _OUT_OF_TIME
    return Declined(f"z3 finds {size} points that get every labeling")


class _Sentence:
    def __init__(self, definition: Definition, label: Node) -> None:
        self._definition, self._label = definition, label
        inputs, parameters = _decidable(definition.input_domain), _decidable(definition.parameter_domain)
        orders = (
            _in_order(definition.inputs, label, inputs),
            _in_order(definition.parameters, label, parameters),
        )
        self._inputs, self._parameters = build.and_(inputs, *orders[0]), build.and_(parameters, *orders[1])
        self.orders = [*orders[0], *orders[1]]

    def _at(self, formula: Node, row: Row) -> Node:
        return substitute(formula, dict(zip(self._definition.inputs, row)))

    def in_order(self, rows: Sequence[Row]) -> Node:
        """Shattered points differ in the inputs that are read, so they can be sorted by those."""
        read = set(free_variables(self._label, INPUT))
        places = [place for place, x in enumerate(self._definition.inputs) if x in read]
        tests = [self._at(self._inputs, row) for row in rows]
        for row, following in itertools.pairwise(rows):
            before = build.FALSE
            for place in reversed(places):
                ends = row[place], following[place]
                before = build.and_(build.le(*ends), build.or_(build.lt(*ends), before))
            tests.append(before)
        return build.and_(*tests)

    def realizes(self, rows: Sequence[Row], labeling: Labeling) -> Node:
        labels = [
            self._at(self._label if label else build.not_(self._label), row)
            for row, label in zip(rows, labeling)
        ]
        parameters = self._definition.parameters
        own = dict(zip(parameters, build.fresh_copies(parameters, PARAM)))
        return substitute(build.and_(self._parameters, *labels), own)

    def missed(self, points: Sequence[Row], labelings: Sequence[Labeling], budget: Budget) -> list[Labeling]:
        """A few labelings that are not found on these points."""
        found: list[Labeling] = []
        for labeling in labelings:
            if len(found) == _ADDED_A_ROUND or budget.expired:
                break
            # Half of what is left at most, as a call that overruns its time costs a new worker.
            share = budget.part(0.5, _SECONDS_A_LABELING)
            if not satisfy(self.realizes(points, labeling), share).satisfiable:
                found.append(labeling)
        return found


def _decidable(domain: Node) -> Node:
    """A larger domain can only have more labelings."""
    return build.and_(*[part for part in conjuncts(domain) if not part.flags & TRANSCENDENTAL])


def _in_order(variables: Sequence[Node], label: Node, domain: Node) -> list[Node]:
    """Tests that sort each group of interchangeable variables, which spares z3 all the other orders."""
    groups = interchangeable(variables, label, domain)
    return [build.le(*pair) for group in groups for pair in itertools.pairwise(group)]


def _alternation(labeling: Labeling) -> int:
    return sum(left != right for left, right in itertools.pairwise(labeling))


def _refuted(size: int, labelings: Sequence[Labeling], orders: list[Node]) -> Bound:
    shown = listing(Phrase("".join(str(int(label)) for label in labeling)) for labeling in labelings)
    assumed = (phrase("so we may assume {}", listing(orders)),)
    claim = "exchanging two variables of one group changes neither the label nor the allowed values"
    sorting = Reason(claim, by=theorems.SYMMETRY, objects=assumed)
    reason = Reason(
        f"VC ≤ {size - 1}",
        conditions=("this step is a computation, and the page does not repeat it",),
        objects=(
            phrase(
                f"the solver z3 proved that no n = {size} points, in lexicographic order, get all of {{}}",
                shown,
            ),
        ),
        steps=(sorting,) * bool(orders),
        by=theorems.DECISION,
    )
    return Bound(reason, size - 1)
