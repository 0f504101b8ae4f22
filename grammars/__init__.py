"""The Lark grammar of formula files."""
