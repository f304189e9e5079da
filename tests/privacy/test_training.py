"""What a model, the cache and a report may hold."""

import json

import numpy as np
import pytest

import likewise
from likewise import LikewiseError
from likewise.core.messages import MAX_COMMAND_TOKENS
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.labelled import read_examples
from likewise.data.reading import Reading
from likewise.model.folder import STARTER, Model
from likewise.model.presets import read_config
from likewise.model.redaction import for_training
from likewise.privacy.marks import Mark
from likewise.text.language import Language
from likewise.text.parser import Parser
from likewise.training import corpus
from likewise.training.cache import FILE, Cache, Entry, key_of
from tests.support import ENGLISH, argument, questions, run

QUICK = {"config": {"gibberish": 0}, "progress": False}
SECRETS = [f"Is zanzibarite {what} safe?" for what in ("dust", "powder", "ore", "sand", "paste", "glass")]
ROWS = [{"id": f"q{n}", "text": text, "label": label} for n, (text, label) in enumerate(questions(60))]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LIKEWISE_TRAINING_CACHE_MB", "100")
    return tmp_path / "cache/training" / FILE


def content(*files):
    return b"".join(file.read_bytes() for file in files).lower()


def test_masking_moves_an_arguments_spans():
    request = argument("at a@b.org call 555 010 4477 now", "F", "call", "010 4477 now")
    (example,) = for_training(read_examples([request | {"label": "a"}]), read_config())
    text, moved = example.stored.text, example.stored.argument
    assert (text[slice(*moved.predicate)], text[slice(*moved.span)]) == ("call", "[number] now")


def test_private_rows_teach_but_stand_nowhere(tmp_path, cache, caplog):
    public = [{"text": text, "label": "RISK"} for text in SECRETS]
    likewise.train(ROWS + public, tmp_path / "before", **QUICK)
    assert b"zanzibarite" in content(cache)

    private = [row | {"private": True} for row in public]
    folder = likewise.train(ROWS + private, tmp_path / "after", preset="accurate", **QUICK)
    assert b"zanzibarite" not in content(cache, *folder.iterdir())
    assert "nothing to quote" in caplog.text
    taught, other = likewise.load(folder).explain(["Is zanzibarite rock safe?", ROWS[0]["text"]])
    assert (taught.label, taught.explanation.supporting) == ("RISK", [])
    cited = other.explanation.supporting[0]
    assert {"id": cited.id, "text": cited.text, "label": cited.label} in ROWS

    wrong = [row | {"label": "LOC"} for row in private]
    (tmp_path / "test.json").write_text(json.dumps(wrong + ROWS[:3]))
    run("evaluate", tmp_path / "test.json", "--model", folder, "--report", tmp_path / "r.html")
    compared = run("compare", folder, STARTER, "--input", tmp_path / "test.json")
    for shown in ((tmp_path / "r.html").read_text(), compared.stdout):
        assert "may not be quoted" in shown
        assert "zanzibarite" not in shown


