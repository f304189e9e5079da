"""What an explanation publishes of other people's mails."""

import json
import time

import pytest
from fastapi import HTTPException

import likewise
from likewise import Decision
from likewise.audit.trail import Arrival
from likewise.core.messages import FORGOTTEN, MAX_CITED, PRIVATE
from likewise.explanation.rendering import render
from likewise.model.catalogue import Catalogue
from likewise.model.quotes import quotes_of
from likewise.privacy.concealing import conceal, concealed, withheld
from likewise_gateway.citations import with_texts
from tests.privacy.conftest import RELEASED, ROWS
from tests.privacy.desk import change, decide, texts_in
from tests.privacy.mails import MAILS, PERSONAL
from tests.support import QUICK, argument, commands, files_with, run

ASKED = [
    "I cannot log in",
    "My password is wrong",
    "Is this customer on the list, so offer no goodwill?",
    "Kind regards",
    "The card has an expiry and a security code",
    "Send the invoice to my road in the city",
    "My neighbour has the same phone",
]


def leaks(published):
    return [word for word in PERSONAL if word in published.lower()]


def assert_spans_fit(cited):
    assert all(cited.text[slice(*one.landmark_span)] == one.landmark_word for one in cited.matches)
    assert all(0 <= one.span[0] < one.span[1] <= len(cited.text) for one in cited.tree)
    assert all(one.head is None or one.head < len(cited.tree) for one in cited.tree)


def test_a_citation_has_only_its_masked_passage(store):
    model = store.current("mails")
    requests = [{"text": text, "trees": True, "style": "multiplicative"} for text in ASKED]
    decisions = likewise.load(model.folder).explain(requests)
    assert not leaks("".join(one.model_dump_json() for one in decisions))
    citations = [cited for one in decisions for cited in one.citations]
    for cited in citations:
        whole = quotes_of(model).text(cited.landmark)
        assert cited.text == whole[slice(*cited.excerpt or [None])]
        assert len(cited.text) <= MAX_CITED
        assert_spans_fit(cited)
    passage = "The app logs me out after a minute and then I cannot sign in again."
    assert passage in {one.text for one in citations}


def test_a_new_model_stores_no_personal_data_and_nothing_that_was_set_aside(mails):
    assert not files_with([*PERSONAL, "internal note"], mails)
    assert files_with(["$49.90 on 12 march"], mails)


def test_the_list_of_an_earlier_models_landmarks_is_masked(old_store):
    listed = run("landmarks", "--store", old_store.folder, "--model", "mails").stdout
    assert ("I cannot log in" in listed, leaks(listed)) == (True, [])
    taught = run("withdraw", "--id", "m0", "--store", old_store.folder, "--model", "mails", "--json").stdout
    assert ("I cannot log in" in taught, leaks(taught)) == (True, [])


def test_a_dense_model_cites_a_passage_too(tmp_path):
    model = likewise.train(ROWS * 2, tmp_path / "m", preset="paper", config={"gibberish": 0}, progress=False)
    decisions = likewise.load(model).explain({"text": text, "trees": True} for text in ASKED)
    citations = [cited for one in decisions for cited in one.citations]
    assert any(one.excerpt for one in citations) and all(len(one.text) <= MAX_CITED for one in citations)
    for cited in citations:
        assert_spans_fit(cited)


def test_a_sentence_without_end_is_cut_around_its_matching_words(tmp_path):
    endless = "the weather was fine and " * 15 + "my trombone is dented and " + "we had tea and " * 15
    model = likewise.train([*ROWS, (endless, "damage")], tmp_path / "m", config=QUICK, progress=False)
    cited = next(
        one for one in likewise.load(model).explain("trombone dented").citations if one.label == "damage"
    )
    assert len(cited.text) <= MAX_CITED and "trombone is dented" in cited.text
    assert f" {cited.text} " in f" {endless} "


