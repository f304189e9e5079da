import pytest

from likewise import LikewiseError
from likewise.cli.stack import servers
from likewise.model.folder import STARTER, STARTERS, Model
from likewise.model.store import Store
from tests.streaming.stack import Stack
from tests.support import missing


@pytest.fixture(scope="session")
def broker():
    try:
        servers.java(), servers.kafka_jars(), servers.redis_server()
    except LikewiseError as error:
        missing(f"Kafka or Redis cannot be had: {error}")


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
