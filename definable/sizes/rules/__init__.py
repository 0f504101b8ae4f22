"""The routes for all sizes that do not read the moves. `docs/theory/all-sizes.md` proves them."""
