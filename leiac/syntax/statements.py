"""Builds statement nodes from the parse tree."""

import re
from collections.abc import Iterable

from . import tree
from .comments import Lines
from .expressions import ExpressionBuilder, name_of, stop
from .mistakes import unused_value
from .problem import Problem
from .tokens import RESERVED, Parsed

_CALLS = (tree.Call, tree.MethodCall)
_ACTIONS = (*_CALLS, tree.TaggedString, tree.TaggedBlock, tree.Receive)


def statements_in(entries: Parsed) -> list[Parsed]:
    return [each.children[0].children[1] for each in entries if each.children[0].children]


def _names(head: Parsed, tail: Parsed) -> list[tree.Name]:
    return [name_of(head), *[name_of(each.children[1]) for each in tail]]


class Builder(ExpressionBuilder):
    """Builds all of the tree."""

    def block(self, node: Parsed) -> tree.Block:
        opener, entries, closer = node.children
        self.descend(node.start)
        statements, below = self.sequence(statements_in(entries), stop(opener), closer.start)
        self.depth -= 1
        return tree.Block(statements, below, start=node.start, end=stop(closer))

    def sequence(
        self, nodes: Iterable[Parsed], place: int, end: int
    ) -> tuple[list[tree.Statement], Lines]:
        """The statements between two places with their comments, and the comments below them."""
        comments = self.comments
        comments.pass_over(place)
        outer = comments.inner
        statements: list[tree.Statement] = []
        previous = None
        for node in nodes:
            comments.inner = []
            above = comments.between(previous, place, node.start, last=False)
            built = self._module(node) if node.expr.name == "module" else self.build(node)
            group, place = built if type(built) is tuple else ([built], built.end)
            comments.pass_over(place)
            group[0].above = (*above, *comments.inner, *group[0].above)
            statements += group
            previous = group[-1]
        below = comments.between(previous, place, end, last=True)
        comments.inner = outer
        return statements, below

    def _on_plain(self, node: Parsed) -> tree.Statement:
        return self._simple(node.children[1])

    def _simple(self, node: Parsed) -> tree.Statement:
        left = self.expressions(node.children[0])
        if not node.children[1].children:
            if len(left) > 1 or not isinstance(left[0], _ACTIONS):
                raise unused_value(self.text, left[0], left[-1].end)
            return tree.Perform(left[0], start=node.start, end=left[0].end)
        tail = node.children[1].children[0].children[0]
        token = tail.children[0] if tail.children else tail
        operator = token.match[0]
        if operator in (":=", "="):
            values = self.expressions(tail.children[1])
            start, end = node.start, values[-1].end
            if operator == "=":
                return tree.Assign([*map(self._target, left)], values, start=start, end=end)
            return tree.Declare([*map(self._declared, left)], values, start=start, end=end)
        if len(left) > 1:
            message, hint = f"`{operator}` takes one target", "write a statement for each"
            self.report("bad-target", message, left[1], hint)
        if tail.children:
            value = self.expression(tail.children[1])
        else:
            value = tree.Constant(1, start=token.start, end=stop(token))
        if operator == "<-":
            return tree.Send(left[0], value, start=node.start, end=value.end)
        target = self._target(left[0])
        return tree.Update(target, operator[0], value, start=node.start, end=value.end)

    def _target(self, node: tree.Expression) -> tree.Target:
        if isinstance(node, (tree.Name, tree.Index)):
            return node
        hint = "assign to a variable, `t.field` or `t[key]`; to compare, write `==`"
        raise Problem("bad-target", "cannot assign to this", node.start, node.end, hint)

    def _declared(self, node: tree.Expression) -> tree.Name:
        if isinstance(node, tree.Name):
            return node
        hint = "use `=` to store into a table" if isinstance(node, tree.Index) else None
        raise Problem("bad-target", "`:=` can only declare names", node.start, node.end, hint)

    def _on_const(self, node: Parsed) -> tree.Statement:
        _, head, tail, _, listed = node.children
        values = self.expressions(listed)
        return tree.Declare(_names(head, tail), values, True, start=node.start, end=values[-1].end)

    def _on_named_function(self, node: Parsed) -> tree.Statement:
        *_, name, parameters, block = node.children
        function = self.function(node.start, parameters, block)
        return tree.DeclareFunction(name_of(name), function, start=node.start, end=function.end)

    def _on_if(self, node: Parsed) -> tree.Statement:
        *_, arms, last = node.children
        branches = []
        for arm in (node, *arms.children):
            condition, body = self.expression(arm.children[1]), self.block(arm.children[2])
            branches.append(tree.Branch(condition, body, start=arm.start, end=body.end))
        otherwise = self.block(last.children[0].children[1]) if last.children else None
        return tree.If(branches, otherwise, start=node.start, end=(otherwise or branches[-1]).end)

    def _on_for(self, node: Parsed) -> tree.Statement:
        head, block = node.children[1].children[0], node.children[2]
        start, end = node.start, stop(block.children[2])
        if head.expr.name == "range":
            key, *more = _names(*head.children[:2])
            source, value = self.expression(head.children[4]), more[0] if more else None
            return tree.ForRange(key, value, source, self.block(block), start=start, end=end)
        init = condition = post = None
        if head.children and head.children[1].children:
            _, test, _, step = head.children[1].children[0].children
            init = self._simple(head.children[0])
            condition, post = self.expression(test), self._simple(step)
        elif head.children:
            condition = self._loop_condition(head.children[0])
        return tree.For(init, condition, post, self.block(block), start=start, end=end)

    def _loop_condition(self, node: Parsed) -> tree.Expression:
        listed, tail = node.children
        condition, *more = self.expressions(listed)
        if more or tail.children:
            hint = "write `for condition`, `for init; condition; step` or `for k, v := range t`"
            raise Problem("bad-loop", "this is not a loop condition", node.start, node.end, hint)
        return condition

    def _on_return(self, node: Parsed) -> tree.Statement:
        keyword, rest = node.children
        values = self.expressions(rest.children[0].children[1]) if rest.children else []
        return tree.Return(
            values, start=node.start, end=values[-1].end if values else stop(keyword)
        )

    def _on_JUMP(self, token: Parsed) -> tree.Statement:
        kind = tree.Break if token.match[0] == "break" else tree.Continue
        return kind(start=token.start, end=stop(token))

    def _on_goto(self, node: Parsed) -> tree.Statement:
        label = node.children[1]
        return tree.Goto(label.match[0], start=node.start, end=stop(label))

    def _on_label(self, node: Parsed) -> tree.Statement:
        name, colon = node.children
        return tree.Label(name.match[0], start=node.start, end=stop(colon))

    def _on_later(self, node: Parsed) -> tree.Statement:
        keyword, call = node.children[0].match[0], self.expression(node.children[1])
        if not isinstance(call, _CALLS):
            hint = f"write `{keyword} f()` or `{keyword} func() {{ ... }}()`"
            raise Problem("call-expected", f"`{keyword}` needs a call", call.start, call.end, hint)
        kind = tree.Defer if keyword == "defer" else tree.Go
        return kind(call, start=node.start, end=call.end)

    def _on_evaluate(self, node: Parsed) -> tree.Statement:
        name, body = self.plain_string(node.children[1]), self.block(node.children[2])
        return tree.Evaluate(name, body, start=node.start, end=body.end)

    def _on_import(self, node: Parsed) -> tuple[list[tree.Statement], int]:
        """One statement for each module, and where the last bracket or path ends."""
        inner = node.children[1].children[0]
        if inner.expr.name == "module":
            single = self._module(inner)
            single.start = node.start
            return [single], single.end
        opener, entries, closer = inner.children
        if not entries.children:
            message, hint = "this import names no module", "add a path in quotes, or remove it"
            raise Problem("bad-import", message, node.start, stop(closer), hint)
        modules = [each.children[1] for each in entries]
        group, below = self.sequence(modules, stop(opener), closer.start)
        group[-1].above += below
        return group, stop(closer)

    def _module(self, node: Parsed) -> tree.Import:
        before, quoted, after = node.children
        path, end = self.plain_string(quoted), stop(quoted)
        if after.children:
            name = name_of(after.children[0].children[1])
            end = name.end
            if before.children:
                self.report("bad-import", "this import has two names", name, "keep one of them")
        elif before.children:
            name = name_of(before.children[0])
        else:
            last = path.removeprefix("go:").rpartition("/")[2].rpartition(".")[2]
            name = tree.Name(last.replace("-", "_"), start=quoted.start, end=end)
            if name.name in RESERVED or not re.fullmatch(r"[A-Za-z_]\w*", name.name, re.ASCII):
                hint = 'give it one, as in `import helpers "path"`'
                self.report("bad-import", "this path does not end in a name", name, hint)
        return tree.Import(name, path, start=node.start, end=end)

    def _on_select(self, node: Parsed) -> tree.Statement:
        *_, clauses, closer = node.children
        self.descend(node.start)
        cases, default = [], None
        for choice, colon, entries in clauses:
            head = choice.children[0]
            operands = self._case_head(head) if head.children else None
            statements, below = self.sequence(statements_in(entries), stop(colon), entries.end)
            end = statements[-1].end if statements else stop(colon)
            body = tree.Block(statements, below, start=colon.start, end=end)
            if operands:
                cases.append(tree.SelectCase(*operands, body, start=head.start, end=end))
                continue
            if default:
                message = "this `select` already has a `default`"
                self.report("repeated-default", message, name_of(head), "merge the two")
            default = body
        self.depth -= 1
        return tree.Select(cases, default, start=node.start, end=stop(closer))

    def _case_head(
        self, head: Parsed
    ) -> tuple[tree.Expression, tree.Expression | None, list[tree.Name]]:
        _, left, _, right = head.children
        if head.expr.name == "sending":
            return self.expression(left), self.expression(right), []
        names = _names(*left.children[0].children[:2]) if left.children else []
        return self.expression(right), None, names
