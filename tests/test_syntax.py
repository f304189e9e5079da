import itertools

import numpy as np
import onnx
import pytest
import spacy

from likewise.core.messages import Argument
from likewise.text.downloads import parser_folder
from likewise.text.parse import ROOT, Parse, Word
from likewise.text.parser import Parser
from likewise.text.pipelines import PRODUCT, load_pipeline
from tests.kernels.forms import build_tree
from tests.support import ENGLISH, questions

DOGS_BARK = Parse(
    "Dogs bark", (Word("dog", "NNS", "nsubj", 1, 0, 4), Word("bark", "VBP", "root", ROOT, 5, 9))
)
DOG, BARK = "COMP##nsubj<bark::v,dog::n>", "COMP##root<*::*,bark::v>"


def parse(text, argument=None):
    return ENGLISH.parser.parse([(text, argument)])[0]


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("grct", "(SYNT##root(SYNT##nsubj(POS##NNS(LEX##dog::n)))(POS##VBP(LEX##bark::v)))"),
        ("lct", "(LEX##bark::v(LEX##dog::n(POS##NNS)(SYNT##nsubj))(POS##VBP)(SYNT##root))"),
        ("loct", "(LEX##bark::v(LEX##dog::n))"),
        ("cgrct", f"({BARK}({DOG}(POS##NNS(LEX##dog::n)))(POS##VBP(LEX##bark::v)))"),
        ("clct", f"({BARK}({DOG}(POS##NNS)(SYNT##nsubj)(LEX##dog::n))(POS##VBP)(SYNT##root)(LEX##bark::v))"),
    ],
)
def test_forms(form, expected):
    assert str(build_tree(DOGS_BARK, form)) == expected


def test_dependents_keep_their_sides_and_order():
    tree = str(build_tree(parse("The old cat ate fish."), "grct"))
    positions = [tree.index(f"LEX##{lemma}::") for lemma in ("the", "old", "cat", "eat", "fish")]
    assert positions == sorted(positions)
    assert "punct" not in tree


def test_every_sentence_counts():
    tree = build_tree(parse("I lost my card. Please send a new one."), "loct")
    assert str(tree).startswith("(LEX##lose::v")
    assert ")(LEX##send::v" in str(tree)
    assert len(tree.nodes) == 9


def test_white_space_changes_only_the_offsets():
    text = "  Where 😀\r\n isn't\tOslo? "
    plain, spaced = parse("Where 😀 isn't Oslo?"), parse(text)
    assert [word[:4] for word in spaced.words] == [word[:4] for word in plain.words]
    assert [text[word.start : word.end] for word in spaced.words] == ["Where", "😀", "is", "n't", "Oslo"]


def test_an_arguments_tree_holds_its_words_even_where_they_are_no_subtree():
    text = "take the mug to the sink"
    tree = build_tree(parse(text, Argument(frame="F", predicate=(0, 4), span=(9, 15))), "loct")
    assert sorted(node.text for node in tree.nodes) == ["mug::n", "to::i"]


def test_the_parser_forgets_old_words_and_parses_the_same(monkeypatch):
    monkeypatch.setattr("likewise.text.parser.NEW_STRINGS", 50)
    parser, question = Parser(parser_folder()), [("Where did the geese go?", None)]
    before = parser.parse(question)
    parser.parse([(" ".join(f"zq{number}" for number in range(100)), None)])
    assert "zq7" in parser._nlp.vocab.strings
    assert parser.parse(question) == before
    assert "zq7" not in parser._nlp.vocab.strings


PHRASES = [
    "Let's go, y'all! I ain't gonna wait, and there's nothing you gotta do.",
    "C'mon, let",  # whose end must not join the beginning of the next
    "'s the best cards -- they were worse ... !",
    "Hi",
]


def test_parses_are_those_of_spacys_whole_pipeline():
    texts, plain = PHRASES + [text for text, _ in questions(300)], spacy.load(parser_folder())
    parser = Parser(parser_folder())
    for _ in ("worked out", "remembered"):
        for own, doc in zip(parser.parse([(text, None) for text in texts]), plain.pipe(texts), strict=True):
            kept = [token for token in doc if not (token.is_punct and token.dep_ == "punct")]
            heads = [next((kept.index(one) for one in t.ancestors if one in kept), ROOT) for t in kept]
            expected = [(t.lemma_.lower(), t.tag_, head, t.idx) for t, head in zip(kept, heads, strict=True)]
            assert [(w.lemma, w.tag, w.head, w.start) for w in own.words] == expected


def test_the_shipped_product_is_made_from_this_source():
    source = """
        <ir_version: 9, opset_import: ["": 18]>
        product (float[n, d] x, float[m, d] y) => (float[n, m] z) { z = Gemm <transB = 1> (x, y) }
    """
    assert onnx.printer.to_text(onnx.load(PRODUCT)) == onnx.printer.to_text(onnx.parser.parse_model(source))


def test_spacy_computes_the_same_bits_alone_and_in_a_batch():
    nlp, texts = load_pipeline(parser_folder(), Parser.unused), PHRASES + [text for text, _ in questions(50)]
    for text, together in zip(texts, nlp.pipe(texts), strict=True):
        np.testing.assert_array_equal(nlp(text).tensor, together.tensor)


def test_the_words_within_a_span_are_those_that_overlap_it():
    own = parse("Well, don't  go!")
    for start, end in itertools.combinations(range(len(own.text) + 1), 2):
        assert own.within((start, end)) == [
            i for i, w in enumerate(own.words) if w.start < end and start < w.end
        ]
