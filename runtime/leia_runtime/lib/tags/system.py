"""The `env`, `glob` and `path` tags."""

from ...host.environment import read_environment
from ...values.errors import LeiaError
from ...values.results import Results, Value
from ...values.table import Table
from .text import convert_pairs, need_text


def read_env(body: Value, options: Table) -> Results:
    if type(body) is not str or "=" in body:
        return convert_pairs(body, options, "env")
    value = read_environment(name := body.strip())
    if value is None and options["fail_fast"]:
        raise LeiaError(f"env dialect: environment variable not set: {name}")
    return value


def match_files(body: Value, options: Table) -> Results:
    from ..fs_glob import glob

    return glob(need_text(body, "glob"))


def clean_path(body: Value, options: Table) -> str:
    from ..path import clean

    return clean(need_text(body, "path"))
