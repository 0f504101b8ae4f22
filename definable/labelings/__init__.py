"""The labelings that a class realizes on given points."""
