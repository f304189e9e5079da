import pickle

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

import likewise
from likewise.model.folder import Model
from likewise.sklearn import LikewiseClassifier
from tests.support import questions

NUMBERS = {"HUM": 10, "LOC": 2, "NUM": 3}  # in another order as text
X, Y = zip(*((text, NUMBERS[label]) for text, label in questions(240) if label in NUMBERS), strict=True)
CONFIG = {"gibberish": 0, "word_vectors": {"most_steps": 30}}


@pytest.mark.slow
def test_cross_val_score():
    assert cross_val_score(LikewiseClassifier(config=CONFIG), X, Y, cv=2).min() > 0.7


@pytest.mark.slow
def test_grid_search_gives_a_model_that_can_be_pickled_and_served(tmp_path):
    search = GridSearchCV(LikewiseClassifier(config=CONFIG), {"landmarks": [3, 60]}, cv=2).fit(X, Y)
    assert search.predict(["Where is Oslo?"]).tolist() == [2]
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    np.testing.assert_allclose(best.predict_proba(["Who wrote Emma?", ""]).sum(axis=1), 1, atol=1e-5)
    best.save(tmp_path / "kinds")
    assert len(Model(tmp_path / "kinds").landmarks) == search.best_params_["landmarks"]
    decision = likewise.load(tmp_path / "kinds").explain("Who wrote Emma?")
    assert (decision.label, decision.model.name) == ("10", "kinds")
    assert best.explain(["Who wrote Emma?"])[0].scores == decision.scores


def test_it_must_be_fitted_first():
    with pytest.raises(NotFittedError):
        LikewiseClassifier().predict(["Why?"])
