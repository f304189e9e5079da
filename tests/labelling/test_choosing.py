"""What to label, what is new, and what a taught label gains."""

import json

import numpy as np
import pytest
import safetensors.numpy
from scipy import sparse
from sklearn.linear_model import Ridge

import likewise
from likewise.core.arrays import unit
from likewise.kernels.ridge import SparseRows, fit_ridge
from likewise.labelling import clusters
from likewise.labelling.discover import overlaps
from likewise.labelling.guesses import Guesser, Known, are_near
from likewise.labelling.suggest import most_telling
from likewise.model.files import LEXICON
from likewise.model.folder import Model
from tests.support import ROOT, run

CENTRES = unit(np.random.default_rng(0).normal(size=(8, 64)))


def around(classes, seed=1):
    noise = np.random.default_rng(seed).normal(size=(len(classes), 64))
    return unit(CENTRES[classes] + 0.09 * noise).astype(np.float32)


def known(classes, labels=None):
    return Known(around(classes, 2), classes if labels is None else labels, np.ones(len(classes), bool))


def test_each_kind_is_suggested_before_any_twice():
    classes = np.arange(8).repeat([150, 100, 80, 60, 40, 40, 30, 30])
    assert sorted(classes[most_telling(around(classes), 8)]) == [*range(8)]
    assert sorted(classes[most_telling(around(classes), 3, known(np.arange(5).repeat(2)))]) == [5, 6, 7]


def test_a_held_out_label_has_no_say_in_the_guesses():
    classes = np.arange(3).repeat(40)
    guess = Guesser(known(np.array([0, 1, 2, 0, 0, 0]), np.array([0, 1, 2, 1, 1, 1])), around(classes))
    assert (guess([3, 4, 5]).argmax(axis=1) == classes).all()
    assert guess()[:40, 1].mean() > 0.2 > 10 * guess([3, 4, 5])[:40, 1].mean()


def test_a_rare_label_is_not_filled_up_from_a_common_one():
    classes = np.arange(4).repeat([400, 40, 4, 4])
    names = unit(CENTRES[:4] + 0.6 * CENTRES[0]).astype(np.float32)
    guesses = Guesser(Known(names, np.arange(4), np.zeros(4, bool)), around(classes))()
    assert (guesses.argmax(axis=1) == classes).mean() > 0.95


def test_a_text_of_no_known_kind_is_not_learned_from():
    classes, examples = np.arange(5).repeat(40), known(np.arange(3).repeat(10))
    near = are_near(examples, pile := around(classes), Guesser(examples, pile)().argmax(axis=1))
    assert near[classes < 3].mean() > 0.8 and not near[classes >= 3].any()


@pytest.mark.parametrize("most", [5_000, 150])
def test_the_groups_are_the_unknown_kinds(monkeypatch, most):
    monkeypatch.setattr(clusters, "MOST_CLUSTERED", most)
    classes = np.arange(8).repeat([100] * 6 + [120, 60])
    found = clusters.new_clusters(around(classes), known(np.arange(6).repeat(20)))
    assert [set(classes[one.members]) for one in found[:2]] == [{6}, {7}]
    assert len(found[0].members) > 100


def test_only_labels_that_nothing_tells_apart_overlap():
    classes = np.array([0, 0, 1, 2]).repeat(30)
    (found,) = overlaps(known(classes, np.arange(4).repeat(30)), "abcd")
    assert found.labels == ("a", "b")


def test_private_texts_are_neither_suggested_nor_grouped(trained, tmp_path):
    lines = (ROOT / "examples/next-week.csv").read_text("utf-8").splitlines()
    marks = ["Private", *("yes" if "ribbon" in line else "no" for line in lines[1:])]
    (tmp_path / "a.csv").write_text("\n".join(map(",".join, zip(lines, marks, strict=True))))
    given = "--input", tmp_path / "a.csv", "--model", trained("guide-whole", ROOT / "examples/tickets.csv")
    gifts, jobs = json.loads(run("discover", *given, "--json").stdout)["groups"]
    assert (gifts["name"].split()[0], gifts["size"], gifts["trend"], jobs["size"]) == (
        "gift",
        9,
        "rising",
        10,
    )
    assert run("suggest", *given, "--out", tmp_path / "b.csv").returncode == 0
    assert "wrapping" in (table := (tmp_path / "b.csv").read_text("utf-8")) and "ribbon" not in table
    assert "exists" in run("suggest", *given, "--out", tmp_path / "b.csv").stderr


def test_a_text_that_was_withdrawn_as_private_is_not_suggested(trained, tmp_path):
    folder = trained("guide-whole", ROOT / "examples/tickets.csv")
    secret, other = Model(folder).landmarks[0].text, "Do you wrap gifts?"
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": secret, "quotable": False}))
    likewise.teach(tmp_path / "a.jsonl", folder, out=tmp_path / "m")
    (tmp_path / "a.txt").write_text(f"{secret}\n{other}\n")
    run("suggest", "--input", tmp_path / "a.txt", "--model", tmp_path / "m", "--out", tmp_path / "b.csv")
    assert other in (table := (tmp_path / "b.csv").read_text("utf-8")) and secret not in table


def test_the_ridge_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    words = sparse.random(40, 100, 0.1, "csr", np.float32, rng)
    dense, targets = rng.normal(size=(40, 5)).astype(np.float32), rng.normal(size=(40, 3))
    weights, bias = fit_ridge(SparseRows(words.data, words.indices, words.indptr, 100), dense, targets, 0.5)
    exact = Ridge(0.5).fit(np.hstack([words.toarray(), dense]), targets)
    assert weights == pytest.approx(exact.coef_.T, abs=5e-3)
    assert bias == pytest.approx(exact.intercept_, abs=5e-3)


@pytest.mark.parametrize("fixture", ["mail_model", "several_model"])
def test_the_lexical_term_learns_a_taught_label(request, tmp_path, fixture):
    folder = request.getfixturevalue(fixture)
    texts = [
        "Do you offer gift wrapping?",
        "Please gift wrap the scarf",
        "How much does wrapping paper cost?",
    ]
    likewise.teach([(text, "gifts") for text in texts], folder, out=tmp_path / "m")
    lexicon = safetensors.numpy.load((taught := Model(tmp_path / "m")).read(LEXICON))
    assert lexicon["weights"].shape[1] == len(taught.labels) == len(Model(folder).labels) + 1
    assert likewise.load(tmp_path / "m").explain("Can I have it gift wrapped?").labels == ["gifts"]
