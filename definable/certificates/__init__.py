"""The certificate format and its checker. Nothing here may import a search."""
