"""Deciding formulas. The only package that imports z3."""
