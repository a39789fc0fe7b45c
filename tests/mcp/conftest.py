import json
import os
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from roundtable.mcp.server import build


class Agent:
    """Calls tools through the official client, and keeps all that it was told."""

    def __init__(self, client):
        self.client = client
        self.heard = ""

    async def __call__(self, tool, /, **arguments):
        result = await self._call(tool, arguments)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def refused(self, tool, /, **arguments):
        result = await self._call(tool, arguments)
        assert result.is_error, result.structured_content
        return result.content[0].text

    async def finish(self, tool, /, **arguments):
        """Start a run and wait until it stops."""
        return await self("status", run=(await self(tool, **arguments))["id"], wait=200)

    async def _call(self, tool, arguments):
        result = await self.client.call_tool(tool, arguments)
        self.heard += result.model_dump_json()
        return result


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def connect(project, server):
    """`models` are names on the scripted server. With `stdio`, the server is a process of its own."""

    @asynccontextmanager
    async def connected(*models, stdio=False, specs=(), **client_options):
        specs = [*map(server.model, models), *specs]
        target = build(project, specs)
        if stdio:
            arguments = ["-m", "roundtable", "mcp", *(word for spec in specs for word in ("-m", spec))]
            target = StdioServerParameters(
                command=sys.executable, args=arguments, cwd=project, env=dict(os.environ)
            )
        async with Client(target, **client_options) as client:
            yield Agent(client)

    return connected
