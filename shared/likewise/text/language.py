"""How a model reads a text: its parser and its encoder."""

import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from likewise.text.downloads import FLAT, is_default_encoder, parser_folder, parser_for
from likewise.text.encoder import Encoder, load_encoder, load_int8_encoder, load_multilingual_encoder
from likewise.text.flat import FlatParser
from likewise.text.instance import Instance
from likewise.text.parse import Parse
from likewise.text.parser import Parser
from likewise.text.scope import WHOLE, Scope
from likewise.text.student import StudentParser


@dataclass(frozen=True)
class Language:
    """Each part is loaded when it is first used, since few stages need both and some kernels no encoder."""

    parser_name: str  # a spaCy pipeline, as package-version
    find_encoder: Callable[[], Encoder]
    head: bytes | None = None  # of a student encoder. It parses, and the pipeline only tokenises
    scope: Scope = WHOLE

    @classmethod
    def default(cls, encoder_dir: Path | None, threads: int, int8: bool = False, code: str = "en") -> Self:
        """What a new model of the language with this `code` is trained with."""
        # A copy of the default is there for want of a network, and knows only English.
        if code != "en" and (not encoder_dir or is_default_encoder(encoder_dir)):
            return cls(parser_for(code), lambda: load_multilingual_encoder(threads))
        load = load_int8_encoder if int8 else load_encoder
        return cls(parser_for(code), lambda: load(encoder_dir, threads))

    def with_encoder(self, encoder: Encoder, head: bytes | None = None) -> Self:
        return replace(self, find_encoder=lambda: encoder, head=head)

    @functools.cached_property
    def parser(self) -> Parser:
        if self.head:
            return StudentParser(parser_folder(self.parser_name), self.encoder, self.head)
        return load_parser(self.parser_name)

    @functools.cached_property
    def encoder(self) -> Encoder:
        return self.find_encoder()

    @property
    def reading(self) -> str:
        """All that a parse depends on beside its text, unless there is a `head`."""
        scope = self.scope._asdict() | {"template": sorted(self.scope.template)}  # a set's order varies
        return repr((self.parser_name, scope))

    def beginning(self, text: str) -> str:
        """As much of the text as the limits allow. A short one needs no parser."""
        return text if len(text) <= self.scope.tokens else self.parser.beginning(text, self.scope)

    def encode(self, parses: Sequence[Parse], kinds: Collection[str]) -> list[Instance]:
        """Give each parse the kinds of vectors that a kernel asks for."""
        return self.encoder.encode(parses, kinds) if kinds else [Instance(parse, {}) for parse in parses]


@functools.cache
def load_parser(name: str) -> Parser:
    """Those who ask for the same pipeline share it."""
    return FlatParser() if name == FLAT else Parser(parser_folder(name))
