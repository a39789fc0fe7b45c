"""Work out how a file's bytes spell its text."""

import codecs
import re

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
UNICODE = ("utf-8", *_WIDE)
# Offering the detector rare code pages only makes it guess wrong on short files.
_LEGACY = (
    *("gb18030", "big5", "cp932", "euc_jp", "cp949", "koi8_r", "cp874"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
)
_SIGNATURES = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x1f\x8b")
_SAMPLE = 65_536

# Bell, backspace, escape and the DOS end-of-file mark are left out: logs hold them.
_CONTROL = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_NON_ASCII = re.compile("[^\x00-\x7f]")
# Western text has its accents in ones and twos, and no symbols inside words.
_NOT_WESTERN = re.compile(
    r"[^\x00-\x7f\xa0‘’“”«»–—…•]{4,}|[‚ƒ†‡ˆ‰¤¦¨¬¯¸¹³¼½¾±¡¿](?<=\w.)\w|[ƒˆ¤¦¨¯¸\ufffd]|[¼½¾¹º»¶·÷×þÐ][À-ß]{2}"
)


def to_text(data: bytes) -> str | None:
    """The text that the bytes spell, or None if they are not text."""
    if data.startswith(_SIGNATURES):
        return None
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            text = _attempt(data, encoding)
            return None if text is None or _is_binary(text) else text
    data = data.removeprefix(codecs.BOM_UTF8)
    text = data.decode("utf-8", "surrogateescape")
    if _is_binary(text):
        return _wide(data)
    strays = len(_STRAY_BYTE.findall(text))
    if not strays:
        return text
    if len(_NON_ASCII.findall(text)) >= 3 * strays:
        return mend_stray_bytes(text)
    return _legacy(data)


def mend_stray_bytes(text: str) -> str:
    """Read escaped bytes amid UTF-8 as Windows-1252, which is where pasted ones come from."""
    return _STRAY_BYTE.sub(lambda stray: bytes([ord(stray[0]) & 0xFF]).decode("cp1252", "replace"), text)


def _attempt(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None


def _is_binary(text: str) -> bool:
    sample = text[:_SAMPLE]
    return "\0" in text or len(_CONTROL.findall(sample)) > 1 + len(sample) // 50


def _wide(data: bytes) -> str | None:
    """UTF-16 or UTF-32 without a mark. The wrong byte order has no spaces or line ends."""
    best, most_ascii = None, 0
    for encoding in _WIDE:
        text = _attempt(data, encoding)
        if text is None or _is_binary(text):
            continue
        sample = text[:_SAMPLE]
        ascii_count = len(sample.encode("ascii", "ignore"))
        unprintable = sum(not (char.isprintable() or char.isspace()) for char in sample)
        if ascii_count > most_ascii and unprintable <= len(sample) // 20:
            best, most_ascii = text, ascii_count
    return best


def _legacy(data: bytes) -> str | None:
    western = data.decode("cp1252", "replace")
    oddities = sum(len(odd) for odd in _NOT_WESTERN.findall(western))
    if oddities * 10 <= len(_NON_ASCII.findall(western)):
        return western

    from charset_normalizer import from_bytes

    guess = from_bytes(data, cp_isolation=list(_LEGACY)).best()
    if guess is not None:
        return str(guess)
    return None if "\ufffd" in western else western
