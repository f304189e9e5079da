import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from likewise import LikewiseError
from likewise.core.arrays import unit
from likewise.kernels import TreeKernel, WordSpace, parse_tree
from likewise.kernels import trees as compiled_trees
from likewise.kernels.config import TreeKernelConfig
from tests.kernels import literal
from tests.support import ROOT

KINDS = ["stk", "sstk", "ptk", "sptk", "csptk"]
WORDS = ["dog::n", "cat::n", "cow::n", "bark::v", "run::v"]
VECTORS = dict(zip(WORDS, unit(np.random.default_rng(0).normal(0.4, 1, (len(WORDS), 8))), strict=True))
SPACE = WordSpace(VECTORS)

words = st.sampled_from([*WORDS, "unseen::n"])
labels = st.one_of(
    st.sampled_from(["SYNT##a", "SYNT##b", "POS##a", "a"]),
    words.map("LEX##{}".format),
    st.builds("COMP##{}<{},{}>".format, st.sampled_from("rs"), words | st.just("*::*"), words),
)
trees = st.recursive(
    labels.map("({})".format),
    lambda below: st.builds(lambda l, cs: f"({l}{''.join(cs)})", labels, st.lists(below, max_size=5)),  # noqa: E741
    max_leaves=14,
)
parameters = st.fixed_dictionaries(
    {
        "lam": st.sampled_from([0.2, 0.4, 1.0]),
        "mu": st.sampled_from([0.4, 0.9]),
        "terminal_factor": st.sampled_from([0.2, 1.0, 5.0]),
        "threshold": st.sampled_from([0.0, 0.01, 0.3]),
        "sharpness": st.sampled_from([1, 2, 3]),
        "include_leaves": st.booleans(),
        "same_pos": st.booleans(),
        "smooth_lexical": st.booleans(),
        "composition": st.sampled_from(["sum", "product", "dilation"]),
    }
)


@pytest.mark.parametrize("kind", KINDS)
@given(rows=st.lists(trees, min_size=1, max_size=4), parameters=parameters)
def test_equals_the_literal_recursion(kind, rows, parameters):
    config, parsed = TreeKernelConfig(kind=kind, **parameters), [parse_tree(row) for row in rows]
    expected = [[literal.kernel(a, b, config, VECTORS) for b in parsed] for a in parsed]
    actual = TreeKernel(kind, SPACE, normalised=False, **parameters).gram(rows)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=25)
@given(rows=st.lists(trees, min_size=2, max_size=4), parameters=parameters)
def test_is_symmetric_and_normalised(kind, rows, parameters):
    raw = TreeKernel(kind, SPACE, normalised=False, **parameters).gram(rows)
    normalised = TreeKernel(kind, SPACE, **parameters).gram(rows)
    norms = np.sqrt(np.diag(raw))
    np.testing.assert_allclose(raw, raw.T, rtol=1e-5)
    np.testing.assert_allclose(np.diag(normalised), norms > 0, rtol=1e-5)
    np.testing.assert_allclose(normalised * np.outer(norms, norms), raw, rtol=1e-5)


@settings(max_examples=15)
@given(rows=st.lists(trees, min_size=3, max_size=8))
def test_blocks_change_nothing(rows):
    whole = TreeKernel("csptk", SPACE).gram(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiled_trees, "BLOCK_NODES", 5)
        patch.setattr(compiled_trees, "TEXT_BLOCK_NODES", 1)
        np.testing.assert_array_equal(TreeKernel("csptk", SPACE).gram(rows), whole)


@pytest.mark.kelp
def test_agrees_with_kelp(kelp_dir):
    names = {
        "terminalFactor": "terminal_factor",
        "includeLeaves": "include_leaves",
        "smoothLexical": "smooth_lexical",
    }
    space = WordSpace.read(kelp_dir / "wordspace.txt")
    rows = [json.loads(line) for line in (kelp_dir / "reference.jsonl").read_text().splitlines()]
    assert {row["kernel"] for row in rows} == set(KINDS)
    for row in rows:
        given = {names.get(name, name): value for name, value in row["params"].items()}
        kernel = TreeKernel(row["kernel"], space, normalised=False, **given)
        assert kernel(row["a"], row["b"]) == pytest.approx(row["value"], rel=1e-4), row


@pytest.mark.parametrize("kind", KINDS)
def test_very_deep_and_very_wide_trees(kind):
    deep = "".join(f"(n{i}" for i in range(5_000)) + ")" * 5_000
    wide = "(root" + "".join(f"(n{i})" for i in range(5_000)) + ")"
    assert str(parse_tree(deep)) == deep
    np.testing.assert_allclose(np.diag(TreeKernel(kind).gram([deep, wide])), 1, rtol=1e-5)


def test_a_wide_tree_has_a_normalised_sstk_and_none_exceeds_one():
    wide = (ROOT / "tests/data/cases/wide.tree").read_text()
    wider = "(list" + "".join(f"(item w{i})" for i in range(3_000)) + ")"
    small = ["(S (NP (N a)) (VP (V b) (NP (N a))))", "(S (NP (N c)) (VP (V b) (NP (N a))))", "(N)"]
    for options in ({}, {"include_leaves": False}):
        kernel = TreeKernel("sstk", **options)
        gram = kernel.gram([wide, wider, wide.replace("w0)", "x)"), *small])
        np.testing.assert_allclose(gram[3:, 3:], kernel.gram(small), rtol=1e-5)
        np.testing.assert_allclose([gram[0, 0], gram[1, 1], gram[0, 2]], [1, 1, 1 / 1.4], rtol=1e-5)
    trees = [f"(a{'(b c)' * n})" for n in range(40)]
    assert all(TreeKernel(kind).gram(trees).max() == 1 for kind in ("stk", "sstk", "ptk"))


def test_the_penn_treebanks_outer_brackets_are_passed_over():
    tree = parse_tree((ROOT / "tests/data/cases/treebank.tree").read_text())
    assert tree == parse_tree("(S (NP (NN rain)) (VP (VBZ falls)))")


def test_an_overflow_is_an_error_not_a_number():
    bushy = "(a" + "(a(a)(a))" * 300 + ")"
    with pytest.raises(LikewiseError, match="overflows"):
        TreeKernel("ptk", lam=1, mu=1)(bushy, bushy)


@pytest.mark.parametrize(
    "arguments", [{"kind": "tk"}, {"kind": "ptk", "mu": -1}, {"kind": "ptk", "tree": "lct"}]
)
def test_wrong_parameters_are_named(arguments):
    with pytest.raises(LikewiseError, match=list(arguments)[-1]):
        TreeKernel(**arguments)
