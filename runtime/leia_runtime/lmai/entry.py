"""A script as tools and the command line call it: with its inputs by name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..program.output import complain, current_output
from ..program.run import RunSettings, UsageError, Using, current_settings
from ..values.file import File
from ..values.names import leia_name, python_name
from .data import MISSING, json_text
from .errors import InputError, listed
from .result import Result

if TYPE_CHECKING:
    from ..report.sourcemap import SourceMap


class Main:
    """`constants` has the names that the script SETs, in order, and `demo` its `# inputs:`.

    `inputs` and `required` are read from the function's signature, unless they are given.
    `source` and the `lines` of the SETs, which only an error needs, are found from its module.
    """

    def __init__(
        self,
        function: Callable[..., Result],
        *,
        constants: Iterable[str] = (),
        demo: Mapping[str, str] | None = None,
        inputs: Iterable[str] | None = None,
        required: Iterable[str] = (),
        source: SourceMap | None = None,
        lines: Sequence[int] = (),
    ) -> None:
        if inputs is None:
            code, defaults = function.__code__, function.__kwdefaults__ or {}
            inputs = [leia_name(name) for name in code.co_varnames[: code.co_kwonlyargcount]]
            required = [name for name in inputs if python_name(name) not in defaults]
        self.function, self._source, self._lines = function, source, lines
        self.inputs, self.required = tuple(inputs), tuple(required)
        self.constants, self.demo = tuple(constants), dict(demo or {})

    def call(self, inputs: Mapping[str, Any]) -> Result:
        """Run the script. Inputs that it never reads are ignored."""
        if hidden := [name for name in self.constants if name in inputs]:
            message = f"{listed(hidden)} cannot be an input, as the script's own SET hides it"
            place = self._place_of_set(hidden[0])
            raise InputError(f"{message}{place}: remove one or the other", hidden)
        # The script reports a missing input itself, from the line that needs it.
        return self.function(**{python_name(n): inputs.get(n, MISSING) for n in self.inputs})

    def __call__(self) -> Result:
        """Run the script by the flags of the command line, and print as they say."""
        flags = current_settings()
        self._check(flags.arguments, [*flags.inputs, *flags.files])
        given = {**flags.inputs, **_files(flags)}
        inputs = {name: self.demo[name] for name in self.inputs if flags.demo and name in self.demo}
        printed = current_output()
        with Using(flags._replace(output=None if flags.json else printed)):
            try:
                result = self.call({**inputs, **given})
            except InputError as error:
                if missing := [f"--input {n}=…" for n in error.names if n not in given]:
                    error.hint = f"add {' '.join(missing)}"
                raise
        if flags.json:
            print(json_text(result.as_dict()), file=printed)
        return result

    def _place_of_set(self, name: str) -> str:
        from ..report.sourcemap import map_of

        source = self._source or map_of(self.function.__globals__)
        if source is None:
            return ""
        lines = self._lines or [*map(source.line_for, _lines_of_sets(self.function))]
        return f" ({source.path}:{lines[self.constants.index(name)]})"

    def _check(self, arguments: Sequence[str], inputs: Iterable[str]) -> None:
        if arguments:
            raise UsageError(
                f"unexpected {arguments[0]!r}: an lmai script takes --input NAME=VALUE"
            )
        if unread := [name for name in inputs if name not in (*self.inputs, *self.constants)]:
            known = f"Its inputs are {listed(self.inputs)}." if self.inputs else "It has no inputs."
            warn = current_settings().warn or complain
            warn(f"[warning] the script never reads {listed(unread)}. {known}")


def _lines_of_sets(function: Callable[..., Result]) -> list[int]:
    """A generated function assigns its `Script` first, and then the value of each SET."""
    import dis

    stores = (at for at in dis.get_instructions(function) if at.opname.startswith("STORE_FAST"))
    return [(at.positions and at.positions.lineno) or 0 for at in stores][1:]


def _files(flags: RunSettings) -> dict[str, File]:
    files = {}
    for name, path in flags.files.items():
        if name in flags.inputs:
            raise UsageError(f"`{name}` is given by both --input and --file")
        try:
            files[name] = File(path)
        except (OSError, ValueError) as error:
            raise UsageError(f"--file {name}={path}: {getattr(error, 'strerror', error)}") from None
    return files
