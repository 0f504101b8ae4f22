"""Derivatives as terms. Where a term cannot jump, their ranges enclose its slopes, across kinks too."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from definable.certificates.boxes import Box, BoxProgram
from definable.certificates.ranges import Enclosure
from definable.logic.derivatives import gradient
from definable.runtime.budget import Budget
from definable.syntax.nodes import Node, Op, postorder


def slope_ranges(
    term: Node, variables: Sequence[Node], role: int, box: Box, budget: Budget
) -> tuple[list[Enclosure], Any]:
    """The slopes in each variable, and the cases where they hold, as the term is defined and cannot jump."""
    derivatives = gradient(term, variables, role)
    values, total = BoxProgram(term, *derivatives).run(box, budget)
    conditions = [total[part] for part in (term, *derivatives)]
    for step in _steps(term, role):
        first, second = values[step]
        conditions.append(first == second if step.op is Op.FLOOR else first | second)
    return [values[part] for part in derivatives], reduce(np.logical_and, conditions)


def _steps(term: Node, role: int) -> list[Node]:
    """The conditions and floors that could make the term jump as those variables change."""
    nodes = [node for node in postorder(term, within=role) if node.op in (Op.IF, Op.FLOOR)]
    return [node if node.op is Op.FLOOR else node.args[0] for node in nodes if node.args[0].flags & role]
