"""What an address says of its server, and how that server wants its credential."""

from urllib.parse import SplitResult

from ...host.active import current_host
from ...host.secrets import known_key
from ...values.errors import ProviderError

_LOCAL_DOMAINS = (".localhost", ".local", ".internal")
# How a JSON Web Token, such as Entra's, and Google's access token start.
_TOKEN_PREFIXES = ("eyJ", "ya29.")


def is_local(host: str) -> bool:
    from ipaddress import ip_address

    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_DOMAINS)


def is_azure_deployment(address: SplitResult) -> bool:
    """Azure's dated API, which names the deployment in its path."""
    return "/openai/deployments/" in address.path


def is_vertex(address: SplitResult) -> bool:
    return "/publishers/" in address.path


def is_bedrock_invoke(address: SplitResult) -> bool:
    return address.path.rstrip("/").endswith("/model")


def is_token(key: str) -> bool:
    """Whether an `api_key` is a cloud's access token, which is taken only as a bearer's."""
    return key.startswith(_TOKEN_PREFIXES)


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def current_token(url: str) -> str:
    """What the Host's `tokens` give for an address, or "" if they do not cover it."""
    for start, get in current_host().tokens:
        if f"{url}/".startswith(start):
            try:
                token = get()
            except Exception as error:
                # Its text may hold the secret that it signs in with.
                fault = f"the token function for {start} raised {type(error).__name__}"
                raise ProviderError("auth", fault) from error
            token = token.strip() if isinstance(token, str) else ""
            if not (token and token.isascii() and token.isprintable()):
                raise ProviderError("auth", f"the token function for {start} gave no usable token")
            return known_key(token)
    return ""
