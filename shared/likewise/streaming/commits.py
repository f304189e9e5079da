"""aiokafka ignores the error of a whole OffsetFetch answer, as from a coordinator that is still loading.

It takes that for a group without commits, which would read a topic again from its start, or skip to its end.
"""

from typing import Any

from aiokafka.errors import for_code
from aiokafka.protocol.commit import OffsetFetchRequest


def heed_offset_errors(reader: Any) -> None:
    """Make a consumer or admin client raise that error. A consumer then finds its coordinator and retries."""
    send = reader._client.send

    async def checked(node: int, request: Any, **options: Any) -> Any:
        response = await send(node, request, **options)
        if isinstance(request, OffsetFetchRequest) and (code := getattr(response, "error_code", 0)):
            raise for_code(code)()
        return response

    reader._client.send = checked
