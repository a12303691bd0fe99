"""The `dialect` module, through which every tagged string and block is evaluated."""

from functools import cache

from ..locks import mutex
from ..program.library import Library, load_member
from ..program.program import current_program
from ..values.arguments import bad_argument, need_function, need_string, need_table
from ..values.errors import LeiaError
from ..values.results import Results, Value, take
from ..values.table import Table, items_of, list_of
from ..values.text import as_text, mend
from .tags import AI_BLOCK_TAGS, BUILT_IN, FILLERS, KNOWN_TAGS, UNSUPPORTED_TAGS
from .tags.holes import parse_then_fill, stands_alone

_CAPABILITIES = {
    "sh": ["process.shell"],
    "cmd": ["process.exec", "env.write"],
    "glob": ["fs.read"],
    "env": ["env.read"],
    **dict.fromkeys(["model", "tool", "turn", "agent"], ["llm.turn"]),
}
_MEANT_FOR_BLOCKS = AI_BLOCK_TAGS | {"csv", "env", "json", "jsonl", "kv", "quote", "tsv"}


class _UserTag:
    def __init__(self, names: list[str], on_text: Value, settings: Table) -> None:
        self.names = names
        self.on_text = need_function(on_text, "dialect.register", 2)
        on_block = settings["block_fn"] or settings["block"]
        self.on_block = on_block if callable(on_block) else on_text
        self.category = settings["category"] or "user"
        self.capabilities = _strings(settings, "capabilities")


class _UserTags(dict[str, _UserTag]):
    """The tags that one program registered."""

    def __init__(self) -> None:
        self.lock = mutex()


def _user_tags() -> _UserTags:
    return current_program().state(_UserTags)


@cache
def _load(place: str) -> Value:
    return load_member(f"lib.tags.{place}")


def _user_tag(tag: str) -> _UserTag:
    found = _user_tags().get(tag)
    if found is not None:
        return found
    if tag in AI_BLOCK_TAGS:
        raise LeiaError(f'dialect "{tag}" takes a block of fields: {tag} {{ name: value }}')
    if tag in UNSUPPORTED_TAGS:
        raise LeiaError(
            f'dialect "{tag}" is not supported by leiac: supply your own with dialect.register'
        )
    raise LeiaError(f'unknown dialect "{tag}" (available: {", ".join(tags())})')


def _options(options: Value, function: str) -> Table:
    return Table() if options is None else need_table(options, function, 3)


def _checked(tag: str, results: Results, options: Table) -> Results:
    """With `fail_fast`, a failure that would be returned is raised."""
    if options["fail_fast"]:
        value, failure = take(2, results)
        if value is None and failure is not None:
            unnamed = type(failure) is str and not failure.startswith(f"{tag} dialect")
            raise LeiaError(f"{tag} dialect: {failure}" if unnamed else failure)
    return results


def _fill(tag: str, texts: list[str], values: list[Value]) -> str:
    if not values:
        return texts[0]
    if tag in FILLERS:
        return mend(_load(FILLERS[tag])(texts, values))
    pieces = [as_text(value) + text for value, text in zip(values, texts[1:], strict=True)]
    return mend(texts[0] + "".join(pieces))


def _is_parsed_first(tag: str, texts: list[str]) -> bool:
    """Rows and pairs are read before their holes are filled. A hole alone is a whole document."""
    has_structure = tag in ("csv", "tsv", "kv") or (tag == "env" and "=" in "".join(texts))
    return has_structure and len(texts) > 1 and not stands_alone(texts)


def _parse_then_fill(tag: str, texts: list[str], values: list[Value], options: Table) -> Results:
    parsed = parse_then_fill(lambda body: evaluate(tag, body), texts, values)
    return _checked(tag, parsed, options)


def tagged(tag: str, *parts: Value, fail_fast: bool = False) -> Results:
    """A tagged string. The parts alternate between its text and the values of its holes."""
    texts = [*parts[::2], ""] if len(parts) % 2 == 0 else [*parts[::2]]
    values, options = [*parts[1::2]], Table(fail_fast=fail_fast)
    if _is_parsed_first(tag, texts):
        return _parse_then_fill(tag, texts, values, options)
    return evaluate(tag, _fill(tag, texts, values), options)


