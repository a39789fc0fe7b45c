"""Take the text out of PDF, Word and Excel files."""

import datetime
import io
import logging
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from roundtable.errors import InputError
from roundtable.inputs.limits import MAX_TOTAL_TEXT_BYTES, MAX_UNPACKED_BYTES, MB

# Word and Excel wrap a password-protected file in their old binary container.
_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"
# A cell far to the right costs a few bytes to store, and thousands of empty ones to read.
_MAX_SHEET_CELLS = 10_000_000
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_NOT_SHOWN = {f"{_WORD}del", f"{_WORD}moveFrom", f"{_WORD}pPr", _FALLBACK}
_CHARACTERS = {f"{_WORD}tab": "\t", f"{_WORD}br": "\n", f"{_WORD}cr": "\n", f"{_WORD}noBreakHyphen": "-"}


@dataclass(frozen=True)
class Extracted:
    text: str
    pages_without_text: tuple[int, ...] = ()


def extract(data: bytes, suffix: str, name: str) -> Extracted:
    """The text of a file whose suffix is in READERS."""
    if data.startswith(_OLD_CONTAINER):
        raise InputError(
            f"{name} is locked with a password, or in an old Office format.",
            "Save a copy as DOCX or XLSX, without a password.",
        )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return READERS[suffix](data, name)
    except InputError:
        raise
    except Exception as error:  # These libraries raise almost anything on a damaged file.
        kind = suffix[1:].upper()
        raise InputError(
            f"{name} is damaged, or is not a {kind} file.", f"Open it and save it again as {kind}."
        ) from error


def _pdf(data: bytes, name: str) -> Extracted:
    from pypdf import PdfReader
    from pypdf.errors import LimitReachedError

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise InputError(f"{name} is locked with a password.", "Save a copy without the password.")
    unpacked = 0
    try:
        for page in reader.pages:
            contents = page.get_contents()
            unpacked += 0 if contents is None else len(contents.get_data())
            if unpacked > MAX_UNPACKED_BYTES:
                raise _unpacks_too_far(name)
        # Only now, since this is far slower than unpacking.
        pages = [page.extract_text().strip() for page in reader.pages]
    except LimitReachedError:
        raise InputError(f"{name} has a page that unpacks beyond a safe limit.", "Export it again.") from None
    if not any(pages):
        raise InputError(f"{name} has no text; it may be a scan.", "Run OCR on it, or give a text version.")
    blank = tuple(number for number, text in enumerate(pages, 1) if not text)
    return Extracted(_join(pages, name), blank)


def _docx(data: bytes, name: str) -> Extracted:
    import docx
    from docx.oxml import parse_xml

    _check_archive(data, name)
    document = docx.Document(io.BytesIO(data))
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    blocks = list(_word_blocks(document.element.body, styles))
    for relation in document.part.rels.values():
        if relation.reltype.endswith(("/footnotes", "/endnotes")):
            for note in parse_xml(relation.target_part.blob):
                if text := " ".join(_word_blocks(note, styles)).strip():
                    blocks.append(f"{_note_mark(note)}: {text}")
    return Extracted(_join(blocks, name))


def _word_blocks(parent: Any, styles: dict[str, str]) -> Iterator[str]:
    """Paragraphs and tables in order, also inside content controls, which python-docx passes over."""
    for element in parent:
        if element.tag == f"{_WORD}p":
            if text := _word_text(element).strip():
                yield _word_prefix(element, styles) + text
        elif element.tag == f"{_WORD}tbl":
            yield "\n".join(_table(_word_cells(row, styles) for row in _parts(element, "tr")))
        elif element.tag not in _NOT_SHOWN:
            yield from _word_blocks(element, styles)


def _parts(parent: Any, tag: str) -> Iterator[Any]:
    for element in parent:
        if element.tag == _WORD + tag:
            yield element
        else:
            yield from _parts(element, tag)


def _word_cells(row: Any, styles: dict[str, str]) -> list[str]:
    cells: list[str] = []
    for cell in _parts(row, "tc"):
        span = cell.find(f"{_WORD}tcPr/{_WORD}gridSpan")
        width = 1 if span is None else min(int(span.get(f"{_WORD}val")), 64)
        cells += [" ".join(_word_blocks(cell, styles)), *[""] * (width - 1)]
    return cells


