"""The shortest way through the whole product. tests/streaming has all else about the stream."""

import pytest

import likewise
from tests.streaming.stack import Stack, require_servers
from tests.support import assert_same_decision

TEXT = "I was charged twice for my order."


@pytest.mark.broker
async def test_a_trained_model_explains_a_text_through_kafka(mail_model, tmp_path):
    require_servers()
    with Stack(tmp_path, mail_model) as stack:
        async with likewise.Client(stack.bootstrap) as client:
            streamed = await client.explain(TEXT)
    assert_same_decision(streamed, likewise.load(mail_model).explain(TEXT))
