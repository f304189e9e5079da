"""Training a sparse model, and the data that only the dense network can learn."""

import numpy as np
import onnx
import pytest
from tokenizers import Tokenizer

import likewise
from likewise import LikewiseError
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.labelled import read_examples
from likewise.evaluation.evaluate import evaluate
from likewise.model.config import SparseConfig
from likewise.model.files import ENCODER, WORD_VECTORS
from likewise.model.folder import Model
from likewise.model.manifest import FORMAT
from likewise.model.presets import read_config
from likewise.privacy.origins import Origin
from likewise.sparse.training.calibration import PRIOR
from likewise.text.masks import with_stand_ins
from likewise.training import fine_tuning
from likewise.training.calibration import Trial, fit_calibration
from likewise.training.corpus import Corpus
from tests.support import ENGLISH, QUICK, ROOT, accuracy, argument, commands, questions, served

QUIET = Progress(shown=False)
TICKETS = ROOT / "examples/tickets.csv"


@pytest.fixture(scope="module")
def tickets(tmp_path_factory):
    return likewise.train(TICKETS, tmp_path_factory.mktemp("tickets"), progress=False)


def test_every_quotable_example_is_a_landmark(tickets):
    model, examples = Model(tickets), read_examples(TICKETS)
    assert (model.manifest.network, model.manifest.format) == ("sparse", FORMAT)
    assert {origin.words for one in model.landmarks for origin in one.origins} == {
        Origin.of(one.text).words for one in examples if one.quotable
    }


@pytest.mark.parametrize("text", ["asdf", "rltdfbbbx", "dtoz", "htzojt", "What is the capital of France?"])
def test_a_small_model_abstains(tickets, text):
    decision = likewise.load(tickets).explain(text)
    assert decision.abstained
    assert decision.explanation.evidence
    assert decision.confidence < 0.7


def test_a_small_model_answers_its_own_kind_of_text(tickets):
    figures = evaluate(Model(tickets), read_examples(ROOT / "examples/held-out.csv"), Settings(), QUIET)
    assert figures["accuracy"] > 0.85
    assert figures["abstained"] < 0.15
    shown = {name: own["relevance_share"] for name, own in figures["rankings"].items()}
    assert shown["analogy"] == 1 >= shown["nearest"] > shown["random"]


def test_the_words_that_match_carry_meaning(tickets):
    decision = likewise.load(tickets).explain("Why is the parcel that I ordered not in my mailbox?")
    words = [match.word for match in decision.explanation.evidence[0].matches]
    assert "parcel" in words
    assert not {"is", "the", "I", "in", "my"} & set(words[:2])


def test_training_teaches(tmp_path):
    corpus = Corpus.analyse(read_examples(questions(400)), read_config(), Settings(), QUIET)
    train, test = corpus.subset(range(200)), corpus.subset(range(200, 400))
    before, after = (
        accuracy(served(train, read_config(config={"word_vectors": {"most_steps": steps}}), tmp_path), test)
        for steps in (1, 30)
    )
    assert after > max(before + 0.1, 0.75)


def trained(data, folder):
    return likewise.load(likewise.train(data, folder, config=QUICK, progress=False))


def test_texts_that_are_equal_once_masked_vote_for_their_commonest_label(tmp_path):
    refunds = [(f"Refund order {n}234567", label) for n, label in enumerate(["refund"] * 3 + ["other"], 1)]
    stored = {
        one.text: one.label for one in trained([*refunds, ("Hello there", "other")], tmp_path).landmarks
    }
    assert stored == {"Refund order [number]": "refund", "Hello there": "other"}


def test_one_word_a_label_is_enough(tmp_path):
    model = likewise.train([("yes", "a"), ("no", "b")], tmp_path, progress=False)
    assert [one.label for one in likewise.load(model).explain(["yes", "no"])] == ["a", "b"]


def test_a_frame_with_one_example_is_learned(tmp_path):
    rare = argument("open the door", "Closure", "open", "the door")
    assert trained([*commands()[:20], rare | {"label": "Portal"}], tmp_path).explain(rare).label == "Portal"


