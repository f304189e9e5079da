"""The console in headless Chromium, on the real stack."""

import json
import re
import shutil
import signal

import confluent_kafka
import pytest
from playwright.sync_api import expect, sync_playwright

import likewise
from likewise.core.messages import Decision
from likewise.explanation.percents import votes
from likewise.model.folder import Model
from tests.streaming.stack import get, wait_for
from tests.support import ROOT, missing, questions

pytestmark = pytest.mark.broker
MARKUP = "<img src=x onerror=alert(1)>"
THINGS = ["the Nile", "a famous bridge", "the speed of light", "NATO", "the best team", "the top", "zero"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        missing("Chromium is not on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(stack, browser):
    stack.wait_until_ready()
    page, base, faults = (
        browser.new_page(base_url=f"http://127.0.0.1:{stack.port}"),
        f"http://127.0.0.1:{stack.port}/",
        [],
    )
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(base) or faults.append(request.url))
    yield page
    assert not faults
    assert not page.locator("main img").count()
    page.close()


def ask(page, text, model=None):
    page.goto(f"/#/ask?model={model}" if model else "/")
    page.locator("textarea").first.fill(text)
    page.keyboard.press("Enter")


def figures(page, selector):
    """The numbers beside the bars. "<1%" counts as none."""
    texts = page.locator(selector).all_inner_texts()
    return [0 if "<" in text else float(text.replace("\N{MINUS SIGN}", "-").rstrip("%")) for text in texts]


def publish(stack, **request):
    producer = confluent_kafka.Producer({"bootstrap.servers": stack.bootstrap})
    producer.produce("likewise.sentences", json.dumps(request))
    assert not producer.flush(60)


def test_a_typed_sentence_comes_back_explained(page):
    ask(page, text := "😀 How far is it from Denver to Aspen?")
    expect(page.locator(".why")).to_contain_text("is NUMBER since it is similar to")
    expect(page.locator(".card .first").first).to_have_text(
        re.compile(r"NUMBERNUM[a-z ]+, \d\d%by questions$")
    )
    assert sum(figures(page, ".meter b")) == 100
    expect(page.get_by_text("no say")).to_have_count(0)
    expect(page.locator(".hints")).to_contain_text("Evidence: ")
    lit = page.locator(".text mark").all_inner_texts()
    assert set() < set(lit) <= set(re.findall(r"\w+|\S", text))  # whole words, also after an emoji
    assert page.locator(".citation mark").count()
    assert page.locator(".bar .for").first.bounding_box()["width"] > 1
    page.get_by_role("button", name="multiplicative").press("Enter")
    expect(page.locator(".why")).to_contain_text("also similar to")
    page.get_by_label("Why not this label?").fill("abbreviation")
    page.keyboard.press("Enter")
    expect(page.locator(".why")).to_contain_text("is not ABBREVIATION")
    expect(page.locator(".citation").last).to_contain_text("no say")
    page.get_by_text("Dependency trees").press("Enter")
    expect(page.locator(".tree")).to_have_count(1 + page.locator(".citation").count())
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_a_split_vote_has_a_total_for_each_label(stack, page):
    texts = [f"{start} {thing}?" for start in ("What is", "Name", "Which") for thing in THINGS]
    decisions = json.loads(get(stack.port, "/v1/explain", [{"text": text} for text in texts])[1])
    split = next(d for d in decisions if len({one["label"] for one in d["explanation"]["evidence"]}) > 1)
    page.goto(f"/#/decision?id={split['id']}")
    expect(page.locator(".vote").nth(1)).to_be_visible()
    sides = votes(Decision.model_validate(split).explanation.evidence).values()  # as the terminal has them
    assert figures(page, ".meter b") == [percent for side in sides for _, percent in side]
    assert figures(page, ".vote > :last-child") == [sum(percent for _, percent in side) for side in sides]


def test_a_dense_models_weights_add_up_with_the_remainder(page):
    ask(page, "Who wrote Emma?", "questions-dense")
    expect(page.get_by_text("All other examples")).to_be_visible()
    *parts, total = figures(page, ".meter b")
    assert (len(parts), sum(parts)) == (page.locator(".citation").count() + 1, pytest.approx(total))


def test_an_earlier_releases_decision_has_a_card(page):
    # Given to the page alone: on the stack's topic, it would be a result that no request caused.
    stored = json.loads((ROOT / "tests/fixtures/format-1/decision.json").read_bytes())
    stored |= {"time": stored["decided_at"], "feedback": [], "private": False}
    page.route("**/v1/decisions?*", lambda route: route.fulfill(json={"results": [stored]}))
    page.goto("/#/decision?id=t-17")
    expect(page.locator(".first .badge")).to_have_text("delivery")
    assert figures(page, ".meter b") == [1.54, -2.08]
    page.get_by_text("Dependency trees").click()
    expect(page.locator(".tree")).to_have_count(4)  # the text has two sentences


def test_the_empty_page_says_what_a_model_sorts_and_offers_examples(page):
    page.goto("/")
    for model, label in (("questions", "PERSON OR GROUP"), ("commands", "Goal")):
        page.get_by_label("Model").select_option(model)
        expect(page.locator(".welcome")).to_contain_text(label)
        text = (example := page.locator(".examples button").first).inner_text()
        example.click()
        expect(page.locator(".text")).to_have_text(text)
        expect(page.locator(".welcome")).to_have_count(0)


def test_a_label_typed_by_its_name_is_saved_as_the_label(stack, page):
    ask(page, text := "What is Marrowgate?")
    page.get_by_text("Correct or rate").click()
    page.get_by_label("The right label").fill("Location")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved: the right label is LOCATION.")).to_be_visible()
    assert exported(stack)[text]["label"] == "LOC"


def test_a_role_is_marked_and_explained(page):
    ask(page, text := "bring the mug to the sink", "commands")
    expect(page.get_by_text("Mark the predicate and the argument first.")).to_be_visible()
    for name, words in (("predicate", "bring "), ("argument", "to the sink")):
        span = [text.index(words), text.index(words) + len(words)]
        page.get_by_label("Text").evaluate("(area, span) => area.setSelectionRange(...span)", span)
        page.get_by_role("button", name=f"Mark the {name}").click()
    page.get_by_role("button", name="Explain").click()
    expect(page.get_by_text("Choose the frame first.")).to_be_visible()
    page.get_by_label("Frame").select_option("Bringing")
    page.get_by_role("button", name="Explain").click()
    expect(page.locator(".why")).to_contain_text('"to the sink" is GOAL of BRINGING in "BRING the mug')
    expect(page.locator("section mark.argument")).to_have_text("to the sink")
    page.get_by_label("Why not this label?").fill("THEME ")
    page.keyboard.press("Enter")
    expect(page.locator(".why")).to_contain_text("is not THEME")


def test_a_published_sentence_shows_in_the_feed_and_is_found_after_a_restart(stack, page):
    page.goto("/#/live")
    page.get_by_role("button", name="Pause").click()
    publish(stack, text="Where is Ouagadougou?", meta={"ticket": 815})
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_role("link", name="Ouagadougou")).to_have_count(1)
    expect(page.get_by_text("Connecting…")).to_have_count(0)
    stack.child("likewise_gateway").kill()
    expect(page.get_by_text("Disconnected. Trying again")).to_be_visible()
    publish(stack, text="Who founded Antananarivo?")
    expect(page.get_by_role("link", name="Antananarivo")).to_have_count(1)
    page.get_by_label("Label").fill("LOCATION")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Antananarivo")).to_have_count(0)
    expect(page.get_by_role("link", name=re.compile("Ouagadougou.*LOCATION"))).to_have_count(1)

    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_label("Meta value").fill("ticket=815")
    page.keyboard.press("Enter")
    expect(page.locator(".list li")).to_have_count(1)
    page.get_by_role("link", name="Ouagadougou").click()
    expect(page.locator(".why")).to_contain_text('"Where is Ouagadougou?" is LOCATION')


