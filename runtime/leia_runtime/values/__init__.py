"""Leia's values, and the operations on them."""
