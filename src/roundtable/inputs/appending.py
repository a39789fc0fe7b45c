"""Add text to a person's file without changing a byte of what it holds."""

from roundtable.errors import InputError
from roundtable.inputs.encodings import UNICODE, to_text
from roundtable.inputs.text import one_line


def appended(data: bytes, text: str, name: str) -> bytes:
    """The bytes, then the text in their encoding and with their line ends."""
    old = (to_text(data) or "").lstrip("\ufeff")
    line_end = "\r\n" if "\r\n" in old else "\r" if "\r" in old and "\n" not in old else "\n"
    for encoding in UNICODE:
        if data.decode(encoding, "replace").lstrip("\ufeff") == old:
            return data + text.replace("\n", line_end).encode(encoding, "replace")
    # A code page can only be guessed, and a file in two encodings is unreadable in both.
    raise InputError(
        f"{one_line(name)} is not saved as Unicode, so text cannot be added to it faithfully.",
        "Save it as UTF-8 in your editor, then try again.",
    )
