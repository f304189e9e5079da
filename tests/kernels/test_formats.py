import gzip
import math

import numpy as np
import pytest

from likewise import LikewiseError
from likewise.kernels import TreeKernel, WordSpace, linear_kernel, parse_tree, rbf_kernel


@pytest.mark.parametrize(
    "notation", ["(S(NN(dog))(V))", "(S (NN dog) (V))", " ( S\n\t( NN  ( dog ) )(V ) )\r\n"]
)
def test_spacing_does_not_matter(notation):
    assert str(parse_tree(notation)) == "(S(NN(dog))(V))"


def test_types_and_lexemes():
    tree = parse_tree("(COMP##num<1,000::c,,::,>(dog::n)(LEX##a##b::n)(LEX##::::)(plain))")
    assert [node.type for node in tree.nodes] == ["LEX", "LEX", "LEX", "NOTYPE", "COMP"]
    assert tree.lexemes == (("dog", "n"), ("a##b", "n"), (":", ":"), ("1,000", "c"), (",", ","))


@pytest.mark.parametrize(
    ("notation", "position"),
    [
        ("", 0),
        ("a", 0),
        ("(a(b)", 5),
        ("(a))", 3),
        ("(a)(b)", 3),
        ("(a())", 3),
        ("(a ((b)))", 4),
        ("(a(COMP##x))", 3),
    ],
)
def test_a_malformed_tree_gives_its_position(notation, position):
    with pytest.raises(LikewiseError, match=f"position {position}:"):
        parse_tree(notation)


@pytest.mark.parametrize(
    "content",
    [
        b"2 2\ndog::n\t0\t0\t3,0\ncat::n\t0\t0\t3,4\n",
        b"2 2\ndog 3 0 \ncat 3 4 \n",
        b"\xef\xbb\xbfdog::n 3 0\r\n\r\ncat::n\t3\t4\r\n",
        gzip.compress(b"dog 3 0\ncat 3 4\n", mtime=0),
    ],
)
def test_word_space_formats(tmp_path, content):
    (tmp_path / "space").write_bytes(content)
    space = WordSpace.read(tmp_path / "space")
    assert len(space) == 2
    assert TreeKernel("sptk", space)("(dog::n)", "(cat::n)") == pytest.approx(0.6)


@pytest.mark.parametrize("line", ["cat 1", "cat 1 x", "cat", "cat nan 1"])
def test_a_bad_vector_names_its_line(tmp_path, line):
    (tmp_path / "space").write_text(f"dog 3 0\n{line}\n")
    with pytest.raises(LikewiseError, match="line 2"):
        WordSpace.read(tmp_path / "space")


@pytest.mark.parametrize("rows", range(1, 7))
def test_vector_kernels(rows):
    rng = np.random.default_rng(rows)
    a, b = rng.normal(size=(rows, 37)), rng.normal(size=(5, 37))
    np.testing.assert_allclose(linear_kernel(a, b), a @ b.T, atol=1e-4)
    expected = [[math.exp(-0.02 * math.dist(x, y) ** 2) for y in b] for x in a]
    np.testing.assert_allclose(rbf_kernel(a, b, gamma=0.02), expected, rtol=1e-4)
