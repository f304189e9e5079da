"""Checks that come before pydantic's, which keeps an error for each bad value, each with its whole path."""

from typing import Annotated, Any

from fastapi import HTTPException
from pydantic import BaseModel, Field, model_validator

from likewise.core.messages import MAX_LABEL_CHARACTERS, nesting_fault

MOST_LISTED = 1_000
Label = Annotated[str, Field(max_length=MAX_LABEL_CHARACTERS)]


class Closed(BaseModel, extra="forbid"):
    """A body that is refused at its first unknown field."""

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, body: Any) -> Any:
        for name in body if isinstance(body, dict) else ():
            if name not in cls.model_fields:
                fields = ", ".join(cls.model_fields)
                raise HTTPException(422, f"Unknown field: {name[:100]!a} is none of {fields}.")
        return body


def screen_requests(body: Any) -> Any:
    """Only the list, `fields` and `meta` can hold any number of faults."""
    requests = body if isinstance(body, list) else [body]
    if len(requests) > MOST_LISTED:
        raise HTTPException(413, f"A list may hold {MOST_LISTED:,} requests at most.")
    for request in requests:
        if isinstance(request, dict) and (fault := nesting_fault(request)):
            raise HTTPException(422, fault)
    return body
