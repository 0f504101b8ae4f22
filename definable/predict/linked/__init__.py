"""A linear score under prices and links between columns: linear programs, and branches on whole numbers."""
