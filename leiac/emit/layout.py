"""Builds Python statements, and prints them in black's style with a map to the source's lines.

Each statement is written on one line, already as black would have it. Only those that are too
long, or hold line breaks, go through black, which is by far the slowest stage.
"""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple, TypeAlias

import libcst as cst

from ..source import SourceFile
from . import python as py
from .literals import comment_text, docstring_literal
from .python_limits import check_python_accepts

Statement: TypeAlias = cst.SimpleStatementLine | cst.BaseCompoundStatement
Body: TypeAlias = Sequence[Statement]

WIDTH = 88
_INDENT = "    "
# Each printed statement ends in this and its source line number. Literals and comments escape it.
_MARK = "\0"
_BLOCK_OPENERS = ("def ", "class ", "if ", "elif ", "else:", "for ", "while ", "with ")
_GAP = cst.SimpleWhitespace("  ")
_AUGMENTED: dict[str, cst.BaseAugOp] = {
    "+": cst.AddAssign(),
    "-": cst.SubtractAssign(),
    "*": cst.MultiplyAssign(),
    "/": cst.DivideAssign(),
    "%": cst.ModuloAssign(),
}


class Origin(NamedTuple):
    """Where a statement came from, and the comments that go with it."""

    line: int = 0
    above: py.Comments = ()
    beside: str | None = None

    def ending(self) -> cst.TrailingWhitespace:
        text = comment_text(self.beside) if self.beside else "#"
        return cst.TrailingWhitespace(_GAP, cst.Comment(f"{text}{_MARK}{self.line}"))

    def lines(self) -> list[cst.EmptyLine]:
        return py.comment_lines(self.above)


NOWHERE = Origin()
AFTER_BLANK = Origin(above=[None])


def simple(statement: cst.BaseSmallStatement, origin: Origin = NOWHERE) -> Statement:
    return cst.SimpleStatementLine([statement], origin.lines(), origin.ending())


def perform(value: py.Expr, origin: Origin = NOWHERE) -> Statement:
    if type(value) is cst.Yield:
        value = value.with_changes(lpar=(), rpar=())
    return simple(cst.Expr(py.alone(value)), origin)


def assign(target: py.Expr, value: py.Expr, origin: Origin = NOWHERE) -> Statement:
    assert isinstance(target, cst.BaseAssignTargetExpression)
    return simple(cst.Assign([cst.AssignTarget(target)], py.alone(value)), origin)


def declare(
    name: str, annotation: py.Expr, value: py.Expr | None = None, origin: Origin = NOWHERE
) -> Statement:
    return simple(cst.AnnAssign(py.name(name), cst.Annotation(annotation), value), origin)


def update(target: py.Expr, operator: str, value: py.Expr, origin: Origin = NOWHERE) -> Statement:
    assert isinstance(target, cst.BaseAssignTargetExpression)
    return simple(cst.AugAssign(target, _AUGMENTED[operator], py.alone(value)), origin)


def return_(value: py.Expr | None, origin: Origin = NOWHERE) -> Statement:
    return simple(cst.Return(value and py.alone(value)), origin)


def with_comments(statement: Statement, above: py.Comments, beside: str | None) -> Statement:
    if above:
        lines = [*py.comment_lines(above), *statement.leading_lines]
        statement = statement.with_changes(leading_lines=lines)
    if not beside:
        return statement

    def ending(old: cst.TrailingWhitespace) -> cst.TrailingWhitespace:
        assert old.comment is not None
        line = int(old.comment.value.partition(_MARK)[2])
        return Origin(line, beside=beside).ending()

    if isinstance(statement, cst.SimpleStatementLine):
        return statement.with_changes(trailing_whitespace=ending(statement.trailing_whitespace))
    assert isinstance(statement.body, cst.IndentedBlock)
    return statement.with_changes(
        body=statement.body.with_changes(header=ending(statement.body.header))
    )


def is_bare_return(statement: Statement) -> bool:
    if not isinstance(statement, cst.SimpleStatementLine) or statement.leading_lines:
        return False
    only, comment = statement.body[0], statement.trailing_whitespace.comment
    has_comment = comment is not None and not comment.value.startswith(f"#{_MARK}")
    return isinstance(only, cst.Return) and only.value is None and not has_comment


def declarations(shared: Sequence[str], outer: Sequence[str]) -> list[Statement]:
    """The `global` and `nonlocal` statements for these names."""
    return [
        simple(kind([cst.NameItem(py.name(name)) for name in dict.fromkeys(names)]))
        for kind, names in ((cst.Global, shared), (cst.Nonlocal, outer))
        if names
    ]


def name_order(name: str) -> tuple[int, str]:
    return (0 if name.isupper() and name[1:] else 1 if name[0].isupper() else 2), name.lower()


def imports_from(module: str, names: dict[str, str], origin: Origin = NOWHERE) -> list[Statement]:
    """`names` maps each imported name to its local one. The statements are as isort has them."""
    plain = {name: local for name, local in names.items() if name == local}
    renamed = [{name: local} for name, local in names.items() if name != local]
    groups = sorted(filter(None, [plain, *renamed]), key=lambda group: min(map(name_order, group)))
    return [import_from(module, each, origin if each is groups[0] else NOWHERE) for each in groups]


