import os
import stat
import subprocess
import sys

import pytest

from leia_runtime.files import write_atomically

STALLED_WRITER = """
import sys
from leia_runtime.files import write_atomically

def pieces():
    yield b"a prompt" * 100_000
    print(flush=True)
    sys.stdin.read()

write_atomically(sys.argv[1], pieces())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files with no name")
def test_a_killed_writer_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "r.json"
    path.write_text("old")
    command = [sys.executable, "-c", STALLED_WRITER, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline() == b"\n"
        writer.kill()
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize("has_unnamed_files", [True, False])
def test_a_file_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch, has_unnamed_files):
    if not has_unnamed_files:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    path = tmp_path / "r.json"
    write_atomically(path, b"first", durable=True)
    write_atomically(path, [b"sec", b"ond"], 0o600)
    with pytest.raises(TypeError):
        write_atomically(path, [b"third", None])
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "second")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with pytest.raises(FileNotFoundError, match="absent/r.json"):
        write_atomically(tmp_path / "absent/r.json", b"")
