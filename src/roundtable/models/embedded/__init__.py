"""Models that run inside this process, on llama.cpp."""

from roundtable.models.embedded.model import open_embedded

__all__ = ["open_embedded"]
