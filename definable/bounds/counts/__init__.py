"""The counting theorems, as functions from degrees to growth bounds. Nothing here reads a formula."""
