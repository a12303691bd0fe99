"""Record files: writing them, reading them, and replaying them."""
