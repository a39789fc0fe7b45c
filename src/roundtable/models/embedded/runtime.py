"""A model in memory, with its cache laid out for the calls that it gets.

On a CPU, seats write much faster when each has a cache of its own. That leaves each a quarter of the
cells, so the first call that needs more has the model loaded again with one cache for all.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from roundtable.models.embedded.capacity import SLOTS, Capacity
from roundtable.models.embedded.scheduler import Scheduler

if TYPE_CHECKING:
    from roundtable.models.embedded.server import LlamaServer


class Runtime:
    def __init__(self, capacity: Capacity, load: "Callable[[int, bool], LlamaServer]") -> None:
        """`load` blocks. It gets the number of cells, and whether the slots pool them."""
        self._capacity = capacity
        self._load = load
        self._pooled = False
        self._loaded: tuple[LlamaServer, Scheduler] | None = None
        self._entering = asyncio.Lock()
        self._users = 0
        self._unused = asyncio.Event()
        self._unused.set()

    @asynccontextmanager
    async def with_room(self, cells: int) -> "AsyncIterator[tuple[LlamaServer, Scheduler]]":
        """The server and its scheduler, able to take one call of this many cells."""
        async with self._entering:
            if not self._pooled and cells > self._capacity.cells_per_slot:
                await self._unused.wait()
                self._pooled = True
                await self.close()
            if self._loaded is None:
                total = self._capacity.cells if self._pooled else SLOTS * self._capacity.cells_per_slot
                server = await asyncio.to_thread(self._load, total, self._pooled)
                self._loaded = server, Scheduler(server, total)
            self._users += 1
            self._unused.clear()
        try:
            yield self._loaded
        finally:
            self._users -= 1
            if not self._users:
                self._unused.set()

    async def close(self) -> None:
        loaded, self._loaded = self._loaded, None
        if loaded:
            await loaded[0].close()
