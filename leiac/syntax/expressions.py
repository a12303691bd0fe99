"""Builds expression nodes from the parse tree."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from leia_runtime import mend

from ..limits import MAX_CHAIN, MAX_NESTING
from . import tree
from .comments import Comments
from .grammar import match
from .literals import StringBody, dedented_around_holes, number_value
from .mistakes import explain, reserved_word, too_deep
from .problem import Problem
from .tokens import RESERVED, Mismatch, Parsed, skip_gap

_LEVELS = ("||", "&&", "== != < <= > >=", "..", "+ - | ^", "* / % << >> & &^", "", "**")
_BINDING = {operator: level for level, row in enumerate(_LEVELS) for operator in row.split()}
_POWER = _BINDING["**"]
_CONSTANTS = {"nil": None, "true": True, "false": False}


def stop(token: Parsed) -> int:
    """Where a token ends, without the gap after it."""
    end: int = token.match.end()
    return end


def name_of(token: Parsed) -> tree.Name:
    return tree.Name(token.match[0], start=token.start, end=token.match.end())


class ExpressionBuilder(ABC):
    """A method named `_on_RULE` builds the node for that rule of the grammar."""

    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.depth = depth
        self.comments = Comments(text)
        self.problems: list[Problem] = []

    @abstractmethod
    def block(self, node: Parsed) -> tree.Block: ...

    def read(self, rule: str, position: int) -> Parsed:
        """Match one rule of the grammar."""
        try:
            node, gaps = match(rule, self.text, position)
        except Mismatch as mismatch:
            raise explain(self.text, position, mismatch) from None
        except RecursionError:
            raise too_deep(position) from None
        self.comments.gaps += gaps.items()
        return node

    def build(self, choice: Parsed) -> Any:
        """The node for whichever alternative matched."""
        node = choice.children[0]
        return getattr(self, "_on_" + node.expr.name)(node)

    def report(self, code: str, message: str, node: tree.Node, hint: str) -> None:
        self.problems.append(Problem(code, message, node.start, node.end, hint))

    def descend(self, position: int) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise too_deep(position)

    def expressions(self, node: Parsed) -> list[tree.Expression]:
        head, tail = node.children
        return [self.expression(head), *[self.expression(each.children[1]) for each in tail]]

    def expression(self, node: Parsed) -> tree.Expression:
        head, tail = node.children
        if not tail.children and not head.children[0].children:
            return self._suffixed(head)
        # A stack of the operators and operands, with the next one on top.
        pending = [*head.children[0].children, head]
        for operator, operand in tail:
            pending += (operator, *operand.children[0].children, operand)
        pending.reverse()
        return self._operation(pending, 0)

    def _operation(self, pending: list[Parsed], loosest: int) -> tree.Expression:
        """Precedence climbing: an operand, and the operators after it from level `loosest` up."""
        left = self._prefixed(pending)
        start, length = left.start, 0
        while pending and (level := _BINDING[operator := pending[-1].match[0]]) >= loosest:
            if operator == "..":
                parts = [left]
                while pending and pending[-1].match[0] == "..":
                    pending.pop()
                    parts.append(self._operation(pending, level + 1))
                left = tree.Concat(parts, start=start, end=parts[-1].end)
                continue
            token = pending.pop()
            length += 1
            if length > MAX_CHAIN:
                raise _too_long(token)
            if level == _POWER:
                right = self._tight_operand(token, pending)
            else:
                right = self._operation(pending, level + 1)
            if operator == "||":
                _mark_optional(left)
            left = tree.Binary(operator, left, right, start=start, end=right.end)
        return left

    def _tight_operand(self, operator: Parsed, pending: list[Parsed]) -> tree.Expression:
        self.descend(operator.start)
        operand = self._operation(pending, _POWER)
        self.depth -= 1
        return operand

    def _prefixed(self, pending: list[Parsed]) -> tree.Expression:
        node = pending.pop()
        if node.children:
            return self._suffixed(node)
        operand = self._tight_operand(node, pending)
        if node.match[0] == "<-":
            return tree.Receive(operand, start=node.start, end=operand.end)
        return tree.Unary(node.match[0], operand, start=node.start, end=operand.end)

    def _suffixed(self, node: Parsed) -> tree.Expression:
        _, atom, suffixes = node.children
        self.descend(atom.start)
        built: tree.Expression = self.build(atom)
        if len(suffixes.children) > MAX_CHAIN:
            raise _too_long(suffixes.children[MAX_CHAIN])
        for each in suffixes.children:
            built = self._suffix(built, each.children[1].children[0])
            built.start = atom.start
        self.depth -= 1
        return built

    def _suffix(self, operand: tree.Expression, node: Parsed) -> tree.Expression:
        rule, parts = node.expr.name, node.children
        if rule == "member":
            return tree.Index(operand, self._word(parts[1]), end=stop(parts[1]))
        if rule == "computed":
            return tree.Index(operand, self.expression(parts[1]), end=stop(parts[2]))
        _, listed, closer = parts if rule == "arguments" else parts[2].children
        arguments = [self.expression(each.children[1]) for each in listed.children]
        if rule == "arguments":
            return tree.Call(operand, arguments, end=stop(closer))
        return tree.MethodCall(operand, parts[1].match[0], arguments, end=stop(closer))

    def _word(self, token: Parsed, spelling: str = 't["{}"]') -> tree.Constant:
        word = token.match[0]
        if word in RESERVED:
            hint = f"write it as {spelling.format(word)}"
            self.problems.append(reserved_word(word, token.start, hint))
        return tree.Constant(word, start=token.start, end=stop(token))

    _on_value = build

    def _on_CONSTANT(self, token: Parsed) -> tree.Expression:
        return tree.Constant(_CONSTANTS[token.match[0]], start=token.start, end=stop(token))

    def _on_NUMBER(self, token: Parsed) -> tree.Expression:
        value = number_value(token.match[0], token.start)
        return tree.Constant(value, start=token.start, end=stop(token))

    def _on_ELLIPSIS(self, token: Parsed) -> tree.Expression:
        return tree.Varargs(start=token.start, end=stop(token))

    def _on_group(self, node: Parsed) -> tree.Expression:
        _, inner, closer = node.children
        return tree.Parenthesized(self.expression(inner), start=node.start, end=stop(closer))

    def _on_channel(self, node: Parsed) -> tree.Expression:
        *_, size, closer = node.children
        capacity = self.expression(size.children[0].children[1]) if size.children else None
        return tree.MakeChannel(capacity, start=node.start, end=stop(closer))

    def _on_function(self, node: Parsed) -> tree.Expression:
        return self.function(node.start, *node.children[1:])

    def function(self, start: int, parameters: Parsed, block: Parsed) -> tree.Function:
        names, variadic, rest = [], False, None
        for _, token, dots, _ in parameters.children[1].children:
            name = name_of(token)
            if variadic:
                hint = "move the parameter with `...` to the end"
                self.report("misplaced-rest", "no parameter can follow `...`", name, hint)
            elif dots.children:
                variadic, rest = True, name if name.name else None
            else:
                names.append(name)
        body = self.block(block)
        return tree.Function(names, variadic, rest, body, start=start, end=body.end)

    def plain_string(self, token: Parsed) -> str:
        return mend(StringBody(token.match[0], token.start).text)

    def _on_STRING(self, token: Parsed) -> tree.Expression:
        body = StringBody(token.match[0], token.start)
        if token.match[0][0] == '"' and "${" in body.text:
            return tree.Interpolation(*self._split(body), start=token.start, end=stop(token))
        return tree.Constant(mend(body.text), start=token.start, end=stop(token))

    def _split(self, body: StringBody) -> tuple[list[str], list[tree.Expression]]:
        """The texts and holes of a string. Holes are read from the decoded text."""
        inner = type(self)(body.text, self.depth)
        texts, holes, position = [], [], 0
        try:
            while (opening := body.text.find("${", position)) >= 0:
                texts.append(mend(body.text[position:opening]))
                hole, position = inner._hole(opening)
                holes.append(hole)
        except Problem as problem:
            inner.problems.append(problem)
        inner.comments.pass_over(len(body.text))
        self.comments.inner += inner.comments.inner
        self.problems += inner.problems
        placed: list[tree.Node | Problem] = [node for hole in holes for node in tree.walk(hole)]
        for each in placed + inner.problems:
            each.start, each.end = body.source_place(each.start), body.source_place(each.end)
        return [*texts, mend(body.text[position:])], holes

    def _hole(self, opening: int) -> tuple[tree.Expression, int]:
        start = skip_gap(self.text, opening + 2)
        hint = "a string inside `${}` takes single quotes, and so does text with a plain `${`"
        if self.text.find("}", start) < 0:
            raise Problem("unclosed-hole", "this `${` is never closed", opening, start, hint)
        if self.text[start] == "}":
            raise Problem("empty-hole", "`${}` needs an expression", opening, start + 1, hint)
        self.comments.gaps.append((opening + 2, start))
        node = self.read("expression", start)
        if not self.text.startswith("}", node.end):
            message = "expected `}` after the one expression of `${`"
            raise Problem("unclosed-hole", message, node.end, node.end + 1, hint)
        return self.expression(node), node.end + 1

    def _on_name(self, node: Parsed) -> tree.Expression:
        token, tagged = node.children
        if not tagged.children:
            return name_of(token)
        mark, body = tagged.children[0].children
        return self._tagged(token.match[0], node.start, mark, body.children[0])

    _on_head_name = _on_name

    def _on_shell(self, node: Parsed) -> tree.Expression:
        return self._tagged("sh", node.start, *node.children[1:])

    def _on_QUERY(self, token: Parsed) -> tree.Expression:
        text = self.text[skip_gap(self.text, token.start + 1) + 1 : stop(token) - 1]
        return tree.TaggedString("q", False, [mend(text)], [], start=token.start, end=stop(token))

    def _tagged(self, tag: str, start: int, mark: Parsed, node: Parsed) -> tree.Expression:
        fail_fast = mark.match[0] == "!"
        body: tree.TableLiteral | tree.Function
        if node.expr.name == "fields":
            body = self._fields(node, self._tagged_field)
        elif node.expr.name == "block":
            block = self.block(node)
            body = tree.Function([], False, None, block, start=block.start, end=block.end)
        else:
            texts, holes = self._split(StringBody(node.match[0], node.start))
            if tag == "dedent":  # Done here, it is an ordinary string to both engines.
                texts = dedented_around_holes(texts)
                if holes:
                    return tree.Interpolation(texts, holes, start=start, end=stop(node))
                return tree.Constant(texts[0], start=start, end=stop(node))
            return tree.TaggedString(tag, fail_fast, texts, holes, start=start, end=stop(node))
        return tree.TaggedBlock(tag, fail_fast, body, start=start, end=body.end)

    def _on_table(self, node: Parsed) -> tree.Expression:
        return self._fields(node, self._table_field)

    def _on_list(self, node: Parsed) -> tree.Expression:
        opener = node.children[0].children[0]
        if opener.expr.name == "DENSE":
            message, hint = "dense arrays are not supported", "use a list, such as [1.0, 2.0]"
            raise Problem("dense-array", message, opener.start, stop(opener), hint)
        built = self._fields(node.children[0], lambda _: None)
        built.is_list = True
        return built

    def _fields(
        self, node: Parsed, key_of: Callable[[Parsed], tree.Expression | None]
    ) -> tree.TableLiteral:
        opener, entries, closer = node.children
        fields: list[tree.Field] = []
        previous, place = None, stop(opener)
        for entry in entries.children:
            above = self.comments.between(previous, place, entry.start, last=False)
            key = key_of(entry.children[1])
            value = self.expression(entry.children[-2])
            place = value.end
            previous = tree.Field(key, value, start=entry.start, end=place, above=above)
            fields.append(previous)
        below = self.comments.between(previous, place, closer.start, last=True)
        return tree.TableLiteral(fields, below=below, start=node.start, end=stop(closer))

    def _table_field(self, keyed: Parsed) -> tree.Expression | None:
        if not keyed.children:
            return None
        key = self._tagged_field(keyed.children[0])
        if self.text[keyed.start] in "\"'":
            hint = f"write [{self.text[key.start : key.end][:40]}]: or, for a name, drop the quotes"
            self.report("quoted-key", "a table key cannot be in quotes alone", key, hint)
            self.problems[-1].replacement = f"[{self.text[key.start : key.end]}]"
        return key

    def _tagged_field(self, keyed: Parsed) -> tree.Expression:
        key = keyed.children[0].children[0]
        if key.children:
            return self.expression(key.children[1])
        if self.text[key.start] in "\"'":
            return tree.Constant(self.plain_string(key), start=key.start, end=stop(key))
        return self._word(key, '["{}"]: value')


def _mark_optional(node: tree.Expression) -> None:
    match node:
        case tree.Index():
            node.optional = True
        case tree.Parenthesized(last) | tree.Binary("&&" | "||", _, last):
            _mark_optional(last)


def _too_long(node: Parsed) -> Problem:
    message = f"this expression has more than {MAX_CHAIN:,} operations in a row"
    return Problem("too-long", message, node.start, node.start + 1, "split it into statements")
