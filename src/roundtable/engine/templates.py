"""Prompts, from the Jinja files in a package's `prompts` folder."""

import re
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined


@dataclass(frozen=True)
class Prompt:
    """A template's blocks, any of which it may leave out."""

    brief: str  # stays the same over many waves, such as the document under review
    shared: str  # the same for every seat in this wave
    own: str
    closing: str = ""  # follows the list of fields; a small model heeds most what it reads last


class Prompts:
    def __init__(self, package: str) -> None:
        self._templates = Environment(
            loader=PackageLoader(package, "prompts"),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters["data"] = delimited

    def __call__(self, name: str, /, **values: object) -> Prompt:
        template = self._templates.get_template(f"{name}.j2")
        context = template.new_context(values)
        blocks = {block: "".join(render(context)).strip() for block, render in template.blocks.items()}
        return Prompt(*(blocks.get(block, "") for block in ("brief", "shared", "own", "closing")))


def delimited(text: str, label: str) -> str:
    """Documents and peers' words go in between tags that they cannot close."""
    label = re.sub(r'["<>\s]+', " ", label)
    body = re.sub(r"<(?=[\s/]*data\b)", "‹", text.strip(), flags=re.IGNORECASE)
    return f'<data name="{label}">\n{body}\n</data>'


def without_data(prompt: str) -> str:
    return re.sub(r'<data name="[^"]*">\n.*?\n</data>', "", prompt, flags=re.DOTALL)


def joined(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)
