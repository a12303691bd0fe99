"""What a run of a script gives."""

from typing import Any, NamedTuple

STUB_WARNING = (
    "[warning] the ECHO STUB answered — no real model provider is configured, "
    "so this run proves nothing."
)


class Usage(NamedTuple):
    """`calls` counts the replies, those to retries too. `providers` names who gave them."""

    calls: int = 0
    tokens: int = 0
    providers: tuple[str, ...] = ()
    stub: bool = False
    retries: int = 0

    def as_dict(self) -> dict[str, Any]:
        return self._asdict() | {"providers": list(self.providers)}

    def __str__(self) -> str:
        return (
            f"--- usage --- calls={self.calls} tokens={self.tokens} retries={self.retries} "
            f"provider={','.join(self.providers) or 'none'} "
            "(token counts only — the provider layer reports no cost)"
        )


class Result(NamedTuple):
    """`value` is what RETURN gave, and `output` is the text that PRINT and USAGE wrote."""

    value: Any
    output: str
    usage: Usage

    def as_dict(self) -> dict[str, Any]:
        """The result as plain JSON data."""
        return {"value": self.value, "output": self.output, "usage": self.usage.as_dict()}
