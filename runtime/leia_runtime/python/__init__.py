"""Agents and tools as Python sees them: plain data in, and plain data or an exception out."""
