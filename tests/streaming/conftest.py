import pytest

from likewise import LikewiseError
from likewise.downloads import servers
from likewise.model.folder import STARTER
from tests.streaming.stack import Stack
from tests.support import missing


@pytest.fixture(scope="session")
def broker():
    try:
        servers.java(), servers.kafka_jars(), servers.redis_server()
    except LikewiseError as error:
        missing(f"Kafka or Redis cannot be had: {error}")


@pytest.fixture(scope="package")
def stack(broker, tmp_path_factory, role_model):
    with Stack(tmp_path_factory.mktemp("state"), STARTER, role_model) as running:
        yield running
