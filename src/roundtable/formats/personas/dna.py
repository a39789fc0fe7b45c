"""Reading DNA elements from YAML in the many shapes that people write."""

import os
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from roundtable.errors import InputError
from roundtable.formats.personas.persona import Element
from roundtable.formats.personas.prose import flat
from roundtable.inputs.names import normal_name, slug
from roundtable.inputs.secrets import has_secret_name
from roundtable.inputs.text import count_words, one_line
from roundtable.inputs.yaml_files import Keys, YamlFile, load_yaml

YAML_SUFFIXES = (".yaml", ".yml")

# Keys are compared as slugs: lower case, without accents.
NAME_KEYS = ("name", "display-name", "full-name", "nome", "nombre", "nom", "名前", "名字", "名称", "姓名")
DOMAIN_KEYS = ("domains", "domain", "expertise", "dominios", "domaines", "fachgebiete", "领域")
DESCRIPTION_KEYS = ("description", "summary", "tagline", "descricao", "descripcion", "beschreibung", "描述")
_ID_KEYS = ("id", "key", "code", "codigo")
_TITLE_KEYS = (*NAME_KEYS, "title", "titulo", "titre", "label")
_TEXT_KEYS = (
    *("text", "statement", "rule", "principle", "belief", "content", "definition"),
    *("texto", "texte", "declaracao", "regra", "regla", "内容", *DESCRIPTION_KEYS),
)
_SOURCE_KEYS = ("source", "sources", "reference", "fonte", "fontes", "fuente", "quelle", "来源")
_STEP_KEYS = ("steps", "components", "passos", "pasos", "etapes", "schritte")
_PATH_KEYS = ("path", "paths", "include", "includes", "import", "imports", "dna-path", "caminho")
_GROUP_KEYS = ("dna", "elements", "items", "entries", "layers", "list", "elementos", "itens", "camadas")
_ABOUT_KEYS = ("persona", "identity", "profile", "agent", "meta", "metadata", "identidade")
_OTHER_KEYS = ("tags", "keywords", "aliases", "languages", "voice", "tone", "style", "version", "changelog")
_KINDS = {
    "philosophy": re.compile("philosoph|filosof|哲学"),
    "heuristic": re.compile("heurist|启发"),
    "framework": re.compile("framework|框架"),
}
_MOST_FILES = 200
_LONGEST_ID = 60
_FEWEST_WORDS = 3  # of a value under an unknown key, for it to be more than a setting


def about(data: Any, keys: Iterable[str]) -> Any:
    """A fact about the persona, at the top of its YAML or in a section such as `persona:`."""
    top = _by_slug(data)
    for section in (top, *(_by_slug(top.get(key)) for key in (*_ABOUT_KEYS, "dna"))):
        if value := _first(section, keys):
            return value
    return None


def with_ids(found: Iterable[Element]) -> tuple[list[Element], list[str]]:
    """Each element once, under an ID of its own, and notes on IDs that had to change.

    A missing ID is made from the element's words, so it survives reordering and additions.
    """
    unique = list({(element.id, element.text): element for element in found}.values())
    taken: set[str] = set()
    elements, notes = [], []
    for element in unique:
        name = re.sub(r'["\\\[\]]|(?<=:) ', "", element.id)[:_LONGEST_ID].strip() or slug(element.text, 28)
        if normal_name(name) in taken:
            name = f"{name}-{zlib.crc32(element.text.encode()):08x}"
            if element.id:
                notes.append(f"The ID {element.id} is used twice, so the second is cited as {name}.")
        taken.add(normal_name(name))
        elements.append(element.model_copy(update={"id": name}))
    return elements, notes


