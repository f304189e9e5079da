"""Whatever a file holds, reading it ends in examples or a LikewiseError, soon and in little memory."""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from likewise import LikewiseError
from likewise.data.labelled import read_labelled
from likewise.data.reading import Reading
from likewise.data.requests import RequestTable
from likewise.kernels.brackets import parse_tree
from tests.support import ROOT

CASES = Path(__file__).with_name("cases")
SIGNS = [
    *(bytes([one]) for one in b'[]{}()",\\#:;|\t\n\0\xff -'),
    b"__label__",
    b"null",
    b"\\ud800",
    b"1e999",
    b"&a ",
    b"*a",
]
KEYS = (
    "text",
    "label",
    "examples",
    "answer",
    "a.b",
    "a",
    "",
    "name",
    "argument",
    "columns",
    "data",
    "0",
    "private",
)
LEAVES = "Why is it so late?", "a", "", "[a, b]", '{"a": 1}', "reject", 0, 1, 0.7, -1, 1e300, None, True
OPTIONS = {}, {}, {"several_labels": "keep"}, {"text_column": "a", "label_column": "a.b"}, {"records": "data"}
SECONDS, BYTES = 300, 2 * 2**30  # of processor time and of data, for all the rounds: caps, and not speeds


def damaged(rng, content):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(content) + 1)
        piece = rng.choice([*SIGNS, content[start : start + rng.randrange(40)]])
        content[start : start + rng.choice((0, 1, 30))] = piece * rng.choice((0, 1, 1, 1, 2, 3_000))
    return bytes(content)


def value(rng, depth):
    if not depth or rng.random() < 0.3:
        return rng.choice(LEAVES)
    parts = [value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return parts if rng.random() < 0.4 else dict(zip(rng.sample(KEYS, 4), parts, strict=False))


def fuzz(folder, rounds):
    files = sorted(path for path in CASES.rglob("*.*"))
    seeds = [(path.suffix, path.read_bytes()) for path in files]
    seeds += [(".klp", b"A |BS:q| Why? |ES|\nB |BS:q| Who? |ES|\n"), (".label", b"A:a Why?\nB:b Who?\n")]
    for number in range(rounds):
        suffix, content = (rng := random.Random(number)).choice(seeds)
        content = damaged(rng, content)
        if number % 2:
            suffix, content = ".json", json.dumps(rng.choice([value(rng, 5), [value(rng, 3)] * 5])).encode()
        (path := folder / f"a{suffix}").write_bytes(content)
        reading = Reading(**rng.choice(OPTIONS))
        print(number, file=sys.stderr)
        with suppress(LikewiseError):
            assert all(one.text and one.label for one in read_labelled(path, reading).examples)
        with suppress(LikewiseError):
            list(map((table := RequestTable(path, reading)).payload, table))
        with suppress(LikewiseError):
            tree = damaged(rng, (CASES / "treebank.tree").read_bytes()).decode(errors="replace")
            assert parse_tree(tree).nodes


def test_damaged_files_and_random_structures():
    command = [sys.executable, "-m", "tests.data.test_fuzz", "1500"]
    done = subprocess.run(
        command, cwd=ROOT, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    assert not done.returncode, done.stderr[-3_000:]


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))
    with tempfile.TemporaryDirectory() as scratch:
        fuzz(Path(scratch), int(sys.argv[1]))
