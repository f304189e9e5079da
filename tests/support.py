import csv
import io
import itertools
import logging
import os
import random
import re
import statistics
import subprocess
import sys
import zlib
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

import pytest

from likewise import cli
from likewise.audit import packing
from likewise.core.settings import Settings
from likewise.text.language import Language

ROOT = Path(__file__).parent.parent
ENGLISH = Language.default(None, Settings().cores)
COMMANDS = ROOT / "examples/commands.jsonl"
DESK = ROOT / "examples/desk.csv"
LIKEWISE = [sys.executable, "-m", "likewise"]
QUICK = {"gibberish": 0, "word_vectors": {"most_steps": 10}}  # a sparse model that need not be good


def missing(reason):
    """Skip for lack of a program or a capability, except in CI, which must have them all."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def run(*arguments, env=None):
    """A command in this process, which saves its imports. `spawn` is for what needs a process."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    log = logging.getLogger("likewise")
    with (
        redirect_stdout(out),
        redirect_stderr(err),
        patch.dict(os.environ, {name: str(value) for name, value in (env or {}).items()}),
        patch.object(log, "handlers", []),
        pytest.raises(SystemExit) as end,
    ):
        cli.run([*map(str, arguments)])
    log.setLevel(logging.NOTSET)
    printed = (stream.buffer.getvalue().decode() for stream in (out, err))
    return subprocess.CompletedProcess(arguments, end.value.code, *printed)


