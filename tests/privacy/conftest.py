import shutil

import pytest

from likewise.audit.trail import Trail
from likewise.model.folder import Model
from likewise.model.store import Store
from tests.privacy.mails import MAILS
from tests.support import QUICK, ROOT, own_cache

RELEASED = ROOT / "tests/fixtures/format-2-mails"  # the same rows, stored whole
ROWS = [
    *MAILS,
    {"text": "Cancel order 77700011", "label": "billing"},
    {"text": "I forgot my password.", "label": "login"},
]


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("LIKEWISE_CACHE_DIR", str(own_cache(tmp_path / "cache")))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "no-state"))


@pytest.fixture(scope="session")
def mails(trained):
    return trained("mails", ROWS, config=QUICK)


@pytest.fixture
def new_store(mails, tmp_path):
    (store := Store(tmp_path / "store")).add(Model(mails), "mails")
    return store


@pytest.fixture
def old_store(tmp_path):
    return Store(shutil.copytree(RELEASED / "store", tmp_path / "store"))


@pytest.fixture(params=["new_store", "old_store"])
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def trail(store, tmp_path):
    return Trail(tmp_path / "state/audit.sqlite3", forgotten=store.forgotten)
