"""Connections that have not sent a whole request yet. They get little time, and cannot crowd others out."""

import asyncio
import json
from typing import ClassVar

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

REQUEST_SECONDS = 10
MOST_UNFINISHED = 500
SPARED_SECONDS = 1  # in a burst, many are accepted before the first is read

_BODY = json.dumps(
    {"detail": f"The request was incomplete. Send all of it within {REQUEST_SECONDS} s."}
).encode()
_TIMEOUT = (
    b"HTTP/1.1 408 Request Timeout\r\ncontent-type: application/json\r\n"
    b"content-length: %d\r\nconnection: close\r\n\r\n%s" % (len(_BODY), _BODY)
)


class TimeoutProtocol(H11Protocol):
    """uvicorn itself waits for ever for a first byte, and for the rest of a head or a body."""

    _unfinished: ClassVar[dict["TimeoutProtocol", asyncio.TimerHandle]] = {}  # the oldest first

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()

    def handle_events(self) -> None:
        super().handle_events()
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        self._release()
        super().connection_lost(exc)

    def _watch(self) -> None:
        if self.conn.their_state not in (h11.IDLE, h11.SEND_BODY):
            self._release()
        elif self not in self._unfinished:
            self._unfinished[self] = self.loop.call_later(REQUEST_SECONDS, self.dismiss)
            self._make_room()

    def _make_room(self) -> None:
        while len(self._unfinished) > MOST_UNFINISHED:
            oldest, timer = next(iter(self._unfinished.items()))
            if self.loop.time() < timer.when() - REQUEST_SECONDS + SPARED_SECONDS:
                return
            oldest.dismiss()

    def _release(self) -> None:
        if timer := self._unfinished.pop(self, None):
            timer.cancel()

    def dismiss(self) -> None:
        self._release()
        if self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE) and not self.transport.is_closing():
            self.transport.write(_TIMEOUT)
        self.transport.close()
