"""The part of inference that follows calls."""
