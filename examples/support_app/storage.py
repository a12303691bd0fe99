"""Conversations and pauses in SQLite, where every process of the service finds them."""

import json
import sqlite3
import time
from contextlib import closing
from typing import Any, NamedTuple

History = list[dict[str, Any]]

SCHEMA = """
pragma journal_mode = wal;
create table if not exists turns (id integer primary key, user text, messages text default '[]');
create index if not exists turns_of_user on turns (user);
create table if not exists pauses (token text primary key, snapshot text, expires real);
create table if not exists orders (
    user text, id text, item text, paid integer, refunded integer default 0, primary key (user, id)
);
"""


class Database:
    def __init__(self, path: str) -> None:
        self.path = path
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(SCHEMA)

    def run(self, statement: str, *values: object) -> list[Any]:
        """One statement, in a transaction of its own. Any thread may call it."""
        with closing(sqlite3.connect(self.path, timeout=30)) as connection, connection:
            return connection.execute(statement, values).fetchall()


class Approvals:
    """An agent's store."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def save(self, token: str, snapshot: dict[str, Any]) -> None:
        self.database.run("delete from pauses where expires < ?", time.time())
        row = token, json.dumps(snapshot), snapshot.get("expires")
        self.database.run("insert into pauses values (?, ?, ?)", *row)

    def load(self, token: str) -> Any:
        rows = self.database.run("select snapshot from pauses where token = ?", token)
        return json.loads(rows[0][0]) if rows else None

    def delete(self, token: str) -> bool:
        """Only one caller deletes the row, and so only one runs the refund."""
        return bool(self.database.run("delete from pauses where token = ? returning 1", token))


class Turn(NamedTuple):
    """A user's message and all that came of it, from place `start` of the history.

    Each turn has its own row. So two requests at once, or a refund that is confirmed after
    further messages, overwrite nothing of one another.
    """

    user: str
    id: int
    start: int


class Conversations:
    def __init__(self, database: Database) -> None:
        self.database = database

    def history(self, user: str) -> History:
        rows = self.database.run("select messages from turns where user = ? order by id", user)
        return [message for (messages,) in rows for message in json.loads(messages)]

    def begin_turn(self, user: str) -> tuple[Turn, History]:
        history = self.history(user)
        [(number,)] = self.database.run("insert into turns (user) values (?) returning id", user)
        return Turn(user, number, len(history)), history

    def save(self, turn: Turn, history: History) -> None:
        said = [message for message in history if message["role"] != "system"]
        added = json.dumps(said[turn.start :])
        self.database.run("update turns set messages = ? where id = ?", added, turn.id)
