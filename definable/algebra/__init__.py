"""Exact polynomials, algebraic numbers and balls."""
