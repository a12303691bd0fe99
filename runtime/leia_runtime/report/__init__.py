"""Where in the source a failure happened, and how that is shown."""
