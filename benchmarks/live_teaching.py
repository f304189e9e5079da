"""How long teaching and forgetting take on a Banking77 model that is served under load.

python -m benchmarks.live_teaching [--model DIR]
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import likewise
from benchmarks.common import header, row
from benchmarks.teaching import TEST, TRAIN
from likewise.model.folder import Model
from likewise.model.store import Store
from tests.streaming.load import load
from tests.streaming.stack import Stack, get
from tests.support import files_with, own_cache, run

PER_SECOND, TIMES = 50, 5
PETS = "cat", "dog", "parrot", "rabbit", "goat", "horse", "ferret", "hamster", "tortoise", "donkey"


def call(stack: Stack, path: str, body: dict[str, Any]) -> Any:
    status, answer = get(stack.port, path, body, seconds=600)
    assert status == 200, (status, answer)
    return json.loads(answer)


def seconds_to_teach(stack: Stack, teach: Callable[[str, str], object], pet: str) -> float:
    """Until the stream gives the text its new label."""
    text, label = f"Zebedee's {pet} ate the card, can you insure it?", f"insure_{pet}"
    time.sleep(12)  # until the last version is unloaded, and the new one is in Redis
    start = time.monotonic()
    teach(text, label)
    assert call(stack, "/v1/explain", {"text": text})["label"] == label
    return time.monotonic() - start


def measure(stack: Stack, store: Store, scratch: Path) -> None:
    def by_api(text: str, label: str) -> None:
        call(stack, "/v1/changes", {"teach": [{"text": text, "label": label}], "apply": True})

    def by_command(text: str, label: str) -> None:
        (scratch / "fix.jsonl").write_text(json.dumps({"text": text, "label": label}))
        assert not run("teach", scratch / "fix.jsonl", "--model", "bank", "--store", store.folder).returncode

    header("Seconds", "Median", "Longest")
    for name, teach, pets in (("API", by_api, PETS[:TIMES]), ("likewise teach", by_command, PETS[TIMES:])):
        seconds = [seconds_to_teach(stack, teach, pet) for pet in pets]
        row(name, f"{statistics.median(seconds):.1f}", f"{max(seconds):.1f}")
    start = time.monotonic()
    report = call(stack, "/v1/forget", {"texts": ["Zebedee"], "apply": True})
    print(f"Forgot in {time.monotonic() - start:.1f} s, replacing {len(report['versions'])} versions")
    left = files_with(["zebede"], store.folder, stack.state, scratch / "cache")
    print(
        "Files that still hold the name:", [one for one in left if stack.state / "kafka" not in one.parents]
    )


async def main(model: Path | None, scratch: Path) -> None:
    (store := Store(scratch / "store")).add(Model(model or likewise.train(TRAIN, scratch / "model")), "bank")
    cache = own_cache(scratch / "cache")
    with Stack(scratch / "state", store.folder, options=["--teaching"], cache_dir=cache) as stack:
        async with load(stack, PER_SECOND, [text for text, _ in TEST]) as traffic:
            await asyncio.to_thread(measure, stack, store, scratch)
    print(f"{len(traffic.sent):,} requests, each answered, and none rejected but the empty ones")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="a `sparse` model of Banking77; by default one is trained")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(parser.parse_args().model, Path(folder)))
