"""How much of a text a model takes, and which part of that it parses."""

import itertools
import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from likewise.core.errors import Refusal
from likewise.core.messages import MAX_CHARACTERS, MAX_MESSAGE_CHARACTERS, MAX_TOKENS, Argument
from likewise.text.cleaning.excerpt import Excerpt, Squeezed, blank
from likewise.text.cleaning.message import CONTROLS, excerpt_of

SENTENCE_ENDS = frozenset(".!?\u3002\uff01\uff1f")
DRAWING = re.compile(r"[|\\_*=~^<>#+`]|(?!\.+$)[!-/:-@\[-`{-~]{2,}")  # rules, boxes and smileys
CLOSING_SHARE = 0.25  # of the parsed tokens, for a long message's end, where its request often stands


class Token(NamedTuple):
    text: str
    norm: str
    is_punct: bool
    start: int


Tokeniser: TypeAlias = Callable[[str], list[Token]]


class Tokenised(NamedTuple):
    text: str  # with an excerpt, only its prose
    argument: Argument | None
    tokens: list[Token]
    excerpt: Excerpt | None = None

    def line_starts(self) -> list[int]:
        """The positions of the tokens that must begin a sentence."""
        pairs = enumerate(itertools.pairwise(self.tokens if self.excerpt else ()), start=1)
        return [i for i, (a, b) in pairs if "\n" in self.text[a.start : b.start]]

    def sentence_starts(self) -> list[int]:
        """By punctuation alone, for where there is no parse."""
        after_stop = (i for i, token in enumerate(self.tokens[:-1], start=1) if token.text in SENTENCE_ENDS)
        return sorted({0, *self.line_starts(), *after_stop})


class Scope(NamedTuple):
    parsed_tokens: int | None = None  # None: a text is parsed whole, and so must be short
    clean: bool = False
    template: frozenset[str] = frozenset()
    tokens: int = MAX_TOKENS  # of a text that is parsed whole

    @property
    def characters(self) -> int:
        return MAX_MESSAGE_CHARACTERS if self.parsed_tokens else MAX_CHARACTERS

    def tokenise(self, text: str, argument: Argument | None, split: Tokeniser) -> Tokenised:
        if len(text) > self.characters:
            cause = f"The text has {len(text):,} characters; the limit is {self.characters:,}."
            raise Refusal("text_too_long", cause)
        excerpt = excerpt_of(text, self.template) if self.clean else None
        found = _of_excerpt(excerpt, split) if excerpt else Tokenised(text, argument, split(text))
        if not found.tokens:
            raise Refusal("empty_text", "The text is empty.")
        if all(token.is_punct for token in found.tokens):
            raise Refusal("no_words", "The text holds only punctuation.")
        if len(found.tokens) <= (self.parsed_tokens or self.tokens):
            return found
        if not self.parsed_tokens:
            cause = f"The text has {len(found.tokens):,} tokens; the limit is {self.tokens:,}."
            raise Refusal("too_many_tokens", cause)
        if not excerpt:
            found = _of_excerpt(Excerpt(whole := text.translate(CONTROLS), whole), split)
        return _both_ends(found, self.parsed_tokens, split)

    def beginning(self, text: str, split: Tokeniser) -> str:
        """As much of the text as the limits allow. Where tokens are limited, in whole ones."""
        if self.parsed_tokens or len(text) <= self.tokens:
            return text[: self.characters]
        tokens = split(text[: MAX_CHARACTERS + 1])
        if len(text) <= MAX_CHARACTERS and len(tokens) <= self.tokens:
            return text
        # Tokens can fall differently at the new end, so the result is checked again.
        end = tokens[: self.tokens + 1][-1].start if len(tokens) > 1 else MAX_CHARACTERS
        return self.beginning(text[:end], split)


WHOLE = Scope()


def _of_excerpt(excerpt: Excerpt, split: Tokeniser) -> Tokenised:
    prose = Squeezed.of(excerpt.prose).text
    tokens = split(prose)
    wordy = [token for token in tokens if not DRAWING.fullmatch(token.text)]
    return Tokenised(prose, None, tokens if all(one.is_punct for one in wordy) else wordy, excerpt)


def _both_ends(text: Tokenised, most: int, split: Tokeniser) -> Tokenised:
    """Its first and last sentences, with about `most` tokens in all."""
    assert text.excerpt
    tokens, starts = text.tokens, text.sentence_starts()
    first = next(i for i, token in enumerate(tokens) if not token.is_punct)
    opening = min(first + round(most * (1 - CLOSING_SHARE)), len(tokens) - 1)
    stop = max((i for i in starts if (first + opening) / 2 < i <= opening), default=opening)
    closing = min(max(stop, len(tokens) - (most - (stop - first))), len(tokens) - 1)
    resume = next((i for i in starts if i >= closing), closing)
    prose, places = text.excerpt.prose, Squeezed.of(text.excerpt.prose).starts
    a, b, c = (int(places[tokens[i].start]) for i in (first, stop, resume))
    gap = "\n" + blank(prose[b + 1 : c]) if c > b else ""
    return _of_excerpt(text.excerpt._replace(prose=blank(prose[:a]) + prose[a:b] + gap + prose[c:]), split)