@pytest.mark.slow
def test_a_hash_alone_keeps_its_text_out_of_models_the_cache_and_reports(tmp_path, cache):
    def written(name, rows):
        (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
        return tmp_path / name

    secrets = [
        *SECRETS,
        *(f"Is the zanzibarite hotline {where} 555 010 4477?" for where in ("at", "on", "by")),
    ]
    data = written("data.jsonl", ROWS + [{"text": text, "label": "RISK"} for text in secrets])
    hashes = [{"private": True, "private_hash": str(Mark.of(text))} for text in secrets]
    marks = written("marks.jsonl", hashes)
    old = likewise.train(data, tmp_path / "old", **QUICK)
    assert b"zanzibarite" in content(cache)
    new = likewise.train([marks, data], tmp_path / "new", incomplete="stop", preset="accurate", **QUICK)
    assert b"zanzibarite" not in content(cache, *new.iterdir())
    assert json.loads(run("check", data, marks, "--json").stdout)["unquotable"] == len(secrets)

    # The old model still cites the marked texts, also for one that is not marked.
    asked = [{"text": text, "label": "LOC"} for text in (secrets[-1], "Is that dust safe?")]
    test = written("test.jsonl", [*hashes, *asked])
    run("evaluate", test, "--model", old, "--report", tmp_path / "r.html")
    compared = run("compare", old, STARTER, "--input", test, "--incomplete", "stop")
    assert "change: 2 of 2" in compared.stdout
    for shown in ((tmp_path / "r.html").read_text(), compared.stdout):
        assert "may not be quoted" in shown
        assert "zanzibarite" not in shown


def test_nothing_to_quote_at_all_is_refused(tmp_path):
    with pytest.raises(LikewiseError, match=r"[Nn]o example .*may be quoted"):
        likewise.train([row | {"quotable": "no"} for row in ROWS], tmp_path / "m", **QUICK)


@pytest.mark.parametrize("preset", ["sparse", "accurate"])
@pytest.mark.slow
def test_a_landmark_is_masked_before_it_is_parsed_and_encoded(tmp_path, cache, preset):
    def trained(name, contact, **options):
        rows = [*ROWS, {"text": f"Who answers at {contact}?", "label": "HUM"}]
        return Model(likewise.train(rows, tmp_path / name, preset=preset, **QUICK, **options))

    models = [trained("a", "quincy@example.org or 555 010 4477"), trained("b", "[email] or [number]")]
    assert not any(word in content(cache, *models[0].folder.iterdir()) for word in (b"quincy", b"010 4477"))
    a, b = (next(i for i in m.read_instances() if "Who answers" in i.parse.text) for m in models)
    assert a.parse == b.parse
    np.testing.assert_array_equal(a.vectors["sentence"], b.vectors["sentence"])
    assert b"quincy" in content(*trained("c", "quincy@example.org", mask=False).folder.iterdir())


@pytest.mark.parametrize("preset", ["sparse", "accurate"])
@pytest.mark.slow
def test_retraining_computes_only_what_changed_and_gives_the_same_model(tmp_path, cache, monkeypatch, preset):
    options = QUICK | {"preset": preset, "mask": False}
    rows, seen = [*ROWS[1:], {"text": "Where is my parcel?", "label": "LOC"}], []
    likewise.train(ROWS, tmp_path / "first", **options)
    with monkeypatch.context() as spying:
        parse, encode = Parser.parse, Language.encode
        spying.setattr(
            Parser, "parse", lambda self, new, *a: seen.extend(t for t, _ in new) or parse(self, new, *a)
        )
        spying.setattr(
            Language,
            "encode",
            lambda self, new, *a: seen.extend(p.text for p in new) or encode(self, new, *a),
        )
        warm = Model(likewise.train(rows, tmp_path / "warm", **options))
    assert seen == ["Where is my parcel?"] * 2
    cache.write_bytes(b"damaged" * 1_000)
    assert Model(likewise.train(rows, tmp_path / "cold", **options)).ref.id == warm.ref.id


def test_a_row_that_was_cut_is_not_cached_since_a_later_mark_would_miss_it(cache):
    rows = [("Where is Oslo?", "a"), ("Is zanzibarite safe? " * 1_000, "b")]
    corpus.Corpus.analyse(read_examples(rows), read_config(), Settings(), Progress(shown=False))
    assert b"oslo" in content(cache) and b"zanzibarite" not in content(cache)


def test_the_cache_is_bounded(tmp_path, cache, monkeypatch):
    monkeypatch.setenv("LIKEWISE_TRAINING_CACHE_MB", "1")
    for start in range(0, 900, 150):  # they come to 7 MB
        examples = read_examples(questions(900)[start : start + 150])
        corpus.Corpus(ENGLISH, Cache(Settings())).alike(examples, read_config())
        assert 0.7e6 < cache.stat().st_size <= 1e6


def test_a_lower_limit_shrinks_the_cache_and_keeps_the_newest(cache, monkeypatch):
    keys, value = [key_of(n) for n in range(500)], bytes(10_000)
    Cache(Settings()).put(Entry(key, value) for key in keys[:-1])
    monkeypatch.setenv("LIKEWISE_TRAINING_CACHE_MB", "1")
    Cache(Settings()).put([Entry(keys[-1], value)])
    assert cache.stat().st_size <= 1e6
    assert Cache(Settings()).get([keys[0], *keys[-50:]]) == [None, *[value] * 50]


def test_the_cache_lets_no_text_past_another_models_limit(cache):
    def kept(preset, row, **reading):
        examples = read_examples([row], Reading(**reading))
        return corpus.Corpus.analyse(examples, read_config(preset), Settings(), Progress(shown=False)).texts

    text = "go" + " far" * MAX_COMMAND_TOKENS
    assert kept("paper", {"text": text, "label": "Motion"}) == [text]
    assert kept("sparse-commands", {"text": text, "frames": []}, task="commands") == []


def test_the_cache_of_an_earlier_release_is_deleted(cache):
    cache.parent.mkdir()
    (old := cache.with_name("cache-1.sqlite3")).write_text("zanzibarite")
    Cache(Settings()).put([Entry(b"key", b"value")])
    assert (old.exists(), Cache(Settings()).get([b"key"])) == (False, [b"value"])


def test_the_cache_keeps_no_copy_of_a_row_that_moved_before_it_was_forgotten(tmp_path):
    cache, random = (
        Cache(settings := Settings(cache_dir=tmp_path, training_cache_mb=9)),
        np.random.default_rng(0),
    )
    sizes = random.integers(1, 200, 2_000).tolist()
    cache.put(Entry(key_of(n), f"<{n}>".encode() * size, f"{n:08x}") for n, size in enumerate(sizes))
    gone = random.permutation(len(sizes))[:1_500].tolist()
    cache.forget([f"{n:08x}" for n in gone])
    left = (settings.training_cache / FILE).read_bytes()
    assert [n for n in range(len(sizes)) if f"<{n}>".encode() in left] == sorted(
        set(range(len(sizes))) - {*gone}
    )
