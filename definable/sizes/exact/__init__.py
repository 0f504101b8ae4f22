"""A class with open sizes, rewritten to equivalent formulas."""
