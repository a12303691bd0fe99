"""Finding documents by their words or their meaning, and putting them before a model."""
