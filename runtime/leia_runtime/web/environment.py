"""The proxy and the certificates that the environment names."""

import os
import ssl
from functools import cache
from urllib.request import getproxies

import httpx

from ..locks import mutex
from .errors import WebError

_loading = mutex()  # Otherwise every thread of a fan-out would load the certificates.


@cache
def _context_trusting(file: str | None, folder: str | None) -> ssl.SSLContext:
    """The arguments are the cache's key. httpx reads the same variables."""
    context = httpx.create_ssl_context()
    # A company's own authority is in the system's folder, which OpenSSL reads only as it needs to.
    if not (file or folder) and (system_folder := ssl.get_default_verify_paths().capath):
        context.load_verify_locations(capath=system_folder)
    return context


def ssl_context() -> ssl.SSLContext:
    try:
        with _loading:
            return _context_trusting(os.getenv("SSL_CERT_FILE"), os.getenv("SSL_CERT_DIR"))
    except OSError as error:
        summary = "cannot be verified, as SSL_CERT_FILE or SSL_CERT_DIR is unusable"
        raise WebError(summary, str(error)) from None


def proxy_for(url: httpx.URL) -> str | None:
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or any(_exempts(entry, url) for entry in proxies.get("no", "").split(",")):
        return None
    return address if "://" in address else f"http://{address}"


def _exempts(entry: str, url: httpx.URL) -> bool:
    """Whether an entry of NO_PROXY covers the URL. httpx keeps its own test of this private."""
    scheme, _, place = entry.strip().lower().rpartition("://")
    if scheme not in ("", "all", url.scheme):
        return False
    name = place.partition("/")[0].lstrip("*")
    if not name:
        return bool(scheme or place)
    names = url.host, url.netloc.decode()
    covers_subdomains = not scheme or place.startswith("*")
    suffix = "." + name.lstrip(".")
    return name in names or (covers_subdomains and any(own.endswith(suffix) for own in names))
