"""`llm.sections`: one agent run for each part of a report."""

from ..agents.agent import unfinished
from ..agents.messages import messages_in, text_message
from ..agents.requests import system_and_user
from ..agents.values import Options, content_of, failure, first_given, tables_in, text_of
from ..values.arguments import need_table
from ..values.results import Value
from ..values.table import List, Table, fields_of, is_empty, list_of, push
from .strategies import run_with_defaults

_NOT_REQUEST_FIELDS = ("sections", "evidence", "name", "prompt", "instructions")


def sections(config: Value = None, *_: Value) -> tuple[Table | None, Value]:
    shared = fields_of(need_table(config, "llm.sections", 1))
    if not isinstance(shared.get("sections"), Table):
        return None, failure("validation", "llm.sections requires a sections table")
    if not (wanted := tables_in(shared["sections"])):
        return None, failure("validation", "llm.sections requires at least one section")
    ordered, results, values = List(), Table(), Table()
    for place, section in enumerate(wanted, 1):
        if not (name := text_of(section["name"])):
            return None, failure("validation", f"llm.sections section {place} requires name")
        result, error = run_with_defaults(_options(shared, fields_of(section)))
        if result is None or (error := unfinished(result)):
            return None, error
        results[name] = result
        values[name] = value = first_given(result["value"], result)
        text, status = result["text"], result["status"]
        push(ordered, Table(name=name, result=result, value=value, text=text, status=status))
    return Table(sections=ordered, results=results, values=values), None


def _options(shared: Options, own: Options) -> Options:
    options = {name: at for name, at in (shared | own).items() if name not in _NOT_REQUEST_FIELDS}
    given = options.get("messages")
    messages = messages_in(given) if isinstance(given, Table) else system_and_user(options)
    messages += [*_evidence(shared.get("evidence")), *_evidence(own.get("evidence"))]
    if prompt := content_of(own.get("prompt")) or content_of(own.get("instructions")):
        messages.append(text_message("user", prompt))
    return options | {"messages": list_of(messages)} if messages else options


def _evidence(value: Value) -> list[Table]:
    if value is None or (isinstance(value, Table) and is_empty(value)):
        return []
    items = tables_in(value)
    if len(items) == 1 and len(value) == 1 and items[0]["text"] is not None:
        return items
    return [text_message("user", value)]
