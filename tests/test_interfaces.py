"""A second language and a second network, served beside the first by the same stages."""

import json
import shutil

import numpy as np
import pytest
import spacy
from likewise.network import NETWORKS

import likewise
from likewise import LikewiseError
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.labelled import read_examples
from likewise.model.catalogue import Catalogue
from likewise.model.files import Network
from likewise.model.folder import DENSE_STARTER, STARTER, Model
from likewise.model.language import language_of
from likewise.model.manifest import Manifest
from likewise.model.presets import read_config
from likewise.pipeline.explainer import ExplainerStage
from likewise.pipeline.inference import InferenceStage
from likewise.pipeline.jobs import Received
from likewise.pipeline.kernel import KernelStage
from likewise.pipeline.parser import ParserStage
from likewise.text.downloads import PARSER, encoder_files, parser_folder
from likewise.text.encoder import Encoder, load_encoder
from likewise.text.language import Language
from likewise.training.corpus import Corpus
from likewise.training.learn import learn
from likewise.training.train import save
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
    config = read_config(config={"gibberish": 0, "network": {"epochs": 5}})
    with monkeypatch.context() as installed:
        installed.syspath_prepend(tmp_path)
        corpus = Corpus.analyse(read_examples(questions(40)), config, quiet, language)
    save(learn(corpus, config, 0, quiet), tmp_path / "other", None, 0, 40)
    other = Model(tmp_path / "other")
    catalogue, settings = Catalogue([Model(STARTER), other]), Settings(encoder_dir=tmp_path, threads=1)
    with pytest.raises(LikewiseError, match="LIKEWISE_ENCODER_DIR"):
        KernelStage(catalogue)

    text = other.landmarks[0].text
    requests = [{"text": text, "model": name, "trees": True} for name in ("other", "questions")]
    jobs = ParserStage(catalogue)([Received("1", json.dumps(one).encode(), None) for one in requests])
    compared = KernelStage(catalogue, settings=settings)(jobs)
    theirs, ours = ExplainerStage(catalogue)(InferenceStage(catalogue)(compared))
    assert compared[0].c[0] == pytest.approx(1, abs=1e-4)  # only with its own parser and encoder
    assert {node.tag for node in theirs.tree} == {"XX"} != {node.tag for node in ours.tree}
    assert_same_decision(ours, starter.explain(text))


def test_an_encoder_given_as_bytes_is_saved_with_its_model(tmp_path):
    network, tokenizer = encoder_files()
    encoder, quiet = (
        Encoder("own", network.read_bytes(), tokenizer.read_bytes() + b"\n", 1),
        Progress(shown=False),
    )
    config, language = (
        read_config(config={"gibberish": 0, "network": {"epochs": 1}}),
        Language(PARSER, lambda: encoder),
    )
    corpus = Corpus.analyse(read_examples(questions(20)), config, quiet, language)
    save(learn(corpus, config, 0, quiet), tmp_path / "own", None, 0, 20)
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
        ({"network": "quantum"}, "Upgrade Likewise"),
    ],
)
def test_a_part_that_is_not_here_is_named(tmp_path, change, cause):
    with pytest.raises(LikewiseError, match=cause):
        likewise.load(starter_with(tmp_path / "m", **change))


def test_another_network_over_all_landmarks_is_one_class(tmp_path, monkeypatch):
    starter = Model(DENSE_STARTER)
    votes = np.eye(len(starter.labels))[starter.landmark_classes]

    class Vote(Network):
        def scores(self, threads):
            return lambda c: 50 * c**8 @ votes

        def relevance(self):
            return lambda c, start: 50 * c**8 * (start @ votes.T)

        def relative_relevance(self):
            return lambda c, usual, start: 50 * (c**8 - usual**8) * (start @ votes.T)

    monkeypatch.setitem(NETWORKS, "vote", Vote)
    landmark = starter.landmarks[3]
    for ranking in ("analogy", "paper"):
        classifier = likewise.load(
            starter_with(tmp_path / ranking, network="vote"), explanation={"ranking": ranking}
        )
        (cited,) = classifier.explain(landmark.text, style="basic").explanation.supporting
        assert (cited.text, cited.relevance) == (landmark.text, pytest.approx(50, rel=0.01))


def test_a_dense_models_manifest_has_no_new_field_to_change_its_id(paper_model):
    assert "network" not in json.loads((paper_model / "manifest.json").read_bytes())
    assert Model(paper_model).manifest.network == "dense"
