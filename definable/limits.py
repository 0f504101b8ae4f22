"""Limits on input, all well above real use. `docs/limits.md` lists them for users."""

import sys

FORMULA_BYTES = 10_000_000
TABLE_BYTES = 200_000_000
NESTING = 1_000  # of brackets, and of expressions with their definitions written out
ARRAY_SIZE = 1_000_000  # scalars in one array, and in all declarations together
LOOP_LENGTH = 1_000_000  # of one loop, or of nested loops multiplied
OPERATIONS = 5_000_000  # scalar operations in a formula, with its loops carried out
WRITTEN_OUT = 1_000_000_000  # symbols in a `def`, with the definitions that it uses written out
EXPONENT = 10_000
DIGITS = 4_000  # of a numerator or a denominator

SHALLOW = 40  # nesting that fits in Python's default stack
_FRAMES_A_LEVEL = 20


def make_room(depth: int) -> None:
    """Let recursive passes descend `depth` levels. Shallow formulas never touch the interpreter's limit."""
    frames = 1_000 + _FRAMES_A_LEVEL * min(depth, NESTING)
    if sys.getrecursionlimit() < frames:
        sys.setrecursionlimit(frames)
