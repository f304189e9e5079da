"""Which examples may become landmarks, and what a model stores of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from likewise.data.example import Example, warn_of
from likewise.model.config import Config
from likewise.model.folder import Landmark
from likewise.model.labels import class_of, labels_of
from likewise.model.store import Store
from likewise.text.language import Language
from likewise.text.parse import Parse


def cut_to_fit(examples: Sequence[Example], language: Language) -> list[Example]:
    """Each with as much of its text as the limits allow. Those that are cut are named. No command is."""
    fitted, places = [], []
    for example in examples:
        if example.parts is None and (text := language.beginning(example.text)) != example.text:
            example = replace(example, text=text, cut=True)
            places.append(example.place)
        if example.parts is None and (own := example.stored) and (example.cut or own.text != example.text):
            example = replace(example, stored=replace(own, text=language.beginning(own.text)))
        fitted.append(example)
    warn_of(places, "Examples cut to fit the limits")
    return fitted


def unforgotten(examples: Sequence[Example], store: Store) -> list[Example]:
    """Leave out the examples that the store has forgotten, and name them in a warning."""
    store.read()  # a mistyped folder has forgotten nothing
    forgotten, kept, places = store.forgotten(), [], []
    for example in examples:
        if forgotten.bars(example.text, example.id, example.request):
            places.append(example.place)
        else:
            kept.append(example)
    warn_of(places, "Examples that the store has forgotten, and that are left out")
    return kept


def quotable_as_labelled(examples: Sequence[Example], config: Config) -> list[int]:
    """Positions of the examples that may vote in a sparse model.

    Texts that are equal as they are stored make one landmark, with the label that most of them have.
    """
    alike = defaultdict(list)
    for i, example in enumerate(examples):
        if example.quotable:
            alike[example.as_stored.identity].append(i)
    kept: list[int] = []
    for group in alike.values():
        labels = [class_of(examples[i], config) for i in group]
        commonest = Counter(reversed(labels)).most_common(1)[0][0]  # in a tie, the later row's
        kept += (i for i, label in zip(group, labels, strict=True) if label == commonest)
    return sorted(kept)


def as_landmark(example: Example, parse: Parse, config: Config) -> Landmark:
    """`example` is as it is stored, and `parse` is that of its text."""
    return Landmark(
        label=class_of(example, config),
        fine_label=example.fine_label,
        id=example.id,
        kind=example.kind,
        labels=labels_of(example, config),
        text=parse.text,
        argument=parse.argument,
        fields=example.fields,
        parents=example.parents,
        origins=example.origins,
    )
