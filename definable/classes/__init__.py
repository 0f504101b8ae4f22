"""The objects that users call: a class, and one hypothesis of it."""
