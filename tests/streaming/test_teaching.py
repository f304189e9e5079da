"""Changing a model and forgetting through the gateway, on a stack whose citations carry no text."""

import asyncio
import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
from playwright.sync_api import expect

from likewise.core.messages import FORGOTTEN, PRIVATE
from likewise.model.folder import DENSE_STARTER, STARTER, Model
from likewise.model.store import Store
from tests.confidence.test_calibrate import TRAFFIC
from tests.streaming.load import load
from tests.streaming.stack import Stack, eventually, get, metric, wait_for
from tests.streaming.test_console import MARKUP, browser, page  # noqa: F401
from tests.streaming.test_gateway import call, gateway
from tests.support import files_with, own_cache, spawn

pytestmark = [pytest.mark.broker, pytest.mark.xdist_group("teaching")]
TOKEN = "a-token-that-is-for-teaching"
ALLOWED = {"Likewise-Teaching-Token": TOKEN}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    (store := Store(tmp_path_factory.mktemp("store"))).add(Model(STARTER), "live")
    return store


@pytest.fixture(scope="module")
def stack(broker, store, tmp_path_factory):
    settings = {"citations": "ids", "teaching_token": TOKEN, "default_model": "live", "redis_repeats_mb": 10}
    settings |= {"cache_dir": own_cache(tmp_path_factory.mktemp("cache"))}
    state = tmp_path_factory.mktemp("state")
    with Stack(state, store.folder, DENSE_STARTER, options=["--teaching"], **settings) as running:
        yield running


def change(stack, **proposal):
    return call(stack.port, "/v1/changes", proposal, ALLOWED)


def explain(stack, text, **query):
    return call(stack.port, "/v1/explain", {"text": text}, **query)


def corrected(stack, text, **verdict):
    return call(stack.port, "/v1/feedback", {"id": explain(stack, text)["id"], **verdict})["id"]


def waiting(stack):
    return {one["id"]: one["private"] for one in call(stack.port, "/v1/corrections")}


async def test_a_correction_waits_is_previewed_and_is_applied_under_load(stack, store):
    before, text = store.current("live").ref.id, "How do I bake rye bread?"
    ids = corrected(stack, text, label="RECIPE"), corrected(stack, "My secret?", label="DESC", private=True)
    assert waiting(stack) == {ids[0]: False, ids[1]: True}
    for status, proposal, headers in (
        (403, {"corrections": ids[:1]}, {}),
        (422, {"corrections": ids}, ALLOWED),
        (422, {"teach": [{"text": "my  SECRET?", "label": "DESC"}]}, ALLOWED),
        (422, {"model": "questions-dense", "withdraw_ids": ["1"]}, ALLOWED),
        (409, {"corrections": ids[:1], "parent": "0" * 16}, ALLOWED),
    ):
        assert get(stack.port, "/v1/changes", proposal | {"apply": True}, headers)[0] == status
    assert change(stack, corrections=ids[:1])["new_labels"] == ["RECIPE"]
    assert explain(stack, text)["model"]["id"] == before

    async with load(stack) as traffic:
        done = await asyncio.to_thread(change, stack, corrections=ids[:1], apply=True, id="once", by="QA")
    assert {one["model"]["id"] for one in traffic.decisions} == {before, done["version"]}
    assert (explain(stack, text)["label"], list(waiting(stack))) == ("RECIPE", [ids[1]])
    assert change(stack, corrections=ids[:1], apply=True, id="once", by="QA") == done
    assert call(stack.port, "/v1/changes")[0] == done | {"in_force": True}
    assert (
        get(stack.port, "/v1/changes", {"withdraw": [text], "apply": True, "id": "once"}, ALLOWED)[0] == 409
    )
    store.rollback("live")
    store.remove("live", done["version"])
    assert list(waiting(stack)) == list(ids)


async def test_the_stream_has_no_examples_text_and_the_gateway_has_it(stack, starter):
    decision = explain(stack, text := "How far is Tromso from Bodo?")
    published = next(
        one.value for one in await stack.records("likewise.explanations") if b"Tromso" in one.value
    )
    assert decision["explanation"]["text"] == starter.explain(text).explanation.text
    assert not [one for one in decision["explanation"]["evidence"] if one["text"].encode() in published]


