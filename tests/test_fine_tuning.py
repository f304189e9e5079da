import numpy as np
import pytest

import likewise
from likewise import LikewiseError
from likewise.core.arrays import unit
from likewise.model.files import ENCODER
from likewise.model.folder import Model
from likewise.training import fine_tuning
from tests.support import ENGLISH, assert_same_decision, commands, questions


def separation(instances, labels):
    """How much more alike two sentences of one class are than two of different classes."""
    vectors = unit(np.concatenate([instance.vectors["sentence"] for instance in instances]))
    cosines, same = vectors @ vectors.T, np.equal.outer(labels, labels)
    return cosines[same & ~np.eye(len(labels), dtype=bool)].mean() - cosines[~same].mean()


@pytest.mark.slow
def test_best_keeps_a_tuned_encoder_in_its_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(fine_tuning, "FEWEST_STEPS", 30)
    config = {"fine_tuning": {"batch_size": 8, "epochs": 1}, "gibberish": 10}
    folder = likewise.train(questions(100), tmp_path / "best", preset="best", config=config, progress=False)
    model = Model(folder)
    tuned, labels = model.read_instances(), [landmark.label for landmark in model.landmarks]
    assert separation(tuned, labels) > 2 * separation(
        ENGLISH.encode([one.parse for one in tuned], {"sentence"}), labels
    )

    classifier, landmark = likewise.load(folder), model.landmarks[0]
    # With any other encoder than training's, a landmark would not be 1 against itself.
    assert classifier.inspect(landmark.text).kernel[0] == pytest.approx(1, abs=1e-4)
    texts = ["Where is Oslo?", "Who is Bo now?", "word " * 1_000]
    for text, together in zip(texts, classifier.explain(texts), strict=True):
        assert_same_decision(together, classifier.explain(text))
    (folder / ENCODER).unlink()
    with pytest.raises(LikewiseError, match=ENCODER):
        likewise.load(folder)


def test_what_cannot_be_fine_tuned_says_so(tmp_path):
    with pytest.raises(LikewiseError, match="not for semantic roles"):
        likewise.train(commands(), tmp_path / "m", preset="best", progress=False)
    with pytest.raises(LikewiseError, match="Cannot load the encoder"):
        likewise.train(
            questions(20), tmp_path / "m", config={"fine_tuning": {"encoder": str(tmp_path)}}, progress=False
        )
