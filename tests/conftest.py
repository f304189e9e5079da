import os
from pathlib import Path

import pytest
from hypothesis import settings

import likewise
from tests.support import CHINESE, COMMANDS, GERMAN, QUICK, commands, emails, orders, pairs_of, questions

os.environ["LIKEWISE_TRAINING_CACHE_MB"] = "0"  # the cache's own tests give it a folder
os.environ.setdefault("OMP_NUM_THREADS", "1")  # two test processes share the cores
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The broker's tests share one stack and mostly wait, so they run in one process, beside the others."""
    for item in items:
        if item.get_closest_marker("broker") and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group("stack"))


@pytest.fixture(scope="session")
def data_dir():
    if not (folder := os.environ.get("LIKEWISE_DATA_DIR")):
        pytest.skip("needs the data folder: set LIKEWISE_DATA_DIR, as docs/reference/benchmarks.md describes")
    if not Path(folder).is_dir():
        pytest.fail(f"LIKEWISE_DATA_DIR is {folder}, which is not a folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def kelp_dir(data_dir):
    """The only part of the data folder that may be absent in CI, since a contributor cannot download it."""
    if not (data_dir / "kelp/reference.jsonl").exists():
        pytest.skip("needs KeLP's reference values (kelp/reference.jsonl), which are not published")
    return data_dir / "kelp"


@pytest.fixture(scope="session")
def starter():
    return likewise.load()


@pytest.fixture(scope="session")
def dense_starter():
    return likewise.load("questions-dense")


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="session")
def paper_model(models):
    return likewise.train(questions(300), models / "paper", preset="paper", landmarks=80, progress=False)


@pytest.fixture(scope="session")
def student_model(models):
    config = QUICK | {"student": {"layers": 1, "batch_size": 16, "epochs": 1}}
    return likewise.train(questions(300), models / "student", config=config, progress=False)


@pytest.fixture(scope="session")
def mail_model(models):
    return likewise.train(emails(), models / "mail", config=QUICK, progress=False)


@pytest.fixture(scope="session")
def several_model(models):
    return likewise.train(orders(), models / "orders", config=QUICK, several_labels="keep", progress=False)


@pytest.fixture(scope="session")
def german_model(models):
    return likewise.train(pairs_of(GERMAN), models / "german", config=QUICK, language="de", progress=False)


@pytest.fixture(scope="session")
def chinese_model(models):
    return likewise.train(pairs_of(CHINESE), models / "chinese", config=QUICK, language="zh", progress=False)


@pytest.fixture(scope="session")
def role_model(models):
    return likewise.train(commands(), models / "commands", landmarks=60, progress=False)


@pytest.fixture(scope="session")
def dense_role_model(models):
    return likewise.train(
        commands(), models / "dense-commands", preset="accurate", landmarks=60, progress=False
    )


@pytest.fixture(scope="session")
def command_model(models):
    return likewise.train(COMMANDS, models / "robot", task="commands", progress=False)
