"""Calls of the standard library that Python can say more directly."""
