"""Several reviewers, and a console that says only what has happened."""

import pytest
from playwright.sync_api import expect

from tests.streaming.test_console import ask, browser, page  # noqa: F401
from tests.streaming.test_console_day import JUNK, many, model, send  # noqa: F401
from tests.streaming.test_gateway import call

# ruff: noqa: F811
pytestmark = pytest.mark.broker


def label_on_card(page, label):
    page.get_by_label("The right label").fill(label)
    page.keyboard.press("Enter")
    return page.get_by_role("status").last


def test_two_reviewers_get_different_texts(stack, model, page):
    send(stack, model, JUNK[0])
    send(stack, model, JUNK[1], JUNK[1].upper())
    page.goto(f"/#/review?model={model}")
    expect(page.locator(".text")).to_have_text(JUNK[1], ignore_case=True)
    other = page.context.browser.new_page()
    other.goto(page.url)
    expect(other.locator(".text")).to_have_text(JUNK[0])
    other.keyboard.press("j")
    expect(other.get_by_text("that others have open")).to_be_visible()
    page.get_by_role("link", name="Search").click()
    expect(other.locator(".text")).to_have_text(JUNK[1], ignore_case=True)
    other.close()


def test_an_unseen_answer_is_overruled_only_on_purpose(stack, model, page):
    (decision,) = send(stack, model, "Who is Ottoline?")
    page.goto(f"/#/decision?source={decision['id']}")
    page.get_by_text("Correct or rate").click()
    expect(label_on_card(page, "LOC")).to_contain_text("Saved")
    call(stack.port, "/v1/feedback", {"id": decision["id"], "label": "NUM", "by": "Night shift"})
    expect(label_on_card(page, "LOC")).to_have_text("Not saved. Night shift has labelled this text as NUM.")
    expect(page.locator(".given")).to_contain_text("says Night shift")
    call(stack.port, "/v1/feedback", {"id": decision["id"], "dismissed": True})
    page.once("dialog", lambda dialog: dialog.accept())
    expect(label_on_card(page, "LOC")).to_contain_text("Saved: the right label")
    given = call(stack.port, f"/v1/decisions/{decision['id']}")["feedback"]
    assert [one["label"] for one in given] == ["LOC", "NUM", None, "LOC"]


def test_an_error_in_ask_stays_and_a_failed_export_says_so(model, page):
    page.route("**/v1/explain", lambda route: route.abort())
    ask(page, "Why?", model)
    expect(page.locator(".error")).to_be_visible()
    for _ in range(2):  # after the first of these looks, a view that failed to load is opened again
        with page.expect_response("**/ready"):
            pass
    expect(page.locator(".error")).to_be_visible(timeout=1)
    page.goto(f"/#/search?model={model}")
    page.route("**/live", lambda route: route.abort())
    page.get_by_role("link", name="CSV").click()
    expect(page.locator(".error")).to_contain_text("Not exported")


def test_an_empty_search_exports_nothing_later_and_a_rejection_is_found_by_its_text(stack, model, page):
    page.goto(f"/#/search?model={model}")
    expect(page.locator(".found")).to_have_text("0 results")
    send(stack, model, "Where is Zürich?", about="nonsense")
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON Lines").click()
    assert not download.value.path().read_text()
    found = [
        call(stack.port, "/v1/count", for_model=model, text=word)["count"] for word in ("Zürich", "about")
    ]
    assert found == [1, 0]


def test_a_wider_filter_makes_no_news_of_what_came_before_a_pause(stack, model, page):
    send(stack, model, *many(105))
    page.goto(f"/#/live?model={model}&outcome=rejected")
    expect(page.get_by_text("Nothing yet.")).to_be_visible()
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_text("Paused.")).to_be_visible()
    page.get_by_label("Outcome").select_option("all")
    expect(page.locator(".list li")).to_have_count(100)
    send(stack, model, "Who came last?")
    expect(page.get_by_text("1 newer result")).to_be_visible()
    page.get_by_role("button", name="Resume").click()
    expect(page.locator(".list li").first).to_contain_text("Who came last?")
    expect(page.get_by_text("during the pause")).to_have_count(0)
