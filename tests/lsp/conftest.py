import pytest

from editor import Editor


@pytest.fixture(scope="session")
def running_editor():
    editor = Editor()
    yield editor
    assert editor.quit() == 0


@pytest.fixture
def editor(running_editor, tmp_path):
    """A client of the language server, in an empty workspace."""
    running_editor.enter(tmp_path)
    running_editor.asked.clear()
    yield running_editor
    assert "window/showMessage" not in [each["method"] for each in running_editor.asked]
