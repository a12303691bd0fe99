"""What the `codex` command's own configuration adds to a run, and what it needs for one."""

import os
import tomllib
from pathlib import Path
from typing import NamedTuple

from ...values.jsontext import dumps
from ..conversation import Json
from ..failures import Failure

_SYSTEM_FILES = ("/etc/codex/config.toml", "/etc/codex/managed_config.toml")
# These act outside its sandbox.
_FEATURES = ("apps", "plugins", "hooks", "multi_agent", "browser_use", "computer_use")


class CodexConfig(NamedTuple):
    mcp_servers: list[str]
    # The environment variables from which its provider takes a key.
    key_variables: list[str]

    def confining_flags(self) -> list[str]:
        """`--ignore-user-config` would lose the user's provider too, and tables only merge."""
        servers = ",".join(f"{dumps(name)}={{enabled=false}}" for name in self.mcp_servers)
        features = ",".join(f"{name}=false" for name in _FEATURES)
        overrides = [
            f"mcp_servers={{{servers}}}",
            f"features={{{features}}}",
            'web_search="disabled"',
            'approval_policy="never"',
            "notify=[]",
        ]
        return [word for override in overrides for word in ("--config", override)]


def read_config() -> CodexConfig:
    home = Path(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"))
    servers: list[str] = []
    providers: Json = {}
    chosen = None
    for path in filter(Path.exists, [*map(Path, _SYSTEM_FILES), home / "config.toml"]):
        try:
            config = tomllib.loads(path.read_text(encoding="utf-8"))
            profile = config.get("profiles", {}).get(config.get("profile"), {})
            chosen = profile.get("model_provider") or config.get("model_provider") or chosen
            servers += config.get("mcp_servers", {})
            for name, provider in config.get("model_providers", {}).items():
                headers = provider.get("env_http_headers", {})
                providers[name] = [provider.get("env_key"), *headers.values()]
        except (OSError, ValueError, TypeError, AttributeError) as error:
            summary = f"is not run, since its tools cannot be turned off without reading {path}"
            raise Failure("provider", summary, str(error)) from None
    return CodexConfig(
        list(dict.fromkeys(servers)), [*filter(None, providers.get(str(chosen), ()))]
    )
