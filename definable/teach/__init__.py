"""Showing why: derivations, pictures, counterexamples and exercises."""
