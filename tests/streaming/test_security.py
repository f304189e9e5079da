"""A broker and a Redis that demand TLS and credentials, and a broker that enforces ACLs."""

import asyncio
import base64
import json
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from types import SimpleNamespace

import pytest
import redis
import trustme
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from aiokafka import AIOKafkaProducer
from confluent_kafka import admin
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)

from likewise import Client, LikewiseError, Rejection
from likewise.cli.stack import members
from likewise.cli.stack.servers import redis_server
from likewise.core.settings import read_settings
from likewise.streaming.kafka.connection import check_access
from likewise_kernel import redis_link
from likewise_kernel.landmark_cache import LandmarkCache
from tests.streaming.stack import PORTS, environment, eventually, get, service, wait_for
from tests.support import spawn

pytestmark = pytest.mark.broker

PASSWORD = "correct-horse"
TOPICS = ("sentences", "parsed", "compared", "classified", "explanations", "rejected", "marks")
MODULES = "org.apache.kafka.common.security"


def token(subject="app", seconds=3_600):
    """Unsigned, as Kafka's validator for tests takes it."""
    parts = ({"alg": "none"}, {"sub": subject, "iat": time.time() - 7_200, "exp": time.time() + seconds})
    return "".join(
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts
    )


def plain_authority(folder):
    """A CA as `openssl req -new -x509` makes it, without a key usage, and its certificate for loopback."""
    new = "req -new -x509 -nodes -newkey rsa:2048 -keyout {0}.key -out {0}.pem -subj /CN={0}"
    signed = " -CA plain-ca.pem -CAkey plain-ca.key -addext subjectAltName=IP:127.0.0.1"
    for command in (
        new.format("plain-ca"),
        new.format("leaf") + signed + " -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
    (folder / "plain-server.pem").write_text(
        (folder / "leaf.key").read_text() + (folder / "leaf.pem").read_text()
    )


@pytest.fixture(scope="module")
def site(broker, tmp_path_factory):
    """Certificates, secrets and ports. Nothing runs yet."""
    folder, authority, stranger = tmp_path_factory.mktemp("secure"), trustme.CA(), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    stranger.cert_pem.write_to_path(folder / "other-ca.pem")
    for name, issuer in (("server", authority), ("client", authority), ("stranger", stranger)):
        leaf = issuer.issue_cert("127.0.0.1", common_name="app")
        key = load_pem_private_key(leaf.private_key_pem.bytes(), None)
        key = key.private_bytes(
            Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()
        )  # the only form that Kafka reads
        (folder / f"{name}.pem").write_bytes(key + leaf.cert_chain_pems[0].bytes())
    (folder / "password").write_text(PASSWORD + "\n")
    (folder / "token").write_text(token())
    (folder / "stale-token").write_text(token(seconds=-3_600))
    plain_authority(folder)
    ports = {name: next(PORTS) for name in ("plain", "tls", "sasl", "clear", "lax", "redis")}
    site = SimpleNamespace(folder=folder, **ports)
    tls = {
        "kafka_bootstrap": f"127.0.0.1:{site.tls}",
        "kafka_security": "SSL",
        "kafka_ca_file": folder / "ca.pem",
    }
    sasl = tls | {"kafka_bootstrap": f"127.0.0.1:{site.sasl}", "kafka_security": "SASL_SSL"}
    user = sasl | {"kafka_username": "app", "kafka_password_file": folder / "password"}
    site.ways = {
        "mutual": tls | {"kafka_cert_file": folder / "client.pem"},
        "plain": user,
        "scram": user | {"kafka_sasl_mechanism": "SCRAM-SHA-512"},
        "oauth": sasl | {"kafka_sasl_mechanism": "OAUTHBEARER", "kafka_token_file": folder / "token"},
    }
    site.cache = {
        "redis_url": f"rediss://127.0.0.1:{site.redis}",
        "redis_password_file": folder / "password",
        "redis_ca_file": folder / "ca.pem",
    }
    return site


def start_kafka(site):
    controller = next(PORTS)
    listeners = (
        f"PLAINTEXT://127.0.0.1:{site.plain},SSL://127.0.0.1:{site.tls},SASL_SSL://127.0.0.1:{site.sasl}"
        f",CLEAR://127.0.0.1:{site.clear},LAX://127.0.0.1:{site.lax}"
    )
    logins = {
        "plain": f'plain.PlainLoginModule required user_app="{PASSWORD}" user_guest="{PASSWORD}"',
        "scram-sha-512": "scram.ScramLoginModule required",
        "oauthbearer": 'oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker"',
    }
    properties = {
        "listeners": f"{listeners},CONTROLLER://127.0.0.1:{controller}",
        "advertised.listeners": listeners,
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,"
        + "PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,CLEAR:SASL_PLAINTEXT,LAX:SSL",
        "listener.name.lax.ssl.keystore.location": site.folder / "plain-server.pem",
        "listener.name.clear.sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.clear.oauthbearer.sasl.jaas.config": f"{MODULES}.{logins['oauthbearer']};",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": site.folder / "server.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": site.folder / "ca.pem",
        "listener.name.ssl.ssl.client.auth": "required",
        "ssl.principal.mapping.rules": "RULE:.*CN=([^,]*).*/$1/",
        "sasl.enabled.mechanisms": ",".join(logins).upper(),
        **{
            f"listener.name.sasl_ssl.{name}.sasl.jaas.config": f"{MODULES}.{login};"
            for name, login in logins.items()
        },
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }
    kafka = members.kafka(site.folder, site.plain, controller, properties)
    kafka.start()
    return kafka


def grant(site):
    """The topics, and just the ACLs that docs/reference/kafka.md lists."""
    client = admin.AdminClient({"bootstrap.servers": f"127.0.0.1:{site.plain}"})
    scram = admin.ScramCredentialInfo(admin.ScramMechanism.SCRAM_SHA_512, 4_096)
    topic, group = admin.ResourceType.TOPIC, admin.ResourceType.GROUP
    rights = ((topic, "READ"), (topic, "WRITE"), (group, "READ"))
    acls = [
        admin.AclBinding(kind, "likewise.", "PREFIXED", "User:app", "*", operation, "ALLOW")
        for kind, operation in rights
    ]
    for futures in (
        client.create_topics([admin.NewTopic(f"likewise.{name}", 1) for name in TOPICS]),
        client.alter_user_scram_credentials(
            [admin.UserScramCredentialUpsertion("app", scram, PASSWORD.encode())]
        ),
        client.create_acls(acls),
    ):
        for future in futures.values():
            future.result(60)


@contextmanager
def secured_redis(port, pem):
    options = {"port": 0, "tls-port": port, "tls-cert-file": pem, "tls-key-file": pem}
    options |= {"tls-auth-clients": "no", "requirepass": PASSWORD, "bind": "127.0.0.1", "save": ""}
    arguments = (str(part) for name, value in options.items() for part in (f"--{name}", value))
    with subprocess.Popen([redis_server(), *arguments], stdout=subprocess.PIPE) as server:
        try:
            assert any(b"Ready to accept" in line for line in server.stdout)
            yield
        finally:
            server.kill()


@pytest.fixture(scope="module")
def secured(site):
    """Each service logs in another way. They start before the broker and Redis do."""
    with ExitStack() as running:
        log, ports = running.enter_context((site.folder / "services.log").open("w")), {}
        kafka = start_kafka(site)
        running.callback(lambda: asyncio.run(kafka.stop(1)))
        asyncio.run(kafka.wait_until_ready())
        grant(site)
        asyncio.run(kafka.stop())
        for name, way in zip(("parser", "kernel", "inference", "explainer"), site.ways.values(), strict=True):
            ports[name] = next(PORTS)
            level = "DEBUG" if name == "inference" else "INFO"
            env = environment(**way, **site.cache, health_port=ports[name], log_level=level)
            running.enter_context(service(f"likewise_{name}", env, stderr=log))
        wait_for(
            lambda: all(
                f'"{name}", "logger": "likewise.streaming.kafka.connection"' in logged(site) for name in ports
            )
        )
        assert {get(port, "/ready")[0] for port in ports.values()} == {503}
        kafka.start()
        running.enter_context(secured_redis(site.redis, site.folder / "server.pem"))
        wait_for(lambda: all(get(port, "/ready")[0] == 200 for port in ports.values()))
        yield site


def logged(site):
    return (site.folder / "services.log").read_text()


def use(monkeypatch, settings):
    for name, value in settings.items():
        monkeypatch.setenv(f"LIKEWISE_{name.upper()}", str(value))


@pytest.mark.parametrize("way", ["mutual", "plain", "scram", "oauth"])
def test_each_way_in_gives_a_decision_and_logs_no_secret(secured, way):
    done = spawn("send", "Where is Oslo?", "--wait", "--json", env=environment(**secured.ways[way]))
    assert json.loads(done.stdout)["label"] == "LOC"
    assert PASSWORD not in logged(secured)
    assert (secured.folder / "token").read_text() not in logged(secured)


async def test_a_user_who_may_not_read_the_input_topic_can_still_resend(secured):
    source = {"topic": "theirs", "partition": 0, "offset": 0, "timestamp": None}
    rejection = Rejection.of(b"Why?", id="t", stage="kernel", code="crashed", message="", source=source)
    async with AIOKafkaProducer(bootstrap_servers=f"127.0.0.1:{secured.plain}") as producer:
        await producer.send_and_wait("likewise.rejected", rejection.model_dump_json().encode())
    done = spawn("rejected", "--code", "crashed", "--resend", env=environment(**secured.ways["plain"]))
    assert ("may not read theirs" in done.stderr, "Sent again: 1" in done.stderr) == (True, True)


async def test_a_token_is_fetched_with_client_credentials(secured, monkeypatch):
    async def issue(request):
        if (await request.post())["client_secret"] != PASSWORD:
            raise web.HTTPUnauthorized
        return web.json_response({"access_token": token(), "expires_in": 3_600})

    app, port = web.Application(), next(PORTS)
    app.router.add_post("/token", issue)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    oauth = {"kafka_sasl_mechanism": "OAUTHBEARER", "kafka_token_url": f"http://127.0.0.1:{port}/token"}
    use(monkeypatch, secured.ways["plain"] | oauth)
    async with Client() as client:
        assert (await client.explain("Where is Oslo?")).label == "LOC"
    use(monkeypatch, {"kafka_password_file": secured.folder / "token"})
    with pytest.raises(LikewiseError, match="token service answered 401"):
        await Client().__aenter__()
    await runner.cleanup()


async def test_every_client_of_a_service_sends_the_sasl_extensions(secured):
    sent = []  # on each connection, through a relay before the broker

    async def relay(reader, writer):
        async def copy(source, sink, seen):
            with closing(sink), suppress(OSError):
                while data := await source.read(2**16):
                    seen += data
                    sink.write(data)

        answers, questions = await asyncio.open_connection("127.0.0.1", secured.clear)
        sent.append(bytearray())
        await asyncio.gather(copy(reader, questions, sent[-1]), copy(answers, writer, bytearray()))

    async def is_ready():
        return (await asyncio.to_thread(get, health_port, "/ready"))[0] == 200

    port, health_port = next(PORTS), next(PORTS)
    env = environment(
        kafka_bootstrap=f"127.0.0.1:{port}",
        kafka_security="SASL_PLAINTEXT",
        kafka_sasl_mechanism="OAUTHBEARER",
        kafka_token_file=secured.folder / "token",
        kafka_sasl_extensions="logicalCluster=lkc-1,identityPoolId=pool-a",
        group_prefix="likewise.relayed",
        health_port=health_port,
    )
    async with await asyncio.start_server(relay, "127.0.0.1", port):
        with service("likewise_inference", env):
            await eventually(is_ready)
    logins = [one for one in sent if b"auth=Bearer" in one]
    assert any(b"faust" in login for login in logins)  # its consumer's client id
    assert all(b"\1logicalCluster=lkc-1\1identityPoolId=pool-a\1\1" in login for login in logins)


@pytest.mark.parametrize("peer", ["kafka", "token service", "redis"])
async def test_a_ca_that_fails_the_strict_checks_is_named_and_can_be_accepted(secured, tmp_path, peer):
    folder, redis_port = secured.folder, next(PORTS)

    async def issue(_):
        return web.json_response({"access_token": token()})

    async def connect(ca="plain-ca.pem", host="127.0.0.1", **settings):
        settings |= {"kafka_ca_file": folder / ca, "redis_ca_file": folder / ca}
        if peer == "redis":
            url = f"rediss://:{PASSWORD}@{host}:{redis_port}"
            return redis_link.connect(read_settings(redis_url=url, **settings)).ping()
        settings |= {"kafka_bootstrap": f"{host}:{secured.lax}", "kafka_security": "SSL"}
        if peer == "token service":
            (tmp_path / "both.pem").write_text((folder / ca).read_text() + (folder / "ca.pem").read_text())
            settings |= secured.ways["oauth"] | {
                "kafka_token_file": None,
                "kafka_ca_file": tmp_path / "both.pem",
            }
            url = f"https://{host}:{issuer.port}"
            settings |= {"kafka_token_url": url, "kafka_username": "app", "kafka_password": PASSWORD}
        return await check_access(read_settings(**settings))

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "plain-server.pem")
    await (issuer := RawTestServer(issue)).start_server(ssl=context)
    async with issuer:
        with secured_redis(redis_port, folder / "plain-server.pem"):
            with pytest.raises(LikewiseError, match=r"key usage.*3\.13.*LIKEWISE_TLS_STRICT=false"):
                await connect(tls_strict=None if sys.version_info >= (3, 13) else True)
            await connect(tls_strict=False)
            for wrong in ({"ca": "other-ca.pem"}, {"host": "localhost"}):
                with pytest.raises(LikewiseError, match=r"CERTIFICATE_VERIFY_FAILED.*Check the LIKEWISE"):
                    await connect(tls_strict=False, **wrong)


