"""Which model is asked, with what settings, and what its reply cost."""
