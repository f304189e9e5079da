"""Which examples may become landmarks, and what a model stores of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from likewise.data.example import Example, warn_of
from likewise.data.masking import mask, mask_with
from likewise.language.language import Language
from likewise.language.parse import Parse
from likewise.model.config import Config
from likewise.model.folder import Landmark
from likewise.model.labels import class_of


def cut_to_fit(examples: Sequence[Example], language: Language) -> list[Example]:
    """Each with as much of its text as the limits allow. Those that are cut are named in a warning."""
    fitted, places = [], []
    for example in examples:
        if (text := language.beginning(example.text)) != example.text:
            example = replace(example, text=text, cut=True)
            places.append(example.place)
        fitted.append(example)
    warn_of(places, "Examples cut to fit the limits")
    return fitted


def quotable_as_labelled(examples: Sequence[Example], config: Config) -> list[int]:
    """Positions of the examples that may vote in a sparse model.

    Texts that are equal as they are stored make one landmark, with the label that most of them have.
    """
    alike = defaultdict(list)
    for i, example in enumerate(examples):
        if example.quotable:
            key = example.text, example.argument
            alike[mask_with(*key) if config.mask else key].append(i)
    kept: list[int] = []
    for group in alike.values():
        labels = [class_of(examples[i], config) for i in group]
        commonest = Counter(reversed(labels)).most_common(1)[0][0]  # in a tie, the later row's
        kept += (i for i, label in zip(group, labels, strict=True) if label == commonest)
    return sorted(kept)


def as_landmark(example: Example, parse: Parse, config: Config) -> Landmark:
    """`parse` is that of its text as it is stored."""
    return Landmark(
        label=class_of(example, config),
        fine_label=example.fine_label,
        id=public_id(example.id, config),
        labels=None if example.labels is None else list(example.labels),
        text=parse.text,
        words=parse.words,
        argument=parse.argument,
    )


def public_id(id: str | None, config: Config) -> str | None:
    return mask(id) if id and config.mask and "@" in id else id
