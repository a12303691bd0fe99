"""Who may talk to the server, so that no other page or machine can spend its keys."""

import re
from collections.abc import Iterable
from hmac import compare_digest
from ipaddress import ip_address

from starlette.requests import Request

from .faults import Fault

ANY_HOST = "*"


def is_loopback(name: str) -> bool:
    try:
        return ip_address(name.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return name.lower() == "localhost"


class Access:
    """`hosts` are the names, besides those of loopback, under which the server may be reached."""

    def __init__(self, token: str | None, hosts: Iterable[str]) -> None:
        if isinstance(hosts, str):
            raise TypeError("hosts takes a list of names, not one string")
        if token is not None and not re.fullmatch("[!-~]{16,}", token):
            raise ValueError("a token needs 16 or more ASCII characters, and no space")
        self._token = token
        self._hosts = {_name_in(host) or host.lower() for host in hosts}

    def check_origin(self, request: Request) -> None:
        """A page whose own name resolves to this machine still sends that name as the Host."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        name = _name_in(host)
        if self._hosts.isdisjoint([name, ANY_HOST]):
            if not is_loopback(name):
                raise _refused(f"the Host {host!r} is not one of this server's names")
            if not self._token and request.client and not is_loopback(request.client.host):
                raise _refused("with no token, this server answers its own machine only")
        if origin is not None and origin.lower().partition("://")[2] != host.lower():
            raise _refused(f"the Origin {origin!r} is not this server")

    def check_token(self, request: Request) -> None:
        if self._token is None:
            return
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not compare_digest(given.encode(), self._token.encode()):
            raise Fault(401, "token", "send the server's token, as `Authorization: Bearer TOKEN`")


def _name_in(host: str) -> str:
    found = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([^:\[\]]+))(?::[0-9]+)?", host.lower())
    return (found[1] or found[2]) if found else ""


def _refused(message: str) -> Fault:
    return Fault(403, "forbidden", message)
