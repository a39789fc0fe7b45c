"""What the user could seat, a table made from it, and putting that in their config."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from roundtable.errors import InputError
from roundtable.inputs.config import USER_FILES, split_binding
from roundtable.inputs.files import write_atomic
from roundtable.inputs.model_settings import ModelSettings
from roundtable.inputs.text import one_line, read_text
from roundtable.inputs.workspace import Workspace
from roundtable.models.catalog import installed_programs, keys_present, open_model
from roundtable.models.endpoint import ollama_endpoint

_TABLE_SIZE = 3  # the fewest seats that can outvote one
_LOOKUP_SECONDS = 5
_MAKERS = {"claude": "anthropic", "codex": "openai", "gemini": "google", "gpt": "openai", "qwen": "alibaba"}


@dataclass(frozen=True)
class Offer:
    spec: str
    why: str
    maker: str | None = None  # None: seated only if the user picks it, or there is nothing else


def find_offers(settings: ModelSettings, *, ollama: bool) -> list[Offer]:
    """In order of preference: what is already paid for comes first. No program is run and no key is sent."""
    programs = [(spec, "is on PATH; uses your subscription") for spec in installed_programs()]
    programs += [(f"cli:{name}", "is a command in your config") for name in settings.commands]
    keys = [(spec, f"{variable} is set; billed by the call") for variable, spec in keys_present().values()]
    served = (
        [(f"ollama:{name}", "is in your Ollama; free") for name in _ollama_models(settings)] if ollama else []
    )
    found = {spec: why for spec, why in [*programs, *keys, *served] if _can_open(spec, settings)}
    return [
        *(Offer(spec, why, _maker(spec)) for spec, why in found.items()),
        Offer("local", "a small model that runs here; downloaded on first use"),
        Offer("manual", "any chat window or a colleague; you paste each turn"),
    ]


def propose(offers: Sequence[Offer]) -> list[str]:
    """Models from different makers err differently, so no maker gets two seats."""
    by_maker: dict[str, str] = {}
    for offer in offers:
        if offer.maker:
            by_maker.setdefault(offer.maker, offer.spec)
    return list(by_maker.values())[:_TABLE_SIZE] or ["local"]


def config_path(workspace: Workspace) -> Path:
    paths = [workspace.user_folder / name for name in USER_FILES]
    return next((path for path in paths if path.exists()), paths[0])


def save_models(models: Sequence[str], workspace: Workspace) -> Path:
    """Sets `models` in the user's config. Every other key and comment stays."""
    for text in models:
        open_model(split_binding(text)[1], workspace.user_config)
    path = config_path(workspace)
    text = read_text(path, allow_empty=True) if path.exists() else ""
    line = f"models: {json.dumps(list(models), ensure_ascii=False)}"
    try:
        changed = _with_models(text, line)
        kept = _without_models(yaml.safe_load(changed)) == _without_models(yaml.safe_load(text))
    except yaml.YAMLError:
        kept = False
    if not kept:
        raise InputError(
            f"{path} is laid out in a way that cannot be edited safely.", f"Set this in it: {line}"
        )
    write_atomic(path, changed)
    return path


def _with_models(text: str, line: str) -> str:
    root = yaml.compose(text, yaml.SafeLoader)
    sections = [root, *(value for key, value in _pairs(root) if key.value == "roundtable")]
    for section in reversed(sections):  # the one under `roundtable:` wins
        for key, value in _pairs(section):
            if key.value == "models":
                in_block = isinstance(value, yaml.SequenceNode) and not value.flow_style
                end = (value.value[-1] if in_block else value).end_mark.index
                return text[: key.start_mark.index] + line + text[end:]
    return f"{text.rstrip()}\n{line}\n".lstrip("\n")


def _pairs(node: object) -> list[tuple[yaml.Node, yaml.Node]]:
    return list(node.value) if isinstance(node, yaml.MappingNode) else []


def _without_models(data: object) -> object:
    if not isinstance(data, dict):
        return data or {}
    return {key: _without_models(value) for key, value in data.items() if key != "models"}


def _can_open(spec: str, settings: ModelSettings) -> bool:
    try:
        open_model(spec, settings)
    except InputError:
        return False
    return True


def _maker(spec: str) -> str:
    """By the model's name, since one provider may serve another's model."""
    name = spec.partition(":")[2].rpartition("/")[2].lower()
    family = "".join(char if char.isalpha() else " " for char in name).split() or [name]
    return _MAKERS.get(family[0], family[0])


def _ollama_models(settings: ModelSettings) -> list[str]:
    """Its chat models, largest first."""
    import httpx2

    endpoint = ollama_endpoint("ollama", "", settings)
    root = str(endpoint.url).removesuffix("/v1")
    headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    try:
        with httpx2.Client(timeout=_LOOKUP_SECONDS, trust_env=not endpoint.on_loopback) as http:
            listed = http.get(f"{root}/api/tags", headers=headers).raise_for_status().json()["models"]
        return [
            one_line(model["name"])
            for model in sorted(listed, key=lambda model: -model.get("size", 0))
            if "embed" not in model["name"] and "bert" not in model.get("details", {}).get("family", "")
        ]
    except (httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"No Ollama answers at {root}.", "Start it with `ollama serve`, or set OLLAMA_BASE_URL."
        ) from None
