"""Passes over formulas: domains, normal forms, the strategic formula and evaluation."""
