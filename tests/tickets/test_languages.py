import string
import tomllib

import numpy as np
import pytest

import likewise
from likewise import LikewiseError
from likewise.core.settings import Settings
from likewise.data.checks import check
from likewise.data.labelled import read_labelled
from likewise.data.languages import language_code
from likewise.data.reading import Reading
from likewise.model.folder import Model
from likewise.model.language import language_of
from likewise.model.templates import TRANSLATED, TRANSLATIONS, WORDINGS, check_template
from likewise.text import multilingual
from likewise.text.downloads import FLAT, encoder_files, parser_for
from likewise.text.language import Language
from likewise.text.parse import ROOT
from tests.support import CHINESE, GERMAN, QUICK, pairs_of, questions

MIXED = Language.default(None, Settings().cores, code="multi")


def test_german_and_chinese_are_parsed_and_explained_in_their_own_words(german_model, chinese_model):
    german = likewise.load(german_model).explain({"text": "Regnet es am Sonntag?", "trees": True})
    assert german.explanation.text.startswith('Ich ordne "Regnet es am Sonntag?" als Wetter ein, denn')
    assert german.tree[0].tag == "VVFIN"
    chinese = likewise.load(chinese_model).explain({"text": "八点叫我起床", "trees": True})
    assert chinese.explanation.text.startswith('我认为"八点叫我起床"属于“闹钟”')
    assert "起床" in [chinese.text[slice(*node.span)] for node in chinese.tree]


def test_models_of_all_other_languages_share_one_encoder(german_model, chinese_model):
    first, second = (language_of(Model(one), Settings()).encoder for one in (german_model, chinese_model))
    assert first is second


def test_one_model_serves_mixed_traffic_with_flat_trees(tmp_path, caplog):
    rows = pairs_of(GERMAN, dict(zip(GERMAN, CHINESE.values(), strict=True)))
    folder = likewise.train(rows, tmp_path / "m", config=QUICK, language="multi", progress=False)
    assert "form a flat tree" in caplog.text
    texts = ["明天是晴天吗", "Va-t-il pleuvoir demain ?", "Wecke mich früh"]
    assert [one.label for one in likewise.load(folder).explain(texts)] == ["Wetter", "Wetter", "Wecker"]


def test_a_flat_tree_has_a_root_for_each_sentence():
    (parse,) = MIXED.parser.parse([(text := "Il pleut. 明天下雨。カードです", None)])
    assert [(text[w.start : w.end], w.head) for w in parse.words] == [
        *[("Il", ROOT), ("pleut", 0), ("明天", ROOT), ("下雨", 2), ("カード", ROOT), ("です", 4)]
    ]


def test_an_installed_pipeline_is_used(tmp_path, monkeypatch):
    assert parser_for("eo") == FLAT
    (found := tmp_path / "eo_core_news_sm-3.8.1.dist-info").mkdir()
    (found / "METADATA").write_text("Name: eo_core_news_sm\nVersion: 3.8.1\n")
    (found / "entry_points.txt").write_text("[spacy_models]\neo_core_news_sm = eo_core_news_sm\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert parser_for("eo") == "eo_core_news_sm-3.8.1"


def test_the_multilingual_encoder_gives_the_published_models_vectors():
    import torch
    from transformers import AutoModel, AutoTokenizer

    from likewise.text.multilingual import ENCODER, REVISION

    texts = ["Größe 42 fehlt.", "我需要毛衣吗\uff1f", "Größe 43 fehlt."]
    tokenizer, model = (
        kind.from_pretrained(ENCODER, revision=REVISION) for kind in (AutoTokenizer, AutoModel)
    )
    parses = MIXED.parser.parse([(text, None) for text in texts])
    for text, parse, ours in zip(texts, parses, MIXED.encode(parses, {"sentence"}), strict=True):
        with torch.no_grad():
            theirs = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].sum(dim=0).numpy()
        assert ours.vectors["sentence"][0] @ theirs / np.linalg.norm(theirs) > 0.998
        assert (MIXED.encode([parse], {"sentence"})[0].vectors["sentence"] == ours.vectors["sentence"]).all()


@pytest.mark.parametrize(
    ("rows", "language", "advice"),
    [
        (pairs_of(CHINESE), "en", "Train with --language zh."),
        (
            pairs_of({"天气": ["下雨吗", "多热"], "闹钟": ["叫我起床", "闹钟"]}),
            "en",
            "Train with --language zh.",
        ),
        (pairs_of(GERMAN, CHINESE), "de", "Train with --language multi."),
        (questions(40), "de", "Train with --language en."),
        (pairs_of(GERMAN), "de", None),
        (pairs_of(GERMAN, CHINESE), "multi", None),
        (questions(40), "en", None),
    ],
)
def test_data_in_another_language_is_noticed(rows, language, advice):
    findings = check(read_labelled(rows, Reading()), Reading(), language)
    assert {one.code: one.advice for one in findings}.get("other_language") == advice


def test_a_language_code_may_have_a_region():
    assert list(map(language_code, ["de-CH", "DE", "zh_Hans_CN", "multi"])) == ["de", "de", "zh", "multi"]


@pytest.mark.parametrize("options", [{"language": "german"}, {"language": "de", "preset": "sparse-fast"}])
def test_what_cannot_work_is_refused(tmp_path, options):
    with pytest.raises(LikewiseError, match=r"language|English encoder"):
        likewise.train(pairs_of(GERMAN), tmp_path / "m", progress=False, **options)


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_translation_has_every_phrase_and_quotes_the_same_texts(language):
    def quoted(template):
        return {field for _, field, _, _ in string.Formatter().parse(template)} & {"input", "landmark", "id"}

    own = tomllib.loads((TRANSLATIONS / f"{language}.toml").read_text("utf-8"))
    assert {name: quoted(one) for name, one in own.items()} == {
        n: quoted(t) for n, t in WORDINGS["plain"].items()
    }
    for name, template in own.items():
        check_template(name, template)


def test_a_copy_of_the_english_encoder_is_not_used_for_german():
    settings = Settings(encoder_dir=encoder_files()[1].parent)
    assert Language.default(settings.encoder_dir, 1, code="de").encoder.checksums == multilingual.SHA256
