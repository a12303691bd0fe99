"""The tags that are another way to call a module: csv, tsv, re, base64 and hash."""

from functools import partial

from ...program.library import load_member
from ...values.errors import LeiaError
from ...values.kinds import truthy
from ...values.results import Results, Value, take
from ...values.table import Table, copy_of
from ...values.text import plain_text
from .text import encodes, need_text, unknown_mode

_BASE64_MODES = {
    **{"encode": "encode", "decode": "decode"},
    **{"url_encode": "urlEncode", "url_decode": "urlDecode"},
}
_ALGORITHMS = ("md5", "sha1", "sha256", "sha512", "crc32")


def _module(name: str) -> Table:
    module: Table = load_member(f"lib.{name}:{name}")
    return module


def _convert_rows(tag: str, separator: str, body: Value, options: Table) -> Results:
    encoding = encodes(body, options)
    if encoding is None:
        return unknown_mode(tag, options)
    from .. import csv

    headers = options["headers"]
    settings = copy_of(options)
    settings["sep"] = options["sep"] or separator
    try:
        if not encoding:
            return (csv.parse_with_headers if truthy(headers) else csv.parse)(body, settings)
        if isinstance(headers, Table):
            return csv.encode_with_headers(body, headers, settings)
        return csv.encode(body, settings)
    except csv.CsvSyntaxError as error:
        return None, error.fault
    except LeiaError as error:
        return None, error.value


convert_csv = partial(_convert_rows, "csv", ",")
convert_tsv = partial(_convert_rows, "tsv", "\t")


def compile_pattern(body: Value, options: Table) -> Results:
    pattern, failure = take(2, _module("regexp")["compile"](need_text(body, "re")))
    return (None, failure) if pattern is None else pattern


def convert_base64(body: Value, options: Table) -> Results:
    function = _BASE64_MODES.get(options["mode"] or "encode")
    if function is None:
        return unknown_mode("base64", options)
    return _module("base64")[function](need_text(body, "base64"))


def digest(body: Value, options: Table) -> Results:
    algorithm = plain_text(options["algo"] or "sha256").lower()
    if algorithm not in _ALGORITHMS:
        return None, f'hash dialect: unknown algorithm "{algorithm}"'
    return _module("hash")[algorithm](need_text(body, "hash"))
