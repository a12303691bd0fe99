"""Turning texts into vectors. A program that embeds nothing never imports this."""
