"""What to say of the name under the cursor, and of the call around it."""

from leia_runtime.tooling import KNOWN_TAGS

from ...analysis.library import defined_by, field_name
from ...check.linked.meanings import (
    OUTCOMES,
    Data,
    Meaning,
    Outcome,
    Standard,
    Written,
    is_module,
    part_of,
)
from ...check.linked.origins import File
from ...check.subject import library_of
from ...syntax import tree
from .. import manual, signatures
from ..answers import Hover, Signature, code, comment_above, fenced, paragraphs, word_around
from . import contexts
from .file import Draft
from .occurrences import method_span
from .preview import Preview, parameters_of, type_of
from .program import Program

_TEXTS = (tree.Interpolation, tree.Concat)
_MOST_LINES = 12
_REQUESTS = ("llm.turn", "llm.run_agent", "llm.react", "loop.react", "loop.simple")


def hover(program: Program, file: File, offset: int) -> Hover | None:
    found = [
        (span, node)
        for node in file.parents
        if node.start <= offset <= node.end
        and (span := _name_span(file, node))
        and span[0] <= offset < span[1]
    ]
    if not found:
        return None
    span, node = min(
        found, key=lambda each: (each[0][1] - each[0][0], type(each[1]) is not tree.Name)
    )
    return Hover(*span, _about(program, file, node))


def about_standard(name: str) -> str:
    if is_module(name):
        members = ", ".join(map(code, sorted(library_of(name)._fields())[:40]))
        return paragraphs(fenced(f"module {name}", "leia"), members if name != "llm" else "")
    entry = manual.function(name) or manual.Entry([], "")
    return paragraphs(fenced("\n".join(entry.signatures) or name, "leia"), entry.text)


def _name_span(file: File, node: tree.Node) -> tuple[int, int] | None:
    match node:
        case tree.Name() | tree.Constant(str()):
            return node.start, node.end
        case tree.TaggedBlock() | tree.TaggedString():
            return node.start, max(word_around(file.source.text, node.start)[1], node.start + 1)
        case tree.MethodCall():
            return method_span(file, node)
    return None


def _about(program: Program, file: File, node: tree.Node) -> str:
    parent = file.parents[node]
    match node, parent:
        case tree.TaggedBlock("agent" | "tool" | "shape", _, tree.TableLiteral()), _:
            return _described(program, Written(file, node), "")
        case tree.TaggedBlock("turn", _, tree.TableLiteral()), _:
            return Preview(program).turn(Written(file, node))
        case ((tree.TaggedBlock(tag) | tree.TaggedString(tag)), _):
            return manual.tag(tag) if tag in KNOWN_TAGS else ""
        case tree.MethodCall(receiver, name), _:
            return _member(program, file.meaning(receiver), name) or _method(name)
        case tree.Name(name), _:
            variable = file.scopes.variables.get(node)
            declared = variable and variable.declaration
            described = _described(program, file.meaning(node), name)
            if not declared:
                return described
            line = file.source.lines[file.source.line_of(declared.start) - 1].strip()[:200]
            is_own = isinstance(file.parents[declared], tree.Statement)
            comment = comment_above(file.source, declared.start) if is_own else ""
            return _with_comment(described or fenced(line, "leia"), comment)
        case tree.Constant(str(name)), tree.Index(container, key) if key is node:
            call = file.parents[parent]
            about = _member(program, file.meaning(container), name)
            if isinstance(call, tree.Call) and file.subject.builtin(call.callee) in _REQUESTS:
                is_called = call.callee is parent
                return paragraphs(about, Preview(program).turn(Written(file, call)) * is_called)
            return about
        case tree.Constant(str(name)), tree.Field(key) if key is node:
            table = file.table_of(parent)
            if options := contexts.options_of(file, table):
                return manual.term(options.kind, name) if name in options.allowed else ""
            return _member(program, Written(file, table), name)
        case tree.Constant(str(name)), _ if contexts.names_a_model(file, node):
            return Preview(program).route(file, name)
        case tree.Constant(str(name)), _ if contexts.is_spec(file, node):
            return manual.term("type", name.removesuffix("?"))
    return ""


