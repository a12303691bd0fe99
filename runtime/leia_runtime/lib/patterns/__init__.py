"""Lua patterns and Go regular expressions, both translated for Python's `re`."""
