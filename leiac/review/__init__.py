"""Replayed runs for people to review: golden files, and compiled against interpreted."""
