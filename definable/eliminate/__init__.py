"""Quantifier elimination: structure first, then virtual substitution. It never calls a solver."""