@pytest.mark.parametrize("abstain", [0, 0.1])
def test_a_chosen_share_of_the_texts_that_fit_a_label_is_given_up(abstain):
    rng = np.random.default_rng(0)
    signs = [dict(zip(PRIOR.weights, own, strict=True)) for own in rng.random((1_000, 4))]
    trials = [Trial(one, n % 2 == 0, is_stray=n % 2 == 1) for n, one in enumerate(signs)]
    found = fit_calibration(trials, PRIOR, 0.25, 0.3, abstain)
    given_up = np.mean([found.confidence(one) < found.threshold for one in signs[::2]])
    assert given_up == pytest.approx(abstain, abs=0.005)


@pytest.mark.slow
def test_it_is_repeatable_from_its_seed_and_landmarks_can_be_limited(tmp_path):
    a, b, c = (
        Model(
            likewise.train(
                questions(60), tmp_path / name, config=QUICK, landmarks=12, seed=seed, progress=False
            )
        )
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert a.ref.id == b.ref.id != c.ref.id
    assert (a.network == "sparse", len(a.landmarks), {one.label for one in a.landmarks}) == (
        True,
        12,
        set(a.labels),
    )


@pytest.mark.slow
def test_unquotable_rows_teach_but_none_of_their_words_is_stored(tmp_path):
    rows = [{"text": text, "label": label} for text, label in questions(40)]
    private = [{"text": f"Who is the {n} walrus?", "label": "HUM", "private": True} for n in ("old", "new")]
    without, taught = (
        Model(likewise.train(data, tmp_path / name, config=QUICK, progress=False))
        for name, data in (("a", rows), ("b", rows + private))
    )
    assert taught.landmarks == without.landmarks
    assert taught.read(WORD_VECTORS) != without.read(WORD_VECTORS)
    tokenizer = Tokenizer.from_buffer(ENGLISH.encoder.tokenizer)
    stored = onnx.load_from_string(taught.read(WORD_VECTORS)).graph.initializer
    (table_rows,) = (
        onnx.numpy_helper.to_array(one) for one in stored if one.data_type == onnx.TensorProto.INT32
    )
    known = {piece for one in taught.landmarks for piece in tokenizer.encode(with_stand_ins(one.text)).ids}
    assert tokenizer.token_to_id("who") in np.flatnonzero(table_rows) - 1
    assert set(np.flatnonzero(table_rows) - 1) <= known


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (
            [{"text": "Is it safe?", "label": "RISK", "private": True}],
            {},
            "no example of RISK may be quoted under that label",
        ),
        ([], {"landmarks": 2}, "labels for 2 landmarks"),
    ],
)
def test_a_label_without_a_landmark_needs_the_dense_network(tmp_path, rows, options, cause):
    data = [{"text": text, "label": label} for text, label in questions(20)] + rows
    with pytest.raises(LikewiseError, match=f"{cause}.*--preset accurate"):
        likewise.train(data, tmp_path / "m", progress=False, **options)


def test_the_networks_settings_are_not_mixed():
    assert isinstance(read_config(config={"landmarks": 9, "explanation": {"style": "basic"}}), SparseConfig)
    assert read_config(task="roles").similarity.frame
    with pytest.raises(LikewiseError, match="'network', which belongs to the dense network"):
        read_config(config={"network": {}})
    with pytest.raises(LikewiseError, match="'similarity', which belongs to the sparse network"):
        read_config("fast", {"similarity": {}})


@pytest.mark.slow
def test_it_takes_a_fine_tuned_encoder(tmp_path, monkeypatch):
    monkeypatch.setattr(fine_tuning, "FEWEST_STEPS", 5)
    config = QUICK | {"fine_tuning": {"batch_size": 8, "epochs": 1}}
    model = Model(
        likewise.train(questions(40), tmp_path / "m", preset="sparse", config=config, progress=False)
    )
    assert model.network == "sparse"
    assert ENCODER in model.manifest.checksums
    # With any other encoder than training's, a landmark would not be 1 against itself.
    assert likewise.load(model.folder).inspect(model.landmarks[0].text).kernel[0] == pytest.approx(
        1, abs=1e-3
    )
