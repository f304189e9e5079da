"""Dependency parsing with spaCy."""

import gc
import itertools
import re
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from likewise.core.errors import Refusal
from likewise.core.messages import Argument
from likewise.text.cleaning.excerpt import Squeezed
from likewise.text.downloads import PARSER
from likewise.text.instance import Instance
from likewise.text.masks import MASK, with_stand_ins
from likewise.text.parse import ROOT, Parse, Word
from likewise.text.scope import WHOLE, Scope, Token, Tokenised

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokenizer import Tokenizer
    from spacy.tokens import Doc

BATCH_TOKENS = 8_000  # bounds spaCy's memory, whatever the texts' lengths
NEW_STRINGS = 200_000  # spaCy remembers every word that it meets, so after so many it is loaded anew
INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
LONG_RUN = re.compile(r"\S{200}")
WHOLE_WORDS = ("id", "Id", "wed", "Wed")  # which spaCy takes for "I'd" and "we'd"

Inputs: TypeAlias = Sequence[tuple[str, Argument | None]]


class Parser:
    unused: tuple[str, ...] = ("ner", "senter")  # of the pipeline's components

    def __init__(self, folder: Path) -> None:
        """`folder` holds a spaCy pipeline."""
        self._folder = folder
        self._lock = threading.Lock()  # a Doc must meet the pipeline whose vocabulary it has
        self._load()

    def _pipeline(self) -> "Language":
        from likewise.text.pipelines import load_pipeline  # only now, since spaCy takes a second

        return load_pipeline(self._folder, self.unused)

    def _load(self) -> None:
        from likewise.text.lemmas import Lemmas

        self._nlp = self._pipeline()
        # Only the default pipeline's rules are known to leave tags and relations as they are.
        has_rules = self._folder.name == PARSER and self._nlp.has_pipe("lemmatizer")
        self._lemmas = Lemmas(self._nlp) if has_rules else _given_lemmas
        if self._nlp.lang == "en":
            for word in WHOLE_WORDS:
                cast("Tokenizer", self._nlp.tokenizer).add_special_case(word, [{"ORTH": word}])
        self._most_strings = len(self._nlp.vocab.strings) + NEW_STRINGS

    def parse(self, inputs: Inputs, scope: Scope = WHOLE) -> list[Parse | Refusal]:
        """The parse of each text with its argument, or why it has none."""
        return [one if isinstance(one, Refusal) else one.parse for one in self.read(inputs, scope)]

    def read(self, inputs: Inputs, scope: Scope = WHOLE) -> list[Instance | Refusal]:
        """The same, with whatever vectors came of parsing."""
        with self._lock:
            if len(self._nlp.vocab.strings) > self._most_strings:
                self._load()
                gc.collect()
            return self._read(inputs, scope)

    def _read(self, inputs: Inputs, scope: Scope) -> list[Instance | Refusal]:
        results: dict[int, Instance | Refusal] = {}
        tokenised = {}
        for i, (text, argument) in enumerate(inputs):
            try:
                tokenised[i] = scope.tokenise(text, argument, self._tokens)
            except Refusal as refusal:
                results[i] = refusal
        for (i, one), instance in zip(tokenised.items(), self._analyse([*tokenised.values()]), strict=True):
            results[i] = _checked(_as_sent(instance, inputs[i][0], one))
        return [results[i] for i in range(len(inputs))]

    def _analyse(self, texts: Sequence[Tokenised]) -> Iterable[Instance]:
        longest = max((len(one.tokens) for one in texts), default=1)
        size = max(1, BATCH_TOKENS // longest)
        for part in (texts[start : start + size] for start in range(0, len(texts), size)):
            docs = list(self._nlp.pipe(map(self._doc, part), batch_size=size))
            for (text, argument, tokens, _), doc, lemmas in zip(part, docs, self._lemmas(docs), strict=True):
                yield Instance(Parse(text, _words(doc, lemmas, tokens), argument), {})

    def beginning(self, text: str, scope: Scope = WHOLE) -> str:
        """As much of the text as the limits allow."""
        return scope.beginning(text, self._tokens)

    def _tokens(self, text: str) -> list[Token]:
        """A mask is one token."""
        text, tokens, done = INVISIBLE.sub(" ", text), [], 0
        for mask in MASK.finditer(text):
            tokens += [*self._split(text, done, mask.start()), Token(mask[0], mask[0], False, mask.start())]
            done = mask.end()
        return tokens + self._split(text, done, len(text))

    def _split(self, text: str, first: int, stop: int) -> list[Token]:
        # spaCy's tokenizer is quadratic in a run without white space, so very long runs are divided.
        cuts = [first, *(match.end() for match in LONG_RUN.finditer(text, first, stop)), stop]
        return [
            Token(token.text, token.norm_, token.is_punct, start + token.idx)
            for start, end in itertools.pairwise(cuts)
            for token in self._nlp.make_doc(text[start:end])
            if not token.is_space  # the parser would take a line break for a word
        ]

    def _doc(self, text: Tokenised) -> "Doc":
        from spacy.tokens import Doc

        tokens = text.tokens
        spaces = [*(a.start + len(a.text) < b.start for a, b in itertools.pairwise(tokens)), False]
        doc = Doc(self._nlp.vocab, words := [_as_parsed(token.text) for token in tokens], spaces)
        for copy, word, token in zip(doc, words, tokens, strict=True):
            if word == token.text:
                copy.norm_ = token.norm
        for i in text.line_starts():
            doc[i].is_sent_start = True
        return doc


def _as_parsed(token: str) -> str:
    return with_stand_ins(token).rstrip() if "[" in token else token


def _given_lemmas(docs: Sequence["Doc"]) -> list[list[str]]:
    return [[token.lemma_ for token in doc] for doc in docs]


def _words(doc: "Doc", lemmas: list[str], originals: list[Token]) -> tuple[Word, ...]:
    """The words of a parsed text. A word that hangs on punctuation moves up to the nearest word."""
    names, words = doc.vocab.strings, []
    tags, universal, relations, are_punct = doc.to_array(["TAG", "POS", "DEP", "IS_PUNCT"]).T.tolist()
    offsets, punct = doc.to_array("HEAD").astype(int).tolist(), names["punct"]
    kept = [i for i, relation in enumerate(relations) if not (are_punct[i] and relation == punct)]
    position = {i: place for place, i in enumerate(kept)}
    for i in kept:
        above = i + offsets[i]
        while above not in position and offsets[above]:
            above += offsets[above]
        head = position.get(above, ROOT) if offsets[i] else ROOT
        relation = "root" if head == ROOT else names[relations[i]]
        text, start = originals[i].text, originals[i].start
        lemma = (lemmas[i] or text).lower() if _as_parsed(text) == text else text
        words.append(Word(lemma, names[tags[i] or universal[i]], relation, head, start, start + len(text)))
    return tuple(words)


def _as_sent(instance: Instance, text: str, tokenised: Tokenised) -> Instance:
    """With its words' offsets in `text`, of which the parser saw only the prose."""
    if tokenised.excerpt:
        prose = Squeezed.of(tokenised.excerpt.prose)
        words = tuple(Word(*word[:4], *prose.as_sent(word.start, word.end)) for word in instance.parse.words)
        instance.parse = Parse(text, words, None, tokenised.excerpt)
    return instance


def _checked(instance: Instance) -> Instance | Refusal:
    parse = instance.parse
    if parse.argument is None:
        return instance
    if fault := parse.argument.fault(parse.text):
        return Refusal("invalid_argument", fault)
    for name, span in (("predicate", parse.argument.predicate), ("span", parse.argument.span)):
        if not parse.within(span):
            return Refusal("invalid_argument", f"The argument's {name} {list(span)} covers no word.")
    return instance
