"""Deciding on a version, correcting a command and erasing a person, in the console."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect

import likewise
from likewise.model.folder import STARTER, Model
from likewise.model.store import Store
from tests.streaming.stack import Stack, get, wait_for
from tests.streaming.test_console import ask, browser, figures, page  # noqa: F401
from tests.streaming.test_console_day import send
from tests.streaming.test_gateway import call
from tests.support import own_cache

# ruff: noqa: F811
pytestmark = [pytest.mark.broker, pytest.mark.xdist_group("versions")]
TOKEN = "a-token-that-is-for-teaching"
FOODS = "bread", "scones", "a cake", "a pie", "muffins", "rolls", "biscuits", "a tart", "buns", "a loaf"
BAKING = [f"How do I bake {food}?" for food in FOODS]
PHONE = {"width": 360, "height": 640}


@pytest.fixture(scope="module")
def store(tmp_path_factory, command_model, several_model):
    store = Store(tmp_path_factory.mktemp("store"))
    for name, folder in (
        ("tried", STARTER),
        ("plain", STARTER),
        ("robot", command_model),
        ("orders", several_model),
    ):
        store.add(Model(folder), name)
    return store


@pytest.fixture(scope="module")
def stack(broker, store, tmp_path_factory):
    settings = {"teaching_token": TOKEN, "cache_dir": own_cache(tmp_path_factory.mktemp("cache"))}
    with Stack(tmp_path_factory.mktemp("state"), store.folder, options=["--teaching"], **settings) as running:
        yield running


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def give_token(page):
    page.get_by_label("Teaching token").fill(TOKEN)
    page.keyboard.press("Enter")


def apply(page):
    expect(page.get_by_text("Nothing has changed yet")).to_be_visible()
    press(page, "Apply")
    expect(page.get_by_text("Applied.")).to_be_visible()


def test_a_version_is_tried_judged_promoted_and_rolled_back(stack, store, page, tmp_path):
    old, lessons = store.current("tried").ref.id, [(text, "RECIPE") for text in BAKING]
    new = likewise.teach(lessons, STARTER, out=tmp_path / "new").id
    store.add(Model(tmp_path / "new"), "tried")
    page.goto("/#/versions?model=tried")
    page.get_by_label("share of the traffic").fill("100")
    press(page, "Start a trial")
    give_token(page)
    expect(page.get_by_text("New labels: RECIPE")).to_be_visible()
    assert store.entry("tried").shadow is None
    apply(page)
    sent = send(stack, "tried", *BAKING, *[BAKING[0].upper()] * 24, "Where is Oslo?")
    wait_for(lambda: call(stack.port, "/v1/shadow", model="tried")["judged"] == len(sent))

    page.get_by_role("link", name="shadow, on 100%").click()
    expect(page.locator(".text")).to_have_count(len(BAKING))
    page.locator("section", has_text="25 times").get_by_role("button", name="RECIPE is right").click()
    expect(page.locator(".given")).to_contain_text("RECIPE")
    expect(page.locator(".judgement")).to_contain_text("Nobody has judged")
    page.get_by_role("link", name="Judge a random sample").click()
    for left in range(len(BAKING), 2, -1):
        expect(page.get_by_text(f"{left} left")).to_be_visible()
        expect(page.locator("section")).not_to_contain_text(re.compile("shadow|live", re.IGNORECASE))
        press(page, "RECIPE")
    expect(page.get_by_text("2 left")).to_be_visible()
    page.get_by_role("link", name="See the result").click()
    expect(page.locator(".judgement b")).to_have_text("The shadow is better, 96% sure.")

    links = [
        (one.get_attribute("href"), one.locator("b").inner_text()) for one in page.locator(".tiles a").all()
    ]
    moves = page.locator("section", has_text="Labels that change").locator("li").all()
    links += [(one.locator("a").get_attribute("href"), one.locator("b").inner_text()) for one in moves]
    links += [(page.get_by_role("link", name="25 times").get_attribute("href"), "25")]
    links += [
        (one.get_attribute("href"), one.inner_text()) for one in page.locator("td a, p.corrected a").all()
    ]
    assert [count for _, count in links[:2]] == ["1", "34"]
    for address, count in links:
        page.goto(f"/{address}")
        expect(page.locator(".found b")).to_have_text(re.compile(f"^{count} result"))
    expect(page.locator(".list li").first).to_contain_text("shadow: RECIPE")
    exported = csv.DictReader(
        get(stack.port, f"/v1/export?format=csv&shadow={new}&agreed=false")[1].splitlines()
    )
    assert {row["shadow_label"] for row in exported} == {"RECIPE"}

    page.goto("/#/shadow?model=tried")
    press(page, "Promote the shadow")
    expect(page.locator(".proposal")).to_contain_text("The shadow is better")
    apply(page)
    wait_for(lambda: send(stack, "tried", BAKING[0])[0]["model"]["id"] == new)
    page.goto("/#/overview?model=tried")
    row = page.locator("tr", has_text=new[:8])
    expect(row).to_contain_text("live")
    count = row.get_by_role("link").first.inner_text()
    row.get_by_role("link").first.click()
    expect(page.locator(".list li")).to_have_count(int(count))

    page.goto("/#/versions?model=tried")
    press(page, "Roll back")
    expect(page.get_by_text("Taught examples that would be lost: 10")).to_be_visible()
    apply(page)
    assert store.current("tried").ref.id == old
    page.get_by_role("link", name=f"{new} against {old}").click()
    expect(page.locator(".judgement b")).to_contain_text("The shadow is better")
    kinds = [one["kind"] for one in call(stack.port, "/v1/changes", model="tried")]
    assert [kind for kind in kinds if kind != "teach"] == ["rollback", "promote", "shadow"]
    for name in ("parser", "teacher", "shadow"):  # each of which has parsed by now
        libraries = " ".join(one.path for one in stack.child(f"likewise_{name}").memory_maps())
        assert ("/spacy/" in libraries, "libtorch" in libraries) == (True, False), name


def test_switching_needs_the_token_and_a_version_that_fits(stack, store):
    current, allowed = store.current("plain").ref.id, {"Likewise-Teaching-Token": TOKEN}
    for status, wish, headers in (
        (403, {"action": "rollback"}, {}),
        (422, {"action": "rollback"}, allowed),
        (409, {"action": "promote", "version": current}, allowed),
        (409, {"action": "shadow", "version": "../../x"}, allowed),
    ):
        assert (
            get(stack.port, "/v1/versions", {"model": "plain", "apply": True, **wish}, headers)[0] == status
        )
    assert get(stack.port, "/v1/decisions?agreed=true")[0] == 422


def mark(page, words, button):
    select = "(box, w) => box.setSelectionRange(box.value.indexOf(w), box.value.indexOf(w) + w.length)"
    page.get_by_label("Words to mark").evaluate(select, words)
    press(page, button)


def test_a_command_is_marked_in_review_taught_and_exported(stack, store, page):
    (decision,) = send(stack, "robot", text := "🙂 polish the silver spoons gently")
    assert decision["abstained"]
    page.goto("/#/review?model=robot")
    expect(page.get_by_label("Words to mark")).to_have_value(text)
    while (remove := page.get_by_role("button", name="Remove")).count():
        remove.first.click()
    mark(page, "olis", "of a new command")
    page.keyboard.type("Polishing")
    mark(page, "the silver spoo", "Mark an argument")
    page.keyboard.type("Item\n")
    page.on("dialog", lambda dialog: dialog.accept())
    page.keyboard.press("s")
    expect(page.get_by_text('Saved as Polishing(Item "the silver spoons")')).to_be_visible()
    frames = [{"frame": "Polishing", "predicate": [2, 8], "arguments": [{"role": "Item", "span": [9, 26]}]}]

    def exported():
        rows = get(stack.port, "/v1/feedback/export?model=robot")[1].splitlines()
        return [json.loads(row) for row in rows]

    assert likewise.teach(exported(), "robot", store=store.folder, dry_run=True).new_labels
    page.goto("/#/corrections?model=robot")
    press(page, "Dismiss")
    expect(page.get_by_text("No correction waits")).to_be_visible()
    press(page, "Undo")
    press(page, "Tick all")
    press(page, "Preview")
    give_token(page)
    expect(page.locator(".proposal li").first).to_contain_text("Polishing, Polishing.Item")
    apply(page)
    wait_for(lambda: send(stack, "robot", text)[0]["label"] == "Polishing")
    assert [one["frames"] for one in exported()] == [frames]
    assert not call(stack.port, "/v1/corrections", model="robot")
    assert (
        get(stack.port, "/v1/feedback", {"id": send(stack, "plain", text)[0]["id"], "frames": frames})[0]
        == 422
    )


def ask_why(page, label):
    page.get_by_label("Why not this").fill(label)
    page.keyboard.press("Enter")


def test_a_commands_card_answers_why_not_on_a_phone(page):
    page.set_viewport_size(PHONE)
    ask(page, "go to the shed and bring the rake to the garden", "robot")
    expect(page.locator(".first .badge")).to_contain_text("Motion + Bringing")
    assert page.locator(".command").evaluate_all(
        "all => all.every(one => one.scrollHeight <= one.clientHeight)"
    )
    ask_why(page, "theme")
    expect(page.locator(".why").first).to_contain_text('"the rake" is THEME')
    expect(page.locator(".why").first).to_be_in_viewport()
    ask_why(page, "Gaol")
    expect(page.locator(".error")).to_contain_text("Goal")
    ask(page, "good night", "robot")
    expect(page.locator(".vote").first).to_contain_text("that the word is no command")
    ask_why(page, "Motion")
    expect(page.locator(".why")).to_contain_text("is not MOTION")
    ask_why(page, "Theme")
    expect(page.get_by_text("needs its frame first")).to_be_visible()


def test_several_labels_have_one_figure_each_start_filled_and_leave_the_keys_free(stack, page):
    texts = [
        f"{verb} my {thing}" for verb in ("drop", "alter", "see") for thing in ("visa", "credit", "money")
    ]
    short = 0
    for decision in send(stack, "orders", *texts):
        page.goto(f"/#/decision?source={decision['id']}")
        expect(page.locator(".text")).to_have_text(decision["text"])
        voters = [
            (one.locator("small b").inner_text().split(" + "), figures(one, ".meter b")[0])
            for one in page.locator(".citation").all()
        ]
        for label, total in zip(
            page.locator(".sum bdi").all_inner_texts(), figures(page, ".sum b"), strict=True
        ):
            assert total == sum(part for labels, part in voters if label in labels)
            if total and label not in decision["labels"]:
                (why_not,) = send(stack, "orders", decision["text"], about=label)
                short += 1
                assert f"give it {total:.0f}%" in why_not["explanation"]["text"]
    assert short > 2
    ask(page, "stop the mortgage", "orders")
    first = page.locator(".citation").first
    first.get_by_text("Change this example").click()
    expect(first.get_by_label("Its right labels")).to_have_value(first.locator("small b").inner_text())
    assert send(stack, "orders", "stop my card and change my loan")[0]["abstained"]
    page.goto("/#/review?model=orders")
    page.locator(".controls").get_by_label("Another label").fill("loan")  # the page before has one too
    page.keyboard.type("\ns", delay=100)
    expect(page.get_by_text("Saved as")).to_contain_text("loan")


def test_a_slip_is_offered_the_right_label_and_goes_when_it_is_mended(stack, page):
    (decision,) = send(stack, "plain", "Where do otters sleep?")
    page.goto(f"/#/decision?source={decision['id']}")
    page.get_by_text("Correct or rate").click()
    field = page.get_by_label("The right label")
    field.fill("locatoin")
    field.press("Enter")
    expect(page.locator(".error")).to_contain_text('Did you mean "LOCATION"')
    page.once("dialog", lambda dialog: dialog.accept())
    for typed, new in ("locatoin", ["locatoin"]), ("LOC", []):
        field.fill(typed)
        field.press("Enter")
        expect(field).to_have_value("")
        expect(field).to_be_focused()
        assert (
            next(one for one in call(stack.port, "/v1/models") if one["name"] == "plain")["new_labels"] == new
        )


def test_equal_texts_share_their_answer_and_an_undone_dismissal_gives_it_back(stack, page):
    one, twin = send(stack, "plain", "Who owns the zebra?", "who owns the ZEBRA?")
    call(stack.port, "/v1/feedback", {"id": twin["id"], "label": "NUM", "by": "Night shift"})
    for dismissed in (one, twin):
        call(stack.port, "/v1/feedback", {"id": dismissed["id"], "dismissed": True})
        page.goto("/#/search")
        page.goto(f"/#/decision?source={one['id']}")
        expect(page.locator(".given")).to_contain_text("Dismissed")
        page.get_by_text("Correct or rate").click()
        press(page, "Undo the dismissal")
        expect(page.locator(".given")).to_contain_text("NUMBER, says Night shift")
        assert twin["text"] in [own["text"] for own in call(stack.port, "/v1/corrections", model="plain")]


def test_a_stale_list_of_corrections_is_refreshed(stack, page):
    (decision,) = send(stack, "plain", "Who sold the mill?")
    call(stack.port, "/v1/feedback", {"id": decision["id"], "label": "NUM"})
    page.goto("/#/corrections?model=plain")
    press(page, "Tick all")
    call(stack.port, "/v1/feedback", {"id": decision["id"], "dismissed": True})
    press(page, "Preview")
    give_token(page)
    expect(page.locator(".error")).to_contain_text("no longer waits")
    expect(page.get_by_text("Who sold the mill?")).to_have_count(0)


def test_a_person_is_erased_after_a_preview(stack, page):
    send(stack, "plain", "Where does Quilliam Zebedee live?", "Is Quilliam Zebedee well?")
    page.goto("/#/versions")
    page.get_by_role("link", name="Erase a person").click()
    page.get_by_label("Names or texts").fill("Quilliam Zebedee\n")
    press(page, "Preview")
    give_token(page)
    expect(page.locator(".proposal li", has_text="Zebedee")).to_have_count(2)
    expect(page.get_by_role("button", name="Apply")).to_be_disabled()
    assert call(stack.port, "/v1/count", text="Zebedee")["count"] == 2
    page.get_by_label("Erase for good").check()
    page.route("**/v1/forget", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "Apply")
    press(page, "Ask again")
    expect(page.get_by_text("Erased.", exact=True)).to_be_visible()
    expect(page.locator(".proposal")).to_contain_text("2 results")
    assert call(stack.port, "/v1/count", text="Zebedee")["count"] == 0
