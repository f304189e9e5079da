"""The tokens for SASL's OAUTHBEARER."""

import ssl
import time
from urllib.parse import quote_plus, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import SaslAuthenticationFailed

from likewise.core import tls
from likewise.core.settings import Settings, read_secret, sasl_extensions

BUSY = {429, 502, 503, 504}  # statuses that say nothing about the credentials


class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """From a file, read each time since tokens are rotated; or by OAuth's client credentials grant."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._token, self._until = settings, "", 0.0
        self._ways = ["basic", "body"] if settings.kafka_token_auth == "auto" else [settings.kafka_token_auth]

    def extensions(self) -> dict[str, str]:
        return sasl_extensions(self._settings.kafka_sasl_extensions)

    async def token(self) -> str:
        if path := self._settings.kafka_token_file:
            return read_secret(path, "LIKEWISE_KAFKA_TOKEN_FILE").strip()
        if time.monotonic() > self._until:
            try:
                self._token, seconds = await self._grant()
            except aiohttp.ClientConnectorCertificateError as error:
                raise SaslAuthenticationFailed(
                    f"the token service's TLS certificate failed verification: {error.certificate_error}"
                ) from error.certificate_error
            except (aiohttp.ClientError, ValueError, LookupError, TypeError) as error:
                raise OSError(f"the token service returned no token ({type(error).__name__})") from None
            self._until = time.monotonic() + seconds / 2
        return self._token

    async def _grant(self) -> tuple[str, float]:
        """The token and its lifetime. The way of logging in that gave it is kept for the next."""
        settings, statuses = self._settings, []
        url = settings.kafka_token_url
        assert url
        trust = tls.set_strictness(ssl.create_default_context(), settings)
        if settings.kafka_ca_file:
            trust.load_verify_locations(settings.kafka_ca_file)
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(10)) as session:
            for way in self._ways:
                form, headers = self._request(way)
                async with session.post(
                    url, data=form, headers=headers, ssl=trust, proxy=_proxy(url), allow_redirects=False
                ) as answer:
                    statuses.append(answer.status)
                    # Some services report an error with the status 200.
                    if answer.status == 200 and "access_token" in (grant := await answer.json()):
                        self._ways = [way]
                        return grant["access_token"], float(grant.get("expires_in", 0))
        if 200 < statuses[-1] < 500 and BUSY.isdisjoint(statuses):
            raise SaslAuthenticationFailed(f"the token service answered {statuses[-1]}")
        raise OSError(f"the token service returned no token (HTTP status {', '.join(map(str, statuses))})")

    def _request(self, way: str) -> tuple[dict[str, str], dict[str, str]]:
        """The form and the headers, for either way of RFC 6749, 2.3.1."""
        settings = self._settings
        assert settings.kafka_username and settings.kafka_password
        id, secret = settings.kafka_username, settings.kafka_password.get_secret_value()
        form = {"grant_type": "client_credentials"}
        if settings.kafka_token_scope:
            form["scope"] = settings.kafka_token_scope
        if way == "body":
            return form | {"client_id": id, "client_secret": secret}, {}
        return form, {"Authorization": aiohttp.encode_basic_auth(quote_plus(id), quote_plus(secret))}


def _proxy(url: str) -> str | None:
    """From HTTPS_PROXY and its kin. aiohttp's `trust_env` would also send a login from .netrc."""
    parts = urlsplit(url)
    proxy = None if proxy_bypass(parts.netloc) else getproxies().get(parts.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
