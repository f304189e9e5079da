"""A change as people may read it. It names landmarks as they are stored, and some must not be quoted."""

from dataclasses import replace

from likewise.model.folder import Landmark, Model
from likewise.privacy.hidden import Hidden
from likewise.teaching.change import Change, Outvoted, Shift


class Showing:
    def __init__(self, parent: Model, hidden: Hidden) -> None:
        self._hidden = hidden
        self._numbers = {(one.text, one.argument, one.fields): n for n, one in enumerate(parent.landmarks)}
        self._by_text = {text: n for (text, *_), n in self._numbers.items()}

    def change(self, change: Change) -> Change:
        return replace(
            change,
            withdrawn=list(map(self._landmark, change.withdrawn)),
            relabelled=list(map(self._shift, change.relabelled)),
            shifted=list(map(self._shift, change.shifted)),
            outvoted=list(map(self.outvoted, change.outvoted)),
        )

    def outvoted(self, one: Outvoted) -> Outvoted:
        return Outvoted(self._text(one.text), one.label, list(map(self._landmark, one.duplicates)))

    def _shift(self, one: Shift) -> Shift:
        return replace(one, text=self._text(one.text))

    def _text(self, text: str) -> str:
        return self._hidden.landmark(self._by_text[text]).text if text in self._by_text else text

    def _landmark(self, one: Landmark) -> Landmark:
        number = self._numbers.get((one.text, one.argument, one.fields))
        return one if number is None else self._hidden.landmark(number)