def interpolate(tag: Value = None, texts: Value = None, values: Value = None, *_: Value) -> str:
    name = "dialect.interpolate"
    pieces = [need_string(text, name, 2) for text in need_table(texts, name, 2)]
    if len(need_table(values, name, 3)) >= len(pieces):
        raise bad_argument(name, 2, "one more piece of text than values expected")
    holes = [values[place] for place in range(1, len(pieces))]
    if not _is_parsed_first(need_string(tag, name, 1), pieces):
        return _fill(tag, pieces, holes)
    options = Table(fail_fast=True)
    return str(evaluate(tag, _parse_then_fill(tag, pieces, holes, options), options))


def evaluate(tag: Value = None, body: Value = None, options: Value = None, *_: Value) -> Results:
    name = need_string(tag, "dialect.eval", 1)
    settings = _options(options, "dialect.eval")
    handler = _load(BUILT_IN[name][1]) if name in BUILT_IN else _user_tag(name).on_text
    return _checked(name, handler(body, settings), settings)


def eval_block(tag: Value = None, block: Value = None, options: Value = None, *_: Value) -> Results:
    name = need_string(tag, "dialect.eval_block", 1)
    settings = _options(options, "dialect.eval_block")
    if name in AI_BLOCK_TAGS and name != "shape":  # Only its block makes a shape.
        fields = need_table(block, "dialect.eval_block", 2)
        return _checked(name, load_member("blocks.tagged:BLOCKS")[name](fields), settings)
    if name in BUILT_IN:
        return evaluate(name, block, settings)
    return _checked(name, _user_tag(name).on_block(block, settings), settings)


def eval_raw(tag: Value = None, body: Value = None, options: Value = None, *_: Value) -> Table:
    quoted: Table = evaluate("quote", body, options)
    quoted["dialect"] = need_string(tag, "dialect.eval_raw", 1)
    return quoted


def _strings(settings: Table, field: str) -> list[str]:
    listed = settings[field] or Table()
    if not isinstance(listed, Table) or any(type(item) is not str for item in listed):
        raise bad_argument("dialect.register", None, f"{field} must be a list of strings")
    return items_of(listed).copy()


def register(name: Value = None, handler: Value = None, options: Value = None, *_: Value) -> bool:
    if isinstance(name, Table):
        name, handler, options = name["name"] or name["tag"], name["eval"] or name["fn"], name
    settings = _options(options, "dialect.register")
    names = [need_string(name, "dialect.register", 1), *_strings(settings, "aliases")]
    added = _UserTag(names, handler, settings)
    registered = _user_tags()
    with registered.lock:
        for tag in names:
            if not (tag.isascii() and tag.isidentifier()):
                raise LeiaError(f'dialect.register: invalid dialect name "{tag}"')
            if tag in KNOWN_TAGS or tag in registered or names.count(tag) > 1:
                raise LeiaError(f'dialect.register: duplicate dialect "{tag}"')
        registered.update(dict.fromkeys(names, added))
    return True


def tags(*_: Value) -> Table:
    return list_of(sorted({*KNOWN_TAGS, *_user_tags()}))


def info(tag: Value = None, *_: Value) -> Table | None:
    name = need_string(tag, "dialect.info", 1)
    if name in KNOWN_TAGS:
        entry = BUILT_IN.get(name)
        names = [other for other in BUILT_IN if BUILT_IN[other] == entry]
        category, capabilities = entry[0] if entry else "llm", _CAPABILITIES.get(name, [])
    elif added := _user_tags().get(name):
        names, category, capabilities = added.names, added.category, added.capabilities
    else:
        return None
    return Table(
        name=name,
        category=category,
        builtin=name in KNOWN_TAGS,
        eval=name in names,
        block=name in _MEANT_FOR_BLOCKS or name not in KNOWN_TAGS,
        aliases=list_of(sorted(other for other in names if other != name)),
        capabilities=list_of(capabilities),
    )


def list_tags(*_: Value) -> Table:
    return list_of(map(info, tags()))


dialect = Library(
    "dialect",
    {
        "eval": evaluate,
        "eval_block": eval_block,
        "eval_raw": eval_raw,
        "interpolate": interpolate,
        "register": register,
        "tags": tags,
        "info": info,
        "list": list_tags,
    },
)
