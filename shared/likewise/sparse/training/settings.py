"""The settings of a sparse model that depend on its data."""

from collections import Counter
from collections.abc import Sequence

from likewise.core.errors import LikewiseError
from likewise.core.messages import MAX_FIELDS
from likewise.data.example import Example
from likewise.data.fields import edges_of
from likewise.data.reading import Reading
from likewise.kernels.config import FieldConfig
from likewise.model.config import Config, SparseConfig
from likewise.sparse.lexicon_fit import are_long
from likewise.text.cleaning.markup import without_html
from likewise.text.cleaning.message import line_key

LEXICAL, SEVERAL_LEXICAL = 1.0, 2.0  # where the other terms together have 1
SEVERAL_BETA = 1.0  # wide, since a landmark with only some of a text's labels must still get a share
TEMPLATE_SHARE, TEMPLATE_TEXTS = 0.05, 8  # both must be reached
TELLING = 0.8  # the share of a subject's texts that must have one label


def for_examples(config: SparseConfig, examples: Sequence[Example]) -> SparseConfig:
    """What the user has set stays."""
    messages, similarity, nystrom = config.messages, config.similarity, config.nystrom
    if messages.clean and "template" not in messages.model_fields_set:
        messages = messages.model_copy(update={"template": _template(examples)})
    texts = [one.text for one in examples if one.kind == "example"]
    wanted = (
        (texts and are_long(texts)) or messages.template or config.task == "labels" or config.language != "en"
    )
    if similarity.lexical is None and wanted and not examples[0].argument:
        similarity = similarity.model_copy(
            update={"lexical": SEVERAL_LEXICAL if config.task == "labels" else LEXICAL}
        )
    if config.task == "labels" and "beta" not in nystrom.model_fields_set:
        nystrom = nystrom.model_copy(update={"beta": SEVERAL_BETA})
    return config.model_copy(update={"messages": messages, "similarity": similarity, "nystrom": nystrom})


def with_columns(config: Config, reading: Reading, examples: Sequence[Example]) -> Config:
    """With the fields and the parents that the reading names. The data says which fields are numbers."""
    parent_column = reading.parent_column or config.parent_column
    if not (names := [*dict.fromkeys((*config.fields, *reading.field_column))]) and not parent_column:
        return config
    if not isinstance(config, SparseConfig) or config.task not in ("label", "labels") or config.fine_labels:
        raise LikewiseError("Fields and parents need a sparse model of labels, and not one of fine labels.")
    if unread := [name for name in names if name not in reading.fields]:
        raise LikewiseError(f"The configuration has a field {unread[0]!r}. Give it with --field-column too.")
    if len(names) > MAX_FIELDS:
        raise LikewiseError(f"There are {len(names):,} fields, and the limit is {MAX_FIELDS}.")
    fields = {name: config.fields.get(name, FieldConfig()) for name in names}
    for name, field in fields.items():
        values = [value for one in examples for own, value in one.fields if own == name]
        fields[name] = field.model_copy(
            update={"edges": field.edges if "edges" in field.model_fields_set else edges_of(values)}
        )
    return config.with_similarity(fields=fields).model_copy(update={"parent_column": parent_column})


def _template(examples: Sequence[Example]) -> list[str]:
    """The lines that stand in many different texts, beside other lines."""
    labels = {example.text: example.label for example in examples if example.quotable}
    counts, subjects, empty = Counter[str](), Counter[tuple[str, str]](), line_key("")
    for text, label in labels.items():
        lines = [key for line in without_html(text).split("\n") if (key := line_key(line)) != empty]
        if len(set(lines)) > 1:
            counts.update(set(lines))
            subjects[lines[0], label] += 1
    # A subject from a drop-down list is shared too, but it says what the text is about.
    telling = {key for (key, _), count in subjects.items() if count >= TELLING * counts[key]}
    fewest = max(TEMPLATE_TEXTS, TEMPLATE_SHARE * len(labels))
    return sorted(key for key, count in counts.items() if count >= fewest and key not in telling)
