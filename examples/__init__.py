"""The bundled formula files."""
