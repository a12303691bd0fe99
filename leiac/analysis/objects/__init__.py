"""Metatables that are used as classes, and so can be Python classes."""
