"""The standard library, one module each."""