def spawn(*arguments, stdin=b"", env=None):
    done = subprocess.run(
        [*LIKEWISE, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env=os.environ | (env or {}),
        timeout=300,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done


def files_with(words, *folders):
    """The files in which any of these lower-case words stands, in any case."""
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in files if any(map(legible(path).__contains__, map(str.encode, words)))]


def legible(path):
    """A file's bytes in lower case, with what its compressed results hold, also the deleted ones."""
    raw, parts = path.read_bytes(), []
    for match in re.finditer(re.escape(packing.packed("")[:6]), raw):
        inflater, at = zlib.decompressobj(zdict=packing.DICTIONARY), match.start()
        with suppress(zlib.error):  # it may be cut off at any byte
            while not inflater.eof and at < len(raw):
                parts.append(inflater.decompress(raw[at : (at := at + 16)]))
    return b"".join([raw, *parts]).lower()


def own_cache(folder):
    """A cache folder with the real one's downloads, for a test that empties the training cache."""
    folder.mkdir(exist_ok=True)
    for part in set(Settings().cache_dir.glob("*/")) - {Settings().training_cache}:
        (folder / part.name).symlink_to(part)
    return folder


def questions(count):
    """A fixed sample of the starter model's (text, label) pairs."""
    lines = (ROOT / "starter/questions.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return [tuple(reversed(line.split("\t"))) for line in random.Random(0).sample(lines, count)]


def argument(text, frame, predicate, span):
    def offsets(part):
        return [text.index(part), text.index(part) + len(part)]

    return {
        "text": text,
        "argument": {"frame": frame, "predicate": offsets(predicate), "span": offsets(span)},
    }


def commands():
    """Generated robot commands, an example for each argument."""
    things = ["the mug", "my coat", "this plate", "a red book", "the soap"]
    places = ["the kitchen", "the sink", "the table", "my desk"]
    frames = [
        ("Bringing", ["bring", "carry"], "to", "Goal"),
        ("Placing", ["put", "place"], "on", "Goal"),
        ("Taking", ["grab", "take"], "from", "Source"),
    ]
    examples = []
    for (frame, verbs, preposition, role), thing, place in itertools.product(frames, things, places):
        for verb in verbs:
            text = f"{verb} {thing} {preposition} {place}"
            examples.append(argument(text, frame, verb, thing) | {"label": "Theme"})
            examples.append(argument(text, frame, verb, f"{preposition} {place}") | {"label": role})
    return examples


def command(text, *frames):
    """Each frame is its name, its predicate, and its arguments by role."""
    return {
        "text": text,
        "frames": [
            {
                "frame": name,
                "predicate": word,
                "arguments": [{"role": r, "span": s} for r, s in roles.items()],
            }
            for name, word, roles in frames
        ],
    }


def emails():
    """The tutorial's, as mappings with an id."""
    with (ROOT / "examples/emails.csv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file)
        return [{"id": r["Id"], "text": f"{r['Subject']}\n{r['Body']}", "label": r["Team"]} for r in rows]


def orders():
    """Generated (text, labels) pairs, with up to three labels or none."""
    wishes = {"cancel": ["cancel", "stop"], "change": ["change", "update"], "": ["tell me about"]}
    things = {"card": ["my card", "the debit card"], "loan": ["my loan", "the mortgage"]}
    pairs = [(text, []) for text in ("hello", "good morning", "hi there", "nice weather", "hello again")]
    for (wish, verbs), (thing, nouns), urgent in itertools.product(wishes.items(), things.items(), (0, 1)):
        for verb, noun in itertools.product(verbs, nouns):
            labels = [label for label in (wish, thing, "urgent" * urgent) if label]
            pairs.append((f"please {verb} {noun}{' at once, it is urgent' * urgent}", labels))
    return pairs


GERMAN = {
    "Wetter": ["Wird es morgen regnen?", "Wie warm ist es heute draußen?", "Scheint am Sonntag die Sonne?"],
    "Wecker": ["Wecke mich um sieben Uhr", "Stelle einen Wecker für morgen", "Ich muss früh aufstehen"],
}
CHINESE = {
    "天气": ["明天会下雨吗", "今天外面有多热", "星期天是晴天吗"],
    "闹钟": ["七点叫我起床", "设置明天的闹钟", "我需要早点起床"],
}


def pairs_of(*texts_by_label):
    return [(text, label) for own in texts_by_label for label, texts in own.items() for text in texts]


def assert_same_decision(a, b):
    """The same, as the contract defines it."""
    assert (a.text, a.label, a.labels, a.model) == (b.text, b.label, b.labels, b.model)
    for label in a.scores.keys() & b.scores.keys():
        assert a.scores[label] == pytest.approx(b.scores[label], abs=1e-4)
    assert a.explanation.text == b.explanation.text
    for side in ("supporting", "opposing", "evidence"):
        assert [c.landmark for c in getattr(a.explanation, side)] == [
            c.landmark for c in getattr(b.explanation, side)
        ]


# Another system's records that are no JSON objects, each with the code of its rejection.
NOT_OBJECTS = [
    (b'[{"subject": "Hi", "iban": "SECRET"}]', "invalid_request"),
    (b'"{\\"subject\\": \\"Hi\\", \\"iban\\": \\"SECRET\\"}"', "invalid_request"),
    (b'{"subject": "Hi", "iban": "SECRET', "invalid_json"),
    (b'{"subject": "Hi", "iban": SECRET}', "invalid_json"),
    (b'2024-03-01 INFO {"subject": "Hi", "iban": "SECRET"}', "invalid_json"),
    (b"<Ticket><Body>Hi</Body><Iban>SECRET</Iban></Ticket>", "invalid_json"),
    (b"ticket:\n  subject: Hi\n  iban: SECRET", "invalid_json"),
    (b"7,Where is my parcel?,SECRET", "invalid_json"),
    (b"subject=Hi&iban=SECRET", "invalid_json"),
    (b"\x04Hi\x0cSECRET", "invalid_json"),
    (b'{"subject": "Caf\xe9", "iban": "SECRET"}', "invalid_utf8"),
    (b"\0\0\0\0\x07\x04Hi\x0cSECRET", "avro_or_protobuf"),
]

# Each with the code of its rejection, or None for a decision.
AWKWARD = [
    (b"", "empty_text"),
    (b" \t ", "empty_text"),
    (b"?!...", "no_words"),
    ("😀😀".encode(), None),
    ("東京はどこですか".encode(), None),
    ("Где находится Осло?".encode(), None),
    ("\ufeff\u200b\0".encode(), "empty_text"),
    ("\u0301".encode(), None),
    (b"a\x00b [SEP] \x1b[2J", None),
    (b"caf\xe9", "invalid_utf8"),
    (b'{"text": ', "invalid_json"),
    (b'{"text": "\\ud800"}', "invalid_json"),
    (b'{"text": "a", "meta": {"x": NaN}}', "invalid_json"),
    (b'{"text": "a", "meta": {"x": 1e999}}', "invalid_request"),
    (b'{"text": "a", "meta": ' + b'{"a":' * 5000 + b"}", "invalid_json"),
    (b'{"text": 5}', "invalid_request"),
    (b'{"id": "no text"}', "invalid_request"),
    (b'{"text": "Why?", "style": "poetic"}', "invalid_request"),
    (b'{"text": "Why?", "model": "../nothing"}', "unknown_model"),
    (b'{"text": "Why?", "about": "NOTHING"}', "unknown_label"),
    (
        b'{"text": "Why?", "argument": {"frame": "F", "predicate": [0, 1], "span": [0, 1]}}',
        "invalid_argument",
    ),
    (b'{"text": "Why?", "id": 7, "meta": {"n": 123456789012345678901234567890}, "new": 1}', None),
    (b"word " * 4_001, "text_too_long"),
    (b"a " * 10_000, None),
    (b"x" * 270_000, "request_too_large"),
    (b"word " * 4_000, None),
    (b"<p></p>\n> only a quotation\n-- \n", None),
    (b"q" * 5_000, None),
]


def served(corpus, config, folder, seed=0):
    """Train on a corpus, and return the model."""
    from likewise.model.folder import Model
    from likewise.training.train import Training

    return Model(Training(corpus, config, Settings(), seed).run(folder))


def accuracy(model, corpus):
    from likewise.evaluation.cross_validation import are_right

    return statistics.mean(are_right(model, corpus.examples, Settings()))
