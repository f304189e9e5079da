"""English lemmas by spaCy's rules, which take as long as its parser. So each is worked out only once."""

from collections.abc import Sequence
from typing import TypeAlias

from spacy.language import Language
from spacy.matcher import Matcher
from spacy.tokens import Doc

Row: TypeAlias = tuple[int, int, int]  # spaCy's ids of a token's text, tag and relation
Key: TypeAlias = tuple[int, tuple[Row, ...]]  # a token's position among those that its lemma depends on

REMEMBERED = 50_000


class Lemmas:
    def __init__(self, nlp: Language) -> None:
        """It takes over the pipeline's attribute ruler and lemmatiser."""
        self._vocab = nlp.vocab
        self._rules = [nlp.remove_pipe(name)[1] for name in ("attribute_ruler", "lemmatizer")]
        self._phrases = Matcher(nlp.vocab)  # such as "let 's", whose lemmas depend on each other
        rules = self._rules[0].patterns  # type: ignore[attr-defined]
        self._phrases.add("phrase", [one for rule in rules for one in rule["patterns"] if len(one) > 1])
        self._divider = (nlp.vocab.strings.add("."),) * 2 + (nlp.vocab.strings.add("punct"),)
        self._known: dict[Key, str] = {}

    def __call__(self, docs: Sequence[Doc]) -> list[list[str]]:
        if len(self._known) > REMEMBERED:
            self._known.clear()
        keys = list(map(self._keys, docs))
        if new := {key: None for own in keys for key in own if key not in self._known}:
            self._learn(list(new))
        return [[self._known[key] for key in own] for own in keys]

    def _keys(self, doc: Doc) -> list[Key]:
        rows: list[Row] = list(map(tuple, doc.to_array(["ORTH", "TAG", "DEP"]).tolist()))
        keys: list[Key] = [(0, (row,)) for row in rows]
        for _, start, end in self._phrases(doc):
            keys[start:end] = [(i, tuple(rows[start:end])) for i in range(end - start)]
        return keys

    def _learn(self, keys: Sequence[Key]) -> None:
        rows, places = list[Row](), []
        for position, phrase in keys:
            places.append(len(rows) + position)
            rows += [*phrase, self._divider]
        doc = Doc(self._vocab, [self._vocab.strings[text] for text, _, _ in rows])
        for token, (_, tag, relation) in zip(doc, rows, strict=True):
            token.tag, token.dep = tag, relation
        for rule in self._rules:
            doc = rule(doc)
        self._known.update((key, doc[i].lemma_) for key, i in zip(keys, places, strict=True))
