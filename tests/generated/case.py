"""One drawn class with its rows, and the oracle: the solver on the formula in its plain spelling.

The oracle eliminates nothing, and uses no rule of the engines that it judges.
"""

from functools import cache, cached_property

from definable.logic.evaluate import holds
from definable.logic.strategic import label_formula
from definable.runtime.budget import Budget
from definable.solve.decide import satisfy, truth_at
from definable.syntax import build
from definable.syntax.nodes import QUANTIFIER
from tests.generated.drawing import random_tuples

_MOST_UNDECIDED = 2  # after these, the oracle is not asked about the class again


class Disagreement(Exception):
    pass


class Case:
    def __init__(self, family, definition, rng, counts, seconds, is_thorough):
        """The engines get the family, and the oracle the definition. `seconds` limits each call."""
        self.family, self.definition, self.rng = family, definition, rng
        self.counts, self._seconds = counts, seconds
        self._is_thorough, self._undecided = is_thorough, 0
        self.label = cache(self._label)

    def time(self, factor=1):
        """The limit for the next call. A stopped solver is started first, or that would use it up."""
        satisfy(build.gt(self.definition.inputs[0]), Budget(60))
        return factor * self._seconds

    def truth(self, formula, variables, values):
        if self._undecided >= _MOST_UNDECIDED:
            return None
        point = dict(zip(variables, values, strict=True))
        verdict = (
            truth_at(formula, point, Budget(self.time(4)))
            if formula.flags & QUANTIFIER
            else holds(formula, point)
        )
        self._undecided += verdict is None
        return verdict

    def _label(self, row, values):
        return self.at(label_formula(self.definition), row, values)

    def at(self, formula, row, values):
        return self.truth(formula, self.definition.inputs + self.definition.parameters, (*row, *values))

    def allows(self, values):
        return self.truth(self.definition.parameter_domain, self.definition.parameters, values)

    def agree(self, what, claimed, true, *where):
        """Count a comparison of two verdicts, unless one of them is unknown."""
        if claimed is None or true is None:
            self.counts[f"{what}: undecided"] += 1
            return
        self.counts[f"{what}: compared"] += 1
        if claimed != true:
            raise Disagreement(f"{what}: {claimed}, but the oracle says {true}", *where)

    @cached_property
    def rows(self):
        """Points of the input domain."""
        inputs, domain = self.definition.inputs, self.definition.input_domain
        drawn = dict.fromkeys(random_tuples(self.rng, len(inputs), 10))
        inside = [row for row in drawn if self.truth(domain, inputs, row)]
        return inside[: self.rng.choice([2, 3, 4, 4, 5])]

    @cached_property
    def labelings(self):
        return self.family.labelings(self.rows, time=self.time(2))

    @cached_property
    def witnesses(self):
        """A few listed labelings, each with the parameters that are said to give it."""
        made = [pair for pair in self.labelings.witnesses(time=self.time()) if pair[1] is not None]
        return self.rng.sample(made, min(2, len(made)))

    @cached_property
    def hypotheses(self):
        """Allowed parameters: drawn ones, and in a thorough case witnesses, which often lie on a boundary."""
        drawn = random_tuples(self.rng, len(self.definition.parameters), 3)
        drawn += [values for _, values in self.witnesses] if self._is_thorough else []
        return list(filter(self.allows, drawn))

    @cached_property
    def realized(self):
        """The labelings of the rows that the oracle has seen."""
        seen = (tuple(self.label(row, values) for row in self.rows) for values in self.hypotheses)
        return list(dict.fromkeys(labels for labels in seen if None not in labels))
