"""The analysis of an lmai script."""
