"""A model of commands on the real stack, and on the console's card."""

import csv
import io
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

import likewise
from likewise import Decision
from tests.streaming.stack import get, wait_for
from tests.streaming.test_console import ask, browser, page  # noqa: F401
from tests.streaming.test_gateway import call

pytestmark = pytest.mark.broker
TEXT = "go to the shed and bring the rake to the garden"


def test_the_stream_gives_the_same_frames_and_they_are_searched_and_exported(stack, command_model):
    stack.wait_until_ready()
    streamed = Decision.model_validate(call(stack.port, "/v1/explain", {"text": TEXT, "model": "robot"}))
    assert len(streamed.frames) == 2
    assert streamed.frames == likewise.load(command_model).explain(TEXT).frames
    last = streamed.frames[-1].arguments[-1].explanation.evidence[0]
    query = {"label": "Motion", "model": "robot", "landmark": last.landmark}
    wait_for(lambda: call(stack.port, "/v1/count", **query)["count"])
    exported = get(stack.port, f"/v1/export?format=csv&{urlencode(query)}")[1]
    (row,) = (row for row in csv.DictReader(io.StringIO(exported)) if row["text"] == TEXT)
    assert row["frames"] == 'Motion(Goal "to the shed"); Bringing(Theme "the rake", Goal "to the garden")'


def test_the_card_marks_the_spans_and_gives_each_its_reason(page):  # noqa: F811
    ask(page, "take the mug to the sink", "robot")
    expect(page.locator(".command .part mark")).to_have_text(["take", "the mug", "to the sink"])
    expect(page.locator(".command .part small")).to_have_text(["Bringing", "Theme", "Goal"])
    goal = page.locator(".reason").last
    expect(goal.locator(".why")).to_contain_text('"to the sink" is GOAL of BRINGING')
    goal.get_by_text("Evidence", exact=True).click()
    expect(goal.locator(".vote").first).to_contain_text("Bringing.Goal")
