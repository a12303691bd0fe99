"""`leiac batch`: one run of a script or an agent for each row of a file, resumable after a kill."""

from ..project import ProjectError


class BatchError(ProjectError):
    """A fault of the whole job, as opposed to one row."""