def test_a_killed_teacher_applies_each_order_once(stack, store):
    text, before = "How do I knit a sock?", len(store.versions())
    change(stack, teach=[{"text": text, "label": "CRAFT"}], apply=True)
    change(stack, withdraw=[text], apply=True)
    (teacher := stack.child("likewise_teacher")).send_signal(signal.SIGSTOP)
    proposal = {"teach": [{"text": "How do I darn a sock?", "label": "MENDING"}], "apply": True, "id": "late"}
    assert get(stack.port, "/v1/changes?timeout=1", proposal, ALLOWED)[0] == 504
    with ThreadPoolExecutor() as pool:
        repeat = pool.submit(change, stack, **proposal)
        teacher.kill()
        assert repeat.result()["version"] == store.current("live").ref.id
    assert change(stack, withdraw=["How do I darn a sock?"])["lost_labels"] == ["MENDING"]  # after the repeat
    assert ("CRAFT" in store.current("live").labels, len(store.versions())) == (False, before + 3)


def test_a_mark_stops_a_waiting_order_and_a_later_change_settles_a_correction(stack):
    text = "Is Bob Quill of Leeds unwell?"
    feedback = corrected(stack, text, label="HUM")
    (teacher := stack.child("likewise_teacher")).send_signal(signal.SIGSTOP)
    proposal = {"corrections": [feedback], "apply": True, "id": "marked"}
    assert get(stack.port, "/v1/changes?timeout=1", proposal, ALLOWED)[0] == 504
    corrected(stack, text, private=True)
    teacher.send_signal(signal.SIGCONT)
    wait_for(lambda: "marked private" in (call(stack.port, "/v1/changes")[0]["refusal"] or ""))

    feedback = corrected(stack, text := "How do I grow basil?", label="LOC")
    change(stack, teach=[{"text": text, "label": "DESC"}], apply=True)
    assert feedback not in waiting(stack)
    corrected(stack, text, private=True)
    (marked,) = call(stack.port, "/v1/examples", private=True)
    done = change(stack, withdraw=[{"text": marked["text"], "example": marked["example"]}], apply=True)
    assert [marked["text"], *(one["text"] for one in done["withdrawn"])] == [PRIVATE, PRIVATE]


async def test_forgetting_leaves_no_byte_also_in_a_rebuilt_trail(stack, store, tmp_path):
    theirs, words = "Where does Quilliam Zebedee the xylographer live?", ["quilliam", "zebede", "xylograph"]
    request = explain(stack, theirs, key="customer-7")
    feedback = call(stack.port, "/v1/feedback", {"id": request["id"], "label": "ADDRESS"})
    taught = change(stack, corrections=[feedback["id"]], apply=True)["version"]
    other = explain(stack, "Where does Ann Lee of Leeds live?")
    assert [one["id"] for one in call(stack.port, "/v1/decisions", quote="xylographer")["results"]] == [
        other["id"]
    ]
    cache = redis.Redis.from_url(stack.redis_url)
    wait_for(lambda: cache.keys(f"*{taught}"))
    repeats = {key: cache.get(key) for key in cache.keys("likewise:repeats:*")}
    kept = store.folder, stack.state, tmp_path

    assert get(stack.port, "/v1/forget", {"keys": ["customer-7"], "apply": True})[0] == 403
    preview = call(stack.port, "/v1/forget", {"keys": ["customer-7"]}, ALLOWED)
    assert (preview["erased"], preview["deleted"], preview["feedback"]) == (False, 1, 1)
    async with load(stack):
        erasure = {"keys": ["customer-7"], "apply": True}
        report = await asyncio.to_thread(call, stack.port, "/v1/forget", erasure, ALLOWED)
    assert [one["replacement"] for one in report["versions"]] == [store.current("live").ref.id]
    wait_for(lambda: cache.keys("likewise:erased:*") and not cache.keys(f"*{taught}"))
    assert repeats and not [key for key, value in repeats.items() if cache.get(key) == value]
    with gateway(stack, tmp_path, models=store.folder, teaching=True) as (rebuilt, _):
        for port in (stack.port, rebuilt):
            wait_for(lambda port=port: call(port, "/v1/changes")[:1] == call(stack.port, "/v1/changes")[:1])
            wait_for(lambda port=port: get(port, f"/v1/decisions/{other['id']}")[0] == 200)
            assert FORGOTTEN in call(port, f"/v1/decisions/{other['id']}")["explanation"]["text"]
            assert get(port, f"/v1/decisions/{request['id']}")[0] == 404
        assert [path for path in files_with(words, *kept) if stack.state / "kafka" not in path.parents] == []


