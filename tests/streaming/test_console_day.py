"""A day's work in the console: figures, feedback, keeping one's place, and the review queue."""

import json
import re
import signal

import pytest
from playwright.sync_api import expect

from likewise.model.folder import STARTER, Model
from tests.streaming.stack import get
from tests.streaming.test_console import ask, browser, page  # noqa: F401
from tests.streaming.test_gateway import call
from tests.support import questions

# ruff: noqa: F811
pytestmark = pytest.mark.broker
JUNK = "zxqv blorp wug", "vrrk snarf qwzx", "glomph xkcd thrrp"


@pytest.fixture
def model(store, request):
    """A name that only this test uses."""
    store.add(Model(STARTER), name := request.node.name[5:25])
    return name


def send(stack, model, *texts, **fields):
    return call(stack.port, "/v1/explain", [{"text": text, "model": model, **fields} for text in texts])


def many(count):
    return [text for text, _ in questions(count)]


def test_each_figure_of_the_overview_leads_to_as_many_results(stack, model, page):
    decisions = send(stack, model, *many(20), *["Where is Oslo?"] * 2, *JUNK[:2], "?!")
    for decision in decisions[20:22]:
        call(stack.port, "/v1/feedback", {"id": decision["id"], "label": "NUM"})
    send(stack, model, "Who?", meta={"asked_again": decisions[0]["id"]})
    page.goto(f"/#/overview?model={model}")
    expect(page.locator(".tiles b")).to_have_text(["24", re.compile("[2-5]"), "1", "2", "2"])
    expect(page.locator(".ticks a")).to_have_count(1)
    expect(page.get_by_role("link", name=re.compile("LOCATION → NUMBER"))).to_be_visible()
    links = page.locator(".tiles a, .counts a").all()
    figures = [(link.get_attribute("href"), link.locator("b").inner_text()) for link in links]
    assert len(figures) > 10
    for href, count in [*figures, (page.locator(".ticks a").get_attribute("href") + "&id=none", "0")]:
        page.goto(f"/{href}")
        expect(page.locator(".found")).to_have_text(re.compile(rf"^{count} result"))
        expect(page.locator(".list li")).to_have_count(int(count))
    page.goto(f"/#/search?model={model.upper()}&outcome=rejected")
    expect(page.locator(".list li")).to_have_text(re.compile(r"\?!rejected: no words$"))
    page.get_by_label("Outcome").select_option("corrected")
    page.get_by_label("Label").fill("loc ")
    page.keyboard.press("Enter")
    expect(page.get_by_text("corrected to NUMBER")).to_have_count(2)


def test_feedback_belongs_to_the_original_shows_at_once_and_is_stored_once(stack, model, page):
    ask(page, "Where is Oslo?", model)
    page.get_by_role("button", name="basic").click()
    expect(page.get_by_role("button", name="basic")).to_have_attribute("aria-pressed", "true")
    page.get_by_text("Correct or rate").click()
    page.get_by_role("button", name="Weak").dblclick(delay=100)
    expect(page.locator(".given")).to_contain_text("rated weak")
    for typed, outcome in (
        ("  ", "Type a label"),
        ("LOCC", "not a known label"),
        ("hum ", "PERSON OR"),
        ("num", "NUMBER"),
    ):
        page.get_by_label("The right label").fill(typed)
        page.keyboard.press("Enter")  # an unanswered dialog is dismissed
        expect(page.get_by_role("status").last).to_contain_text(outcome)
    page.get_by_role("link", name="Link to this decision").click()
    expect(page.locator("dl")).to_be_visible()
    expect(page.locator(".given")).to_contain_text("is NUMBER, in place of the earlier PERSON OR GROUP")
    page.goto(f"/#/search?model={model}")
    expect(page.locator(".list li")).to_have_count(1)
    (exported,) = get(
        stack.port, "/v1" + page.get_by_role("link", name="JSON Lines").get_attribute("href").split("/v1")[1]
    )[1].splitlines()
    assert [one["label"] or one["rating"] for one in json.loads(exported)["feedback"]] == [
        "Weak",
        "HUM",
        "NUM",
    ]
    assert call(stack.port, "/v1/count", for_model=model)["count"] == 2


def test_a_slow_answer_does_not_replace_a_newer_one_and_a_card_names_its_model(model, page):
    held = []
    page.route("**/v1/explain", lambda route: route.continue_() if held else held.append(route))
    ask(page, "Who is slow?", model)
    page.get_by_label("Text").fill("Where is quick?")
    page.keyboard.press("Enter")
    expect(page.locator(".card .first").first).to_contain_text(f"by {model}")
    with page.expect_response("**/v1/decisions/*") as late:
        held[0].continue_()
    late.value.finished()
    page.evaluate("fetch('v1/models').then((answer) => answer.json())")  # which the page handles after it
    expect(page.locator(".text")).to_have_text("Where is quick?")
    page.get_by_label("Model").select_option("questions")
    expect(page.locator(".text")).to_have_count(0)


def test_a_long_number_in_meta_keeps_its_digits(stack, model, page):
    (decision,) = send(stack, model, "Why?", meta={"n": 2**53 + 1})
    page.goto(f"/#/decision?source={decision['id']}")
    expect(page.locator("dl")).to_contain_text('{"n":9007199254740993}')


