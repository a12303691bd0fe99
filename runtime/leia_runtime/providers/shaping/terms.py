"""The terms in which a provider says what its server does with a schema."""

from typing import Literal, NamedTuple

NUMBER_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
FORMATS = ("date", "date-time", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")


class Dialect(NamedTuple):
    """The part of JSON Schema that a server takes. The defaults are OpenAI's."""

    # The keywords that it takes, besides those that give a schema its structure.
    constraints: tuple[str, ...] = (*NUMBER_BOUNDS, *COUNTS, "pattern")
    formats: tuple[str, ...] = FORMATS
    largest_count: float = float("inf")
    # Where a field can be optional and keep its place. Elsewhere it is required, but may be null.
    optional_fields: Literal["nowhere", "last", "anywhere"] = "nowhere"
    # Whether it needs an object at the root.
    object_root: bool = True
    # Whether it has a way to say "any value" or "any keys".
    free_form: bool = True
    recursive: bool = True
    # Whether it compiles a schema as llama.cpp does, which some schemas crash or mislead.
    fragile: bool = False
    # Whether it reads the order of fields from Gemini's `propertyOrdering`.
    lists_order: bool = False


# For llama.cpp and Ollama, and so for any server that may be one of them.
LLAMA_CPP = Dialect(largest_count=200, fragile=True)


class Server(NamedTuple):
    """How a server treats a schema. One with no `dialect` takes none."""

    dialect: Dialect | None = None
    # Whether it is known to enforce one. Others may accept a schema and then ignore it.
    enforces: bool = False
    # Whether the model can still call tools when a schema is sent with them.
    beside_tools: bool = False
    # Whether it can be asked for JSON of any shape.
    json_mode: bool = False
