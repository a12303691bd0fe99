"""Keeping a server's credentials out of what it sends back."""

import re
from typing import Any
from urllib.parse import unquote

from ..host.protocol import ProviderConfig
from ..providers.redaction import redact_data, redact_error, secrets_of
from ..values.jsontext import dumps
from .settings import Address

# A shorter value is a switch such as `DEBUG=1`, and masking it would garble every message.
_SHORTEST_MASKED = 4
_PASSWORD_IN_URL = r"://[^/@:]*:([^/]+)@"
_PLACE = r"[/~.]|\w+://"


class Mask:
    """An error loses every value of `env` and `headers`, and a result those that are like keys."""

    def __init__(self, address: Address) -> None:
        values = [value for _, value in (*address.env, *address.headers)]
        texts = [address.url, *address.command, *values]
        passwords = [found for text in texts for found in re.findall(_PASSWORD_IN_URL, text)]
        passwords += map(unquote, passwords.copy())
        query = re.findall(r"[?&]([^=&]+)=([^&]+)", address.url)
        # A result may rightly name the folder or the site that a variable gave.
        named = {name: text for name, text in (*address.env, *query) if not re.match(_PLACE, text)}
        keys = secrets_of(ProviderConfig(headers=address.headers, extra=dumps(named)))
        self._in_results = [*keys.in_replies, *passwords]
        every = {*keys.in_errors, *passwords, *(text for _, text in query)}
        every.update(line for value in values for line in value.splitlines())
        self._in_errors = [text for text in every if len(text) >= _SHORTEST_MASKED]

    def error(self, data: Any) -> Any:
        """A text, or JSON data with each text masked but the `type` of a block."""
        if type(data) is dict:
            return {key: item if key == "type" else self.error(item) for key, item in data.items()}
        if type(data) is list:
            return [*map(self.error, data)]
        return redact_error(data, *self._in_errors) if type(data) is str else data

    def result(self, data: Any) -> Any:
        return redact_data(data, *self._in_results)