def _word_text(element: Any) -> str:
    """The text as it reads with tracked changes accepted."""
    if element.tag in _NOT_SHOWN:
        return ""
    if element.tag == f"{_WORD}t":
        return element.text or ""
    if element.tag in (f"{_WORD}footnoteReference", f"{_WORD}endnoteReference"):
        return _note_mark(element)
    text = _CHARACTERS.get(element.tag) or "".join(map(_word_text, element))
    return f"\n{text}" if element.tag == f"{_WORD}p" else text


def _note_mark(element: Any) -> str:
    return f"[^{'end' if 'endnote' in element.tag else ''}{element.get(f'{_WORD}id')}]"


def _word_prefix(paragraph: Any, styles: dict[str, str]) -> str:
    reference = paragraph.find(f"{_WORD}pPr/{_WORD}pStyle")
    style = "" if reference is None else styles.get(reference.get(f"{_WORD}val"), "")
    if heading := re.fullmatch(r"title|heading (\d)", style):
        return "#" * min(int(heading[1] or 1), 6) + " "
    is_item = style.startswith("list") or paragraph.find(f"{_WORD}pPr/{_WORD}numPr") is not None
    return "- " if is_item else ""


def _xlsx(data: bytes, name: str) -> Extracted:
    from openpyxl import load_workbook

    _check_archive(data, name)
    values = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    formulas = load_workbook(io.BytesIO(data), read_only=True)
    sheets = []
    for sheet, source in zip(values.worksheets, formulas.worksheets, strict=True):
        if table := _join(_table(_sheet_rows(sheet, source, name)), name, "\n"):
            sheets.append(f"## {sheet.title}\n\n{table}")
    return Extracted(_join(sheets, name))


def _sheet_rows(values: Any, formulas: Any, name: str) -> Iterator[list[str]]:
    # Some programs store a wrong size, which would drop rows.
    values.reset_dimensions()
    formulas.reset_dimensions()
    count = 0
    for cells, sources in zip(values.iter_rows(), formulas.iter_rows(values_only=True), strict=True):
        count += len(cells) or 1
        if count > _MAX_SHEET_CELLS:
            raise InputError(
                f"{name} has a sheet over the limit of {_MAX_SHEET_CELLS:,} cells.",
                "Delete its unused rows and columns, or export it as CSV.",
            )
        row = list(map(_cell_text, cells, sources))
        while row and not row[-1]:
            row.pop()
        yield row


def _cell_text(cell: Any, formula: object) -> str:
    value = cell.value
    if value is None:
        # A workbook that no spreadsheet program has opened holds formulas without results.
        return formula if isinstance(formula, str) else ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    is_percentage = "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format or "")
    return f"{value * 100:.15g}%" if is_percentage else f"{value:.15g}"


def _table(rows: Iterable[list[str]]) -> Iterator[str]:
    for row in rows:
        cells = [" ".join(cell.split()).replace("|", "\\|") for cell in row]
        if any(cells):
            yield f"| {' | '.join(cells)} |"


def _join(parts: Iterable[str], name: str, separator: str = "\n\n") -> str:
    kept: list[str] = []
    size = 0
    for part in filter(None, parts):
        size += len(part)
        if size > MAX_TOTAL_TEXT_BYTES:
            raise InputError(
                f"{name} is over the limit of {MAX_TOTAL_TEXT_BYTES // MB} MB of text.", "Give an extract."
            )
        kept.append(part)
    return separator.join(kept)


def _check_archive(data: bytes, name: str) -> None:
    from zipfile import ZipFile

    # zipfile reads no more of a member than its declared size, so the declared sizes can be trusted.
    with ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise _unpacks_too_far(name)


def _unpacks_too_far(name: str) -> InputError:
    return InputError(
        f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // MB} MB.", "Give an extract."
    )


READERS: dict[str, Callable[[bytes, str], Extracted]] = {
    ".pdf": _pdf,
    ".docx": _docx,
    ".xlsx": _xlsx,
    ".xlsm": _xlsx,
}
