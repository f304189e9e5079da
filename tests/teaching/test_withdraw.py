import numpy as np
import pytest
import safetensors.numpy

import likewise
from likewise import LikewiseError
from likewise.model.files import LEXICON
from likewise.model.folder import STARTER, Model
from likewise.sparse.lexicon import count_features
from likewise.text.parse import Parse


def test_a_withdrawn_text_stands_nowhere_in_the_new_folder(mail_model, tmp_path):
    first, second, *others = Model(mail_model).landmarks
    change = likewise.withdraw(mail_model, ids=first.id, texts=second.text.upper(), out=tmp_path / "new")
    assert (change.withdrawn, Model(tmp_path / "new").landmarks) == ([first, second], others)
    stored = b"".join(file.read_bytes() for file in (tmp_path / "new").iterdir())
    for one in (first, second):
        assert max(one.text.splitlines(), key=len)[:40].encode() not in stored
    decision = likewise.load(tmp_path / "new").explain(others[0].text)
    assert decision.explanation.evidence[0].similarity == pytest.approx(1, abs=1e-3)


def test_the_lexicon_loses_the_words_of_a_withdrawn_text(german_model, tmp_path):
    likewise.withdraw(german_model, texts="Scheint am Sonntag die Sonne?", out=tmp_path / "new")

    def knows(folder, word):
        keys = safetensors.numpy.load(Model(folder).read(LEXICON))["keys"]
        return np.isin(count_features(Parse(word, ())).keys, keys).all()

    assert knows(german_model, "Sonntag")
    assert (knows(tmp_path / "new", "Sonntag"), knows(tmp_path / "new", "morgen")) == (False, True)


def test_a_text_is_found_unmasked_too(tmp_path):
    text = "Who answers at 555 123 4567?"
    likewise.teach([(text, "HUM")], STARTER, out=tmp_path / "m")
    (gone,) = likewise.withdraw(tmp_path / "m", texts=text, dry_run=True).withdrawn
    assert gone.text == "Who answers at [number]?"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Say which landmarks"),
        ({"ids": ["4711"], "labels": ["LOC"]}, "No landmark has the id '4711'"),
        ({"ids": ["jo@example.org"]}, "is masked in the model"),
        ({"texts": ["Is this there?"]}, "No landmark has the text"),
        ({"labels": ["loc"]}, "No landmark has the label"),
        ({"labels": ["ABBR", "DESC", "ENTY", "HUM", "LOC"]}, "at least two labels"),
    ],
)
def test_a_mistake_withdraws_nothing(tmp_path, options, cause):
    with pytest.raises(LikewiseError, match=cause):
        likewise.withdraw(STARTER, out=tmp_path / "new", **options)
    assert not (tmp_path / "new").exists()


def test_a_shared_id_is_refused_and_a_quotation_is_pointed_out(tmp_path, caplog):
    texts = ["Refund the blue lamp", "Any news? I asked you to refund the\nblue lamp.", "Why bake?"]
    rows = [{"id": id, "text": text, "label": "DESC"} for id, text in zip("122", texts, strict=True)]
    likewise.teach(rows, STARTER, out=tmp_path / "m")
    with pytest.raises(LikewiseError, match="2 different texts have the id '2'"):
        likewise.withdraw(tmp_path / "m", ids=2, dry_run=True)
    likewise.withdraw(tmp_path / "m", ids=1, dry_run=True)
    assert "its longest line: 1\nid 2" in caplog.text
