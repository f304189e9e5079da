import base64
import json
import random
import shutil
import subprocess
import sys

import numpy as np
import pytest

import likewise
from likewise import Decision, LikewiseError
from likewise.core.messages import MAX_REQUEST_BYTES
from likewise.model.folder import DENSE_STARTER, STARTER
from likewise.text.language import Language
from tests.support import AWKWARD, argument, assert_same_decision, questions


def test_a_decision_has_the_contracts_fields(starter):
    decision = json.loads(
        starter.explain({"text": "Where is Oslo?", "id": "a", "meta": {"n": 1}}).model_dump_json()
    )
    assert set(decision) >= {"schema", "id", "text", "argument", "meta", "model", "label", "confidence"}
    assert set(decision) >= {"abstained", "scores", "explanation", "source", "decided_at"}
    assert (decision["schema"], decision["id"], decision["source"], decision["label"]) == (
        1,
        "a",
        None,
        "LOC",
    )
    assert decision["decided_at"].endswith("Z")
    scores = list(decision["scores"].values())
    assert (len(scores), scores[0]) == (5, decision["confidence"])
    assert scores == sorted(scores, reverse=True)
    (cited,) = decision["explanation"]["supporting"]
    assert set(cited) >= {"landmark", "text", "argument", "label", "relevance", "similarity"}
    assert starter.landmarks[cited["landmark"]].text == cited["text"]


@pytest.mark.parametrize("which", ["starter", "dense_starter"])
def test_awkward_requests_get_a_decision_or_a_rejection(request, which):
    results = request.getfixturevalue(which).explain([payload for payload, _ in AWKWARD])
    limit = 20_000 if which == "starter" else 5_000
    codes = [code or ("text_too_long" if len(payload) > limit else None) for payload, code in AWKWARD]
    assert [getattr(result, "code", None) for result in results] == codes
    for (payload, _), result in zip(AWKWARD, results, strict=True):
        if isinstance(result, Decision):
            assert result.scores[result.label] == result.confidence <= sum(result.scores.values()) <= 1 + 1e-5
        else:
            kept = (
                base64.b64decode(result.payload)
                if result.payload_encoding == "base64"
                else result.payload.encode()
            )
            assert (kept, result.payload_truncated) == (payload[:MAX_REQUEST_BYTES], kept != payload)


def test_a_rejection_keeps_the_senders_id(starter):
    assert starter.explain({"text": 5, "id": "mine"}).id == "mine"


def test_a_python_string_is_a_text_whatever_it_begins_with(starter):
    assert starter.explain('{"text": "x"}').text == '{"text": "x"}'


def test_the_end_of_the_longest_text_counts(starter):
    filler = "word " * 990
    a, b = (starter.inspect(filler + end).kernel for end in ("where is the city", "how many years ago"))
    assert np.abs(a - b).max() > 1e-4


@pytest.mark.parametrize("preset", ["sparse", "accurate", "paper"])
def test_a_decision_does_not_depend_on_its_batch(starter, dense_starter, paper_model, preset):
    classifier = {"sparse": starter, "accurate": dense_starter}.get(preset) or likewise.load(paper_model)
    texts = [text for text, _ in questions(1_000)[-120:]] + ["It broke. " * 80]
    shuffled = random.Random(0).sample(texts, len(texts))
    in_other_order = dict(zip(shuffled, classifier.explain(shuffled), strict=True))
    for text, together in zip(texts, classifier.explain(texts), strict=True):
        assert_same_decision(together, classifier.explain(text))
        assert_same_decision(together, in_other_order[text])


def test_a_request_that_makes_a_stage_raise_is_rejected_alone(starter, monkeypatch, caplog):
    def encode(self, parses, *more, real=Language.encode):
        if any(parse.text == "private poison" for parse in parses):
            raise ZeroDivisionError(parses)
        return real(self, parses, *more)

    monkeypatch.setattr(Language, "encode", encode)
    before, poison, after = starter.explain(["Who?", "private poison", "Where?"])
    assert (poison.stage, poison.code, before.text, after.text) == (
        "kernel",
        "internal_error",
        "Who?",
        "Where?",
    )
    assert "ZeroDivisionError" in caplog.text
    assert "private poison" not in caplog.text


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"frame": "Flying"}, "unknown_frame"),
        ({"span": [5, 99]}, "invalid_argument"),
        ({"span": [-1, 3]}, "invalid_argument"),
        ({"span": [7, 7]}, "invalid_argument"),
        ({"span": [4, 5]}, "invalid_argument"),
        ({"predicate": [3, 1]}, "invalid_argument"),
        ({"span": [1]}, "invalid_request"),
    ],
)
def test_a_wrong_argument_is_rejected(role_model, change, code):
    request = argument("take the mug", "Taking", "take", "the mug")
    assert (
        likewise.load(role_model).explain(request | {"argument": request["argument"] | change}).code == code
    )


def test_a_role_model_allows_only_the_roles_seen_with_the_frame(role_model):
    decision = likewise.load(role_model).explain(
        argument("take it to the sink", "Taking", "take", "to the sink")
    )
    assert decision.scores.get("Goal", 0) == 0


@pytest.mark.parametrize(
    ("folder", "name"),
    [(folder, file.name) for folder in (STARTER, DENSE_STARTER) for file in sorted(folder.iterdir())],
)
@pytest.mark.parametrize("harm", ["cut", "missing"])
def test_a_damaged_model_is_refused_with_the_cause(tmp_path, folder, name, harm):
    file = shutil.copytree(folder, tmp_path / "model") / name
    file.write_bytes(file.read_bytes()[:-20]) if harm == "cut" else file.unlink()
    with pytest.raises(LikewiseError, match=name):
        likewise.load(file.parent)


@pytest.mark.parametrize(("change", "cause"), [({"format": 99}, "Upgrade"), ({"labels": ["a"]}, "changed")])
def test_a_newer_or_edited_manifest_is_refused(paper_model, tmp_path, change, cause):
    file = shutil.copytree(paper_model, tmp_path / "model") / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(LikewiseError, match=cause):
        likewise.load(file.parent)


@pytest.mark.parametrize("folder", [STARTER, DENSE_STARTER], ids=lambda folder: folder.name)
def test_a_starter_model_is_small_and_quotes_only_its_own_questions(folder):
    starter = likewise.load(folder.name)
    assert sum(file.stat().st_size for file in folder.iterdir()) < 10_000_000
    assert {(landmark.text, landmark.label) for landmark in starter.landmarks} <= set(questions(1_291))


def test_explaining_needs_neither_torch_nor_the_network(starter):
    script = """
import sys
def forbid(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event
sys.addaudithook(forbid)
import likewise
assert likewise.load().explain("Where is Oslo?").label == "LOC"
assert not {"rattler", "huggingface_hub", "faust"} & set(sys.modules)
"""
    blocked = "import sys; sys.modules['torch'] = None\n"
    subprocess.run([sys.executable, "-c", blocked + script], check=True)
