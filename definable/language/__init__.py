"""From the text of a formula file to a checked `Definition`."""
