"""A mark of privacy, from the gateway to the running explainer."""

import json

import pytest
from playwright.sync_api import expect

from likewise.core.settings import Settings
from likewise.streaming.kafka.topics import create_topics
from tests.streaming.stack import eventually, get, wait_for
from tests.streaming.test_console import browser, page  # noqa: F401
from tests.streaming.test_gateway import call, corrections, delete, gateway, sample, write
from tests.support import emails

pytestmark = pytest.mark.broker
QUOTED, ASKED = "pay one of them back", {"model": "mail", "text": "Can you pay me back one of the two?"}


@pytest.fixture
def marked(stack):
    stack.wait_until_ready()
    earlier = call(stack.port, "/v1/explain", ASKED)
    assert QUOTED in json.dumps(earlier)
    own = call(stack.port, "/v1/explain", {"model": "mail", "text": emails()[0]["text"]})
    call(stack.port, "/v1/feedback", {"id": own["id"], "private": True})
    yield earlier
    call(stack.port, "/v1/feedback", {"id": own["id"], "unmark": True})
    wait_for(lambda: QUOTED in json.dumps(call(stack.port, "/v1/explain", ASKED)))


async def test_the_stream_stops_quoting_a_marked_text_also_after_a_restart(stack, marked):
    async def published():
        id = call(stack.port, "/v1/explain", ASKED)["id"].encode()
        records = await stack.records("likewise.explanations")
        return next(json.loads(one.value) for one in records if id in (one.value or b""))

    async def is_hidden():
        return QUOTED not in json.dumps(await published())

    await eventually(is_hidden)
    wait_for(lambda: QUOTED not in get(stack.port, f"/v1/decisions/{marked['id']}")[1])
    for path in (f"/v1/decisions/{marked['id']}", f"/v1/export?format=csv&id={marked['id']}"):
        status, body = get(stack.port, path)
        assert (status, QUOTED in body, "private" in body) == (200, False, True)
    stack.child("likewise_explainer").kill()
    stack.wait_until_ready()
    first = await published()
    assert (QUOTED in json.dumps(first), first["scores"]) == (False, marked["scores"])


async def test_the_trail_and_the_topic_restore_each_others_marks(stack, tmp_path):
    async def is_published():
        return await stack.records("kept.marks")

    await create_topics(settings := Settings(kafka_bootstrap=stack.bootstrap, topic_prefix="kept"))
    await write(stack, "kept.feedback", [sample("feedback", private=True)])
    with gateway(stack, tmp_path / "first", topic_prefix="kept"):
        await eventually(is_published)
    for lost in ("kept.feedback", "kept.marks"):
        await delete(stack, lost)
        await create_topics(settings)
        with gateway(stack, tmp_path / "second", topic_prefix="kept") as (port, _):
            wait_for(lambda: get(port, "/v1/feedback/export")[0] == 200)
            assert [list(row) for row in corrections(port)] == [["private", "private_hash"]]
            await eventually(is_published)


# Last, since the browser keeps an event loop running for the rest of the module.
def test_a_card_shows_a_private_example(stack, marked, page):  # noqa: F811
    wait_for(lambda: QUOTED not in get(stack.port, f"/v1/decisions/{marked['id']}")[1])
    page.goto(f"/#/decision?id={marked['id']}")
    expect(page.get_by_text("A private example")).to_be_visible()
    expect(page.locator("body")).not_to_contain_text(QUOTED)
