"""Go that parses as Leia, and then fails or means something else."""

from collections.abc import Iterator

from ..analysis.library import field_name
from ..diagnostics import Diagnostic, Fix
from ..syntax import tree
from .subject import Subject, argument

_DECLARATIONS = (tree.Declare, tree.DeclareFunction, tree.Import)


def check(subject: Subject) -> Iterator[Diagnostic]:
    finders = (_ranges, _nil_maps, _comma_ok, _item_zero, _calls, _uncalled_main)
    faults = [fault for find in finders for fault in find(subject)]
    probes = _probes(subject) if faults else []
    return (each for each in faults if not any(at.start <= each.start < at.end for at in probes))


def _probes(subject: Subject) -> list[tree.Function]:
    """Functions of one statement that run under `pcall`: the program expects them to fail."""
    tried = [argument(call, 0) for _, call in subject.calls("pcall", "xpcall")]
    passed_on = {*map(subject.scopes.variable_of, tried)} - {None}
    for call in subject.all(tree.Call):
        if type(wrapper := subject.value(call.callee)) is tree.Function:
            pairs = zip(wrapper.parameters, call.arguments, strict=False)
            tried += [each for name, each in pairs if subject.scopes.variable_of(name) in passed_on]
    return [each for each in tried if type(each) is tree.Function and not each.body.statements[1:]]


def _measured(subject: Subject, node: tree.Expression | None) -> tree.Expression | None:
    """The `x` of `#x` or `len(x)`."""
    match node:
        case tree.Unary("#", operand):
            return operand
        case tree.Call(callee, [operand]) if subject.builtin(callee) == "len":
            return operand
    return None


def _ranges(subject: Subject) -> Iterator[Diagnostic]:
    for loop in subject.all(tree.ForRange):
        source, key = subject.value(loop.source), loop.key.name.strip("_") or "i"
        kind = type(source.value) if type(source) is tree.Constant else None
        if kind in (int, float) or _measured(subject, source):
            last = subject.spelling(loop.source)
            hint = f"write `for {key} := 1; {key} <= {last}; {key}++`, which counts from 1"
            yield subject.error("go-habit", "`range` cannot count to a number", loop.source, hint)
        elif kind is str or type(source) in (tree.Interpolation, tree.Concat):
            hint = "write `for position, code := range utf8.codes(text)`"
            yield subject.error("go-habit", "`range` cannot walk a string", loop.source, hint)


def _nil_maps(subject: Subject) -> Iterator[Diagnostic]:
    """A variable that starts as nil, is never assigned, and is only used as a table."""
    used = {index.container for index in subject.all(tree.Index)}
    used |= {loop.source for loop in subject.all(tree.ForRange)}
    used |= {each for _, call in subject.calls("table.append") for each in call.arguments[:1]}
    for variable in dict.fromkeys(subject.scopes.variables.values()):
        value, reads = variable.fixed_value, variable.reads
        if value and tree.is_nil(value) and reads and used.issuperset(reads):
            message = f"`{variable.name}` is always nil, and nil is no empty map or list"
            hint = f"start with `{variable.name} := {{}}`"
            fault = subject.warning("go-habit", message, reads[0], hint)
            yield fault._replace(fix=Fix(value.start, value.end, "{}"))


def _comma_ok(subject: Subject) -> Iterator[Diagnostic]:
    for statement in subject.all(tree.Declare) + subject.all(tree.Assign):
        values = statement.values
        match tree.children(statement):
            case [_, tree.Name(name) as second, tree.Index() as index] if len(values) == 1:
                message = f"an index gives one value, so `{name}` is always nil"
                hint = f"a missing key reads as nil: test `{subject.spelling(index)} != nil`"
                yield subject.warning("go-habit", message, second, hint)


def _item_zero(subject: Subject) -> Iterator[Diagnostic]:
    """`xs[0]` of a list literal, and `xs[i]` in `for i := 0; i < len(xs); i++`."""
    variable_of = subject.scopes.variable_of
    has_zero = {variable_of(each.container) for each in subject.stores if is_zero(each.key)}
    read = {each.key: each for each in subject.all(tree.Index) if each not in subject.stores}
    filled = {variable_of(each.container) for each in subject.stores}
    for key, index in read.items():
        listed = subject.value(index.container)
        is_list = type(listed) is tree.TableLiteral and listed.is_list and listed.fields
        if is_zero(key) and is_list and variable_of(index.container) not in filled:
            yield no_item_zero(subject, index)
    for loop in subject.all(tree.For):
        match loop.init, loop.condition:
            case tree.Declare([name], [start]), tree.Binary("<", _, bound) if is_zero(start):
                counted = variable_of(_measured(subject, bound))
                uses = filter(None, map(read.get, subject.scopes.variables[name].reads))
                use = next((each for each in uses if variable_of(each.container) is counted), None)
                if use and counted and counted not in has_zero:
                    message = "this loop reads item 0, which is nil, and misses the last"
                    hint = "items are numbered from 1: start there, and compare with `<=`"
                    yield subject.warning("go-habit", message, use, hint)


def no_item_zero(subject: Subject, index: tree.Index) -> Diagnostic:
    hint = "items are numbered from 1"
    return subject.warning("go-habit", "a list has no item 0", index.key, hint).replacing("0", "1")


def is_zero(node: tree.Expression) -> bool:
    return type(node) is tree.Constant and type(node.value) is int and node.value == 0


def _calls(subject: Subject) -> Iterator[Diagnostic]:
    keys = [each.key for each in subject.all(tree.Field)] + [each.key for each in subject.stores]
    has_own = "Error" in map(field_name, keys)
    for call in subject.all(tree.Call):
        match call.callee:
            case tree.Name("string") as name if subject.module(name):
                message = "`string` is a module, and converts nothing"
                fault = subject.error("go-habit", message, name, "write `tostring(value)`")
                yield fault.replacing("string", "tostring")
            case tree.Index(tree.Name("err"), tree.Constant("Error")) if not has_own:
                hint = "a model call's error has `err.message`, and most others are text"
                yield subject.warning("go-habit", "an error has no `Error()`", call, hint)


def _uncalled_main(subject: Subject) -> Iterator[Diagnostic]:
    main = subject.scopes.top_level.get("main")
    if main is None or main.declaration is None or main.reads:
        return
    is_entry = type(main.fixed_value) is tree.Function and not main.fixed_value.parameters
    if is_entry and all(type(each) in _DECLARATIONS for each in subject.statements):
        hint = "a file runs from its first line: end it with `main()`"
        yield subject.warning("go-habit", "nothing calls `main`", main.declaration, hint)
