"""The teacher's orders, and the texts that the gateway puts back, without Kafka."""

import json
from datetime import UTC, datetime, timedelta

import pytest

import likewise
from likewise import LikewiseError
from likewise.audit.trail import Arrival
from likewise.core.messages import FORGOTTEN
from likewise.core.orders import Erasure, Lesson, Order
from likewise.core.settings import Settings
from likewise.core.tokens import read_tokens
from likewise.model.catalogue import Catalogue
from likewise.model.folder import DENSE_STARTER, STARTER, Model
from likewise.model.store import Store
from likewise.privacy.concealing import withheld
from likewise.privacy.forgetting.versions import replace_versions
from likewise.privacy.ledger import ALWAYS, entry
from likewise.privacy.origins import text_hash
from likewise_gateway.citations import with_texts
from likewise_teacher.teacher import Teacher
from tests.support import argument, emails, questions

BAKE = [Lesson(text="How do I bake bread?", labels=["RECIPE"])]


def stored(folder, model=STARTER):
    (store := Store(folder / "store")).add(Model(model), "m")
    return store


def order(id="1", age=timedelta(), **fields):
    return Order(id=id, time=datetime.now(UTC) - age, model="m", **fields)


def looked_up(message, store):
    (arrival,) = with_texts([Arrival(message, message.model_dump_json(), None, 0)], Catalogue([], [store]))
    return arrival.message


def test_an_order_that_comes_again_gets_its_receipt_and_changes_nothing(tmp_path):
    store, first = stored(tmp_path), order(teach=BAKE)
    teacher = Teacher(store, Settings())
    preview = teacher.carry_out(order("0", teach=BAKE, preview=True))
    assert (len(store.versions()), preview.new_labels) == (1, ["RECIPE"])
    receipt = teacher.carry_out(first)
    assert receipt.version == preview.version == store.current("m").ref.id
    later = teacher.carry_out(order("2", withdraw=[text_hash(BAKE[0].text)]))
    assert Teacher(store, Settings()).carry_out(first) == receipt
    assert (store.current("m").ref.id, len(store.versions())) == (later.version, 3)


def test_a_stale_old_or_wrong_order_is_refused(tmp_path):
    teacher = Teacher(store := stored(tmp_path), Settings())
    for cause, refused in {
        "changed since the preview": order(teach=BAKE, parent="0" * 16),
        "a day ago": order(teach=BAKE, age=timedelta(days=2)),
        "no such example": order(relabel=[Lesson(text=text_hash("Unheard of"), labels=["LOC"])]),
        "exactly one label": order(teach=[Lesson(text="Why?", labels=["LOC", "NUM"])]),
        "only punctuation": order(teach=[Lesson(text="?!", labels=["LOC"])]),
    }.items():
        assert cause in teacher.carry_out(refused).refusal
    assert len(store.versions()) == 1


def test_a_receipt_holds_no_landmarks_text_until_the_gateway_looks_it_up(tmp_path):
    known = (store := stored(tmp_path)).current("m").landmarks[3]
    relabel = [Lesson(text=text_hash(known.text), labels=["RECIPE"])]
    receipt = Teacher(store, Settings()).carry_out(order(relabel=relabel))
    assert known.text not in receipt.model_dump_json()
    assert [(one.text, one.before) for one in looked_up(receipt, store).relabelled] == [
        (known.text, known.label)
    ]


def test_roles_and_several_labels_are_taught(tmp_path, role_model, several_model):
    command = argument("bring the lamp to the attic", "Bringing", "bring", "to the attic")
    goal = next(label for label in Model(role_model).labels if label.endswith("Goal"))
    for model, lesson, label in (
        (role_model, Lesson(**command, labels=[goal]), goal),
        (several_model, Lesson(text="freeze my plastic", labels=["card", "cancel"]), "cancel + card"),
    ):
        receipt = Teacher(stored(tmp_path / model.name, model), Settings()).carry_out(order(teach=[lesson]))
        assert ([one.label for one in receipt.added], receipt.new_labels) == ([label], [])


@pytest.mark.parametrize("style", ["basic", "multiplicative", "contrastive"])
def test_citations_by_number_are_restored_to_the_letter(
    tmp_path, style, mail_model, role_model, several_model
):
    short = [{"text": text} for text, _ in questions(20)] + [{"text": 'Is "[landmark 3]" a "name"?'}]
    for model, requests in (
        (STARTER, short),
        (mail_model, [{"text": one["text"] + " Thanks."} for one in emails()[:10]]),
        (role_model, [argument("put the cup on the shelf", "Placing", "put", "the cup")]),
        (several_model, [{"text": "cancel my loan now"}]),
    ):
        store = stored(tmp_path / model.name, model)
        for decision in likewise.load(model).explain(one | {"style": style} for one in requests):
            decision = decision.model_copy(update={"model": store.current("m").ref})
            published = withheld(decision)
            others = [one.text for one in decision.explanation.citations if one.text not in decision.text]
            assert not [text for text in others if json.dumps(text)[1:-1] in published.model_dump_json()]
            assert looked_up(published, store) == decision


def test_citations_of_an_erased_version_are_looked_up_in_its_successor(tmp_path, starter):
    store, decision = (
        stored(tmp_path),
        starter.explain({"text": "What is the top?", "style": "multiplicative"}),
    )
    published = withheld(decision.model_copy(update={"model": store.current("m").ref}))
    texts = [one.text for one in decision.explanation.citations]
    first = min(decision.explanation.citations, key=lambda one: one.landmark).text
    store.remember(Erasure(entries={entry("text", text_hash(first)): ALWAYS}))
    replace_versions(store, Settings())
    found = looked_up(published, store).explanation.citations
    assert [one.text for one in found] == [FORGOTTEN if text == first else text for text in texts]
    assert len(texts) > 1


def test_a_gateway_with_a_token_needs_another_for_teaching(tmp_path):
    token = "a-token-that-is-long-enough"
    for teaching_token in (None, token):
        with pytest.raises(LikewiseError, match="separate"):
            read_tokens(Settings(teaching=True, gateway_token=token, teaching_token=teaching_token), False)
    made = read_tokens(Settings(teaching=True, audit_db=tmp_path / "audit"), True)
    assert list(made) == [(tmp_path / name).read_text().strip() for name in ("token", "teaching-token")]


def test_a_switch_is_previewed_keeps_lessons_and_is_done_once(tmp_path):
    store = stored(tmp_path)
    teacher, first = Teacher(store, Settings()), store.current("m").ref.id
    taught = teacher.carry_out(order(teach=BAKE)).version
    store.add(dense := Model(DENSE_STARTER), "m")
    promotion = {"switch": "promote", "version": dense.ref.id, "parent": taught}
    preview = teacher.carry_out(order("2", preview=True, **promotion))
    assert (preview.lost_labels, list(preview.lost_lessons.values())) == (["RECIPE"], [1])
    assert "lacks what was taught" in teacher.carry_out(order("3", **promotion)).refusal
    assert teacher.carry_out(order("4", **promotion | {"parent": first})).stale
    assert store.current("m").ref.id == taught
    teacher.carry_out(order("5", discard_lessons=True, **promotion))
    back = order("6", switch="rollback", version=taught, parent=dense.ref.id)
    assert [teacher.carry_out(back).refusal for _ in range(2)] == [None, None]  # as after a kill
    assert store.entry("m").promoted == [first, taught]
