"""Tasks, channels and waiting, on threads."""
