import likewise
from likewise.model.folder import Model
from tests.support import QUICK, files_with, questions, run

NAMED = [("Why did Margaret Okafor cancel her order?", "DESC"), ("Where does John Whitfield live?", "LOC")]


def test_names_are_masked_in_training_and_in_teaching(tmp_path):
    model = likewise.train(
        questions(40) + NAMED, tmp_path / "m", config=QUICK, mask_names=True, progress=False
    )
    likewise.teach([("When did Peter Lindqvist call?", "NUM")], model, out=tmp_path / "taught")
    texts = [one.text for one in Model(tmp_path / "taught").landmarks]
    assert {"Where does [name] live?", "When did [name] call?"} <= set(texts)
    assert not files_with(["okafor", "whitfield", "lindqvist"], tmp_path)
    assert likewise.withdraw(model, texts=NAMED[1][0], dry_run=True).withdrawn


def test_check_advises_masking_only_where_it_finds_names(tmp_path):
    for rows, advised in ((NAMED, True), ([("Why is it late?", "DESC"), ("Where is it?", "LOC")], False)):
        (tmp_path / "a.csv").write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in rows))
        assert ("--mask-names" in run("check", tmp_path / "a.csv").stdout) == advised