def import_from(module: str, names: dict[str, str], origin: Origin = NOWHERE) -> Statement:
    aliases = [
        cst.ImportAlias(py.name(name), cst.AsName(py.name(local)) if local != name else None)
        for name, local in sorted(names.items(), key=lambda pair: name_order(pair[0]))
    ]
    dotted = module.lstrip(".")
    home: cst.Name | cst.Attribute | None = None
    for part in filter(None, dotted.split(".")):
        home = py.attribute(home, part) if home else py.name(part)
    dots = [cst.Dot()] * (len(module) - len(dotted))
    return simple(cst.ImportFrom(home, aliases, dots), origin)


def suite(body: Body, origin: Origin = NOWHERE, below: py.Comments = ()) -> cst.IndentedBlock:
    """A block, with the origin of the line that opens it."""
    statements = body or [simple(cst.Pass())]
    return cst.IndentedBlock(statements, origin.ending(), footer=py.comment_lines(below))


def if_(
    test: py.Expr,
    body: Body,
    origin: Origin = NOWHERE,
    otherwise: cst.If | cst.Else | None = None,
    below: py.Comments = (),
) -> cst.If:
    return cst.If(test, suite(body, origin, below), otherwise, origin.lines())


def break_unless(jump: Statement) -> Statement:
    """`if test: continue` at the end of a loop that runs once, as `if not test: break`."""
    assert isinstance(jump, cst.If)
    body = jump.body.with_changes(body=[simple(cst.Break())])
    return jump.with_changes(test=py.opposite(jump.test), body=body)


def otherwise(branch: Statement, body: Body, below: py.Comments) -> Statement:
    """An `if` with this as its `else`. If it has nothing to do itself, its test is turned round."""
    assert isinstance(branch, cst.If) and isinstance(branch.body, cst.IndentedBlock)
    block = suite(body, below=below)
    if branch.body.footer or not branch.body.body[0].deep_equals(simple(cst.Pass())):
        return branch.with_changes(orelse=cst.Else(block))
    block = block.with_changes(header=branch.body.header)
    return branch.with_changes(test=py.opposite(branch.test), body=block)


def while_(test: py.Expr, body: Body, origin: Origin, below: py.Comments = ()) -> Statement:
    return cst.While(test, suite(body, origin, below), leading_lines=origin.lines())


def for_(
    target: py.Expr, source: py.Expr, body: Body, origin: Origin, below: py.Comments = ()
) -> Statement:
    assert isinstance(target, cst.BaseAssignTargetExpression)
    block = suite(body, origin, below)
    return cst.For(target, py.alone(source), block, leading_lines=origin.lines())


def try_(body: Body, caught: str, name: str, handler: Body, origin: Origin) -> Statement:
    clause = cst.ExceptHandler(suite(handler), py.name(caught), cst.AsName(py.name(name)))
    return cst.Try(suite(body, origin), [clause])


def with_(manager: py.Expr, target: str | None, body: Body, below: py.Comments = ()) -> Statement:
    item = cst.WithItem(manager, cst.AsName(py.name(target)) if target else None)
    return cst.With([item], suite(body, below=below))


def define(
    name: str,
    signature: cst.Parameters,
    body: Body,
    origin: Origin = NOWHERE,
    *,
    returns: py.Expr | None = None,
    decorators: Sequence[py.Expr] = (),
    below: py.Comments = (),
) -> Statement:
    ending = Origin(origin.line).ending()
    return cst.FunctionDef(
        py.name(name),
        signature,
        suite(body, origin, below),
        [cst.Decorator(each, trailing_whitespace=ending) for each in decorators],
        cst.Annotation(returns) if returns else None,
        leading_lines=origin.lines(),
    )


def docstring(text: str) -> list[Statement]:
    text = "\n".join(line.expandtabs().rstrip() for line in text.split("\n"))
    return [perform(cst.SimpleString(docstring_literal(text)))] if text.strip() else []


def with_docstring(definition: Statement, text: str) -> Statement:
    assert isinstance(definition, cst.FunctionDef)
    body = [*docstring(text), *definition.body.body]
    if len(body) == 2 and body[1].deep_equals(simple(cst.Pass())):
        body.pop()
    return definition.with_changes(body=definition.body.with_changes(body=body))


def class_(
    name: str, decorator: py.Expr, doc: str, body: Body, origin: Origin, below: py.Comments = ()
) -> Statement:
    body = [*docstring(doc), *body]
    decorators = [cst.Decorator(decorator, trailing_whitespace=Origin(origin.line).ending())]
    return cst.ClassDef(py.name(name), suite(body, origin, below), decorators=decorators)


def plain_class(name: str, bases: Sequence[py.Expr], body: Body, origin: Origin) -> Statement:
    return cst.ClassDef(py.name(name), suite(body, origin), [cst.Arg(each) for each in bases])


