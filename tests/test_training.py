import json
import tomllib
from collections import Counter

import numpy as np
import pytest

import likewise
from likewise import LikewiseError
from likewise.core.arrays import softmax
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.labelled import read_examples
from likewise.dense.kernel import LandmarkKernel
from likewise.evaluation import cross_validation
from likewise.model.manifest import FORMAT
from likewise.model.presets import PRESETS, read_config
from likewise.training import train as training
from likewise.training.corpus import Corpus
from likewise.training.gibberish import gibberish
from likewise.training.learn import learn
from likewise.training.sampling import draw_landmarks, split_dev
from likewise.training.saving import save
from tests.support import accuracy, argument, commands, questions, served

QUIET = Progress(shown=False)
QUICK = {"preset": "accurate", "landmarks": 30, "network": {"epochs": 5, "width": 16}}


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


@pytest.fixture(scope="module")
def corpus():
    examples = read_examples([*questions(200), ("Is this rare?", "RARE")])
    return Corpus.analyse(examples, read_config(mask=False), Settings(), QUIET)


@pytest.mark.slow
def test_training_is_repeatable_from_its_seed(tmp_path):
    a, b, c = (
        manifest(likewise.train(questions(100), tmp_path / name, config=QUICK, seed=seed, progress=False))
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert a["id"] == b["id"] != c["id"]
    assert (a["name"], a["format"]) == ("a", FORMAT)


def test_serving_sees_the_kernel_values_that_training_saw(corpus, tmp_path):
    learned = learn(corpus, config := read_config(config=QUICK), 0, QUIET)
    save(learned, tmp_path / "model", None, 0, corpus)
    kernel = LandmarkKernel.compile(config.kernels, learned.landmarks.instances)
    seen = likewise.load(tmp_path / "model").inspect(corpus.texts[0])
    np.testing.assert_allclose(seen.kernel, kernel(corpus.instances[:1])[0], atol=1e-6)
    np.testing.assert_allclose(
        seen.probabilities, softmax(learned.kda.weights().logits(seen.kernel[None]))[0], atol=1e-4
    )


@pytest.mark.parametrize("preset", ["sparse", "accurate"])
@pytest.mark.slow
def test_two_examples_are_enough_and_unusable_ones_are_named(tmp_path, caplog, preset):
    data = [("my card is lost", 1), ("?!", 1), ("what is the exchange rate", 2)]
    model = likewise.train(data, tmp_path / "tiny", preset=preset, progress=False)
    assert "example 2: The text holds only punctuation" in caplog.text
    assert [d.label for d in likewise.load(model).explain(["I lost my card", "exchange rates"])] == ["1", "2"]


def test_one_label_is_not_enough(tmp_path):
    with pytest.raises(LikewiseError, match="two labels"):
        likewise.train([("a", "x"), ("b", "x")], tmp_path / "one", progress=False)
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten_unasked(paper_model, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(LikewiseError, match="--force"):
        likewise.train(questions(10), paper_model)
    with pytest.raises(LikewiseError, match="neither a model nor an empty folder"):
        likewise.train(questions(10), tmp_path, force=True)


def test_the_development_split_spares_rare_classes(corpus):
    train, dev = split_dev(corpus, 0.5, np.random.default_rng(0))
    assert sorted(train + dev) == list(range(201))
    assert {corpus.labels[i] for i in train} == set(corpus.labels)
    assert 90 <= len(dev) <= 110


def test_stratified_landmarks_cover_every_class(corpus):
    chosen = draw_landmarks(corpus, list(range(201)), read_config(landmarks=7), np.random.default_rng(0))
    assert Counter(corpus.labels[i] for i in chosen) == Counter(set(corpus.labels))


def test_grid_search_takes_the_best_on_development_data(corpus):
    config = read_config("accurate", {"landmarks": 100, "grid": {"learning_rate": [1e-9, 1e-2, 1e-8]}})
    assert learn(corpus, config, 0, QUIET).config.network.learning_rate == 1e-2


def test_cross_validation_keeps_a_commands_arguments_in_one_fold(monkeypatch):
    config = read_config(config=QUICK | {"grid": {}}, task="roles")
    corpus, trained_on = Corpus.analyse(read_examples(commands()), config, Settings(), QUIET), []
    monkeypatch.setattr(
        training, "learn", lambda rest, *more: trained_on.append(rest.texts) or learn(rest, *more)
    )
    counts = cross_validation.cross_validate(training.Training(corpus, config, Settings()), 3)
    assert sum(total for _, total in counts) == len(corpus.labels)
    assert all(set(Counter(texts).values()) == {2} for texts in trained_on)
    assert set(Counter(text for texts in trained_on for text in set(texts)).values()) == {2}


def test_the_papers_role_model_has_pairs_of_frame_and_role(tmp_path):
    folder = likewise.train(
        commands(), tmp_path / "m", preset="paper", landmarks=60, config={"grid": {}}, progress=False
    )
    request = argument("Robot put this cup on the shelf", "Placing", "put", "this cup")
    decision, why_not = likewise.load(folder).explain([request, request | {"about": "Goal"}])
    assert decision.label == "Placing.Theme"
    assert decision.explanation.text.startswith(
        'I think "this cup" is THEME of PLACING in "Robot PUT this cup on the shelf" since similar to "'
    )
    assert (why_not.explanation.about, why_not.explanation.accepted) == ("Placing.Goal", False)


@pytest.mark.parametrize("kind", ["stk", "sstk", "ptk", "sptk", "csptk"])
@pytest.mark.slow
def test_every_tree_kernel_learns_something(kind, tmp_path):
    kernels = [{"kind": kind, "tree": "cgrct" if kind == "csptk" else "grct"}]
    config = read_config("paper", {"kernels": kernels, "landmarks": 100, "network": {"patience": 20}})
    corpus = Corpus.analyse(read_examples(questions(400)), config, Settings(), QUIET)
    test = corpus.subset(range(300, 400))
    assert (
        accuracy(served(corpus.subset(range(300)), config, tmp_path), test) > 0.4
    )  # the commonest class has 0.22


def test_the_papers_presets_keep_its_settings():
    questions, roles = read_config("paper"), read_config("paper", task="roles")
    assert (questions.landmarks, questions.network.hidden_layers, questions.kernels[0].kind) == (
        500,
        1,
        "csptk",
    )
    assert (roles.landmarks, roles.network.hidden_layers, roles.roles) == (200, 2, "pairs")
    assert [(k.kind, k.weight) for k in roles.kernels] == [("sptk", 1), ("linear", 1)]
    for config in (questions, roles):
        assert (config.kernels[0].lam, config.kernels[0].mu, config.selection) == (0.4, 0.4, "uniform")
        assert (config.network.width, config.network.batch_size, config.network.epochs) == (None, 256, 500)
        assert (config.abstain, config.calibrate, config.gibberish) == (0, False, 0)
        assert (config.explanation.ranking, config.explanation.wording) == ("paper", "paper")


@pytest.mark.slow
def test_fast_runs_the_encoder_only_on_lemmas_and_keeps_the_frame(tmp_path, monkeypatch):
    assert read_config("fast", task="roles").needs_arguments
    monkeypatch.delattr("likewise.text.encoder.pieces_of")
    model = likewise.train(questions(300), tmp_path / "fast", preset="fast", progress=False)
    assert likewise.load(model).explain("Who painted the ceiling?").label == "HUM"


@pytest.mark.parametrize("file", sorted(PRESETS.glob("*.toml")), ids=lambda file: file.stem)
def test_a_preset_is_a_configuration_file(file):
    """Laid over another preset, each value that it states wins, and the other's remain."""
    stated = tomllib.loads(file.read_text(encoding="utf-8"))
    other = "accurate" if file.stem.startswith("paper") else "paper"
    if file.stem.startswith("sparse"):
        other = "sparse-roles" if file.stem == "sparse" else "sparse"
    overlaid, alone, below = (
        config.model_dump()
        for config in (read_config(other, file), read_config(file.stem), read_config(other))
    )
    stated.pop("preset", None)
    if "landmarks" in stated:  # a number that is asked for is not cut down
        below["landmark_words"] = None
    for name in overlaid:
        if isinstance(table := stated.get(name), dict) and name != "grid":
            assert overlaid[name] == (below.get(name) or alone[name]) | table
        else:
            assert overlaid[name] == (alone if name in stated else below)[name]
    assert overlaid != below


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"landmark": 5}, "landmark: Extra"),
        ({"kernels": [{"kind": "tk"}]}, "sptk"),
        ({"grid": {"dropout": [2]}}, "grid: dropout"),
        ({"grid": {"dropout": []}}, "at least one"),
        ({"explanation": {"templates": {"accept": "{input.__class__}"}}}, "may only hold"),
        ({"preset": "nothing"}, "Choose one of"),
    ],
)
def test_a_wrong_configuration_names_the_fault(config, cause):
    with pytest.raises(LikewiseError, match=cause):
        read_config(config={"preset": "accurate"} | config)


