"""The search for shattered sets."""
