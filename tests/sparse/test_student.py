"""`sparse-fast`: a student that encodes and parses."""

import shutil
import statistics

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import likewise
from likewise import LikewiseError
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.files import ENCODER
from likewise.model.folder import Model
from likewise.model.language import language_of
from likewise.model.presets import read_config
from likewise.pipeline.jobs import Compared, Parsed, Received
from likewise.pipeline.kernel import KernelStage
from likewise.pipeline.parser import ParserStage
from likewise.streaming.kafka import wire
from likewise.text.parse import ROOT
from likewise.text.student import as_tree
from tests.support import AWKWARD, ENGLISH, assert_same_decision, commands, questions


@given(st.integers(1, 40), st.integers(0, 10**6))
def test_any_scores_give_a_tree_and_a_best_head_is_given_up_only_in_a_cycle(words, seed):
    arcs = np.random.default_rng(seed).normal(size=(words, 1 + words))

    def above(heads, word):
        return [word := heads[word] for _ in range(words) if word != ROOT]

    heads, best = as_tree(arcs), arcs.argmax(axis=1) - 1
    for word in range(words):
        assert above(heads, word)[-1] == ROOT
        assert heads[word] == best[word] or word in above(best, word)


def test_a_cycle_is_broken_where_that_costs_least():
    assert as_tree(np.array([[0, -9, 5.0], [4, 5, -9]])).tolist() == [1, ROOT]


def test_the_head_has_learned_to_parse_unseen_texts(student_model):
    seen = {one.text for one in Model(student_model).landmarks}
    texts = [(text, None) for text, _ in questions(600) if text not in seen]
    student = language_of(Model(student_model), Settings()).parser
    pairs = [
        pair
        for own, taught in zip(student.parse(texts), ENGLISH.parser.parse(texts), strict=True)
        if len(own.words) == len(taught.words)
        for pair in zip(own.words, taught.words, strict=True)
    ]
    assert len(pairs) > 1_000
    for field in ("head", "tag", "relation"):
        assert statistics.mean(getattr(a, field) == getattr(b, field) for a, b in pairs) > 0.6, field


def test_a_student_has_only_as_many_units_as_it_was_given(student_model):
    shapes = {tuple(one.dims) for one in onnx.load(student_model / ENCODER).graph.initializer}
    assert {(384, 512), (512, 384)} <= shapes
    assert not any(1536 in shape for shape in shapes)


def test_a_landmark_is_read_as_it_was_in_training(student_model):
    classifier = likewise.load(student_model)
    for i, landmark in enumerate(classifier.landmarks[:5]):
        inspection = classifier.inspect(landmark.text)
        assert inspection.kernel[i] == pytest.approx(1, abs=1e-3)
        assert inspection.decision.label == landmark.label


def test_awkward_requests_are_answered_alike_alone_and_together(student_model):
    classifier, payloads = likewise.load(student_model), [payload for payload, _ in AWKWARD]
    for (payload, code), together in zip(AWKWARD, classifier.explain(payloads), strict=True):
        assert getattr(together, "code", None) == code
        if code is None:
            assert_same_decision(together, *classifier.explain([payload]))


def test_the_parser_stage_passes_its_vectors_on_and_they_go_no_further(student_model, monkeypatch):
    catalogue = Catalogue([Model(student_model)])
    (parsed,) = ParserStage(catalogue, Settings())([Received("1", b"Where is the tallest tree?", None)])
    monkeypatch.delattr("likewise.text.encoder.Encoder.encode")
    packed = wire.pack(parsed)
    direct, streamed = KernelStage(catalogue, Settings())([parsed, wire.unpack(packed, Parsed)])
    np.testing.assert_array_equal(direct.values.similarities, streamed.values.similarities)
    assert wire.weight(packed) < len(packed) / 2
    assert not streamed.encoded
    assert wire.weight(onward := wire.pack(streamed)) == len(onward)


def test_a_text_with_two_requests_needs_no_file_once_the_kernel_stage_has_loaded(student_model, tmp_path):
    catalogue = Catalogue([Model(folder := shutil.copytree(student_model, tmp_path / "model"))])
    parser, kernel = ParserStage(catalogue, Settings()), KernelStage(catalogue, Settings())
    jobs = parser([Received("1", b"Where is the tallest tree? Who wrote the longest book?", None)])
    shutil.rmtree(folder)  # as a store prunes a version
    assert isinstance(kernel(jobs)[0], Compared)


def test_what_a_student_cannot_do_says_so(tmp_path):
    with pytest.raises(LikewiseError, match="not for semantic roles"):
        likewise.train(commands(), tmp_path / "m", preset="sparse-fast", progress=False)
    with pytest.raises(LikewiseError, match="fine-tuned already"):
        read_config("sparse-fast", {"fine_tuning": {}})
    with pytest.raises(LikewiseError, match="has only 6 layers"):
        likewise.train(questions(20), tmp_path / "m", config={"student": {"layers": 7}}, progress=False)
