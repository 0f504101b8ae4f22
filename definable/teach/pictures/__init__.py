"""Figures, drawn with matplotlib, which is imported only when one is made."""