class _Line:
    """One statement or one comment, which may take several lines of text."""

    def __init__(self, indented: str, source_line: int, blanks: int) -> None:
        self.text = text = indented.lstrip(" ")
        self.depth = (len(indented) - len(text)) // len(_INDENT)
        self.source_line = source_line
        self.blanks = blanks
        self.is_comment = text[0] == "#"
        self.is_decorator = text[0] == "@"
        self.is_definition = text.startswith(("def ", "class "))
        self.is_import = text.startswith(("from ", "import "))
        self.continues_if = text.startswith(("elif ", "else:"))
        self.opens_block = text.startswith(_BLOCK_OPENERS)
        self.is_docstring = text.startswith('"""') and not source_line

    def needs_black(self) -> bool:
        width = len(self.text) if self.text.isascii() else 2 * len(self.text)
        too_long = self.depth * len(_INDENT) + width > WIDTH
        return (too_long or "\n" in self.text) and not (self.is_comment or self.is_docstring)


def _split(code: str) -> list[_Line]:
    lines: list[_Line] = []
    pending: list[str] = []
    blanks = 0
    for text in code.split("\n"):
        if not pending and not text.strip():
            blanks = 1
            continue
        text, marked, number = text.partition(_MARK)
        if marked:
            text = "\n".join([*pending, text.removesuffix("  #")])
        elif pending or not text.lstrip(" ").startswith("#"):
            pending.append(text)
            continue
        lines.append(_Line(text, int(number or 0), blanks))
        pending, blanks = [], 0
    return lines


def _space(lines: list[_Line]) -> None:
    """Give each line the blank lines that black wants before it."""
    definitions: list[int] = []
    for place, line in enumerate(lines[1:], 1):
        previous = lines[place - 1]
        if previous.opens_block or previous.is_decorator:
            line.blanks = 0
        if line.is_docstring:
            line.text = re.sub(r"\n(?!\n)", f"\n{_INDENT * line.depth}", line.text)
        ends_heading = previous.is_docstring and not lines[place - 2].text.startswith("def ")
        if ends_heading or (previous.is_import and not line.is_import):
            line.blanks = 1
        while definitions and definitions[-1] >= line.depth:
            continues = definitions.pop() > 0 and line.continues_if
            line.blanks = 1 if line.depth or continues else 2
        if line.is_definition:
            definitions.append(line.depth)
        if (line.is_definition or line.is_decorator) and not previous.is_decorator:
            start = place
            while start and not lines[start].blanks:
                if not lines[start - 1].is_comment or lines[start - 1].depth != line.depth:
                    break
                start -= 1
            before = lines[start - 1]
            opened = before.opens_block and (start < place or before.is_definition)
            if start and not opened:
                lines[start].blanks = 1 if line.depth else 2


def _in_context(line: _Line, separator: str) -> str:
    """The line between two separators, with enough around it for black to parse it alone."""
    indent = _INDENT * line.depth
    before = f"{indent}if _:\n{indent}{_INDENT}" if line.continues_if else indent
    after = f"{indent}{_INDENT}" if line.opens_block else indent
    closing = f"def {separator}(): pass" if line.is_decorator else separator
    # black can take a call of a function named `match` for that statement.
    text = f"M{line.text[1:]}" if line.text.startswith("match") else line.text
    return f"{before}{separator}\n{indent}{text}\n{after}{closing}\n"


def _wrap(lines: list[_Line]) -> None:
    """Let black break the lines, all in one call."""
    import black
    from black.mode import TargetVersion

    separator = "_leiac_"
    while any(separator in line.text for line in lines):
        separator += "x"
    pieces, depth = [], 0
    for line in lines:
        pieces += [f"{_INDENT * level}if _:\n" for level in range(depth, line.depth)]
        pieces.append(_in_context(line, separator))
        depth = line.depth
    mode = black.Mode(target_versions={TargetVersion.PY311}, line_length=WIDTH)
    wrapped = black.format_str("".join(pieces), mode=mode).split(separator)[1::2]
    for line, text in zip(lines, wrapped, strict=True):
        text = text.rpartition("\n")[0].strip("\n ")
        line.text = text.replace("Match", "match", line.text.startswith("match"))


def _text(lines: list[_Line]) -> tuple[str, list[int]]:
    texts: list[str] = []
    source_lines: list[int] = []
    for line in lines:
        texts.append("\n" * line.blanks + _INDENT * line.depth + line.text + "\n")
        source_lines += [0] * line.blanks + [line.source_line] * (line.text.count("\n") + 1)
    return "".join(texts), source_lines


def render(source: SourceFile, body: Body, below: py.Comments = ()) -> tuple[str, list[int]]:
    """A module's text under its header, and for each line of it the source line, or 0."""
    module = cst.Module(body, footer=py.comment_lines(below))
    name = PurePath(source.path).name
    header = comment_text(f"Generated by leiac from {name}. Edit that file and run `leiac build`.")
    lines = _split(f"{header}\n{module.code}")
    _space(lines)
    check_python_accepts(*_text(lines), source)
    if long := [line for line in lines if line.needs_black()]:
        _wrap(long)
    return _text(lines)
