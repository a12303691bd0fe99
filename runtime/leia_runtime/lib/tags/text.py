"""The tags that cut text up or wrap it: lines, words, kv, prompt and quote."""

from ...values.errors import LeiaError
from ...values.kinds import truthy, type_name
from ...values.results import Results, Value
from ...values.table import Table, entries_of, list_of
from ...values.text import plain_text, to_bytes

BYTE_ORDER_MARK = "\ufeff"


def need_text(body: Value, tag: str) -> str:
    if type(body) is str:
        return body
    raise LeiaError(f"{tag} dialect: string expected, got {type_name(body)}")


def unknown_mode(tag: str, options: Table) -> tuple[None, str]:
    return None, f'{tag} dialect: unknown mode "{plain_text(options["mode"])}"'


def encodes(body: Value, options: Table) -> bool | None:
    """Whether a two-way tag is to write text rather than read it. None for an unknown mode."""
    if options["mode"] in ("encode", "format"):
        return True
    return type(body) is not str if options["mode"] in (None, "", "decode", "parse") else None


def lines_of(text: str) -> list[str]:
    return text.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n").replace("\r", "\n").split("\n")


def split_lines(body: Value, options: Table) -> Table:
    lines = lines_of(need_text(body, "lines"))
    if not truthy(options["keep_empty"]):
        return list_of(filter(None, lines))
    return list_of(lines if lines[-1] or truthy(options["keep_trailing"]) else lines[:-1])


def split_words(body: Value, options: Table) -> Table:
    return list_of(need_text(body, "words").split())


def convert_pairs(body: Value, options: Table, tag: str = "kv") -> Results:
    """`key=value` lines to a table, or the reverse. As `env`, it strips quotes from values."""
    separator = need_text(options["sep"] or "=", tag)
    encoding = encodes(body, options)
    if encoding is None:
        return unknown_mode(tag, options)
    if encoding:
        return _write_pairs(body, separator, tag)
    pairs = Table()
    for line in map(str.strip, lines_of(body)):
        if not line or line.startswith("#"):
            continue
        key, found, value = line.partition(separator)
        if not found:
            return None, f'{tag} dialect: missing separator in line "{line}"'
        value = value.strip()
        is_quoted = tag == "env" and len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
        pairs[key.strip()] = value[1:-1] if is_quoted else value
    return pairs


def _write_pairs(pairs: Value, separator: str, tag: str) -> Results:
    if not isinstance(pairs, Table):
        return None, f"{tag} dialect: table expected for encode"
    texts = {plain_text(key): plain_text(value) for key, value in entries_of(pairs)}
    for key, value in texts.items():
        if separator in key or len(lines_of(key + value)) > 1:
            return None, f'{tag} dialect: the entry "{key}" would not read back as it is'
    return "".join(f"{key}{separator}{texts[key]}\n" for key in sorted(texts, key=to_bytes))


def make_prompt(body: Value, options: Table) -> Table:
    fields = body if isinstance(body, Table) else Table(text=plain_text(body))
    role = options["role"] or fields["role"]
    return Table(text=fields["text"], body=body, options=options, role=role)


def quote(body: Value, options: Table) -> Table:
    return Table(dialect="quote", body=body, kind=type_name(body), options=options)
