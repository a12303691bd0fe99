"""Syntax trees to Python source."""
