"""HTTP requests and commands as a recording holds them: alike on every machine, and public."""

from collections.abc import Callable
from typing import Any, TypeAlias

from ...host.secrets import is_secret_name
from ..tags.shell_holes import with_values_in_place
from .credentials import public_words, without_credentials
from .placeholders import Placeholders

Fields: TypeAlias = dict[str, Any]


def perform_request(
    method: str,
    url: str,
    headers: dict[str, str],
    body: str,
    follow_redirects: bool,
    act: Callable[[], Fields],
) -> Fields:
    placeholders = Placeholders()
    # A secret's value is looked at too, to learn which variables a replay has to stand in for.
    shown = {name.lower(): placeholders.hide(value, f"{name}: ") for name, value in headers.items()}
    request = _given(
        method=method,
        url=without_credentials(placeholders.hide(url)),
        headers={
            name: without_credentials(shown[name])
            for name in sorted(shown)
            if not is_secret_name(name)
        },
        body=without_credentials(placeholders.hide(body)),
        keeps_redirects=not follow_redirects,
    )
    return placeholders.perform("network", request, act)


def perform_command(
    command: str | list[str],
    stdin: str,
    folder: str | None,
    added_variables: dict[str, str],
    act: Callable[[], Fields],
) -> Fields:
    """`command` is a shell script, or words. Of the added variables only the names are kept."""
    placeholders = Placeholders()
    if isinstance(command, str):
        request = _given(
            shell=without_credentials(placeholders.hide(with_values_in_place(command)))
        )
    else:
        request = _given(command=public_words([*map(placeholders.hide, command)]))
    request |= _given(
        stdin=without_credentials(placeholders.hide(stdin)),
        dir=placeholders.hide(folder or ""),
        env=placeholders.hide_variables(added_variables),
    )
    return placeholders.perform("command", request, act)


def perform_lookup(name: str, find: Callable[[], str | None]) -> str | None:
    placeholders = Placeholders()
    request = {"which": placeholders.hide(name)}
    path: str | None = placeholders.perform("command", request, lambda: {"path": find()})["path"]
    return path


def _given(**fields: object) -> Fields:
    return {name: value for name, value in fields.items() if value}
