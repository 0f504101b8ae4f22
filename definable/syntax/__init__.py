"""Formulas as interned nodes, walks over them, and their printed form."""