def test_the_gateway_follows_the_command(stack, store, tmp_path):
    decision = explain(stack, "Who is Ysolde Vantongeren?")
    assert (
        "[landmark "
        in spawn("send", "Who?", "--wait", "--bootstrap", stack.bootstrap).stdout.split("Evidence")[1]
    )
    env = {"LIKEWISE_CACHE_DIR": str(own_cache(tmp_path)), "XDG_STATE_HOME": str(tmp_path / "none")}
    done = spawn("forget", "--text", decision["text"], "--store", store.folder, "--yes", env=env)
    assert "No audit trail was found" in done.stdout
    wait_for(lambda: get(stack.port, f"/v1/decisions/{decision['id']}")[0] == 404)


async def test_a_forgotten_persons_queued_and_rejected_requests_do_not_come_back(stack):
    async def refused():
        found = [
            json.loads(one.value) for one in await stack.records("likewise.rejected") if one.key == b"k-9"
        ]
        payloads = {one["id"]: one["payload"] for one in found if one["code"] == "forgotten"}  # once each
        return list(payloads.values()) == [None, None]

    request = {"id": "wrong", "text": "Who is my glassblower?", "about": "NOTHING"}
    assert call(stack.port, "/v1/explain", request, key="k-9")["code"] == "unknown_label"
    (kernel := stack.child("likewise_kernel")).send_signal(signal.SIGSTOP)
    try:
        queued = {"text": "Where is my glassblower?"}
        assert get(stack.port, "/v1/explain?key=k-9&timeout=0.5", queued)[0] == 504
        call(stack.port, "/v1/forget", {"keys": ["k-9"], "apply": True}, ALLOWED)
    finally:
        kernel.send_signal(signal.SIGCONT)
    assert spawn("rejected", "--resend", "--id", "wrong", "--bootstrap", stack.bootstrap).returncode == 0
    await eventually(refused)
    assert not [one for one in await stack.records("likewise.explanations") if b"glassblower" in one.value]
    assert call(stack.port, "/v1/decisions", key="k-9")["results"] == []


def test_a_gateway_without_teaching_refuses(stack, store, tmp_path):
    with gateway(stack, tmp_path, models=store.folder) as (port, _):
        assert not call(port, "/v1/models")[0]["teachable"]
        for path, body in (
            ("changes", {"withdraw_ids": ["1"]}),
            ("forget", {"ids": ["1"]}),
            ("corrections", None),
        ):
            status, answer = get(port, f"/v1/{path}", body, ALLOWED)
            assert (status, "LIKEWISE_TEACHING" in json.loads(answer)["detail"]) == (403, True)


def test_a_reviewer_applies_corrections_and_mends_a_cited_example(stack, store, page):  # noqa: F811
    corrected(stack, text := f"How do I prune {MARKUP} roses?", label="GARDEN")
    before = store.current("live").ref.id
    page.goto("/#/corrections")
    page.get_by_role("button", name="Tick all").click()
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Teaching token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator(".proposal")).to_contain_text("GARDEN")
    assert store.current("live").ref.id == before
    page.get_by_label("Your name").fill("QA")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".proposal")).to_contain_text("Applied.")
    expect(page.locator("summary").first).to_contain_text("by QA")
    for action, label, outcome in (
        ("Relabel…", "HOBBY", "GARDEN → HOBBY"),
        ("Withdraw…", "", "no example left"),
    ):
        page.get_by_role("link", name="Ask").click()
        page.locator("textarea").fill(text)
        with page.expect_response("**/v1/decisions/*"), page.expect_response("**/v1/explain"):
            page.keyboard.press("Enter")
        expect(page.get_by_text("Waiting for the decision")).to_have_count(0)
        page.get_by_text("Change this example").first.click()
        page.get_by_label("Its right label").fill(label)
        page.get_by_role("button", name=action).click()
        expect(page.locator(".proposal")).to_contain_text(outcome)
        page.get_by_role("button", name="Apply").click()
        expect(page.locator(".proposal")).to_contain_text("Applied.")
        page.get_by_role("link", name="Corrections").click()
    assert not {"GARDEN", "HOBBY"} & set(store.current("live").labels)


