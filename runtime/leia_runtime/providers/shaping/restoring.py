"""Taking out of a reply what the rewriting of its schema put in: a wrapper, and nulls.

It works on the text, piece by piece, so a stream shows what the whole reply will hold and numbers
keep their spelling. Whatever is not plain JSON is passed on as it is, for the reader to judge.
"""

import json
import re

from ..conversation import Json
from .canonical import allows_null, alternatives

_CHARACTERS = r'(?:[^"\\]|\\.)*+'
_KEY = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_IN_STRING = re.compile(r'(?:[^"\\]|\\.)++', re.DOTALL)
_MEMBER = re.compile(rf"\s*+(?P<key>{_KEY})\s*+:\s*+(?P<null>null(?=\s*+[,}}]))?")
# The start of a member, too short to tell what its key is or whether its value is null.
_UNFINISHED_MEMBER = re.compile(
    rf'\s*+(?:"{_CHARACTERS}(?:\\|"\s*+(?::\s*+(?:nu?|nul|null\s*+)?)?)?)?\Z', re.DOTALL
)
_BETWEEN_TOKENS = re.compile(r"[\w\s.+-]++")


class _Container:
    """An open object or list, and the schemas that it may match."""

    def __init__(self, schemas: list[Json], is_object: bool) -> None:
        self.schemas, self.is_object = schemas, is_object
        # The schemas that its next value may match.
        self.inner = [schema["items"] for schema in schemas if "items" in schema]
        self.is_wrapper = self.has_members = False


class Restorer:
    def __init__(self, root: Json, wrapper: str) -> None:
        self._root, self._definitions, self._wrapper = root, root.get("$defs", {}), wrapper
        self._open: list[_Container] = []
        self._held = ""  # what cannot be judged until more has come
        self._punctuation = ""  # the brace or comma before a member that may be left out
        self._recent = ""  # the last characters before the document
        self._thinking = False
        # Each step reads from a place in the text, and gives what to pass on and the next place.
        self._step = self._before_document

    def whole(self, text: str) -> str:
        """A whole reply, restored apart from any pieces that were fed."""
        if not self._wrapper and "null" not in text:
            return text
        fresh = Restorer(self._root, self._wrapper)
        return fresh.feed(text) + fresh.rest()

    def feed(self, piece: str) -> str:
        text, place, passed = self._held + piece, 0, []
        while place < len(text):
            step = self._step
            out, after = step(text, place)
            passed.append(out)
            if after == place and step == self._step:
                break
            place = after
        self._held = text[place:]
        return "".join(passed)

    def rest(self) -> str:
        """What was still held back when the reply ended, which only a broken reply leaves."""
        return self._punctuation + self._held

    def _before_document(self, text: str, place: int) -> tuple[str, int]:
        if text[place] in "{[" and not self._thinking:
            return self._enter(text[place], [self._root]), place + 1
        self._recent = self._recent[-8:] + text[place]
        if self._recent.endswith(("<think>", "</think>")):
            self._thinking = self._recent.endswith("<think>")
        return text[place], place + 1

    def _enter(self, bracket: str, nodes: list[Json]) -> str:
        found = {id(each): each for node in nodes for each in alternatives(node, self._definitions)}
        self._open.append(_Container(list(found.values()), bracket == "{"))
        if bracket == "[":
            self._step = self._between_tokens
            return bracket
        self._step = self._at_member
        if self._wrapper and len(self._open) == 1:
            self._punctuation = bracket
            return ""
        return bracket

    def _at_member(self, text: str, place: int) -> tuple[str, int]:
        if _UNFINISHED_MEMBER.match(text, place):
            return "", place
        member, container = _MEMBER.match(text, place), self._open[-1]
        punctuation, self._punctuation = self._punctuation, ""
        self._step = self._between_tokens
        if member is None:
            return punctuation, place
        key = json.loads(member["key"])
        if punctuation == "{" and key == self._wrapper:
            container.is_wrapper, container.inner = True, [self._root]
            return member["null"] or "", member.end()
        if member["null"] and self._is_absent(key, container):
            return punctuation.removesuffix(","), member.end()
        container.has_members = True
        container.inner = [
            schema.get("properties", {}).get(key, schema.get("additionalProperties", {}))
            for schema in container.schemas
        ]
        return punctuation + member[0], member.end()

    def _is_absent(self, key: str, container: _Container) -> bool:
        """Whether a null here can only stand for an optional field that has no value."""
        owners = [schema for schema in container.schemas if key in schema.get("properties", ())]
        if any(allows_null(schema["properties"][key], self._definitions) for schema in owners):
            return False
        return any(key not in schema["required"] for schema in owners)

    def _between_tokens(self, text: str, place: int) -> tuple[str, int]:
        if plain := _BETWEEN_TOKENS.match(text, place):
            return plain[0], plain.end()
        character, container = text[place], self._open[-1]
        if character == '"':
            self._step = self._in_string
        elif character in "{[":
            character = self._enter(character, container.inner)
        elif character in "}]":
            self._open.pop()
            character = "" if container.is_wrapper else character
            if not self._open:
                self._step = self._unchanged
        elif character != ",":
            self._step = self._unchanged
        elif container.is_object:
            self._punctuation = "," if container.has_members or container.is_wrapper else ""
            character, self._step = "", self._at_member
        return character, place + 1

    def _in_string(self, text: str, place: int) -> tuple[str, int]:
        end = found.end() if (found := _IN_STRING.match(text, place)) else place
        if text.startswith('"', end):
            end, self._step = end + 1, self._between_tokens
        return text[place:end], end

    def _unchanged(self, text: str, place: int) -> tuple[str, int]:
        return text[place:], len(text)
