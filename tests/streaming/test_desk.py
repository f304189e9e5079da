"""Fields and parents, from another system's topic to the teams' topics, the console and the teacher."""

import json

import confluent_kafka
import pytest
from playwright.sync_api import expect

import likewise
from likewise.model.folder import STARTER, Model
from likewise.model.store import Store
from tests.streaming.stack import Stack, get, wait_for
from tests.streaming.test_console import browser, page  # noqa: F401
from tests.streaming.test_gateway import call

# ruff: noqa: F811
pytestmark = [pytest.mark.broker, pytest.mark.xdist_group("desk")]
TOKEN = "a-token-that-is-for-teaching"
ALLOWED = {"Likewise-Teaching-Token": TOKEN}
CANCEL, TORN = "Please cancel my plan", "I would like to downgrade my plan."


@pytest.fixture(scope="module")
def store(tmp_path_factory, desk_model):
    (store := Store(tmp_path_factory.mktemp("store"))).add(Model(desk_model), "desk")
    store.add(Model(STARTER), "plain")
    return store


@pytest.fixture(scope="module")
def stack(broker, store, tmp_path_factory):
    settings = {"teaching_token": TOKEN, "default_model": "desk", "redis_repeats_mb": 10, "input_topic": "in"}
    settings |= {"fields": "Plan=customer.plan", "routes": "Accounts/*=accounts,account manager=managers"}
    with Stack(tmp_path_factory.mktemp("state"), store.folder, options=["--teaching"], **settings) as running:
        yield running


def explain(stack, text, **fields):
    return call(stack.port, "/v1/explain", {"text": text, "fields": fields})


def test_a_ticket_reaches_its_team_by_its_field_or_by_its_group(stack):
    servers = {"bootstrap.servers": stack.bootstrap}
    producer = confluent_kafka.Producer(servers)
    for id, text, plan in (("a", CANCEL, "business"), ("b", CANCEL, "basic"), ("c", TORN, None)):
        producer.produce(
            "in", json.dumps({"id": id, "text": text, "customer": {"plan": plan, "name": "Ann"}})
        )
    producer.flush()
    consumer = confluent_kafka.Consumer(servers | {"group.id": "teams", "auto.offset.reset": "earliest"})
    consumer.subscribe(["accounts", "managers"])
    records = consumer.consume(3, timeout=90)
    consumer.close()
    assert {json.loads(one.value())["id"]: one.topic() for one in records} == {
        "a": "managers",
        "b": "accounts",
        "c": "accounts",
    }
    assert all(
        dict(one.headers())["likewise-parent"] == b"Accounts" and b"Ann" not in one.value() for one in records
    )


def test_the_console_asks_with_fields_counts_groups_and_takes_a_new_label_with_its_parent(stack, store, page):
    page.goto("/#/ask?model=desk")
    page.get_by_label("Plan").fill("business")
    page.locator("textarea").fill(CANCEL)
    page.keyboard.press("Enter")
    expect(page.locator(".why")).to_contain_text("is account manager")
    expect(page.locator(".parent")).to_contain_text("Under Accounts: very sure")
    page.get_by_role("button", name="basic").click()
    expect(page.get_by_role("button", name="basic")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".why")).to_contain_text("about the same plan")

    explain(stack, TORN, Plan="trial")
    page.goto("/#/overview?model=desk")
    link = page.locator("section", has_text="Routed by their group alone").get_by_role(
        "link", name="Accounts"
    )
    count = link.locator("b").inner_text()
    link.click()
    expect(page.locator(".list li")).to_have_count(int(count))

    page.goto("/#/review?model=desk")
    expect(page.locator(".why")).to_contain_text("It is surely Accounts")
    expect(page.get_by_role("button", name="Billing / other")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Another label").fill("accounts / onboarding")
    page.keyboard.press("Enter")
    wait_for(lambda: call(stack.port, "/v1/corrections"))
    (waiting,) = call(stack.port, "/v1/corrections")
    assert (waiting["fields"], waiting["parents"]) == ({"Plan": "trial"}, {"onboarding": "Accounts"})
    exported = json.loads(get(stack.port, "/v1/feedback/export?model=desk")[1])
    (added,) = likewise.teach([exported], "desk", store=store.folder, dry_run=True).added
    receipt = call(stack.port, "/v1/changes", {"corrections": [waiting["id"]], "apply": True}, ALLOWED)
    assert (len(receipt["added"]), receipt["relabelled"]) == (1, [])
    taught = store.current("desk").landmarks[-1]
    assert (
        (taught.fields, taught.parents)
        == (added.fields, added.parents)
        == ((("Plan", "trial"),), (("onboarding", "Accounts"),))
    )
    assert not call(stack.port, "/v1/corrections")


def test_feedback_must_say_which_parent_it_means(stack):
    verdict = {"id": explain(stack, CANCEL, Plan="basic")["id"], "label": "other"}
    status, said = get(stack.port, "/v1/feedback", verdict)
    assert status == 422 and "stands under Billing and Delivery" in str(said)


def test_forgetting_finds_a_name_in_a_field(stack):
    id = explain(stack, "Where is my invoice?", Channel="Quilliam Zebedee")["id"]
    assert call(stack.port, "/v1/count", id=id)["count"]
    call(stack.port, "/v1/forget", {"texts": ["Quilliam Zebedee"], "apply": True}, ALLOWED)
    wait_for(lambda: not call(stack.port, "/v1/count", id=id)["count"])


def test_a_lost_answer_to_apply_is_not_taken_for_no_change(stack, store, page):
    call(stack.port, "/v1/feedback", {"id": explain(stack, "Nothing has come")["id"], "label": "late"})
    page.goto("/#/corrections?model=desk")
    page.get_by_role("button", name="Tick all").click()
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Teaching token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing has changed yet")).to_be_visible()
    page.route("**/v1/changes", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("It is not known whether this was applied")).to_be_visible()
    expect(page.get_by_text("Nothing has changed yet")).to_have_count(0)
    version = store.current("desk").ref.id
    page.get_by_role("button", name="Ask again").click()
    expect(page.get_by_text(f"is now version {version}")).to_be_visible()
