"""Finite sign matrices: their dimensions, topology, sign-rank and list-replicable learners."""
