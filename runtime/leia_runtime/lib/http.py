"""The `http` module. leiac has its client, but not its server."""

from ..values.results import Results, Value
from ..values.table import Table
from .host_access import host_library
from .net import send_request
from .package import unsupported

# The members that only raise an error.
HTTP_SERVER = ("listen", "newRouter")


def get(url: Value = None, *_: Value) -> Results:
    response, failure = send_request("http.get", "GET", url, None, None, 2)
    if response is None:
        return None, failure
    return Table(status=response["status"], body=response["body"], headers=response["headers"])


def _missing(name: str) -> Value:
    return lambda *_: unsupported(f"http.{name}")


http = host_library("http", {"get": get, **{name: _missing(name) for name in HTTP_SERVER}})