@pytest.mark.parametrize(
    ("way", "change", "cause"),
    [
        ("plain", {"kafka_password_file": "{}/token"}, "Invalid username or password"),
        ("scram", {"kafka_password_file": "{}/token"}, "invalid credentials"),
        ("scram", {"kafka_sasl_mechanism": "SCRAM-SHA-256"}, "UnsupportedSaslMechanism"),
        ("oauth", {"kafka_token_file": "{}/stale-token"}, "wrong certificate, password or token"),
        ("mutual", {"kafka_cert_file": "{}/stranger.pem"}, "certificate"),
        ("mutual", {"kafka_cert_file": ""}, "certificate"),
        ("mutual", {"kafka_ca_file": "{}/other-ca.pem"}, "CERTIFICATE_VERIFY_FAILED"),
        ("plain", {"kafka_username": "guest"}, "denies access"),
        ("plain", {"kafka_password_file": "{}/nothing"}, "LIKEWISE_KAFKA_PASSWORD_FILE"),
    ],
)
async def test_wrong_credentials_are_named(secured, monkeypatch, way, change, cause):
    use(
        monkeypatch,
        secured.ways[way] | {name: value.format(secured.folder) for name, value in change.items()},
    )
    with pytest.raises(LikewiseError, match=cause):
        async with Client() as client:
            await client.send("Why?")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"kafka_password_file": "", "kafka_password": "wrong-secret"}, "Invalid username or password"),
        ({"topic_prefix": "other"}, "topic other.classified does not exist"),
        ({"group_prefix": "other"}, "GroupAuthorizationFailed"),
    ],
)
def test_a_service_that_is_refused_exits_with_2(secured, change, cause):
    with service(
        "likewise_inference", environment(**secured.ways["plain"] | change), stderr=subprocess.PIPE
    ) as process:
        printed = process.communicate(timeout=90)[1].decode()
    assert (process.returncode, cause in printed, "wrong-secret" in printed) == (2, True, False), printed


def test_redis_takes_a_password_and_tls(secured, monkeypatch):
    server = redis.Redis.from_url(
        secured.cache["redis_url"], password=PASSWORD, ssl_ca_certs=secured.folder / "ca.pem"
    )
    wait_for(server.keys)
    for name, file in (("redis_password_file", "token"), ("redis_ca_file", "other-ca.pem")):
        use(monkeypatch, secured.cache | {name: secured.folder / file})
        with pytest.raises(LikewiseError, match="Redis cannot be used"):
            LandmarkCache(read_settings())
