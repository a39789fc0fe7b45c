"""A Chat Completions server on loopback that answers after a fixed time, and notes every call.

The tests' scripted server only streams, and takes a thread for each of a batch's hundreds of calls.
"""

import asyncio
import json
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from replies import reply_to

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from support.server import Call as Request
from support.wire import Reply, chat_events


@dataclass
class Call:
    model: str
    prompt: bytes
    schema: bytes
    kind: str | None
    arrived: float
    answered: float = 0

    @property
    def size(self) -> int:
        """A schema is billed as input too."""
        return len(self.prompt) + len(self.schema)


class Server:
    def __init__(self, latency: float, *, dissent: bool = False) -> None:
        self.latency = latency
        self.dissent = dissent
        self.calls: list[Call] = []

    async def __aenter__(self) -> "Server":
        self._listener = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024)
        self.url = f"http://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}/v1"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._listener.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().split("\r\n")
                headers = dict(line.split(": ", 1) for line in lines if line)
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                status, kind, text = "404 Not Found", "application/json", "{}"
                if "/chat/completions" in first:
                    status, (kind, text) = "200 OK", await self._complete(json.loads(body))
                head = f"HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {len(text.encode())}"
                writer.write(f"{head}\r\n\r\n{text}".encode())
        writer.close()

    async def _complete(self, body: dict) -> tuple[str, str]:
        request = Request("", {}, body)
        model, prompt, schema = request.model, request.prompt, request.schema
        sent = json.dumps(schema, separators=(",", ":")).encode() if schema else b""
        call = Call(model, prompt.encode(), sent, request.kind, time.perf_counter())
        seed = (model, sum(earlier.model == model for earlier in self.calls))
        self.calls.append(call)
        text = reply_to(model, prompt, schema, seed, dissent=self.dissent)
        read, written = call.size // 4, len(text) // 4
        if body.get("stream"):
            *events, end = chat_events(Reply(text, read, written), model)
            answer = "text/event-stream", "".join(f"data: {e}\n\n" for e in [*map(json.dumps, events), end])
        else:
            choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
            whole = {"id": "c", "object": "chat.completion", "created": 1, "model": model}
            answer = "application/json", json.dumps(whole | {"choices": [choice], "usage": usage})
        await asyncio.sleep(call.arrived + self.latency - time.perf_counter())
        call.answered = time.perf_counter()
        return answer
