"""Labels and best responses on arrays."""
