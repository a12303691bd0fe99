"""A loop's answer: what its `output` asks for, checking a reply, and asking for a repair."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from ..host.protocol import Result
from ..shapes.checking import MOST_FAULTS, Checker, worded
from ..shapes.keywords import classes_in, is_made_spec, is_output_schema, is_output_spec
from ..shapes.remembering import remembered
from ..shapes.replies import NO_TABLE, Answer, read_answer, strict_fault
from ..shapes.schemas import SpecError, normalised
from ..values.convert import from_python
from ..values.errors import ModelError
from ..values.faults import internal_error
from ..values.jsontext import dumps
from ..values.kinds import truthy, type_name
from ..values.results import Value, take
from ..values.table import Table, entries_of
from .values import Checked, Options, Returned, data_of, integer_of, invalid, text_of

_REPAIR_EXAMPLE = "Return only a JSON object that matches the requested output shape."
_REPAIR_TEXT = "Write the whole answer again, and correct every problem."
_REPAIR_JSON = f"{_REPAIR_TEXT} Reply with the JSON alone."
_REPAIR_PROSE = "Give the same answer as JSON, and nothing else."
_NOT_A_TABLE = "output must be a record, a list or a choice of them: put this in a field"
_SPEC_IN_EXAMPLE = "output is an example that holds a schema: make it a field of shape {...}"
_MOST_CLASSES = 256

Place: TypeAlias = tuple[str | int, ...]


class Output(NamedTuple):
    """An example or a schema, as plain data. A class also has a function that makes instances."""

    shape: Any
    read: Callable[[Any], Any] | None = None

    def checked(self, value: Value) -> Answer:
        """Python's value for a script's table or text, or else its faults."""
        if isinstance(value, Table):
            faults = Checker(self.shape, from_script=True).faults(data := data_of(value))
        elif type(value) is str:
            data, faults = read_answer(value, self.shape)
        else:
            faults = [NO_TABLE]
        return Answer(None, faults) if faults else self.typed(data)

    def typed(self, data: Any, place: Place = ()) -> Answer:
        """Python's value for data that fits the shape, or else what the class objects to."""
        if self.read is None:
            return Answer(data, [])
        try:
            return Answer(self.read(_copy(data)), [])  # A validator may change what it is given.
        except (ValueError, AssertionError, ArithmeticError) as error:
            # pydantic's error has a list of them.
            errors = (
                error.errors() if hasattr(error, "errors") else [{"loc": (), "msg": str(error)}]
            )
        faults = [_objection((*place, *each["loc"]), str(each["msg"])) for each in errors]
        if not place and self.shape.keys() - {"$defs"} == {"type", "items"}:
            # Reading a list stops at the first item at fault.
            tries = (self.typed([item], (index,)) for index, item in enumerate(data))
            faults = [fault for each in tries for fault in each.faults][:MOST_FAULTS] or faults
        return Answer(None, faults)


def _objection(place: Place, message: str) -> str:
    fault = f"is not valid: {message.removeprefix('Value error, ')}"
    path = tuple(step + 1 if type(step) is int else step for step in place)
    return worded(path, fault) if path else fault


_of_classes: dict[object, Output] = {}


def output_of(given: Value) -> Output:
    """What an `output` field asks for. Raises a `validation` error."""
    try:
        if classes_in(given):
            return _of_class(given)
        if not isinstance(given, Table):
            found = type_name(given)
            raise invalid(f"output must be an example, a schema or a shape, not a {found}")
        if given["type"] == "json_schema" and isinstance(given["json_schema"], Table):
            return _of_schema(_normalised(data_of(given["json_schema"]["schema"])))
        return Output(_shape_in(data_of(given)))
    except SpecError as error:
        raise invalid(str(error)) from None
    except (TypeError, NameError) as error:
        raise invalid(f"bad output: {error}") from None


_normalised = remembered(normalised)


@remembered
def _shape_in(data: Any) -> Any:
    if is_output_spec(data):
        return normalised(data)
    if _holds_made_spec(data):  # The server would hold the model to a copy of that spec.
        raise invalid(_SPEC_IN_EXAMPLE)
    return data


def _holds_made_spec(data: Any) -> bool:
    members = data.values() if type(data) is dict else data if type(data) is list else ()
    return is_made_spec(data) or any(map(_holds_made_spec, members))


