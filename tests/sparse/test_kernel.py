"""The sparse network's kernel and shortlist, against their definitions."""

import numpy as np
import pytest

from likewise.core.arrays import unit
from likewise.core.errors import Refusal
from likewise.kernels.config import SimilarityConfig, TreeKernelConfig
from likewise.model.config import SparseConfig
from likewise.sparse.kernel import SparseKernel, as_texts
from likewise.sparse.search import shortlist
from likewise.text.instance import Instance
from tests.kernels import literal
from tests.kernels.forms import build_tree
from tests.support import ENGLISH, questions

CONFIG, CLASSES = SimilarityConfig(), 4


def instances(texts):
    """With random vectors, whose positive components keep the literal σ above its threshold."""
    rng = np.random.default_rng(0)
    return [
        Instance(
            parse,
            {
                "words": unit(rng.random((len(parse.words), 6)) ** 4),
                "sentence": unit(rng.normal(size=(1, 8))),
            },
        )
        for parse in ENGLISH.parser.parse([(text, None) for text in texts])
    ]


@pytest.fixture(scope="module")
def given():
    return instances(["It broke. Why?", *(text for text, _ in questions(99))])


def compiled(landmarks, config=CONFIG):
    labels = np.eye(CLASSES, dtype=bool)[np.arange(len(landmarks)) % CLASSES]
    return SparseKernel.compile(SparseConfig(similarity=config), [], landmarks, labels)


def neighbours(kernel, texts, allowed=(True,) * CLASSES, about=None):
    return kernel.neighbours(texts, [np.array(allowed)] * len(texts), [about] * len(texts))


def test_equals_the_literal_recursion(given):
    some = [
        *given[:5],
        *instances(["Yes. We sent the big, old, red box to Ann and Bob by mail today. Pay now."]),
    ]
    config = TreeKernelConfig(kind="sptk", vectors="contextual", same_pos=False, sharpness=2, threshold=0)
    words = {build_tree(one.parse, "loct"): one.vectors["words"] for one in some}
    raw = np.array([[literal.kernel(a, b, config, lambda t, i: words[t][i]) for b in words] for a in words])
    sentences = np.concatenate([one.vectors["sentence"] for one in some])
    expected = 0.6 * raw / np.sqrt(np.outer(np.diag(raw), np.diag(raw))) + 0.4 * sentences @ sentences.T
    np.testing.assert_allclose(compiled(some)(some), expected, atol=1e-5)


def test_the_features_give_the_first_order_term(given):
    rows = shortlist.features(as_texts(given[:2], CONFIG, []), np.arange(2))
    (p, a), (q, b) = ((one.vectors["words"], one.vectors["sentence"][0]) for one in given[:2])
    trees = ((p @ q.T) ** 2).sum() / np.sqrt(((p @ p.T) ** 2).sum() * ((q @ q.T) ** 2).sum())
    assert rows[0] @ rows[1] == pytest.approx(0.6 * trees + 0.4 * a @ b, abs=1e-5)


def test_the_active_landmarks_are_the_nearest_and_their_values_are_the_kernels(given):
    kernel = compiled(given[:80])
    among = kernel(given[:80])
    for row, found in zip(kernel(given[80:]), neighbours(kernel, given[80:]), strict=True):
        active = found.landmarks[:5]
        assert active.tolist() == np.argsort(-row)[:5].tolist()
        np.testing.assert_allclose(found.similarities, row[found.landmarks], atol=1e-6)
        np.testing.assert_allclose(found.gram, among[np.ix_(active, active)], atol=1e-6)


def test_a_tie_goes_to_the_lower_landmark(given):
    (found,) = neighbours(compiled([given[1], *[given[0]] * 60]), given[:1])
    assert found.landmarks[:5].tolist() == [1, 2, 3, 4, 5]


def test_a_label_that_is_asked_about_is_found_and_changes_nothing(given):
    kernel = compiled(given[:80], SimilarityConfig(shortlist=5))
    extra = 0
    for plain, asked in zip(
        neighbours(kernel, given[80:]), neighbours(kernel, given[80:], about=3), strict=True
    ):
        assert asked.landmarks[:5].tolist() == plain.landmarks[:5].tolist()
        assert 3 in asked.landmarks % CLASSES
        extra += 3 not in asked.landmarks[:5] % CLASSES
    assert extra


def test_only_landmarks_of_allowed_labels_are_met_however_few(given):
    (found,) = neighbours(compiled(given[:8]), given[9:10], allowed=(False, True, False, False))
    assert (sorted(found.landmarks), found.gram.shape) == ([1, 5], (2, 2))


def test_word_pairs_are_terms_of_the_kernel():
    """Between single words there is one term, which is all of the tree kernel."""
    a, b = instances(["Oslo", "Lima"])
    (found,) = neighbours(compiled([b]), [a])
    topic = 0.4 * a.vectors["sentence"][0] @ b.vectors["sentence"][0]
    assert found.contributions[0].tolist() == pytest.approx(
        [found.similarities[0] - topic, 0, 0, 0, 0], abs=1e-6
    )


def test_word_pairs_name_the_words_that_are_alike():
    a, b = instances(["the red dog barked", "birds often sing"])
    a.vectors["words"], b.vectors["words"] = np.eye(6)[[0, 1, 2, 3]], np.eye(6)[[4, 5, 1]]
    (found,) = neighbours(compiled([b]), [a])
    assert found.pairs[0][found.contributions[0] > 0].tolist() == [[1, 2]]


def test_an_overflow_is_refused():
    with pytest.raises(Refusal, match="overflows"):
        compiled(instances(["one, two, three, " * 60]), SimilarityConfig(mu=50, lam=5))
