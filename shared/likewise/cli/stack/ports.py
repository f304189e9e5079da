"""Ports on loopback."""

import asyncio
import random
import socket
from collections.abc import Iterator

from likewise.core.errors import LikewiseError

LOOPBACK = "127.0.0.1"


def require_free(port: int, option: str) -> None:
    if cause := _why_taken(port):
        raise LikewiseError(
            f"Port {port} is taken ({cause}). Stop what uses it, or choose another with {option}."
        )


def free_ports() -> Iterator[int]:
    """Distinct free ports, below the range from which outgoing connections could take them meanwhile."""
    return (
        port for port in random.SystemRandom().sample(range(20_000, 32_000), 1_000) if not _why_taken(port)
    )


async def answers(port: int, question: bytes, expected: bytes) -> bool:
    """Whether the server on `port` begins its reply to `question` as expected."""
    try:
        async with asyncio.timeout(5):
            reader, writer = await asyncio.open_connection(LOOPBACK, port)
            try:
                writer.write(question)
                return await reader.readexactly(len(expected)) == expected
            finally:
                writer.close()
    except (OSError, EOFError):
        return False


def _why_taken(port: int) -> str | None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        return (error.strerror or "").partition(" (")[0].lower() or "unknown cause"
    return None
