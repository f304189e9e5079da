"""The words that carry a similarity."""

import numpy as np
import pytest

import likewise
from likewise.core.settings import Settings
from likewise.model.folder import Model
from likewise.model.language import language_of
from likewise.sparse.comparer import SparseComparer
from likewise.sparse.division import divide
from likewise.sparse.lexicon import count_features, tf_idf
from likewise.sparse.network import ENCODED
from tests.support import ROOT

EMAIL = (ROOT / "examples/email.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("text", [EMAIL, "Refund\n<p>Caf&eacute; <b>bill</b>ed \uff34WICE, didn't it</p>"])
def test_the_parts_add_up_to_the_similarity(mail_model, text):
    """But for what belongs to no word, which is worked out here on its own."""
    language = language_of(model := Model(mail_model), Settings())
    comparer = SparseComparer(model, language, SparseComparer.compile(model, 1))
    (encoded,) = language.encode(parses := language.parser.parse([(text, None)], language.scope), ENCODED)
    (instance,), lexicon = comparer.encode(parses), comparer._lexicon
    (found,), (terms,) = comparer.kernel.neighbours_and_terms([instance], [model.allowed(None)], [None])
    topic = instance.vectors["sentence"][0].astype(float)
    wordless = topic - (encoded.vectors["contextual"] * encoded.vectors["sizes"]).sum(axis=0)
    places, values = tf_idf(count_features(instance.parse, lexicon.subject[0]), lexicon.keys, lexicon.idf)
    entries = values @ lexicon.weights[places] + topic @ lexicon.topic_weights + lexicon.bias
    whole = np.append(entries.clip(0), max(0, 1 - entries.clip(0).sum()))
    rest = np.append((wordless @ lexicon.topic_weights + lexicon.bias) * (entries > 0), whole[-1])
    left_over = terms.topics @ wordless + terms.profiles @ rest / np.linalg.norm(whole)
    parts = divide(instance, encoded, terms, lexicon).parts.sum(axis=1)
    assert parts + left_over == pytest.approx(found.similarities, abs=2e-3)
    assert np.linalg.norm(wordless) < 0.7


def test_a_long_message_is_explained_by_its_telling_words(mail_model):
    why = likewise.load(mail_model).explain(EMAIL).explanation
    first = why.supporting[0]
    assert {"charged", "twice", "payment"} & set(" ".join(one.text for one in first.words[:3]).split())
    assert all(EMAIL[slice(*span)].lower() == one.text.lower() for one in first.words for span in one.spans)
    assert sum(one.contribution for one in first.words) > 0.2 * first.similarity
    assert f'The words that count most are "{first.words[0].text}"' in why.text


def test_only_words_that_belong_together_are_paired(starter):
    texts = ["Which firm makes the Walkman?", "Name the team that won in Lisbon."]
    citations = [cited for one in starter.explain(texts) for cited in one.citations]
    pairs = {(one.word.lower(), one.landmark_word.lower()) for cited in citations for one in cited.matches}
    assert ("firm", "company") in pairs and not {("name", "which"), ("that", "has")} & pairs


def test_id_is_one_word(starter):
    decision = starter.explain({"text": "What is my order id?", "trees": True})
    assert [decision.text[slice(*node.span)] for node in decision.tree][-1] == "id"
