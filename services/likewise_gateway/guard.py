"""Who may talk to the gateway, and how much they may say."""

import base64
import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 1_000_000  # about what Kafka takes
MOST_PARAMETERS = 100
MOST_UNDER_WAY = 500  # requests that have arrived whole, and are being answered
OPEN = ("/live", "/ready")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token, self._under_way = app, token, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if refusal := self._refusal(scope, Headers(scope=scope)):
            return await refusal(scope, receive, send_guarded)
        body, more = bytearray(), True
        # Read here, so that a slow sender takes no caller's place. FastAPI's own 413 would not be JSON.
        while more:
            if (message := await receive())["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > MAX_BODY_BYTES:
                too_large = _refuse(413, f"The request body exceeds {MAX_BODY_BYTES:,} bytes.")
                return await too_large(scope, receive, send_guarded)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        MutableHeaders(scope=scope)["content-type"] = "application/json"  # whatever `curl -d` calls it
        if self._under_way >= MOST_UNDER_WAY and not _is_probe(scope):
            busy = _refuse(503, "Too many concurrent requests. Try again shortly.", {"Retry-After": "1"})
            return await busy(scope, receive, send_guarded)
        self._under_way += 1
        try:
            return await self._app(scope, receive_again, send_guarded)
        finally:
            self._under_way -= 1

    def _refusal(self, scope: Scope, headers: Headers) -> JSONResponse | None:
        if scope["query_string"].count(b"&") >= MOST_PARAMETERS:  # each unknown one would be reported
            return _refuse(422, f"A query string may have at most {MOST_PARAMETERS} parameters.")
        if _is_probe(scope):
            return None
        # Another site can point a name of its own at 127.0.0.1, and would then be of the same origin.
        if not self._token and not is_loopback(_host(headers.get("host", ""))):
            return _refuse(403, "The Host header must be localhost, unless LIKEWISE_GATEWAY_TOKEN is set.")
        if _from_another_site(headers) and not (scope["path"] == "/" and scope["method"] == "GET"):
            return _refuse(403, "Cross-origin requests are not allowed.")
        if self._token and not hmac.compare_digest(_presented(headers), self._token.encode()):
            # Basic, so that a browser asks for the token, as the password.
            challenge = {"WWW-Authenticate": 'Basic realm="Likewise: any name, and the token as password"'}
            return _refuse(
                401, "Missing or wrong access token. Send `Authorization: Bearer TOKEN`.", challenge
            )
        return None


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _is_probe(scope: Scope) -> bool:
    return scope["path"] in OPEN and scope["method"] == "GET"


def _host(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def _from_another_site(headers: Headers) -> bool:
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _presented(headers: Headers) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    try:
        if scheme.lower() == "basic":
            return base64.b64decode(credentials).partition(b":")[2]
    except ValueError:
        return b""
    return credentials.strip().encode("latin-1") if scheme.lower() == "bearer" else b""


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
