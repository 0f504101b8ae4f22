"""Nodes, and the way from text to nodes and back."""
