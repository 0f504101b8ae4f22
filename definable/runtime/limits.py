"""Limits on input, all well above real use. `docs/reference/limits.md` lists them for users."""

import sys

FORMULA_BYTES = 10_000_000
TOKENS = 1_000_000  # names, numbers and signs in a formula file
TABLE_BYTES = 200_000_000
LINE_BYTES = 20_000_000  # of a table that is read in blocks
TABLE_LINES = 2_000_000
POINT_CELLS = 10_000_000
SIGN_CELLS = 31_000_000  # the largest matrix, with its names
NESTING = 1_000  # of brackets, and of expressions with their definitions written out
QUANTIFIER_NESTING = 100  # renaming bound variables apart takes time quadratic in this
ARRAY_SIZE = 1_000_000  # scalars in one array, and in all declarations together
ARRAY_AXES = 32
OPERANDS = 2_000_000  # of one sum, product, maximum or conjunction
LOOP_LENGTH = 1_000_000  # of one loop, or of nested loops multiplied
OPERATIONS = 5_000_000  # scalar operations in a formula, with its loops carried out
WRITTEN_OUT = 1_000_000_000  # symbols in a `def`, with the definitions that it uses written out
EXPONENT = 10_000
DIGITS = 4_000  # of a numerator or a denominator

# BLAS reserves tens of megabytes of address space for each core as soon as it is loaded.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
OWN_THREAD = "definable"  # the name of our threads that hold no lock which a forked search needs
COLLECT_AFTER = 20_000  # new objects between a command's garbage collections: nodes and rows make no cycles

SHALLOW = 40  # nesting that fits in Python's default stack
_FRAMES_A_LEVEL = 20


def make_room(depth: int) -> None:
    """Let recursive passes descend `depth` levels. Shallow formulas never touch the interpreter's limit."""
    frames = 1_000 + _FRAMES_A_LEVEL * min(depth, 2 * NESTING)  # normal forms are deeper than their files
    if sys.getrecursionlimit() < frames:
        sys.setrecursionlimit(frames)


PLAYGROUND_POINTS = 40
PLAYGROUND_BYTES = 200_000  # of one request; the state must also fit in a link
