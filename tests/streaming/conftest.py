import pytest

from likewise.model.folder import STARTER, STARTERS, Model
from likewise.model.store import Store
from tests.streaming.stack import Stack, require_servers


@pytest.fixture(scope="session")
def broker():
    require_servers()


@pytest.fixture(scope="package")
def store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("store"))
    store.add(Model(STARTER), "live")
    return store


@pytest.fixture(scope="package")
def stack(
    broker,
    tmp_path_factory,
    role_model,
    student_model,
    mail_model,
    several_model,
    german_model,
    chinese_model,
    command_model,
    store,
):
    trained = role_model, student_model, mail_model, several_model, german_model, chinese_model, command_model
    with Stack(tmp_path_factory.mktemp("state"), STARTERS, *trained, store.folder) as running:
        yield running