def _with_comment(described: str, comment: str) -> str:
    """The comment goes under the first block, which is the heading."""
    heading, fence, rest = described.partition("```\n\n")
    return paragraphs((heading + fence).rstrip(), comment, rest)


def _method(name: str) -> str:
    return about_standard(f"string.{name}") if library_of("string")._has(name) else ""


def _member(program: Program, owner: Meaning, name: str) -> str:
    meaning = part_of(owner, name)
    if isinstance(owner, Outcome) and name in OUTCOMES[owner.kind]:
        typed = _described(program, meaning, name) if isinstance(meaning, Data) else ""
        return paragraphs(typed, manual.term(owner.kind, name))
    member = program.members(owner).get(name)
    if member is None:
        return _described(program, meaning, name)
    plain = fenced(f"{name}: {type_of(member)}" if meaning else name, "leia")
    described = "" if isinstance(owner, Data) else _described(program, meaning, name)
    return _with_comment(described or plain, comment_above(member.file.source, member.key.start))


def _described(program: Program, meaning: Meaning, name: str) -> str:
    preview = Preview(program)
    match meaning:
        case Standard(standard):
            return about_standard(standard)
        case Outcome(kind):
            return fenced(f"{name}: {{{', '.join(OUTCOMES[kind])}}}", "leia")
        case Data() if spec := program.spec_of(meaning):
            file, node = spec.written
            return fenced(_shortened(f"{name}: {file.text(node)}"), "leia")
        case Written(file, node) if kind := defined_by(node, file.scopes) or "":
            if kind == "shape":
                return paragraphs(
                    fenced(f"shape {name}".strip(), "leia"), preview.schema(file, node)
                )
            heading, description = preview.heading(meaning)
            request = preview.agent(meaning) if kind == "agent" else ""
            return paragraphs(fenced(f"{kind} {heading}", "leia"), description, request)
        case Written(_, tree.Function()):
            return fenced(f"func {name}({', '.join(parameters_of(program, meaning))})", "leia")
        case Written(file, node) if _is_text(node):
            return paragraphs(fenced(name, "leia"), fenced(preview.text(file, node)))
        case Written(_, tree.TableLiteral()) if keys := [*program.members(meaning)]:
            return fenced(f"{name}: {{{', '.join(keys[:40])}{', ...' * (len(keys) > 40)}}}", "leia")
    return ""


def _is_text(node: tree.Expression) -> bool:
    is_prompt = isinstance(node, tree.TaggedString) and node.tag == "prompt"
    return is_prompt or isinstance(node, _TEXTS) or field_name(node) is not None


def _shortened(text: str) -> str:
    lines = text.split("\n")
    return "\n".join([*lines[:_MOST_LINES], *["..."] * (len(lines) > _MOST_LINES)])


def signature(program: Program, file: Draft, offset: int) -> Signature | None:
    if not file.recovered.is_whole:
        start, end = word_around(file.source.text, offset)
        if found := file.with_mark(start, end):
            file, offset = found[0], start
    around = [each for each in file.parents if _opened_at(file, each) < offset < each.end]
    call = max(around, key=lambda each: _opened_at(file, each), default=None)
    if not isinstance(call, (tree.Call, tree.MethodCall)):
        return None
    given = sum("," in file.source.text[each.end : offset] for each in call.arguments)
    if isinstance(call, tree.MethodCall):
        name, given = call.name, given + 1
        callee = part_of(file.meaning(call.receiver), name) or Standard(f"string.{name}")
    else:
        name, callee = file.text(call.callee), file.meaning(call.callee) or Standard("")
    match callee:
        case Standard(standard) if (entry := manual.function(standard)) and entry.signatures:
            return signatures.from_manual(entry.signatures, entry.text, given)
        case Written(home, node) if (
            type(node) is tree.Function or defined_by(node, home.scopes) == "agent"
        ):
            about = Preview(program).heading(callee)[1] or comment_above(home.source, node.start)
            return signatures.from_source(name, parameters_of(program, callee), about, given)
    return None


def _opened_at(file: File, node: tree.Node) -> int:
    """Where a call's arguments or a body start. For any other node, its end."""
    match node:
        case tree.Call(callee):
            return callee.end
        case tree.MethodCall():
            return method_span(file, node)[1]
        case tree.Block():
            return node.start
    return node.end