def test_a_long_example_of_a_role_keeps_its_argument(tmp_path):
    long = "It was a long day. " * 20 + "Please bring the trombone to the attic. " + "That is all. " * 5
    rows = [*commands()[:40], argument(long, "Bringing", "bring", "the trombone") | {"label": "Theme"}]
    model = likewise.train(rows, tmp_path / "m", config=QUICK, progress=False)
    asked = argument("Please bring the trombone to the attic.", "Bringing", "bring", "the trombone")
    (cited,) = (one for one in likewise.load(model).explain(asked).citations if one.excerpt)
    assert (cited.text, cited.text[slice(*cited.argument.span)]) == (asked["text"], "the trombone")


@pytest.mark.parametrize("with_key", [True, False])
def test_an_example_is_relabelled_and_withdrawn_by_its_passage(store, trail, with_key):
    def named(cited):
        return {"text": cited.text} | ({"example": cited.example} if with_key else {})

    cited = next(one for one in decide(store, "I cannot log in").citations if one.id == "m0")
    receipt = change(store, trail, relabel=[named(cited) | {"label": "billing"}])
    assert (len(receipt.relabelled), leaks(receipt.model_dump_json())) == (1, [])
    assert [one.label for one in store.current("mails").landmarks if one.id == "m0"] == ["billing"]
    assert [one.id for one in change(store, trail, withdraw=[named(cited)]).withdrawn] == ["m0"]
    assert len(texts_in(store)) == len(ROWS) - 1


def test_a_passage_that_two_examples_share_needs_its_key(store, trail):
    shared = "The parcel was left in the rain."
    rows = [
        {"id": word, "text": f"{word} is here. " * 25 + shared, "label": "parcel"}
        for word in ("This", "That")
    ]
    likewise.teach(rows, "mails", store=store.folder)
    cited = next(one for one in decide(store, shared).citations if one.id == "That")
    with pytest.raises(HTTPException, match="2 examples have this passage"):
        change(store, trail, withdraw=[cited.text])
    done = change(store, trail, withdraw=[{"text": cited.text, "example": cited.example}])
    assert [one.id for one in done.withdrawn] == ["That"]


@pytest.mark.parametrize("wording", ["plain", "de", "zh"])
def test_quotations_are_taken_out_whatever_the_wording(mails, wording):
    own = {"end": ' (see "rule 7").', "similar": ' weil «{landmark}» "passt"'}
    classifier = likewise.load(mails, explanation={"wording": wording, "templates": own})
    for text in ('Cancel "my" order [landmark 1]', MAILS[1]["text"]):
        decision = classifier.explain({"text": text, "style": "multiplicative"})
        why = decision.explanation
        assert render(why.phrases, text, why.citations) == why.text
        hidden = concealed(decision, lambda _: PRIVATE).explanation
        assert "[private example]" in hidden.text and hidden.text.endswith(' (see "rule 7").')
        conceal(
            fields := decision.model_dump(mode="json"),
            {one.landmark: FORGOTTEN for one in why.citations},
            own=True,
        )
        assert not {"order", "account", "phone", "password"} & set(json.dumps(fields).lower().split())
        assert fields["explanation"]["text"].endswith(' (see "rule 7").')


def test_a_released_decision_loses_its_quotations_too():
    fields = json.loads((RELEASED / "decision.json").read_bytes())
    conceal(fields, {one.landmark: FORGOTTEN for one in Decision(**fields).citations if one.id == "m1"})
    assert "logs me out" not in json.dumps(fields)
    assert fields["explanation"]["text"].startswith(
        f'login, since "I cannot log in" is similar to "{FORGOTTEN}"'
    )


def test_withheld_citations_come_back_as_masked_passages(old_store):
    def looked_up(body):
        arrival = Arrival(Decision.model_validate_json(body), body, None, time.time())
        return next(with_texts([arrival], Catalogue([], [old_store]))).message

    decision = decide(old_store, {"text": "I cannot log in", "style": "multiplicative"})
    assert looked_up(withheld(decision).model_dump_json()) == decision
    released = looked_up((RELEASED / "withheld.json").read_text())
    quotes = quotes_of(old_store.current(decision.model.name))
    assert all(one.text and one.text in quotes.text(one.landmark) for one in released.citations)
    assert "logs me out" in released.explanation.text and not leaks(released.model_dump_json())
