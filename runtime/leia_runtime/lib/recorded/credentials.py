"""Taking credentials out of URLs, headers, bodies and commands, by the names that they go under."""

import re

from ...host.credentials import REDACTED, is_credential, named_credentials, redacted

_NAME = r"(?<![\w.-])([\w.-]++)"
_QUOTED = r"""'[^']*+'|"(?:\\.|[^"\\])*+\""""
# Patterns for a name, and for the value that follows it.
_FORMS = [
    (rf'{_NAME}"\s*:\s*"', r'(?:\\.|[^"\\])*+'),  # A field of JSON.
    (rf'{_NAME}\\"\s*:\s*\\"', r'[^"\\]*'),  # The same, inside a quoted string.
    (rf"{_NAME}\]?=", rf"""{_QUOTED}|[^\s&;#'"]*"""),  # A query, form, option or variable.
    (rf"(?<!/){_NAME}:(?!//)[ \t]*", rf"""{_QUOTED}|[^\n'"]*"""),  # A header, or YAML.
    (rf"(?<!/){_NAME}[=:](?!//)[ \t]*", r"[\w+/=.~%-]+"),  # Either, with other text after it.
    (rf"(?<!\S)(?=-){_NAME}[ \t]+(?!-)", rf"{_QUOTED}|[^\s;|&]+"),  # An option and its word.
]
_USER = re.compile(r"(?<=://)[^/?#\s'\"]*@")
_BEARER = re.compile(r"(?i)(?<=\bbearer )[^\s'\"\\]+")
_LOGIN_OPTION = r"(?:-u|-U|--user|--proxy-user)"
_LOGIN = re.compile(rf"(?<!\S)({_LOGIN_OPTION}[ =]*)(?=\S*[:<])(?:{_QUOTED}|[^\s;|&]+)")


def without_credentials(text: str) -> str:
    text = _BEARER.sub(REDACTED, _LOGIN.sub(rf"\1{REDACTED}", _USER.sub("", text)))
    for form in _FORMS:
        text = redacted(text, named_credentials(text, *form))
    return text


def public_words(words: list[str]) -> list[str]:
    """A command's words. One that follows an option such as `--token` is a credential whole."""
    pairs = zip(["", *words], words, strict=False)
    return [REDACTED if _is_secret_after(*pair) else without_credentials(pair[1]) for pair in pairs]


def _is_secret_after(option: str, word: str) -> bool:
    if re.fullmatch(_LOGIN_OPTION, option):
        return ":" in word or "<" in word
    is_option = re.fullmatch(r"-[\w.-]+", option) is not None
    return is_option and is_credential(option, word) and not word.startswith("-")