def test_back_and_reload_keep_the_place_and_a_link_holds_in_another_time_zone(stack, model, page):
    ask(page, "Who wrote Emma?", model)
    page.get_by_role("link", name="Link to this decision").click()
    for again in (page.go_back, page.reload):
        again()
        expect(page.locator("textarea")).to_have_value("Who wrote Emma?")
        expect(page.locator(".card .first").first).to_contain_text(f"by {model}")

    send(stack, model, *many(130))
    for view, rows in (("search", 100), ("live", 100)):
        page.goto(f"/#/{view}?model={model}")
        if view == "search":
            page.get_by_role("button", name="Older results").dblclick()
        expect(page.locator(".list li").nth(rows - 1)).to_be_attached()
        assert len(
            set(seqs := page.locator(".list li").evaluate_all("all => all.map(li => li.dataset.seq)"))
        ) == len(seqs)
        page.locator(".list a").nth(80).click()
        expect(page.locator("dl")).to_be_visible()
        for again in (page.go_back, page.reload):
            again()
            expect(page.locator(".list a").nth(80)).to_be_in_viewport()

    page.goto(f"/#/search?model={model}")
    page.get_by_label("Until").fill(
        page.evaluate("new Date(Date.now() + 36e5).toLocaleString('sv').slice(0, 16).replace(' ', 'T')")
    )
    page.get_by_role("button", name="Search").click()
    expect(page).to_have_url(re.compile("until="))
    far = page.context.browser.new_page(timezone_id="Pacific/Kiritimati")
    far.goto(page.url)
    expect(far.locator(".found")).to_contain_text("131 results")
    far.close()


def test_live_says_what_a_pause_skipped(stack, model, page):
    page.goto(f"/#/live?model={model}")
    expect(page.get_by_text("Nothing yet.")).to_be_visible()
    page.get_by_role("button", name="Pause").click()
    send(stack, model, *many(140))
    page.get_by_label("Outcome").select_option("decided")
    expect(page.get_by_text("140 newer results")).to_be_visible()
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("40 more results arrived")).to_be_visible()
    expect(page.locator(".list li")).to_have_count(100)
    page.get_by_role("link", name="Find them in Search").click()
    expect(page.locator(".found")).to_contain_text("40 results")


def test_a_view_that_was_opened_during_an_outage_recovers(stack, page):
    page.goto("/#/search")
    expect(page.locator(".found")).to_contain_text("result")
    page.route("**/v1/**", lambda route: route.abort())  # until the real one has been away too
    (gateway := stack.child("likewise_gateway")).send_signal(signal.SIGKILL)
    gateway.wait(30)
    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".error")).to_be_visible()
    page.unroute("**/v1/**")
    expect(page.locator(".error")).to_have_count(0)
    expect(page.get_by_label("Model").locator("option").nth(2)).to_be_attached()


def test_review_settles_equal_texts_dismisses_junk_and_takes_a_mark_back(stack, model, page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(f"/#/review?model={model}")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    # An export has every model's marks, and other tests make some.
    page.route("**/v1/feedback/export?*", lambda route: route.fulfill(status=422, json={}), times=1)
    page.get_by_role("button", name=model).click()
    expect(page.get_by_text("has no corrections yet")).to_be_visible()
    send(stack, model, JUNK[2])
    expect(page.locator(".text")).to_have_text(JUNK[2])
    send(stack, model, JUNK[1])
    send(stack, model, JUNK[0], JUNK[0].upper())

    page.keyboard.type("spam")
    expect(page.locator(".badge.private")).to_be_visible()
    expect(page.get_by_text("To undo that")).to_be_visible()
    page.keyboard.press("p")
    expect(page.get_by_text("The mark is taken back.")).to_be_visible()
    assert JUNK[2] not in get(stack.port, f"/v1/feedback/export?model={model}")[1]
    page.keyboard.press("d")
    expect(page.get_by_text("Dismissed, with")).to_be_visible()
    page.keyboard.press("k")
    page.get_by_role("button", name="Undo the dismissal").click()
    expect(page.get_by_text("4 left")).to_be_visible()
    page.get_by_role("button", name="Dismiss as").click()
    expect(page.locator(".text")).to_have_text(re.compile(JUNK[0], re.I))
    expect(page.locator(".text")).to_be_in_viewport()
    expect(page.get_by_role("button", name=re.compile("^1 "))).to_be_in_viewport()

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Another label").fill("Nonsense")
    page.keyboard.press("Enter")
    expect(page.locator(".text")).to_have_text(JUNK[1])
    expect(page.locator("datalist option[value=Nonsense]")).to_be_attached()
    page.reload()
    expect(page.locator(".text")).to_have_text(JUNK[1])
    expect(page.get_by_text("1 left")).to_be_visible()
    page.keyboard.press("k")
    expect(page.locator("[aria-pressed=true]")).to_contain_text("Nonsense")
    with page.expect_download() as download:
        page.get_by_role("button", name=model).click()
    assert '"label": "Nonsense"' in download.value.path().read_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_dismissal_cancels_the_label_everywhere(stack, model):
    (decision,) = send(stack, model, "Who is Marigold Twine?")
    for verdict in ({"label": "LOC"}, {"dismissed": True}):
        call(stack.port, "/v1/feedback", {"id": decision["id"], **verdict})
    assert "Marigold" not in get(stack.port, f"/v1/feedback/export?model={model}")[1]
    assert call(stack.port, "/v1/overview", model=model)["corrected"] == 0


def test_feedback_is_listed_in_pages(stack, model):
    (decision,) = send(stack, model, "Why?")
    for rating in ("Good", "Weak", "Bad"):
        call(stack.port, "/v1/feedback", {"id": decision["id"], "rating": rating})
    whole = call(stack.port, "/v1/feedback")
    assert call(stack.port, "/v1/feedback", limit=2) == whole[:2]
    assert call(stack.port, "/v1/feedback", limit=1, after=whole[-3]["id"]) == whole[-2:-1]
    assert get(stack.port, "/v1/feedback?after=none")[0] == 404