def test_a_group_of_new_texts_is_named_and_taught(stack, store, page):  # noqa: F811
    wishes = [
        "Please gift wrap",
        "Can you gift wrap",
        "I want gift wrapping for",
        "Add gift wrap to",
        "Gift wrap",
    ]
    texts = [
        f"{wish} the {thing}"
        for wish in wishes
        for thing in ("scarf", "mug", f"{MARKUP} vase", "lamp", "hat")
    ]
    decisions = call(stack.port, "/v1/explain", [{"text": text} for text in texts])
    call(stack.port, "/v1/feedback", {"id": decisions[0]["id"], "private": True})
    strays = [
        f"{one} {other}" for one in ["Moon", "Tulip", "Violin", "Glacier", "Otter"] for other in "abcde"
    ]
    assert (
        sum(one["abstained"] for one in call(stack.port, "/v1/explain", [{"text": t} for t in strays])) > 20
    )
    first = call(stack.port, "/v1/suggestions", model="live")[0]
    page.goto("/#/review?model=live")
    expect(page.locator(".text").first).to_have_text(call(stack.port, f"/v1/decisions/{first}")["text"])
    page.goto("/#/discover?model=live")
    group = page.locator("section", has=page.get_by_role("heading", name="gift")).first
    group.locator("summary").click()
    expect(page.locator("main")).not_to_contain_text(texts[0])
    group.get_by_role("checkbox").last.uncheck()
    answered = {"id": group.get_by_role("checkbox").first.get_attribute("value"), "label": "NUM", "by": "QA"}
    call(stack.port, "/v1/feedback", answered)
    ticked = group.get_by_role("checkbox", checked=True).count() - 1
    group.get_by_label("A new label").fill("GIFTS")
    page.once("dialog", lambda dialog: dialog.accept())
    group.get_by_role("button", name="Label them").click()
    page.get_by_label("Teaching token").fill(TOKEN)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".proposal")).to_contain_text("Applied.")
    expect(group).to_contain_text("QA has labelled this text as NUM")
    taught = [one for one in store.current("live").landmarks if one.label == "GIFTS"]
    assert len(taught) == ticked > 4 and all(one.origins[-1].request for one in taught)
    change(stack, withdraw=[one.text for one in taught], apply=True)


def test_spot_checks_are_given_in_review_shown_in_the_overview_and_calibrate(stack, store, page):  # noqa: F811
    call(stack.port, "/v1/explain", [{"text": text} for text, _ in TRAFFIC])
    for _ in range(25):
        drawn = call(stack.port, "/v1/spot-check", model="live")
        source = "{topic}:{partition}:{offset}".format(**drawn["source"])
        call(stack.port, "/v1/feedback", {"id": source, "label": drawn["label"], "spot_check": True})
    for one in call(stack.port, "/v1/decisions", abstained="true", reviewed="false", limit=500)["results"]:
        call(stack.port, "/v1/feedback", {"id": one["id"], "dismissed": True})
    page.goto("/#/review?model=live")
    page.get_by_role("button", name="Check a routed decision").click()
    expect(page.get_by_text("Spot check.")).to_be_visible()
    page.keyboard.press("n")
    expect(page.get_by_text("Saved as")).to_be_visible()
    page.goto("/#/overview?model=live")
    expect(page.locator(".precision")).to_contain_text("96.2% of 26 spot checks are right")
    page.get_by_text("Calibrate on these spot checks").click()
    page.get_by_label("Precision to promise").fill("70")
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Teaching token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator(".proposal")).to_contain_text("at least 70% right, with 90% confidence")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".proposal")).to_contain_text("Applied.")
    assert store.current("live").manifest.calibration.promise.precision == 0.7
    port = stack.health_port("gateway")
    wait_for(lambda: metric(port, "likewise_precision", model="live", value="promised") == 0.7)
