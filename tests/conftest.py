import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

import likewise
from tests.support import (
    CHINESE,
    COMMANDS,
    DESK,
    GERMAN,
    QUICK,
    commands,
    emails,
    orders,
    pairs_of,
    questions,
)

os.environ["LIKEWISE_TRAINING_CACHE_MB"] = "0"  # the cache's own tests give it a folder
os.environ.setdefault("OMP_NUM_THREADS", "1")  # two test processes share the cores
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SLOW_FIXTURES = {"broker", "command_model", "student_model"}  # each takes half a minute or more


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The broker's tests share one stack and mostly wait, so they run in one process, beside the others."""
    for item in items:
        if item.get_closest_marker("broker") and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group("stack"))
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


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
def trained(tmp_path_factory, worker_id):
    """Trains a model once, for all the test processes."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent

    def train(name, data, **options):
        folder = shared / "models" / name
        with FileLock(shared / f"{name}.lock"):
            return folder if folder.exists() else likewise.train(data, folder, progress=False, **options)

    return train


@pytest.fixture(scope="session")
def paper_model(trained):
    return trained("paper", questions(300), preset="paper", landmarks=80)


@pytest.fixture(scope="session")
def student_model(trained):
    config = QUICK | {"student": {"layers": 1, "width": 512, "batch_size": 16, "epochs": 1}}
    return trained("student", questions(300), config=config)


@pytest.fixture(scope="session")
def mail_model(trained):
    return trained("mail", emails(), config=QUICK)


@pytest.fixture(scope="session")
def desk_model(trained):
    fields = ["Plan", "Channel", "Order value"]
    return trained("desk", DESK, label_column="Queue", parent_column="Team", field_column=fields)


@pytest.fixture(scope="session")
def several_model(trained):
    return trained("orders", orders(), config=QUICK, several_labels="keep")


@pytest.fixture(scope="session")
def german_model(trained):
    return trained("german", pairs_of(GERMAN), config=QUICK, language="de")


@pytest.fixture(scope="session")
def chinese_model(trained):
    return trained("chinese", pairs_of(CHINESE), config=QUICK, language="zh")


@pytest.fixture(scope="session")
def role_model(trained):
    return trained("commands", commands(), landmarks=60)


@pytest.fixture(scope="session")
def dense_role_model(trained):
    return trained("dense-commands", commands(), preset="accurate", landmarks=60)


@pytest.fixture(scope="session")
def command_model(trained):
    return trained("robot", COMMANDS, task="commands")
