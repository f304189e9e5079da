"""Getting a token, from services that take the client's secret in one way or the other."""

import base64
from contextlib import asynccontextmanager
from urllib.parse import unquote_plus

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from aiokafka.errors import SaslAuthenticationFailed

from likewise import LikewiseError
from likewise.core.settings import read_settings
from likewise.streaming.kafka.oauth import Tokens

ID, SECRET = "my:app", "a+b %41/é"


@asynccontextmanager
async def token_service(statuses, **settings):
    """It answers each way with its status, or else with a token. Yields a client and the ways it tried."""
    tried = []

    async def issue(request):
        form = dict(await request.post())
        if header := request.headers.get("Authorization"):
            pair = base64.b64decode(header.removeprefix("Basic ")).decode("ascii").split(":")
            way, credentials = "basic", tuple(map(unquote_plus, pair))
        else:
            way, credentials = "body", (form.pop("client_id"), form.pop("client_secret"))
        assert (credentials, form) == ((ID, SECRET), {"grant_type": "client_credentials", "scope": "kafka"})
        tried.append(way)
        grant = {"error": "invalid_client"} if way in statuses else {"access_token": "granted"}
        return web.json_response(grant, status=statuses.get(way, 200))

    async with RawTestServer(issue) as server:
        client = {"kafka_username": ID, "kafka_password": SECRET, "kafka_token_scope": "kafka"}
        yield Tokens(read_settings(kafka_token_url=str(server.make_url("/")), **client, **settings)), tried


@pytest.mark.parametrize(
    ("auth", "statuses", "expected"),
    [
        (None, {}, ["basic", "basic"]),
        *((None, {"basic": status}, ["basic", "body", "body"]) for status in (200, 400, 401, 500)),
        ("body", {}, ["body", "body"]),
    ],
)
async def test_basic_comes_first_and_the_way_that_worked_is_kept(auth, statuses, expected):
    async with token_service(statuses, kafka_token_auth=auth) as (tokens, tried):
        assert [await tokens.token(), await tokens.token()] == ["granted"] * 2
    assert tried == expected


@pytest.mark.parametrize(
    ("auth", "statuses", "error", "expected"),
    [
        ("basic", {"basic": 401}, SaslAuthenticationFailed, ["basic"]),
        (None, {"basic": 401, "body": 401}, SaslAuthenticationFailed, ["basic", "body"]),
        (None, {"basic": 503, "body": 401}, OSError, ["basic", "body"]),
        (None, {"basic": 401, "body": 500}, OSError, ["basic", "body"]),
    ],
)
async def test_a_refusal_is_final_and_an_outage_is_not(auth, statuses, error, expected):
    async with token_service(statuses, kafka_token_auth=auth) as (tokens, tried):
        with pytest.raises(error, match="token service"):
            await tokens.token()
    assert tried == expected


async def test_the_proxy_of_the_environment_is_used_unless_it_is_ruled_out(monkeypatch):
    async def proxy(_):
        return web.json_response({"access_token": "by proxy"})

    async with token_service({}) as (tokens, _), RawTestServer(proxy) as server:
        monkeypatch.setenv("http_proxy", str(server.make_url("/")))
        for exempt, expected in (("other.test", "by proxy"), ("127.0.0.1", "granted")):
            monkeypatch.setenv("no_proxy", exempt)
            assert await tokens.token() == expected


def test_an_extension_may_be_a_list():
    settings = read_settings(kafka_sasl_extensions="logicalCluster=lkc-1, identityPoolId=pool-a,pool-b")
    assert Tokens(settings).extensions() == {"logicalCluster": "lkc-1", "identityPoolId": "pool-a,pool-b"}


@pytest.mark.parametrize("wrong", ["lkc-1", "a=", "a=1,=2", "auth=x", "my_key=1", "a=1\x01b"])
def test_a_malformed_extension_is_named(wrong):
    with pytest.raises(LikewiseError, match="LIKEWISE_KAFKA_SASL_EXTENSIONS: expected name=value"):
        read_settings(kafka_sasl_extensions=wrong)