def test_a_correction_by_keyboard_reaches_a_retrained_model_and_markup_stays_text(
    stack, store, page, tmp_path
):
    text, label = f"zxqv blorp {MARKUP} wug", f"NEW{MARKUP}"
    publish(stack, id="odd", text=text)
    page.goto("/#/live")
    expect(page.get_by_role("link", name=re.compile("blorp.*not sure"))).to_be_visible()
    page.goto("/#/review")
    expect(page.locator(".text")).to_have_text(text)
    page.keyboard.press("l")
    page.keyboard.type(label)
    page.once("dialog", lambda dialog: dialog.accept())
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"Saved as {label}")).to_be_visible()

    (tmp_path / "corrections.jsonl").write_text(get(stack.port, "/v1/feedback/export?model=questions")[1])
    (tmp_path / "first.json").write_text(json.dumps(questions(80)))
    files = [tmp_path / "first.json", tmp_path / "corrections.jsonl"]
    store.add(Model(likewise.train(files, tmp_path / "m", abstain=0, progress=False)), "retrained")
    ask(page, text, "retrained")
    expect(page.locator(".first .badge")).to_have_text(label)
    expect(page.locator(".citation").first).to_contain_text("zxqv blorp wug")  # as it is stored
    expect(page.get_by_role("link", name="odd")).to_be_visible()


def exported(stack):
    lines = get(stack.port, "/v1/feedback/export?model=questions")[1].splitlines()
    return {row.get("text"): row for row in map(json.loads, lines)}