class DnaReader:
    """Collects the elements of one YAML file and of those it points to."""

    def __init__(self, folder: Path, project: Path) -> None:
        self.elements: list[Element] = []
        self.files: list[Path] = []
        self._folder = folder.resolve()
        self._project = project.resolve()

    def read(self, path: Path, kind: str = "") -> YamlFile:
        self.files.append(path.resolve())
        file = load_yaml(path)
        if file.data is None:
            raise InputError(
                f"{one_line(str(path))} is empty.", "Give it a name and a list such as `heuristics:`."
            )
        if not isinstance(file.data, dict | list):
            raise InputError(
                f"{one_line(str(path))} holds plain text, not YAML keys.",
                "Write `name: …`, then lists under `philosophies:`, `heuristics:` or `frameworks:`.",
            )
        self._walk(file.data, file, (), kind)
        return file

    def _walk(self, node: Any, file: YamlFile, at: Keys, kind: str) -> None:
        if isinstance(node, list):
            for position, item in enumerate(node):
                self._walk(item, file, (*at, position), kind)
        elif isinstance(node, dict):
            if at and (element := _as_element(node, at[-1], kind)):
                self.elements.append(element)
                return
            for key, value in node.items():
                self._entry(key, value, file, at, kind)
        elif isinstance(node, str) and node.strip():
            if _is_yaml_path(node):
                self._follow(node, file, at, kind)
            else:
                self.elements.append(Element(id="", kind=kind or "element", text=flat(node)))

    def _entry(self, key: str, value: Any, file: YamlFile, at: Keys, kind: str) -> None:
        name, here = slug(key), (*at, key)
        if name in _PATH_KEYS and not isinstance(value, dict):
            for path in value if isinstance(value, list) else [value]:
                if isinstance(path, str):
                    self._follow(path, file, here, kind)
                else:
                    self._walk(path, file, here, kind)
        elif name in (*_TITLE_KEYS, *DOMAIN_KEYS, *DESCRIPTION_KEYS, *_OTHER_KEYS):
            return
        elif isinstance(value, dict | list):
            if name not in _SOURCE_KEYS or _mentions_yaml(value):
                plain = name in (*_GROUP_KEYS, *_ABOUT_KEYS, *_SOURCE_KEYS)
                self._walk(value, file, here, _known_kind(name) or kind or ("" if plain else name))
        elif isinstance(value, str) and (_known_kind(name) or _is_yaml_path(value)):
            self._walk(value, file, here, _known_kind(name) or kind)
        elif isinstance(value, str) and kind and at and _is_saying(name, value, kind):
            self.elements.append(Element(id=key, kind=kind, text=flat(value)))

    def _follow(self, typed: str, file: YamlFile, at: Keys, kind: str) -> None:
        where = one_line(f"{file.name}, line {file.line(*at) or 1}, points to {typed[:200]}")
        relative = typed.strip().replace("\\", "/").replace("\0", "")
        tried = [Path(file.name).parent / relative, self._project / relative.lstrip("/")]
        target = next((path for path in tried if os.path.exists(path)), None)  # noqa: PTH110 (never raises)
        if target is None:
            raise InputError(
                f"{where}, which does not exist.", "Give a path from the persona or the project."
            )
        paths = sorted(target.glob("[!.]*")) if target.is_dir() else [target]
        for path in (path for path in paths if path.suffix.lower() in YAML_SUFFIXES):
            real = path.resolve()
            # A persona may come with a cloned repository, and its elements are sent to models.
            if not (real.is_relative_to(self._project) or real.is_relative_to(self._folder)):
                raise InputError(
                    f"{where}, which is outside the project.", "Copy it into the persona's folder."
                )
            if has_secret_name(real):
                raise InputError(f"{where}, which may hold secrets.", "Give a copy under another name.")
            if len(self.files) >= _MOST_FILES:
                raise InputError(f"{where}, past the limit of {_MOST_FILES} files.", "Merge some of them.")
            if real not in self.files:
                self.read(path, _known_kind(slug(path.stem)))


def _as_element(node: dict[str, Any], key: str | int, kind: str) -> Element | None:
    """None for a mapping that groups elements, or holds none."""
    fields = _by_slug(node)
    listed = isinstance(key, int)
    if not listed and slug(str(key)) in (*_ABOUT_KEYS, *_GROUP_KEYS):
        return None
    nested = [name for name, value in fields.items() if isinstance(value, dict | list)]
    if any(name in _GROUP_KEYS or _known_kind(name) for name in nested):
        return None
    name, title, text = (_words(_first(fields, keys)) for keys in (_ID_KEYS, _TITLE_KEYS, _TEXT_KEYS))
    heads_a_list = any(
        isinstance(fields[field], list)
        for field in nested
        if field not in (*_STEP_KEYS, *_SOURCE_KEYS, *_OTHER_KEYS, *DOMAIN_KEYS)
    )
    if heads_a_list and not name and (not text or _known_kind(slug(str(key)))):
        return None
    if not text and any(field in _PATH_KEYS or _is_yaml_path(value) for field, value in fields.items()):
        return None
    if not text and (listed or name):
        known = (*_ID_KEYS, *_TITLE_KEYS, *_SOURCE_KEYS, "kind", "type")
        others = {k: v for k, v in node.items() if isinstance(v, str) and slug(k) not in known}
        text = flat(max(others.values(), key=len, default=""))
        if len(node) == 1 and others:  # `- Cash first: count it weekly` is a sentence with a colon
            label = next(iter(others))
            name, title = ("", label) if " " in label else (label, "")
    steps = _words(_first(fields, _STEP_KEYS))
    whole = " ".join(filter(None, [": ".join(filter(None, [title, text])), steps and f"({steps})"]))
    if not whole or not (text or steps or listed):
        return None
    declared = slug(given) if (given := _words(_first(fields, ("kind", "type")))) else ""
    return Element(
        id=name or ("" if listed or _known_kind(slug(str(key))) else str(key)),
        kind=_known_kind(declared) or kind or declared or "element",
        text=whole,
        source=_words(_first(fields, _SOURCE_KEYS)),
    )


def _is_saying(name: str, value: str, kind: str) -> bool:
    settings = (
        *_ID_KEYS,
        *_SOURCE_KEYS,
        "category",
        "categoria",
        "group",
        "kind",
        "type",
        "person",
        "pessoa",
    )
    return name not in settings and (
        count_words(value) >= _FEWEST_WORDS or (kind in _KINDS and any(map(str.isdigit, name)))
    )


def _known_kind(name: str) -> str:
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(name)), "")


def _is_yaml_path(value: Any) -> bool:
    if not isinstance(value, str) or not value.strip().lower().endswith(YAML_SUFFIXES):
        return False
    return " " not in re.split(r"[/\\]", value.strip())[0]


def _mentions_yaml(value: Any) -> bool:
    if isinstance(value, dict):
        return any(slug(key) in _PATH_KEYS or _mentions_yaml(item) for key, item in value.items())
    return any(map(_mentions_yaml, value)) if isinstance(value, list) else _is_yaml_path(value)


def _by_slug(node: Any) -> dict[str, Any]:
    return {slug(key): value for key, value in node.items()} if isinstance(node, dict) else {}


def _first(fields: dict[str, Any], keys: Iterable[str]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) not in (None, "")), None)


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_words(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "; ".join(filter(None, map(_words, value)))
    return "" if value is None else flat(str(value))
