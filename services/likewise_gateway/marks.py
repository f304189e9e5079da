"""Keeping the marks of privacy the same in the audit trail and on their topic, where the explainer reads."""

import asyncio
import logging
from contextlib import suppress

from aiokafka.errors import KafkaError

from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError
from likewise.core.messages import ModelRef
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.model.quotes import Quotes, quotes_of
from likewise.privacy.marks import DERIVED, Mark, PlacedMark
from likewise.streaming.kafka.connection import denial
from likewise.streaming.kafka.marks import LOOK_SECONDS, VALUE, MarkReader, key_of
from likewise_gateway.link import Link

log = logging.getLogger("likewise.gateway")


async def keep_marks(settings: Settings, trail: Trail, link: Link, catalogue: Catalogue | None) -> None:
    finder = ExampleFinder(trail, catalogue)
    while True:
        await link.following.wait()  # the topic then exists
        reader = MarkReader(settings)
        try:
            await reader.start()
            while True:
                await _reconcile(trail, link, reader)
                if not await asyncio.to_thread(finder.step):
                    await asyncio.sleep(LOOK_SECONDS)
        except (KafkaError, OSError) as error:
            if denial(error):
                raise
            log.warning("Cannot publish the marks of privacy yet: %r", error)
        with suppress(TimeoutError):
            await asyncio.wait_for(reader.stop(), 5)
        await asyncio.sleep(LOOK_SECONDS)


async def _reconcile(trail: Trail, link: Link, reader: MarkReader) -> None:
    """A mark that only the topic has was either taken back, or made before this trail began."""
    await reader.catch_up()
    taken_back = await asyncio.to_thread(trail.adopt_marks, reader.placed.copy())
    new = await asyncio.to_thread(trail.placed_marks) - reader.placed
    records: list[tuple[bytes | None, bytes | None]] = [(key_of(one), VALUE) for one in new]
    records += [(key_of(one), None) for one in taken_back]
    if records and link.following.is_set():
        await link.publish(link.topics.marks, records)


class ExampleFinder:
    """Extends each mark to the examples that any version has of its text, as citations name them."""

    def __init__(self, trail: Trail, catalogue: Catalogue | None) -> None:
        self._trail, self._catalogue = trail, catalogue
        self._done: dict[ModelRef, set[PlacedMark]] = {}

    def step(self) -> bool:
        """Search one version, so that those being served come first. Return whether there was one to do."""
        if not (self._catalogue and (marks := self._trail.placed_marks())):
            return False
        self._catalogue.refresh()
        folders = self._catalogue.folders
        self._done = {ref: self._done.get(ref, set()) & marks for ref in folders}
        for ref, folder in folders.items():
            if new := marks - self._done[ref]:
                found = set[PlacedMark]()
                with suppress(LikewiseError):  # a damaged version quotes nothing
                    quotes = quotes_of(Model(folder))
                    found = {one for mark in new for one in self._examples(mark, quotes)}
                self._trail.adopt_marks(found)
                self._done[ref] |= new | found
                return True
        return False

    def _examples(self, mark: PlacedMark, quotes: Quotes) -> set[PlacedMark]:
        numbers = quotes.marked_by(Mark(mark.text, mark.masked))
        if mark.text != DERIVED and (text := self._trail.marked_text(mark.source)):
            # No hash finds one that has more than the text, or whose names an earlier release masked.
            numbers.update(quotes.quoting(text), quotes.made_from(text))
        return {PlacedMark(DERIVED, key, mark.source) for number in numbers for key in quotes.keys(number)}
