"""The settings of a sparse model that depend on its data."""

from collections import Counter
from collections.abc import Sequence

from likewise.data.example import Example
from likewise.model.config import SparseConfig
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
