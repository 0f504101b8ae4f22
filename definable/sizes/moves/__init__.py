"""The routes for all sizes that read the moves. `docs/theory/all-sizes.md` proves them."""
