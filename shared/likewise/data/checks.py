"""What a data set holds, what is doubtful in it, and what to do about that."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar
from unicodedata import normalize

from likewise.core.messages import MAX_MESSAGE_CHARACTERS, NONE
from likewise.data.example import Example, list_places
from likewise.data.field_checks import columns_of, gives_label_away, is_id
from likewise.data.labelled import AMBIGUOUS, NO_LABEL, SEVERAL, TURNED_DOWN, Labelled, describe_fault
from likewise.data.languages import languages_of
from likewise.data.parents import by_label
from likewise.data.reading import Reading
from likewise.text.cleaning.markup import IS_HTML
from likewise.text.masking import mask
from likewise.text.masks import MASK

RARE = 10  # examples
LOPSIDED = 0.8  # the largest class's share
MANY = 0.05  # the share of rows with several labels from which they are no accident
SHOWN, SHOWN_CHARACTERS = 3, 200  # examples, as they were read
NOTHING = re.compile(r"-1|null|nan|n/a|<na>|undefined", re.IGNORECASE)

T = TypeVar("T")


@dataclass(frozen=True)
class Finding:
    code: str
    summary: str
    advice: str
    details: list[str]

    def describe(self, most: int) -> str:
        more = [f"and {len(self.details) - most:,} more"] if len(self.details) > most else []
        details = (f"  {detail}" for detail in [*self.details[:most], *more])
        return "\n".join([f"{self.summary}. {self.advice}", *details])


def check(labelled: Labelled, reading: Reading, language: str = "en") -> list[Finding]:
    examples = labelled.examples
    findings = [
        *_faults(labelled, reading),
        *_labels(examples),
        *_unlisted(examples),
        *_texts(examples),
        *_fields(examples),
        *_parents(examples),
        *_privacy(examples),
        *_language(examples, language),
    ]
    return [finding for finding in findings if finding.details]


def count_labels(examples: Sequence[Example]) -> Counter[str]:
    return Counter(label for example in examples for label in example.labels)


def describe_size(examples: Sequence[Example], labels: int) -> str:
    kinds = Counter(one.kind for one in examples)
    listed = " and ".join(f"{kinds[kind]:,} {kind}s" for kind in ("name", "description") if kinds[kind])
    return f"{kinds['example']:,} examples with {labels:,} labels" + (listed and f", and {listed} of labels")


def describe_counts(examples: Sequence[Example], most: int | None = None) -> str:
    """A line for each label, or for the `most` largest and smallest."""
    counts = count_labels(examples).most_common()
    lines = [f"{count:>9,} {count / len(examples):>4.0%}  {label}" for label, count in counts]
    if most and len(lines) > most:
        lines[most // 2 : -most // 2] = [f"{'...':>9}"]
    return "\n".join(lines)


def sample_of(examples: Sequence[Example]) -> list[dict[str, str]]:
    """The first, the middle and the last of those that may be quoted, as they would be stored."""
    quotable = [example for example in examples if example.quotable]
    places = sorted({n * (len(quotable) - 1) // (SHOWN - 1) for n in range(SHOWN)}) if quotable else []
    return [{"text": quotable[i].as_stored.text, "label": quotable[i].label} for i in places]


def describe_sample(examples: Sequence[Example]) -> str:
    cut = ((one["label"], " ".join(one["text"].split())) for one in sample_of(examples))
    lines = [
        f'  {label}: "{text[:SHOWN_CHARACTERS]}{"..." * (len(text) > SHOWN_CHARACTERS)}"'
        for label, text in cut
    ]
    return "\n".join(["Examples as they were read:", *lines]) if lines else "No example may be quoted."


def count_masks(examples: Sequence[Example]) -> Counter[str]:
    """For each mask, such as [name], the number of examples that get it."""
    return Counter(kind for one in examples for kind in _masks(one))


def masked_ones(examples: Sequence[Example]) -> list[Example]:
    return list(filter(_masks, examples))


def describe_masking(examples: Sequence[Example]) -> str:
    """How much is masked in those that may be quoted, with a few of them."""
    masked = masked_ones([one for one in examples if one.quotable])
    if not masked:
        return "No personal data was found to mask."
    kinds = ", ".join(f"{kind} in {count:,}" for kind, count in count_masks(masked).most_common())
    lines = (f'  "{_around_a_mask(one["text"])}"' for one in sample_of(masked))
    return "\n".join([f"Examples in which personal data is masked: {len(masked):,} ({kinds})", *lines])


def _masks(example: Example) -> list[str]:
    return sorted(set(MASK.findall(example.as_stored.text)).difference(MASK.findall(example.text)))


def _around_a_mask(text: str) -> str:
    text = " ".join(text.split())
    first = next(MASK.finditer(text)).start()
    start = max(0, min(first - SHOWN_CHARACTERS // 4, len(text) - SHOWN_CHARACTERS))
    end = start + SHOWN_CHARACTERS
    return "..." * (start > 0) + text[start:end] + "..." * (end < len(text))


def _faults(labelled: Labelled, reading: Reading) -> Iterator[Finding]:
    for fault, places in labelled.faults.items():
        advice = "Fill them in to use them. With --incomplete stop, such a row is an error."
        if fault == SEVERAL and len(places) >= MANY * (len(places) + len(labelled.examples)):
            advice = "That is many. With --several-labels keep, the model gives each text all that apply."
        elif fault == SEVERAL:
            advice = "A model gives each text one label. Keep one in each row, or see --several-labels."
        elif fault == TURNED_DOWN:
            advice = "The annotator rejected, ignored or cancelled them, so their label may well be wrong."
        elif fault == NO_LABEL and reading.keeps_blanks:
            advice = "If they are only not labelled yet, leave them out with --incomplete skip."
        yield Finding(
            "turned_down" if fault == TURNED_DOWN else fault.replace(" ", "_"),
            describe_fault(fault, places, reading),
            advice,
            [list_places(places[i : i + 20], most=20) for i in range(0, len(places), 20)],
        )
    yield Finding(
        "ambiguous_corrections",
        f"{AMBIGUOUS}: {len(labelled.ambiguous):,}",
        "Each is learned as a new example, and corrects none of those texts. "
        "Add the id of the row to correct, or write its text unmasked.",
        labelled.ambiguous,
    )


def _labels(examples: Sequence[Example]) -> Iterator[Finding]:
    counts = count_labels(examples)
    largest, size = max(counts.items(), key=lambda pair: pair[1], default=(examples[0].label, 0))
    if len(counts) < 2:
        yield Finding(
            "one_label", "There is only one label", "A model needs examples of at least two.", [largest]
        )
    elif size >= LOPSIDED * len(examples):
        yield Finding(
            "lopsided",
            f"One label has {size / len(examples):.0%} of the examples",
            "The model will favour it. Judge the model by macro F1 and recall per label, not by accuracy.",
            [largest],
        )
    listed = {one.label for one in examples if one.kind != "example"}  # which need no examples yet
    rare = [f"{label} ({n})" for label, n in counts.most_common() if n < RARE and label not in listed]
    yield Finding(
        "rare_labels",
        f"Labels with fewer than {RARE} examples: {len(rare):,}",
        "The model will often miss them. Add examples, merge labels, or look for a misspelling.",
        rare[::-1],
    )
    yield Finding(
        "placeholder_labels",
        "Labels that often mean that a row is unlabelled",
        "They are learned like any other. If they mean that here, empty those cells.",
        [f"{label} ({count})" for label, count in counts.items() if NOTHING.fullmatch(label)],
    )
    numbers = [label for label in counts if label.isdecimal()]
    yield Finding(
        "numbers_among_names",
        "Labels that are numbers, where others have names",
        "If a file has the labels' numbers and another their names, use the names in both.",
        numbers if 2 * len(numbers) <= len(counts) else [],
    )
    yield Finding(
        "joined_labels",
        "Labels that look like several in one",
        "Each is learned as a label of its own. If they are several, write them as a list, such as [a, b].",
        [f"{label} ({count})" for label, count in counts.items() if re.search(r"\w[#;|]\w", label)],
    )
    # Of commands, also the later frames and the roles.
    counts |= Counter(label for example in examples for _, label in example.parts or ())
    alike = _groups(counts, _bare)
    yield Finding(
        "similar_labels",
        f"Labels that differ only in case or punctuation: {len(alike):,}",
        "They are learned as different labels. If they mean the same, spell them the same.",
        [" / ".join(f"{label} ({counts[label]})" for label in group) for group in alike],
    )


def _unlisted(examples: Sequence[Example]) -> Iterator[Finding]:
    listed = {label for one in examples if one.kind != "example" for label in one.labels}
    counts = count_labels(examples)
    counts = counts if 2 * len(listed) >= len(counts) else Counter()  # or the list only adds a few
    yield Finding(
        "unlisted_labels",
        "Labels that the list of labels lacks",
        "They are learned too. Look for a misspelling.",
        [f"{label} ({count})" for label, count in counts.items() if label not in {*listed, NONE}],
    )


def _texts(examples: Sequence[Example]) -> Iterator[Finding]:
    repeats = _groups(examples, lambda example: (example.key, example.fields))
    conflicts = [group for group in repeats if len({example.label for example in group}) > 1]
    yield Finding(
        "conflicts",
        f"Texts under more than one label: {len(conflicts):,}",
        "A model gives each text one label. Correct the wrong rows, in this file or in a later one.",
        [f"{_quote(g[0])}: {'; '.join(f'{e.label} ({e.place})' for e in g[:5])}" for g in conflicts],
    )
    duplicates = _groups(examples, lambda example: (example.key, example.fields, example.label))
    yield Finding(
        "duplicates",
        f"Rows that repeat another: {sum(len(group) - 1 for group in duplicates):,}",
        "A repeat only gives its text more weight. Remove those that are accidents.",
        [f"{_quote(group[0])}: {list_places([e.place for e in group])}" for group in duplicates],
    )
    marked_up = [example.place for example in examples if IS_HTML.search(example.text)]
    yield Finding(
        "html",
        f"Texts that hold HTML: {len(marked_up):,}",
        "A sparse model sets the tags aside, unless --no-clean is given. A dense one reads them as words.",
        [list_places(marked_up)] * bool(marked_up),
    )
    long = [example.place for example in examples if len(example.text) > MAX_MESSAGE_CHARACTERS]
    yield Finding(
        "too_long",
        f"Texts over {MAX_MESSAGE_CHARACTERS:,} characters: {len(long):,}, cut to that length",
        "In serving such a text is rejected, unless LIKEWISE_LONG_TEXT is `truncate`.",
        long,
    )


def _fields(examples: Sequence[Example]) -> Iterator[Finding]:
    columns = columns_of(examples)
    yield Finding(
        "id_fields",
        "Fields that look like ids",
        "Nearly every row has a value of its own, which says nothing of a new text. Leave them out.",
        [name for name, column in columns.items() if is_id(name, column)],
    )
    yield Finding(
        "telling_fields",
        "Fields that give the label away",
        "If one is filled in only after routing, leave it out: the model will rely on it, and not get it.",
        [name for name, column in columns.items() if gives_label_away(column)],
    )


def _parents(examples: Sequence[Example]) -> Iterator[Finding]:
    parents = by_label(one.parents for one in examples)
    yield Finding(
        "several_parents",
        "Labels that stand under several parents",
        "The evidence will choose the parent. If a label should have only one, correct its rows.",
        [f"{label}: {'; '.join(own)}" for label, own in parents.items() if len(own) > 1],
    )
    spellings = _groups(sorted({one for own in parents.values() for one in own}), _bare)
    yield Finding(
        "similar_parents",
        "Parents that differ only in case or punctuation",
        "They are learned as different groups. If they mean the same, spell them the same.",
        [" / ".join(group) for group in spellings],
    )
    yield Finding(
        "no_parent",
        "Labels without a parent",
        "Their decisions will have none.",
        sorted(count_labels(examples).keys() - {*parents, NONE}) if parents else [],
    )


def _privacy(examples: Sequence[Example]) -> Iterator[Finding]:
    silent = sorted(count_labels(examples).keys() - count_labels([e for e in examples if e.quotable]).keys())
    yield Finding(
        "nothing_to_quote",
        f"Labels with nothing to quote: {len(silent):,}",
        "Their examples are all unquotable, so explanations cite none. Add a few that may be quoted.",
        silent,
    )


def _language(examples: Sequence[Example], language: str) -> Iterator[Finding]:
    found = {} if language == "multi" else languages_of([example.text for example in examples])
    if found.keys() - {language}:
        some = "not all" if language in found else "few"
        yield Finding(
            "other_language",
            f"The model's language is {language!r}, but {some} of the texts are in it",
            f"Train with --language {'multi' if len(found) > 1 else next(iter(found))}.",
            [f"{code}: about {share:.0%} of the texts" for code, share in found.items()],
        )


def _bare(label: str) -> str:
    return re.sub(r"[\s_]|(?<!^)-|\.0?$", "", normalize("NFKC", label).casefold())


def _quote(example: Example) -> str:
    text = " ".join(mask(example.as_stored.text).split())
    return f'"{text[:60]}{"..." * (len(text) > 60)}"' if example.quotable else "an unquotable text"


def _groups(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """The items that share their key with another."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return [group for group in groups.values() if len(group) > 1]
