"""What the routes that go through the teacher share."""

import asyncio
import hmac
from typing import Annotated

from fastapi import Header, HTTPException

from likewise.audit.trail import Trail
from likewise.core.orders import Order, Receipt
from likewise.model.store import Store
from likewise_gateway.link import Link
from likewise_gateway.routes.common import ConcurrencyLimit, publish

MAX_ORDER_BYTES = 400_000  # its receipt may hold each text twice
MOST_ORDERS = 20
KEY = "orders"  # one for all, so that they keep their order


class TeacherClient:
    """Where orders are handed in. Without a `store`, teaching is off."""

    def __init__(self, trail: Trail, link: Link, store: Store | None, token: str | None) -> None:
        self._trail, self._link, self._store, self._token = trail, link, store, token
        self.is_open = store is not None
        self._waiting = ConcurrencyLimit(MOST_ORDERS, "changes are waiting")

    @property
    def store(self) -> Store:
        if not self._store:
            raise HTTPException(403, "Teaching is off. The operator turns it on with LIKEWISE_TEACHING.")
        return self._store

    def authorise(self, likewise_teaching_token: Annotated[str, Header()] = "") -> None:
        given = likewise_teaching_token.strip().encode("latin-1")
        if self.store and self._token and not hmac.compare_digest(given, self._token.encode()):
            raise HTTPException(
                403, "Changing a model needs the teaching token, in `Likewise-Teaching-Token`."
            )

    async def hand_in(self, order: Order, timeout: float) -> Receipt:
        if len(payload := order.model_dump_json().encode()) > MAX_ORDER_BYTES:
            raise HTTPException(413, f"A change may hold {MAX_ORDER_BYTES:,} bytes. Make it in parts.")
        with self._waiting.taken(1):
            await publish(self._link, self._link.topics.teaching, [payload], KEY)
            try:
                receipt = await asyncio.wait_for(
                    self._link.until(lambda: self._trail.receipt(order.id)), timeout
                )
            except TimeoutError:
                later = (
                    "" if order.preview else f" It will still be done, and /v1/changes will list {order.id}."
                )
                raise HTTPException(504, f"The teacher has not answered in {timeout:g} s.{later}") from None
        assert receipt
        return receipt
