"""What the server has besides submitted programs: its examples, and the project if there is one."""

from functools import cached_property
from pathlib import Path
from typing import Any

from .examples import Example, Recording, read_examples
from .faults import Fault
from .project import Project, ProjectFiles
from .submission import Submission


class Catalog:
    """Its methods read files and parse them, so call them off the event loop."""

    def __init__(self, examples: Path, project: Project | None, allow_save: bool) -> None:
        self._folder, self._project, self._allow_save = examples, project, allow_save

    @cached_property
    def examples(self) -> dict[str, Example]:
        return read_examples(self._folder)

    def describe_project(self) -> dict[str, Any] | None:
        if not (project := self._project):
            return None
        sources = project.scan()
        offered = ProjectFiles(project.folder, [source.path for source in sources], {})
        files = [
            Example(source, project.folder).as_dict()
            | {"path": source.path, "requires": [each.path for each in offered.required_by(source)]}
            for source in sources
        ]
        return {
            "name": project.name,
            "id": project.id,
            "can_save": self._allow_save,
            "files": files,
        }

    def files_for(self, sent: Submission) -> ProjectFiles:
        return self._served_project().files_for(sent.source.path, dict(sent.edits))

    def recording_for(self, sent: Submission, files: ProjectFiles | None) -> Recording:
        """A replay has fewer limits than a live run, so none of its code may be the caller's."""
        example = self.examples.get(sent.source.path)
        if files:
            saved = files.read(sent.source.path)
            example = Example(saved, files.folder) if saved and not sent.edits else None
        if not (example and example.is_unedited_in(sent.source, sent.inputs)):
            message = "only an unedited example or source, with its own inputs, can be replayed"
            raise Fault(400, "request", message)
        return example.recording

    def save(self, sent: Submission) -> None:
        if not self._allow_save:
            raise Fault(403, "forbidden", "this server does not save: start it with --allow-save")
        if not sent.is_in_project or sent.base is None:
            raise Fault(400, "request", "saving needs the `path`, and the text there as `base`")
        self._served_project().save(sent.source, sent.base)

    def _served_project(self) -> Project:
        if not self._project:
            raise Fault(404, "request", "this server offers no project, so it takes no `path`")
        return self._project
