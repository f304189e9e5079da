"""The kernel as the service runs it: on real parses, with the real encoder."""

import numpy as np
import pytest

from likewise.core.arrays import unit
from likewise.core.messages import Argument
from likewise.dense.kernel import LandmarkKernel
from likewise.kernels.config import TreeKernelConfig, VectorKernelConfig
from likewise.kernels.nodes import FORMS
from likewise.kernels.trees import CompiledTrees
from tests.kernels import literal
from tests.kernels.forms import build_tree
from tests.support import ENGLISH

TEXTS = [
    "Where is Oslo?",
    "Where is the bank of the river?",
    "My card broke. The bank sent a new card.",
    "Hi",
]


def instances(texts):
    return ENGLISH.encode(ENGLISH.parser.parse([(text, None) for text in texts]), {"static", "contextual"})


@pytest.mark.parametrize(("kind", "form"), [("sptk", "lct"), ("sptk", "grct"), ("csptk", "clct")])
@pytest.mark.parametrize("vectors", ["static", "contextual"])
def test_equals_the_literal_recursion(kind, form, vectors):
    config, given = TreeKernelConfig(kind=kind, tree=form, vectors=vectors, threshold=0), instances(TEXTS)
    kernel = LandmarkKernel.compile([config], given)
    trees = [build_tree(instance.parse, form) for instance in given]
    words = {
        t: unit(i.vectors[vectors] - kernel.arrays["0/centre"]) for t, i in zip(trees, given, strict=True)
    }

    def space(tree, position):
        return words[tree][position] if position < len(words[tree]) else None

    raw = np.array([[literal.kernel(a, b, config, space) for b in trees] for a in trees])
    np.testing.assert_allclose(kernel(given), raw / np.sqrt(np.outer(np.diag(raw), np.diag(raw))), atol=1e-5)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", ["sstk", "ptk"])
def test_the_compiled_forms_are_the_literal_ones(kind, form):
    arguments = [(TEXTS[1], Argument(frame="F", predicate=(6, 8), span=span)) for span in ((9, 24), (0, 12))]
    parses = ENGLISH.parser.parse([*((text, None) for text in TEXTS), *arguments])
    config, trees = TreeKernelConfig(kind=kind, tree=form), [build_tree(parse, form) for parse in parses]
    given = [(parse, np.zeros((len(parse.words) + 1, 1), np.float32)) for parse in parses]
    expected = [[literal.kernel(a, b, config, None) for b in trees] for a in trees]
    np.testing.assert_allclose(CompiledTrees.compile(given, config).values(given, False), expected, rtol=1e-5)


def test_a_sum_is_the_weighted_mean_of_its_terms():
    given = instances(TEXTS)
    terms = [TreeKernelConfig(kind="ptk", weight=3), VectorKernelConfig(kind="rbf")]
    tree, sentence = (LandmarkKernel.compile([term], given)(given) for term in terms)
    np.testing.assert_allclose(
        LandmarkKernel.compile(terms, given)(given), (3 * tree + sentence) / 4, atol=1e-6
    )


def test_a_word_has_one_static_vector_and_many_contextual_ones():
    river, money = instances(["the bank of the river", "the bank lends money"])
    np.testing.assert_array_equal(river.vectors["static"][1], money.vectors["static"][1])
    assert 0.2 < unit(river.vectors["contextual"][1]) @ unit(money.vectors["contextual"][1]) < 0.9


def test_words_beyond_the_encoders_window_have_vectors():
    (long,) = instances(["Zyxwv qwrtp " * 300 + "and at last a giraffe"])
    (short,) = instances(["and at last a giraffe"])
    assert np.linalg.norm(long.vectors["contextual"].astype(float), axis=1) == pytest.approx(1, abs=1e-2)
    likeness = unit(long.vectors["contextual"]) @ unit(short.vectors["contextual"][-1])
    assert likeness.argmax() == len(likeness) - 1
