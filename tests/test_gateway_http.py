"""The gateway's event stream, models and body limit, on a real server with an audit trail and no Kafka."""

import asyncio
import json
import socket

import aiohttp
import pytest
import uvicorn

from likewise.audit.trail import Arrival, Trail
from likewise.core.messages import Decision, Feedback
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import DENSE_STARTER, STARTER, Model
from likewise_gateway.guard import MAX_BODY_BYTES, Guard
from likewise_gateway.link import Link
from likewise_gateway.routes import audit, create_app
from tests.support import ROOT

DECISION = json.loads((ROOT / "tests/fixtures/format-1/decision.json").read_bytes())
FEEDBACK = json.loads((ROOT / "tests/fixtures/format-1/feedback.json").read_bytes())


@pytest.fixture
def trail(tmp_path):
    return Trail(tmp_path / "audit.sqlite3")


@pytest.fixture
async def client(trail, monkeypatch):
    monkeypatch.setattr(audit, "MOST_SUBSCRIBERS", 1)
    catalogue = Catalogue([Model(STARTER), Model(DENSE_STARTER)])
    app = Guard(create_app(trail, Link(Settings(), trail), catalogue), None)
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None))
    listener = socket.create_server(("127.0.0.1", 0))
    serving = asyncio.create_task(server.serve([listener]))
    async with aiohttp.ClientSession(f"http://127.0.0.1:{listener.getsockname()[1]}") as session:
        yield session
    server.should_exit = True
    await serving


def store(trail, offsets, meta):
    bodies = (DECISION | {"meta": meta, "source": DECISION["source"] | {"offset": n}} for n in offsets)
    trail.write([Arrival(Decision.model_validate(one), json.dumps(one), None, 0) for one in bodies], {})


async def next_event(response):
    while (event := await response.content.readuntil(b"\n\n")).startswith(b":"):
        pass  # a keep-alive comment
    return dict(line.split(": ", 1) for line in event.decode().strip().split("\n"))


async def test_a_stream_begins_now_and_gives_each_result_as_it_is_stored(client, trail):
    meta = {"note": "a\nb\u2028c", "none": None}
    store(trail, [0], {})
    async with client.get("/v1/stream") as response:
        store(trail, [1], meta)
        assert response.content_type == "text/event-stream"
        assert await next_event(response) == {"id": "1", "retry": "2000"}
        event = await next_event(response)
    assert (event["id"], json.loads(event["data"])["meta"]) == ("2", meta)


@pytest.mark.parametrize("backlog", [0, 600], ids=["idle", "behind"])
async def test_a_subscriber_holds_a_place_until_it_leaves(client, trail, caplog, backlog):
    async def status():
        async with client.get("/v1/stream") as response:
            return response.status

    store(trail, range(backlog), {"padding": "x" * 50_000})  # more than the sockets buffer
    async with client.get("/v1/stream?after=0"):
        for _ in range(200):  # meanwhile the backlog fills the buffers
            assert await status() == 429
    async with asyncio.timeout(60):
        while await status() != 200:
            await asyncio.sleep(0.05)
    assert not caplog.text


@pytest.mark.parametrize("chunked", [None, True], ids=["with a length", "chunked"])
async def test_a_body_over_the_limit_is_refused_in_json(client, chunked):
    async with client.post("/v1/explain", data=bytes(MAX_BODY_BYTES + 1), chunked=chunked) as response:
        assert response.status == 413
        assert "1,000,000 bytes" in (await response.json())["detail"]


async def answer(client, path):
    async with client.get(path) as response:
        return await response.json() if response.ok else response.status


async def test_models_have_their_labels_names(client):
    models = await answer(client, "/v1/models")
    assert [(one["name"], one["names"]["LOC"]) for one in models] == [
        ("questions", "LOCATION"),
        ("questions-dense", "LOCATION"),
    ]


@pytest.mark.parametrize("folder", [STARTER, DENSE_STARTER], ids=lambda folder: folder.name)
async def test_examples_are_landmarks_of_different_labels_and_never_private(
    client, trail, monkeypatch, folder
):
    path = f"/v1/examples?model={folder.name}"
    assert await answer(client, path) == 503  # until the trail has caught up with the marks
    monkeypatch.setattr(Link, "ready", True)
    offered = {one["label"]: one["text"] for one in await answer(client, path)}
    assert len(offered) == 4
    assert offered.items() <= {(one.label, one.text) for one in Model(folder).landmarks}

    marks = (FEEDBACK | {"id": text, "text": text.upper(), "private": True} for text in offered.values())
    trail.write([Arrival(Feedback.model_validate(one), json.dumps(one), None, 0) for one in marks], {})
    others = {one["text"] for one in await answer(client, path)}
    assert len(others - set(offered.values())) == 4
    assert await answer(client, "/v1/examples?model=nothing") == 404
