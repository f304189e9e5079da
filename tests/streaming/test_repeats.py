import numpy as np
import pytest
import redis

from likewise.core.payloads import to_payload
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import STARTER, Model
from likewise.pipeline.jobs import Received
from likewise.pipeline.kernel import KernelStage, compile_landmarks
from likewise.pipeline.parser import ParserStage
from likewise.streaming.service import metrics
from likewise_kernel.repeats_cache import PREFIX, RememberingKernelStage
from tests.streaming.stack import PORTS
from tests.support import argument, questions

pytestmark = pytest.mark.broker


@pytest.fixture
def server(stack):
    server = redis.Redis.from_url(stack.redis_url)
    for key in server.keys(f"{PREFIX}*"):
        server.delete(key)
    return server


def recalled(folder, requests, url, megabytes=100):
    """How many were answered from Redis. All must be as they are without it."""
    catalogue = Catalogue([Model(folder)])
    jobs = ParserStage(catalogue, Settings())(
        [Received(str(n), to_payload(one), None) for n, one in enumerate(requests)]
    )
    settings, before = Settings(redis_url=url, redis_repeats_mb=megabytes), metrics.REPEATS._value.get()
    results = RememberingKernelStage(catalogue, settings, compile_landmarks)(jobs)
    for result, plain in zip(results, KernelStage(catalogue, Settings())(jobs), strict=True):
        assert result.id == plain.id
        np.testing.assert_equal(result.values, plain.values)
    return metrics.REPEATS._value.get() - before


def test_a_text_is_recalled_only_whole_and_for_its_own_model(stack, server, paper_model):
    texts = ["Where is Oslo?", "Who is Bo?", "Where is Oslo?"]
    assert recalled(STARTER, texts, stack.redis_url) == 0
    assert recalled(STARTER, [*texts, "Why?"], stack.redis_url) == 3
    assert recalled(STARTER, [{"text": "Why?", "about": "ABBR"}], stack.redis_url) == 0
    assert [recalled(paper_model, texts, stack.redis_url) for _ in range(2)] == [0, 3]
    for key in server.keys(f"{PREFIX}*"):
        assert server.ttl(key) > 0
        server.setrange(key, 100, "damage")
    assert recalled(STARTER, texts, stack.redis_url) == 0


def test_two_arguments_of_one_text_are_kept_apart(stack, server, role_model):
    for span in ("the mug", "to the sink"):
        request = argument("bring the mug to the sink", "Bringing", "bring", span)
        assert [recalled(role_model, [request], stack.redis_url) for _ in range(2)] == [0, 1]


def test_the_cache_keeps_to_its_size(stack, server):
    texts = [text for text, _ in questions(100)] + ["word " * 500]
    recalled(STARTER, texts, stack.redis_url, megabytes=1)
    assert 0 < recalled(STARTER, texts, stack.redis_url, megabytes=1) <= 31
    assert max(map(server.strlen, server.keys(f"{PREFIX}*"))) <= 32_000


def test_without_redis_the_values_are_computed():
    assert recalled(STARTER, ["Where is Oslo?"], f"redis://127.0.0.1:{next(PORTS)}") == 0