@pytest.mark.parametrize("preset", ["sparse", "accurate"])
@pytest.mark.slow
def test_ten_examples_a_class_give_a_trained_model_that_abstains_whatever_the_seed(tmp_path, preset):
    rows = {label: [row for row in questions(400) if row[1] == label] for label in ("HUM", "NUM")}
    config = read_config(preset)
    train, test = (
        Corpus.analyse(
            read_examples([row for own in rows.values() for row in own[part]]), config, Settings(), QUIET
        )
        for part in (slice(10), slice(10, 40))
    )
    abstained = []
    for seed in range(3):
        model = served(train, config, tmp_path, seed)
        assert accuracy(model, test) > 0.7
        assert len(model.landmarks) == 20
        abstained += [one.abstained for one in likewise.load(model.folder).explain(gibberish(40, 99))]
    assert np.mean(abstained) > 0.5


def test_a_class_without_landmarks_is_named(corpus, caplog):
    chosen = draw_landmarks(corpus, list(range(201)), read_config(landmarks=6), np.random.default_rng(0))
    (bare,) = set(corpus.labels) - {corpus.labels[i] for i in chosen}
    assert f"No landmark has the label {bare}," in caplog.text


def test_fine_labels_can_be_the_classes(tmp_path):
    rows = [{"text": text, "label": "any", "fine_label": label} for text, label in questions(40)]
    folder = likewise.train(rows, tmp_path / "m", config=QUICK | {"fine_labels": True}, progress=False)
    assert manifest(folder)["labels"] == sorted({row["fine_label"] for row in rows})


def test_long_texts_get_fewer_landmarks_unless_a_number_is_asked_for(corpus):
    config = read_config("accurate", {"landmark_words": 500})
    chosen = draw_landmarks(corpus, list(range(201)), config, np.random.default_rng(0))
    assert 470 < sum(len(corpus.instances[i].parse.words) for i in chosen) <= 500
    assert read_config("accurate").landmark_words
    assert not read_config("accurate", landmarks=9_000).landmark_words
