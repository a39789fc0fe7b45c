import asyncio
import random

import pytest

from roundtable.models.base import ModelError
from roundtable.models.embedded.scheduler import Call, Scheduler, common_length
from roundtable.models.embedded.server import Generated

BRIEF = [1] * 300


class CountingServer:
    """Keeps slots as llama.cpp does, and fails when together they outgrow the cache."""

    def __init__(self, cells, disk_full=False):
        self.cells, self.disk_full = cells, disk_full
        self.slots, self.file = {}, None
        self.read = self.writing = self.widest_batch = 0

    def hold(self, slot, tokens):
        self.slots[slot] = tokens
        assert sum(map(len, self.slots.values())) <= self.cells

    async def generate(self, slot, prompt, options, on_text):
        await asyncio.sleep(0)
        read = len(prompt) - common_length(self.slots.get(slot, []), prompt)
        self.read += read
        self.hold(slot, prompt)
        self.writing += 1
        try:
            for count in range(options["n_predict"]):
                self.widest_batch = max(self.widest_batch, self.writing)
                self.hold(slot, prompt + [0] * count)
                on_text("x")
                await asyncio.sleep(0)
        finally:
            self.writing -= 1
        return Generated("", options["n_predict"], read, hit_limit=True)

    async def save(self, slot):
        if self.disk_full:
            raise ModelError("transient", "no space")
        self.file = self.slots[slot]

    async def restore(self, slot):
        self.hold(slot, self.file)

    async def erase(self, slot):
        self.hold(slot, [])


def wave(mark, seats, shared=200, reply=50):
    prefix = BRIEF + [mark] * shared
    return [Call(prefix + [100 + seat] * 10, len(prefix), reply, {}, lambda _: None) for seat in range(seats)]


def play(server, *waves):
    async def run():
        scheduler = Scheduler(server, server.cells)
        return [reply for calls in waves for reply in await asyncio.gather(*map(scheduler.run, calls))]

    return asyncio.run(run())


def test_a_wave_reads_its_prefix_once_and_writes_as_a_batch():
    server = CountingServer(4000)
    replies = play(server, wave(2, 6))
    assert [reply.read_tokens for reply in replies] == [510, 10, 10, 10, 10, 10]
    assert server.widest_batch == 4


def test_the_brief_is_read_once_across_lone_calls_and_interleaved_waves():
    server = CountingServer(4000)
    interleaved = [call for pair in zip(wave(3, 3), wave(4, 3), strict=True) for call in pair]
    play(server, wave(2, 1), interleaved, wave(5, 1), wave(6, 4))
    assert server.read == 300 + 5 * 200 + 12 * 10


@pytest.mark.parametrize(("cells", "batch"), [(600, 1), (1200, 2)])
def test_calls_that_do_not_fit_together_queue_and_still_read_once(cells, batch):
    server = CountingServer(cells)
    play(server, wave(2, 4))
    assert (server.widest_batch, server.read) == (batch, 540)


def test_a_full_disk_costs_only_speed():
    assert [reply.read_tokens for reply in play(CountingServer(4000, disk_full=True), wave(2, 2))] == [
        510
    ] * 2


@pytest.mark.parametrize("seed", range(15))
def test_mixed_sizes_and_cancellations_never_overflow_or_hang(seed):
    rng = random.Random(seed)
    scheduler = Scheduler(CountingServer(2000), 2000)

    async def one(call):
        for _ in range(rng.randrange(150)):
            await asyncio.sleep(0)
        task = asyncio.create_task(scheduler.run(call))
        if rng.random() < 0.3:
            for _ in range(rng.randrange(40)):
                await asyncio.sleep(0)
            task.cancel()
        await asyncio.wait([task])
        assert task.cancelled() or task.result().output_tokens == call.max_tokens

    async def run():
        sizes = [rng.choice([0, 100, 600, 1600]) for _ in range(6)]
        calls = [
            call for mark, size in enumerate(sizes, 2) for call in wave(mark, 3, size, rng.randint(2, 60))
        ]
        await asyncio.wait_for(asyncio.gather(*map(one, calls)), 30)

    asyncio.run(run())
