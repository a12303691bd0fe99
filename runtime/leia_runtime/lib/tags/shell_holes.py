"""Filling `${}` in a shell script so that each value stays one literal piece of text.

Values are assigned to variables ahead of the script, which only refers to them. So the shell
never reads a value as code, even where this scanner mistakes the quoting around a hole.
"""

import re
from shlex import quote, split

from ...values.errors import LeiaError
from ...values.results import Value
from ...values.text import as_text

HOLE = "\0"

_TOKEN = re.compile(
    r"""\\[^\0]|\$\(\(|\$\(|\$\$|<<<
    |<<(?P<tabs>-?)[ \t]*(?:(?P<quote>['"]?)(?P<end>[\w.-]+)(?P=quote)|\\(?P<escaped>[\w.-]+))
    |.""",
    re.DOTALL | re.VERBOSE,
)
_COMMANDS = ("script", "(", "`")
_ASSIGNMENT = re.compile(r"""_leia([0-9]+)=((?:'[^']*'|"'"|[^\s;'"])++);? """)
_REFERENCE = re.compile(r"""('?)\$\{_leia([0-9]+)\+"\$_leia\2"\}\1""")
_INTEGER = re.compile(r"-?[0-9]+")


def join_at_holes(texts: list[str], values: list[Value], tag: str) -> tuple[str, list[str]]:
    """The text with a mark at each hole, and the text of each value."""
    words = [as_text(value) for value in values]
    if any(HOLE in text for text in [*texts, *words]):
        raise LeiaError(f"{tag} dialect: a command cannot hold a zero byte")
    return HOLE.join(texts), words


def fill_script(texts: list[str], values: list[Value]) -> str:
    script, words = join_at_holes(texts, values, "sh")
    assignments = " ".join(f"_leia{number}={quote(word)}" for number, word in enumerate(words))
    return f"{assignments}; {_Scanner(words).fill(script, 'script')}"


def with_values_in_place(script: str) -> str:
    """What `fill_script` made, as it reads with each value in its hole. It is not for running."""
    words: dict[str, str] = {}
    at = 0
    while found := _ASSIGNMENT.match(script, at):
        words[found[1]], at = "".join(split(found[2])), found.end()
    return _REFERENCE.sub(lambda found: words.get(found[2], found[0]), script[at:])


class _Scanner:
    def __init__(self, words: list[str]) -> None:
        self._holes = enumerate(words)

    def fill(self, script: str, outermost: str) -> str:
        written: list[str] = []
        inside = [outermost]  # Each open quote or bracket.
        documents: list[re.Match[str]] = []  # Here-documents that start on the next line.
        at = 0
        while found := _TOKEN.match(script, at):
            token, within = found[0], inside[-1]
            if within in ("'", "#"):
                token = token[0]
            elif token.startswith("<<") and within not in _COMMANDS:
                token = "<"
            at += len(token)
            if token == HOLE:
                written.append(self._reference(inside))
                continue
            if token in ("$", "\\") and within != "'" and script.startswith(HOLE, at):
                token = "\\" + token  # It must not join what fills the hole.
            elif len(token) > 1 and _delimiter(found):
                documents.append(found)
                token = f"<<{found['tabs']}{_delimiter(found)}"
            else:
                _track(token, inside, starts_word=at == 1 or script[at - 2] in " \t\n;&|(")
            written.append(token)
            while token == "\n" and documents and inside[-1] in _COMMANDS:
                body, at = self._document(script, at, documents.pop(0))
                written.append(body)
        return "".join(written)

    def _reference(self, inside: list[str]) -> str:
        number, word = next(self._holes)
        if inside[-1] == "arithmetic":  # Some shells evaluate a variable's text here.
            if not _INTEGER.fullmatch(word):
                raise LeiaError("sh dialect: only an integer can go inside $(( ))")
            return word
        # This form is one field whether or not it stands in double quotes.
        reference = f'${{_leia{number}+"$_leia{number}"}}'
        return f"'{reference}'" if inside[-1] == "'" else reference

    def _document(self, script: str, start: int, opening: re.Match[str]) -> tuple[str, int]:
        """A here-document with its last line, and where the script goes on."""
        indent = "\t*" if opening["tabs"] else ""
        last_line = re.compile(f"^{indent}{re.escape(_delimiter(opening))}$\n?", re.MULTILINE)
        closing = last_line.search(script, start)
        end, after = closing.span() if closing else (len(script), len(script))
        body = script[start:end]
        if opening["quote"] or opening["escaped"]:  # Its quotes are dropped, so that holes expand.
            body = re.sub(r"[\\$`]", r"\\\g<0>", body)
        return self.fill(body, "document") + script[end:after], after


def _delimiter(token: re.Match[str]) -> str:
    return token["end"] or token["escaped"] or ""


def _track(token: str, inside: list[str], starts_word: bool) -> None:
    within = inside[-1]
    closer = {"(": ")", "arithmetic": ")", "#": "\n"}.get(within, within)
    if token == closer:
        inside.pop()
    elif within in ("'", "#"):
        pass
    elif token == "$((":
        inside += ["arithmetic", "arithmetic"]
    elif token == "(" and within == "arithmetic":
        inside.append(within)
    elif token in ("$(", "`"):
        inside.append(token[-1])
    elif within in _COMMANDS and (token in ("(", '"', "'") or (token == "#" and starts_word)):
        inside.append(token)
