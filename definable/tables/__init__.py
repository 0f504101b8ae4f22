"""Reading the tables that people save."""
