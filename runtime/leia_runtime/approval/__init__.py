"""Pausing before a tool call, and carrying on after the decision."""
