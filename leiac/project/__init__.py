"""Sources as files: reading, caching, running, building and vendoring them."""


class ProjectError(Exception):
    """A fault in a project's files or settings, worded for its owner."""
