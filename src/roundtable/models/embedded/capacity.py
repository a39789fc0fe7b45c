"""How much a model may hold at once."""

from dataclasses import dataclass

from roundtable.models.embedded.header import Shape

SLOTS = 4  # replies written in one batch

_CACHE_BYTES = 2_420_000_000
_USUAL_WINDOWS = (16_384, 8192, 4096)
_CELL_BLOCK = 256  # llama.cpp rounds its cache to this


@dataclass(frozen=True)
class Capacity:
    window: int  # tokens in one call
    cells: int  # tokens in all slots together

    @property
    def cells_per_slot(self) -> int:
        return self.cells // SLOTS // _CELL_BLOCK * _CELL_BLOCK


def plan_capacity(shape: Shape, chosen_window: int | None) -> Capacity:
    affordable = _CACHE_BYTES // max(shape.cache_bytes_per_token, 1)
    usual = next((window for window in _USUAL_WINDOWS if window <= affordable), _USUAL_WINDOWS[-1])
    window = min(chosen_window or usual, shape.trained_window)
    cells = max(window, min(affordable, 2 * window) // _CELL_BLOCK * _CELL_BLOCK)
    return Capacity(window, cells)