def test_a_tick_on_a_card_saves_by_itself_and_shows_wherever_the_text_is(stack, page):
    box, badge = page.get_by_label("Never quote this text"), page.locator(".badge.private")
    ask(page, text := "Where does Quillfeather live?")
    page.get_by_text("Correct or rate").click()
    expect(badge).to_have_count(0)
    box.check()
    expect(badge).to_be_visible()
    assert exported(stack)[text].items() >= {"label": None, "private": True}.items()

    page.goto("about:blank")
    ask(page, text.upper(), "live")
    expect(badge).to_be_visible()
    page.get_by_text("Correct or rate").click()
    expect(box).to_be_checked()
    expect(box).to_be_disabled()
    for view in ("search?text=Quillfeather", "live"):
        page.goto(f"/#/{view}")
        expect(page.get_by_role("link", name=re.compile("quillfeather.*never quote", re.I))).to_have_count(2)


def test_a_save_that_fails_does_not_look_saved_and_can_be_repeated(stack, page):
    text = "vrrp glomph snerk qwzx"
    get(stack.port, "/v1/explain", {"text": text})
    card = page.context.browser.new_page(base_url=f"http://127.0.0.1:{stack.port}")
    ask(card, "Who is Thistlewood?")
    card.get_by_text("Correct or rate").click()
    page.goto("/#/review")
    expect(page.locator(".text")).to_have_text(text)
    boxes = [one.get_by_label("Never quote this text") for one in (card, page)]
    broker = stack.child("kafka.Kafka")
    broker.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: get(stack.port, "/ready")[0] == 503)
        for one, box in zip((card, page), boxes, strict=True):
            box.click()
            expect(one.locator(".error")).to_contain_text("It is not known whether this was saved")
            expect(box).not_to_be_checked()
            expect(one.locator(".badge.private")).to_have_count(0)
        card.get_by_label("The right label").fill("LOC")
        for view, name in ((card, "Save label"), (card, "Weak"), (page, re.compile("^1 "))):
            with view.expect_response("**/v1/feedback"):
                view.get_by_role("button", name=name).click()
            expect(view.locator(".error").last).to_contain_text("It is not known whether this was saved")
        expect(page.locator("[aria-pressed=true]")).to_have_count(0)
    finally:
        broker.send_signal(signal.SIGCONT)
        card.close()
    stack.wait_until_ready()
    page.keyboard.press("p")
    expect(page.get_by_text("this text is no longer quoted")).to_be_visible()
    assert exported(stack)[text].items() >= {"label": None, "private": True}.items()
    expect(boxes[1]).to_be_checked()


def test_a_long_message_is_shown_once_with_its_passages_lit(page):
    page.set_viewport_size({"width": 360, "height": 640})
    ask(page, (ROOT / "examples/email.txt").read_text(encoding="utf-8"), "mail")
    expect(page.locator(".why")).to_contain_text("billing, since")
    assert any("charged twice" in one for one in page.locator(".passage").all_inner_texts())
    expect(page.locator(".aside").last).to_contain_text("left our depot")
    assert page.locator(".card").last.inner_text().count("left our depot") == 1
    page.get_by_role("button", name="Show the whole text").click()
    assert page.locator(".text").evaluate("text => text.scrollHeight <= text.clientHeight + 1")
    page.get_by_text("Dependency trees").press("Enter")
    expect(page.locator(".tree").nth(1 + page.locator(".citation").count())).to_be_attached()


def test_several_labels_are_shown_and_corrected(page):
    ask(page, "stop the mortgage", "orders")
    expect(page.locator(".card .badge")).to_have_text(re.compile(r"^(cancel \+ loan|loan \+ cancel)"))
    expect(page.get_by_text("A label needs")).to_be_visible()
    page.get_by_text("Correct or rate").click()
    page.get_by_role("button", name="cancel", exact=True).click()
    page.get_by_label("Another label").fill("rates")
    page.once("dialog", lambda dialog: dialog.accept())
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved: loan + rates.")).to_be_visible()


def test_several_labels_are_reviewed_by_keyboard(stack, page):
    publish(
        stack, id="unsure", model="orders", text="stop my card and change my loan"
    )  # between two sets of labels
    wait_for(lambda: get(stack.port, "/v1/decisions/unsure")[0] == 200)
    assert json.loads(get(stack.port, "/v1/decisions/unsure")[1])["abstained"]
    page.goto("/#/review")
    expect(page.get_by_role("heading", name="The labels that apply")).to_be_visible()
    first = page.get_by_role("group", name="The labels that apply").get_by_role("button").first
    label, was = first.locator("bdi").inner_text(), first.get_attribute("aria-pressed") == "true"
    page.keyboard.type("1s")
    expect(page.get_by_text("Saved as")).to_be_visible()
    (given,) = json.loads(get(stack.port, "/v1/decisions/unsure")[1])["feedback"]
    assert (label in given["labels"]) != was
