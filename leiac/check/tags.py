"""Tags that neither leiac nor the program has, and AI blocks in a form that they do not take."""

from collections.abc import Iterator

from leia_runtime.tooling import AI_BLOCK_TAGS, BUILT_IN, KNOWN_TAGS, UNSUPPORTED_TAGS

from ..diagnostics import Diagnostic, nearest
from ..syntax import tree
from . import go_names
from .report import ANY_NAME, TAGS, Addition, Need
from .subject import Subject, argument

_REGISTER = "supply your own with `dialect.register`"


def needs(subject: Subject) -> Iterator[Need]:
    own = {name for _, name in additions(subject)}
    for tag, node in _uses(subject):
        if tag in KNOWN_TAGS or tag in own:
            continue
        if tag in UNSUPPORTED_TAGS:
            message = f"the tag `{tag}` is not supported by leiac"
            yield Need(TAGS, tag, subject.error("unsupported-tag", message, node, _REGISTER), False)
        else:
            is_type = tag in go_names.TYPES
            near = None if is_type else nearest(tag, KNOWN_TAGS)
            hint = go_names.LITERALS if is_type or tag[0].isupper() else _REGISTER
            fault = subject.error("unknown-tag", f"there is no tag `{tag}`", node, hint)
            yield Need(TAGS, tag, fault.suggesting(tag, near), bool(near))


def _uses(subject: Subject) -> Iterator[tuple[str, tree.Node]]:
    for string in subject.all(tree.TaggedString):
        yield string.tag, tag_of(string)
    for block in subject.all(tree.TaggedBlock):
        if isinstance(block.body, tree.TableLiteral):  # Statements are quoted, under any tag.
            yield block.tag, tag_of(block)
    for _, call in subject.calls("dialect.eval", "dialect.eval_block"):
        if tag := subject.text(argument(call, 0)):
            yield tag, call.arguments[0]


def tag_of(node: tree.TaggedString | tree.TaggedBlock) -> tree.Node:
    return tree.Node(start=node.start, end=node.start + len(node.tag))


def additions(subject: Subject) -> Iterator[Addition]:
    for _, call in subject.calls("dialect.register"):
        name, options = argument(call, 0), argument(call, 2)
        if subject.fields(name):
            name, options = subject.field(name, "name") or subject.field(name, "tag"), name
        aliases = subject.field(options, "aliases")
        for each in [name, *subject.items(aliases)]:
            yield TAGS, subject.text(each) or ANY_NAME
        if any(each and not subject.is_whole(subject.value(each)) for each in (options, aliases)):
            yield TAGS, ANY_NAME


def wrong_forms(subject: Subject) -> Iterator[Diagnostic]:
    for string in subject.all(tree.TaggedString):
        if string.tag in AI_BLOCK_TAGS and string.tag not in BUILT_IN:
            message = f"`{string.tag}` takes a block of fields, not a string"
            hint = f"write `{string.tag} {{ name: value }}`"
            yield subject.error("wrong-tag-form", message, tag_of(string), hint)
    for block in subject.all(tree.TaggedBlock):
        if block.tag in AI_BLOCK_TAGS and isinstance(block.body, tree.Function):
            message = f"this `{block.tag}` block holds statements, so it is quoted and never run"
            hint = "a field is written `name: value`"
            yield subject.warning("wrong-tag-form", message, tag_of(block), hint)
