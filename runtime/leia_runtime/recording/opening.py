"""Opening the recordings that a Host is given. Each kind is imported only if it is used."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from .recorder import Recorder
    from .refresh import Refresh
    from .replay import Replay

Path: TypeAlias = "str | os.PathLike[str]"


def opened(
    replay: Path | Replay | None, record: Path | Recorder | None, refresh: Path | Refresh | None
) -> tuple[Replay | None, Recorder | None, Refresh | None]:
    if refresh is not None and (replay is not None or record is not None):
        raise ValueError("refresh both reads and writes its file, so it takes no replay or record")
    if isinstance(refresh, (str, os.PathLike)):
        from .refresh import Refresh

        refresh = Refresh(refresh)
    if isinstance(replay, (str, os.PathLike)):
        from .replay import Replay

        replay = Replay(replay)
    if isinstance(record, (str, os.PathLike)):
        from .recorder import Recorder

        record = Recorder(record)
    return replay, refresh.recorder if refresh else record, refresh
