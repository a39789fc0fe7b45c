"""Turns the spec of a model behind HTTP into its name, address and key, or refuses it."""

import importlib.util
import ipaddress
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from roundtable.errors import InputError
from roundtable.inputs.model_settings import ModelSettings
from roundtable.models.providers import PROVIDERS

OLLAMA_URL = "http://127.0.0.1:11434/v1"
COMPAT_FORM = "Write compat:NAME@URL, such as compat:qwen3@http://localhost:8000/v1."


@dataclass(frozen=True)
class Endpoint:
    spec: str
    provider: str
    name: str
    url: str | None = None  # set for compat and ollama; hosted providers know their own
    key: str | None = field(default=None, repr=False)
    key_variable: str | None = None

    @property
    def secrets(self) -> list[str]:
        return [self.key] if self.key else []

    @property
    def where(self) -> str:
        return f"the server at {self.url}" if self.url else f"the {self.provider} API"

    @property
    def on_loopback(self) -> bool:
        host = urlsplit(self.url or "").hostname or ""
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return host == "localhost"
        return address.is_loopback or address.is_unspecified


def compat_endpoint(spec: str, rest: str, settings: ModelSettings) -> Endpoint:
    # A model's name may hold "@" too, so the address starts at the "@" before its scheme.
    parts = re.fullmatch(r"(.+?)@(https?://.*)", rest, re.IGNORECASE)
    if parts is None or "://" in parts[1]:
        raise InputError("A compat model needs a name and an http or https address.", COMPAT_FORM)
    name, url = parts[1], _checked_url(parts[2], "The address of a compat model")
    variable = _configured_key_variable(url, settings)
    return Endpoint(spec, "compat", name, url, _key(variable, spec) if variable else None, variable)


def ollama_endpoint(spec: str, name: str, settings: ModelSettings) -> Endpoint:
    address = os.environ.get("OLLAMA_BASE_URL", "").strip() or OLLAMA_URL
    url = _checked_url(address if "://" in address else f"http://{address}", "OLLAMA_BASE_URL")
    url = url.removesuffix("/v1") + "/v1"
    variable = _configured_key_variable(url, settings)
    if variable is None and os.environ.get("OLLAMA_API_KEY", "").strip():
        variable = "OLLAMA_API_KEY"
    return Endpoint(spec, "ollama", name, url, _key(variable, spec) if variable else None, variable)


def hosted_endpoint(spec: str, provider_name: str, name: str) -> Endpoint:
    provider = PROVIDERS[provider_name]
    if not _installed(provider.sdk):
        raise InputError(
            f"{spec} needs a package that is not installed.",
            f"Install it beside Roundtable: pip install 'pydantic-ai-slim[{provider.extra}]'. "
            "Under pipx, write pipx runpip roundtable-council in place of pip.",
        )
    if provider.lacks_address():
        raise InputError(
            f"{spec} needs the address of your resource, and {provider.address_variable} is not set.",
            f"Set {provider.address_variable}, or choose another model.",
        )
    if not provider.key_variables:
        return Endpoint(spec, provider_name, name)
    variable = provider.key_variable() or provider.key_variables[0]
    return Endpoint(spec, provider_name, name, None, _key(variable, spec), variable)


def _installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:
        return False


def _key(variable: str, spec: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError(
            f"{spec} needs a key, and {variable} is not set.", f"Set {variable}, or choose another model."
        )
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(
            f"{variable} holds a space or another character that no key has.", "Copy the key again."
        )
    return key


def _configured_key_variable(url: str, settings: ModelSettings) -> str | None:
    return next((server.key_env for at, server in settings.servers.items() if at.rstrip("/") == url), None)


def _checked_url(url: str, what: str) -> str:
    """The errors never repeat the address, which may hold a secret."""
    if re.search(r"[@?#]", url):
        raise InputError(
            f"{what} holds a login or a query, which would be stored with the run.",
            "Give the plain address, and name a key variable under `servers` in your own config.",
        )
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError(f"{what} is not valid.", "Write it like http://localhost:8000/v1.")
    return url.rstrip("/")
