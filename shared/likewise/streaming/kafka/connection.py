"""How every client reaches Kafka, and why it cannot."""

import asyncio
import logging
import ssl
from typing import Any

from aiokafka import errors
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.protocol.metadata import MetadataRequest

from likewise.core import tls
from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings
from likewise.streaming.kafka.oauth import Tokens

log = logging.getLogger(__name__)

DENIALS = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.ClusterAuthorizationFailedError,
    errors.TransactionalIdAuthorizationFailed,
)
IDLE_SECONDS = 180  # Azure drops a connection after 240 idle seconds, without telling its client
HANG_UPS = 3  # a broker that is stopping hangs up too, but only once


class Unreachable(LikewiseError):
    """Kafka does not answer, which may pass."""


def connection(settings: Settings) -> dict[str, Any]:
    """The arguments that all of aiokafka's clients share."""
    idle = {"connections_max_idle_ms": 1_000 * IDLE_SECONDS}
    return {"bootstrap_servers": settings.kafka_bootstrap, **idle, **security(settings)}


def security(settings: Settings) -> dict[str, Any]:
    protocol, options = settings.kafka_security, dict[str, Any]()
    if protocol.endswith("SSL"):
        options["ssl_context"] = _tls(settings)
    elif settings.kafka_ca_file or settings.kafka_cert_file:
        raise LikewiseError(
            "Kafka's certificates are set, but LIKEWISE_KAFKA_SECURITY is not SSL or SASL_SSL."
        )
    if protocol.startswith("SASL"):
        options |= _sasl(settings)
    elif settings.kafka_password or settings.kafka_token_file:
        raise LikewiseError("Kafka's credentials are set, but LIKEWISE_KAFKA_SECURITY is not SASL_SSL.")
    return {"security_protocol": protocol, **options}


def _tls(settings: Settings) -> ssl.SSLContext:
    password, files = settings.kafka_key_password, "LIKEWISE_KAFKA_CA_FILE"
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file:
            files = "LIKEWISE_KAFKA_CERT_FILE with its key and the key's password"
            # Never None, on which OpenSSL would ask at the terminal.
            secret = password.get_secret_value() if password else ""
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file, secret)
    except OSError as error:
        raise LikewiseError(f"Cannot load {files}: {error}.") from None
    return tls.set_strictness(context, settings)


def _sasl(settings: Settings) -> dict[str, Any]:
    mechanism, user, password = (
        settings.kafka_sasl_mechanism,
        settings.kafka_username,
        settings.kafka_password,
    )
    if mechanism == "OAUTHBEARER":
        if not (settings.kafka_token_file or (settings.kafka_token_url and user and password)):
            raise LikewiseError(
                "OAUTHBEARER needs LIKEWISE_KAFKA_TOKEN_FILE, or LIKEWISE_KAFKA_TOKEN_URL with a username "
                "and a password."
            )
        return {"sasl_mechanism": mechanism, "sasl_oauth_token_provider": Tokens(settings)}
    if not (user and password):
        raise LikewiseError(f"{mechanism} needs LIKEWISE_KAFKA_USERNAME and LIKEWISE_KAFKA_PASSWORD.")
    return {
        "sasl_mechanism": mechanism,
        "sasl_plain_username": user,
        "sasl_plain_password": password.get_secret_value(),
    }


async def check_access(settings: Settings) -> None:
    """aiokafka reports a wrong password just as it does a broker that is away, so this asks for itself."""
    options, failure = security(settings), ""
    for host, port, _ in collect_hosts(settings.kafka_bootstrap, randomize=False):
        try:
            for _ in range(HANG_UPS):
                if await _is_served(host, port, options):
                    return
                await asyncio.sleep(0.5)
            raise _refused(
                settings, "it hangs up, which usually means a missing or wrong certificate, password or token"
            )
        except (errors.BrokerResponseError, ssl.SSLError) as error:
            cause = str(error).partition("<AIOKafka")[0].strip(" :")
            raise _refused(settings, cause, tls.advice(error) or tls.advice(error.__cause__)) from None
        except (OSError, errors.KafkaError) as error:
            failure = str(error) or type(error).__name__
    raise Unreachable(
        f"Cannot reach Kafka at {settings.kafka_bootstrap} by {settings.kafka_security} ({failure}). "
        "Start one with `likewise up`, or check --bootstrap and the LIKEWISE_KAFKA_* settings."
    )


async def wait_for_kafka(settings: Settings) -> None:
    while True:
        try:
            return await check_access(settings)
        except Unreachable as error:
            log.warning("Waiting for Kafka. %s", error)
            await asyncio.sleep(2)


def denial(error: BaseException | None) -> LikewiseError | None:
    """The missing permission behind an error, if that is its cause."""
    while error and not isinstance(error, DENIALS):
        error = error.__cause__ or error.__context__
    advice = "docs/reference/kafka.md lists the ACLs needed."
    return LikewiseError(f"Kafka denies access: {error}. {advice}") if error else None


async def _is_served(host: str, port: int, options: dict[str, Any]) -> bool:
    """False if the broker shakes hands, and then hangs up."""
    link = None
    try:
        link = await create_conn(host, port, request_timeout_ms=10_000, **options)
        return bool((await link.send(MetadataRequest([]))).brokers)  # none for a refused token
    except errors.KafkaConnectionError:
        if link or "ssl_context" in options:
            return False
        raise  # a proxy before a broker that is away does this too
    finally:
        if link:
            link.close()


def _refused(settings: Settings, cause: str, advice: str = "") -> LikewiseError:
    return LikewiseError(
        f"Kafka at {settings.kafka_bootstrap} cannot be used by {settings.kafka_security}: {cause}."
        + (advice or " Check the LIKEWISE_KAFKA_* settings.")
    )
