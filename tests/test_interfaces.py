"""A second language, served beside the first by the same stages."""

import json
import shutil
from pkgutil import resolve_name

import pytest
import spacy

import likewise
from likewise import LikewiseError
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.labelled import read_examples
from likewise.model.catalogue import Catalogue
from likewise.model.folder import DENSE_STARTER, STARTER, Model
from likewise.model.language import language_of
from likewise.model.manifest import Manifest
from likewise.model.presets import read_config
from likewise.pipeline.explainer import ExplainerStage
from likewise.pipeline.inference import InferenceStage
from likewise.pipeline.jobs import Received
from likewise.pipeline.kernel import KernelStage
from likewise.pipeline.kinds import KINDS
from likewise.pipeline.parser import ParserStage
from likewise.text.downloads import PARSER, encoder_files, parser_folder
from likewise.text.encoder import Encoder, load_encoder
from likewise.text.language import Language
from likewise.training.corpus import Corpus
from likewise.training.learn import learn
from likewise.training.saving import save
from tests.support import assert_same_decision, questions


def another_language(folder):
    """The real parser with a rule that tags every word alike, and the real encoder made to keep case."""
    pipeline = spacy.load(parser_folder())
    pipeline.get_pipe("attribute_ruler").add([[{}]], {"TAG": "XX"})
    (package := folder / "xx_other").mkdir()
    (package / "__init__.py").touch()
    pipeline.to_disk(package / "xx_other-1.0")
    network, tokenizer = encoder_files()
    (folder / "model.onnx").symlink_to(network)
    cased = json.loads(tokenizer.read_bytes())
    cased["normalizer"]["lowercase"] = False
    (folder / "tokenizer.json").write_text(json.dumps(cased))
    return Language("xx_other-1.0", lambda: load_encoder(folder, 1))


def test_models_of_two_languages_share_a_batch(tmp_path, monkeypatch, starter):
    language, quiet = another_language(tmp_path), Progress(shown=False)
    config = read_config("accurate", {"gibberish": 0, "network": {"epochs": 5}})
    with monkeypatch.context() as installed:
        installed.syspath_prepend(tmp_path)
        corpus = Corpus.analyse(read_examples(questions(40)), config, Settings(), quiet, language)
    save(learn(corpus, config, 0, quiet), tmp_path / "other", None, 0, corpus)
    other = Model(tmp_path / "other")
    catalogue, settings = Catalogue([Model(STARTER), other]), Settings(encoder_dir=tmp_path, threads=1)
    with pytest.raises(LikewiseError, match="LIKEWISE_ENCODER_DIR"):
        KernelStage(catalogue, Settings())

    text = other.landmarks[0].text
    requests = [{"text": text, "model": name, "trees": True} for name in ("other", "questions")]
    jobs = ParserStage(catalogue, Settings())(
        [Received("1", json.dumps(one).encode(), None) for one in requests]
    )
    compared = KernelStage(catalogue, settings=settings)(jobs)
    theirs, ours = ExplainerStage(catalogue, Settings())(InferenceStage(catalogue, Settings())(compared))
    assert compared[0].values.similarities[0] == pytest.approx(
        1, abs=1e-4
    )  # only with its own parser and encoder
    assert {node.tag for node in theirs.tree} == {"XX"} != {node.tag for node in ours.tree}
    assert_same_decision(ours, starter.explain(text))


def test_an_encoder_given_as_bytes_is_saved_with_its_model(tmp_path):
    network, tokenizer = encoder_files()
    encoder, quiet = (
        Encoder("own", network.read_bytes(), tokenizer.read_bytes() + b"\n", 1),
        Progress(shown=False),
    )
    config, language = (
        read_config("accurate", {"gibberish": 0, "network": {"epochs": 1}}),
        Language(PARSER, lambda: encoder),
    )
    corpus = Corpus.analyse(read_examples(questions(20)), config, Settings(), quiet, language)
    save(learn(corpus, config, 0, quiet), tmp_path / "own", None, 0, corpus)
    assert language_of(Model(tmp_path / "own"), Settings()).encoder.checksums == encoder.checksums


def starter_with(folder, **changes):
    shutil.copytree(DENSE_STARTER, folder)
    Manifest.read(folder).model_copy(update=changes).write(folder)
    return folder


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"parser": "xx_absent-1.0"}, "Install that spaCy package"),
        ({"parser": "os.path-1"}, "Install that spaCy package"),
    ],
)
def test_a_part_that_is_not_here_is_named(tmp_path, change, cause):
    with pytest.raises(LikewiseError, match=cause):
        likewise.load(starter_with(tmp_path / "m", **change))


@pytest.mark.parametrize("name", sorted({name for kind in KINDS.values() for name in kind}))
def test_every_part_in_the_table_exists(name):
    assert callable(resolve_name(f"likewise.{name}"))


def test_a_manifest_and_a_decision_state_the_task(paper_model, several_model):
    for folder, kind in ((paper_model, ("dense", "label")), (several_model, ("sparse", "labels"))):
        manifest = json.loads((folder / "manifest.json").read_bytes())
        assert (manifest["network"], manifest["task"]) == kind
        assert likewise.load(folder).explain("Where is it?").task == kind[1]
