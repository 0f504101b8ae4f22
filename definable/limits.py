"""Limits on input, all well above real use. `docs/limits.md` lists them for users."""

FORMULA_BYTES = 10_000_000
TABLE_BYTES = 200_000_000
NESTING = 200  # of brackets, and of expressions with their definitions written out
ARRAY_SIZE = 1_000_000  # scalars in one array, and in all declarations together
LOOP_LENGTH = 1_000_000
OPERATIONS = 5_000_000  # scalar operations in a formula, with its loops and definitions written out
EXPONENT = 10_000
DIGITS = 4_000  # of a numerator or a denominator
