"""The few facts about a GGUF file that are needed before it is loaded.

The `gguf` package's reader imports NumPy and takes seconds over a vocabulary, too slow for a dry run.
"""

import math
import mmap
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roundtable.errors import InputError

_SCALARS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9


@dataclass(frozen=True)
class Shape:
    parameters: int
    trained_window: int
    cache_bytes_per_token: int


def cache_bytes_per_token(layers: int, key_value_heads: int, head_size: int) -> int:
    return layers * key_value_heads * head_size * 4  # a key and a value, in 16 bits each


def read_shape(path: Path) -> Shape:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return _Reader(data).shape()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Check the file's permissions.") from error
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError, struct.error) as error:
        raise InputError(
            f"{path} is not a GGUF language model, or is damaged.",
            "Give a whole .gguf file, or the folder of a safetensors model.",
        ) from error


class _Reader:
    def __init__(self, data: mmap.mmap) -> None:
        self._data = data

    def shape(self) -> Shape:
        if self._data.read(4) != b"GGUF" or self._number("I") < 2:
            raise ValueError("not GGUF")
        tensors, keys = self._number("Q"), self._number("Q")
        metadata = {self._string(): self._value(self._number("I")) for _ in range(keys)}
        parameters = 0
        for _ in range(tensors):
            self._string()
            parameters += math.prod(self._number("Q") for _ in range(self._number("I")))
            self._number("I")
            if self._number("Q") > len(self._data):
                raise ValueError("cut short")
        prefix = f"{metadata['general.architecture']}."
        facts = {key.removeprefix(prefix): value for key, value in metadata.items()}
        heads = facts.get("attention.head_count") or 1
        per_token = cache_bytes_per_token(
            facts["block_count"],
            facts.get("attention.head_count_kv") or heads,
            facts.get("attention.key_length") or facts["embedding_length"] // heads,
        )
        return Shape(parameters * (metadata.get("split.count") or 1), facts["context_length"], per_token)

    def _number(self, code: str) -> Any:
        return struct.unpack(f"<{code}", self._data.read(struct.calcsize(code)))[0]

    def _string(self) -> str:
        return self._data.read(self._number("Q")).decode(errors="replace")

    def _value(self, kind: int) -> Any:
        """Arrays are skipped, and read as None."""
        if kind == _STRING:
            return self._string()
        if kind != _ARRAY:
            return self._number(_SCALARS[kind])
        kind, count = self._number("I"), self._number("Q")
        if kind in _SCALARS:
            self._data.seek(count * struct.calcsize(_SCALARS[kind]), 1)
        else:
            for _ in range(count):
                self._value(kind)
        return None
