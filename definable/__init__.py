"""Proved bounds for hypothesis classes written as first-order formulas."""