def _frozen(value: Value) -> object:
    """A key for a table that a config function builds anew at each call."""
    if not isinstance(value, Table):
        return value
    return tuple((key, _frozen(member)) for key, member in entries_of(value))


def _of_class(given: Value) -> Output:
    if (output := _of_classes.get(key := _frozen(given))) is None:
        from ..shapes.classes import form_of

        output = _of_schema(*form_of(given))
        kinds = {each.get("type") for each in output.shape.get("anyOf", ())}
        if not kinds <= {"object", "array", None}:  # The server would allow what no reply can be.
            raise invalid(_NOT_A_TABLE)
        if len(_of_classes) >= _MOST_CLASSES:
            _of_classes.clear()
        _of_classes[key] = output
    return output


def _of_schema(schema: Any, read: Callable[[Any], Any] | None = None) -> Output:
    if not is_output_schema(schema):
        raise invalid(_NOT_A_TABLE)
    return Output(schema, read)


class Verdict(NamedTuple):
    """A reply's value, or else its faults and what precedes the first of them in an error."""

    value: Table | None
    faults: list[str]
    subject: str = "structured output"


def _copy(data: Any) -> Any:
    if type(data) is dict:
        return {key: _copy(item) for key, item in data.items()}
    return [*map(_copy, data)] if type(data) is list else data


def judged(text: str, output: Output | None, validate: Value) -> Verdict:
    """Raises Returned for what `validate` raises, or a class that does not merely object."""
    value = None
    try:
        if output:
            data, faults = read_answer(text, output.shape)
            typed, faults = output.typed(data) if output.read and not faults else (data, faults)
            if faults:
                return Verdict(None, faults)
            value = _table_of(data, typed)
        if validate:
            # It gets a copy, so that it cannot change Leia's value and leave Python's behind.
            passes, message = take(2, validate(_table_of(data, typed) if output else text))
            if type(passes) is str and message is None:  # A message alone would pass as true.
                raise invalid("validate returns true, or false and a message")
            if not truthy(passes):
                return Verdict(None, [text_of(message) or "it is not right"], "validate failed:")
    except ModelError:
        raise
    except Exception as raised:
        raise Returned(internal_error(raised)) from raised
    return Verdict(value, [])


def _table_of(data: Any, typed: Any) -> Table:
    table: Table = from_python(data)
    table._others = checked = Checked()
    checked.data, checked.typed = data, typed
    return table


def checked_answer(
    reply: Result, output: Output | None, options: Options, ask_again: Callable[[str, int], Result]
) -> tuple[Result, Table | None]:
    """The first reply that passes, with its value. Raises the last one's first fault."""
    validate, repair = options.get("validate"), options.get("output_repair")
    value, faults, subject = judged(reply.text, output, validate)
    if not faults:
        return reply, value
    by_default = bool(validate or (output and output.read)) and repair is not False
    retries = max(integer_of(options.get("output_retries", int(by_default))), truthy(repair))
    advice = repair.strip() if type(repair) is str else ""
    # Recordings hold the words of an example's repair, so they must not change.
    example = output and not (validate or is_output_schema(output.shape)) and dumps(output.shape)
    attempt = 0
    while faults:
        is_read_strictly = example and reply.status == "final_answer"
        fault = f"{subject} {(is_read_strictly and strict_fault(reply.text)) or faults[0]}"
        if attempt >= retries:
            raise ModelError("validation", fault, reply=reply.text)
        if example:
            prompt = (
                f"{advice or _REPAIR_EXAMPLE}\nValidation error: {fault}\n"
                f"Output shape example: {example}\nPrevious response:\n{reply.text}"
            )
        elif output and reply.text.strip() and {"{", "["}.isdisjoint(reply.text):
            # Told of a syntax error in its prose, a small model puts that error in its answer.
            prompt = f"Your last answer was:\n{reply.text}\n\n{advice or _REPAIR_PROSE}"
        else:
            listed = "".join(f"- {each}\n" for each in faults)
            prompt = (
                f"Your last answer was:\n{reply.text}\n\nIt has these problems:\n{listed}\n"
                f"{advice or (_REPAIR_JSON if output else _REPAIR_TEXT)}"
            )
        reply = ask_again(prompt, attempt := attempt + 1)
        if reply.status == "final_answer":
            value, faults, subject = judged(reply.text, output, validate)
        else:
            value, faults, subject = Verdict(None, ["repair did not return a final answer"])
    return reply, value
