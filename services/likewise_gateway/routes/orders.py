"""What the routes that go through the teacher share."""

import asyncio
import hmac
import uuid
from typing import Annotated

from fastapi import Header, HTTPException, Query
from pydantic import Field
from pydantic_core import to_json

from likewise.audit.trail import Trail
from likewise.core.files import sha256
from likewise.core.orders import Order, Receipt
from likewise.model.store import Store
from likewise_gateway.link import Link
from likewise_gateway.routes.bodies import Closed
from likewise_gateway.routes.common import ConcurrencyLimit, publish

MAX_ORDER_BYTES = 400_000  # its receipt may hold each text twice
MOST_ORDERS = 20
KEY = "orders"  # one for all, so that they keep their order

Patience = Annotated[float, Query(gt=0, le=600, description="Seconds to wait for the teacher")]
OrderId = Annotated[
    str | None, Field(pattern=r"^[\w.:-]{1,100}$", description="A repeat with this id changes nothing")
]


class Previewed(Closed):
    """A request to change a model."""

    apply: bool = Field(False, description="Without this it is a preview")
    parent: str | None = Field(
        None, max_length=100, description="Refuse if this is no longer the current version"
    )
    id: OrderId = None
    by: str | None = Field(None, max_length=200, description="Who asks, for the audit trail")

    def order_id(self) -> str:
        return self.id if self.apply and self.id else uuid.uuid4().hex

    @property
    def digest(self) -> str:
        """With the fields above last, as in the receipts that trails hold."""
        fields = self.model_dump(mode="json")
        fields |= {name: fields.pop(name) for name in Previewed.model_fields}
        return sha256(to_json(fields))[:16]


def accepted(receipt: Receipt, digest: str) -> Receipt:
    if receipt.digest != digest:
        raise HTTPException(409, "Another change already has this id. Choose a new one.")
    if receipt.refusal:
        raise HTTPException(409 if receipt.stale else 422, receipt.refusal)
    return receipt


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
