"""Every way to make some formulas true or false, by z3 with blocking clauses. Run this only in a worker."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import z3

from definable.algebra.reals import Value
from definable.budget import Budget
from definable.solve.smt import Translator, check, is_linear, prepared, set_timeout, solve_goals
from definable.syntax import build
from definable.syntax.nodes import QUANTIFIER, Node

Assignment = tuple[tuple[bool, ...], tuple[Value, ...]]


def assignments(
    domain: Node, formulas: Sequence[Node], variables: Sequence[Node], budget: Budget
) -> Iterator[Assignment | None]:
    """The formulas' truth values, with values of the variables that give them. None proves the list whole."""
    translate, flags = Translator(), [z3.Bool(f"label{place}") for place in range(len(formulas))]
    parts = [prepared(domain)]
    goals = [translate(parts[0])]
    choices = [(z3.Not(flag), flag) for flag in flags]
    for (no, yes), formula in zip(choices, formulas):
        parts += [prepared(formula), prepared(build.not_(formula))]
        goals += [z3.Or(no, translate(parts[-2])), z3.Or(yes, translate(parts[-1]))]
    linear, quantified = all(map(is_linear, parts)), any(part.flags & QUANTIFIER for part in parts)
    kept = z3.SimpleSolver() if linear and not quantified else None
    while True:
        if kept is None:
            verdict, model = solve_goals(goals, linear, quantified, budget)
        else:
            verdict, model = _continued(kept, goals, budget)
        if not verdict:
            yield from [None] if verdict is False else []
            return
        truths = tuple(z3.is_true(model.eval(flag, model_completion=True)) for flag in flags)
        yield truths, tuple(translate.value(model, variable) for variable in variables)
        other = [choice[not truth] for choice, truth in zip(choices, truths)]
        goals.append(z3.Or(other) if other else z3.BoolVal(False))


def _continued(solver: Any, goals: list[Any], budget: Budget) -> tuple[bool | None, Any]:
    """Move the goals into a solver that keeps what it has learned."""
    solver.add(goals)
    goals.clear()
    set_timeout(solver, budget.left)
    verdict = check(solver)
    return verdict, solver.model() if verdict else None
