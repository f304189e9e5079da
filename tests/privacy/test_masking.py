import json

import pytest

import likewise
from likewise import LikewiseError
from likewise.model.folder import STARTER, Model
from tests.support import ENGLISH, QUICK, files_with, questions, run

NAMED = [("Why did Margaret Okafor cancel her order?", "DESC"), ("Where does John Whitfield live?", "LOC")]


def texts_in(model):
    return {one.text for one in Model(model).landmarks}


def test_names_are_masked_in_training_and_in_teaching(tmp_path):
    model = likewise.train(questions(40) + NAMED, tmp_path / "m", config=QUICK, progress=False)
    likewise.teach([("When did Peter Lindqvist call?", "NUM")], model, out=tmp_path / "taught")
    assert {"Where does [name] live?", "When did [name] call?"} <= texts_in(tmp_path / "taught")
    assert not files_with(["okafor", "whitfield", "lindqvist"], tmp_path)
    assert likewise.withdraw(model, texts=NAMED[1][0], dry_run=True).withdrawn


def test_a_starter_quotes_its_public_examples_whole_and_masks_what_it_is_taught(starter):
    assert not [one for one in starter.explain("Who wrote Hamlet?").citations if "[" in one.text]
    assert [one.text for one in likewise.teach(NAMED[1:], STARTER, dry_run=True).added] == [
        "Where does [name] live?"
    ]


def test_a_model_keeps_its_patterns_and_exempt_words_for_teaching(tmp_path):
    own = {"mask_patterns": [r"\bzq-[a-z]+"], "mask_exempt": ["John Whitfield"]}
    model = likewise.train(questions(40) + NAMED, tmp_path / "m", config=QUICK, progress=False, **own)
    taught = likewise.teach([("Is zq-blue like John Whitfield?", "DESC")], model, dry_run=True)
    assert NAMED[1][0] in texts_in(model)
    assert [one.text for one in taught.added] == ["Is [masked] like John Whitfield?"]
    with pytest.raises(LikewiseError, match="regular expression"):
        likewise.train(NAMED, tmp_path / "bad", mask_patterns=["("], progress=False)


@pytest.mark.slow
def test_check_and_train_show_what_is_masked(tmp_path):
    rows = "".join(f'"{text}",{label}\n' for text, label in [*NAMED, ("Why is it late?", "DESC")])
    (data := tmp_path / "a.csv").write_text(f"text,label\n{rows}")
    assert json.loads(run("check", data, "--json").stdout)["names"] == 2
    trained = run("train", data, "--out", tmp_path / "m")
    for shown in (run("check", data).stdout, trained.stdout + trained.stderr):
        assert "Where does [name] live?" in shown


def test_a_masked_text_has_the_tree_of_its_original():
    texts = ["call Anna in Leeds now", "call [name] in [address] now"]
    original, masked = ENGLISH.parser.parse([(text, None) for text in texts])
    assert [word[2:4] for word in masked.words] == [word[2:4] for word in original.words]
    assert [masked.text[word.start : word.end] for word in masked.words] == texts[1].split()
    assert [word.lemma for word in masked.words] == texts[1].split()
