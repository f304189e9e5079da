"""The gateway's limit on unfinished requests, on a real server with small limits."""

import asyncio
import socket

import uvicorn
from starlette.responses import Response

from likewise_gateway import connections


async def test_the_oldest_unfinished_request_makes_room_but_a_burst_of_callers_is_answered(monkeypatch):
    monkeypatch.setattr(connections, "MOST_UNFINISHED", 2)
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 3_600)
    listener = socket.create_server(("127.0.0.1", 0))
    request = b"GET / HTTP/1.0\r\n\r\n"

    async def connect(beginning):
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        writer.write(beginning)
        return reader, writer

    burst = [await connect(request) for _ in range(9)]  # they wait in the backlog, to be accepted at once
    config = uvicorn.Config(Response(), http=connections.TimeoutProtocol, lifespan="off", log_config=None)
    server = uvicorn.Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    async with asyncio.timeout(60):
        assert {(await reader.read())[9:12] for reader, _ in burst} == {b"200"}
        monkeypatch.setattr(connections, "SPARED_SECONDS", -1)
        oldest, *others = [await connect(b"") for _ in range(3)]
        assert (await oldest[0].read())[9:12] == b"408"
        for reader, writer in others:
            writer.write(request)
            assert (await reader.read())[9:12] == b"200"
    server.should_exit = True
    await serving
