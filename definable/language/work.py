"""The work of writing a formula out, and its limits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from definable.language import arrays
from definable.language.arrays import Array
from definable.language.source import PastLimit
from definable.runtime import limits
from definable.syntax.nodes import Node, Op

STEP_COST = 2  # reading a piece of syntax takes about as long as this many scalar operations
OPERANDS_AN_OPERATION = 4
FORESEEN_FROM = 100_000  # operations; a smaller file is simply read


def check_work(operations: int) -> None:
    if operations > limits.OPERATIONS:
        raise PastLimit(f"the formula takes more than the limit of {limits.OPERATIONS:,} operations")


def check_joining(op: Op, operands: Sequence[Array]) -> None:
    """Refuse to join these by element if it makes too many operands. Nested uses of `op` are flattened."""
    uses, distinct = Counter(map(id, operands)), {id(operand): operand for operand in operands}
    results, total = max(map(arrays.size, distinct.values()), default=0), 0
    for key, operand in distinct.items() if results else ():
        width = sum([len(node.args) if node.op is op else 1 for node in arrays.flat(operand)])
        total += uses[key] * width * (results if isinstance(operand, Node) else 1)
        if total > results * limits.OPERANDS:
            raise PastLimit(f"written out, this has more than the limit of {limits.OPERANDS:,} operands")
        check_work(total // OPERANDS_AN_OPERATION)
