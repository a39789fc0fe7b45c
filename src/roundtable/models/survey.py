"""Asks a self-hosted server what it will really read. A server that does not say is no fault."""

from dataclasses import dataclass
from typing import Any

import httpx2

from roundtable.models.endpoint import Endpoint
from roundtable.models.sizes import is_small

LOOKUP_SECONDS = 5


@dataclass(frozen=True)
class Survey:
    window: int | None = None
    small: bool = False


async def survey(endpoint: Endpoint, http: httpx2.AsyncClient, load_seconds: float) -> Survey:
    try:
        if endpoint.provider == "ollama":
            return await _ollama(endpoint, http, load_seconds)
        return await _model_list(endpoint, http)
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, TypeError, AttributeError):
        return Survey()


async def _ollama(endpoint: Endpoint, http: httpx2.AsyncClient, load_seconds: float) -> Survey:
    """Ollama settles a model's window only when it loads it, which a request with no prompt does."""
    root = str(endpoint.url).removesuffix("/v1")
    await http.post(f"{root}/api/generate", json={"model": endpoint.name}, timeout=load_seconds)
    loaded = (await http.get(f"{root}/api/ps", timeout=LOOKUP_SECONDS)).json()["models"]
    names = (endpoint.name.lower(), f"{endpoint.name.lower()}:latest")
    entry: dict[str, Any] = next((entry for entry in loaded if entry["name"].lower() in names), {})
    return Survey(_count(entry.get("context_length")), is_small(entry["details"].get("parameter_size", "")))


async def _model_list(endpoint: Endpoint, http: httpx2.AsyncClient) -> Survey:
    listed = (await http.get(f"{endpoint.url}/models", timeout=LOOKUP_SECONDS)).json()["data"]
    # llama.cpp serves its one model under any name.
    entry = listed[0] if len(listed) == 1 else {entry["id"]: entry for entry in listed}[endpoint.name]
    meta = entry.get("meta") or {}
    window = entry.get("max_model_len") or entry.get("context_length") or meta.get("n_ctx")
    parameters = _count(meta.get("n_params"))
    return Survey(_count(window), parameters is not None and is_small(f"{parameters // 10**6}m"))


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and value > 0 else None
