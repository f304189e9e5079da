"""The settings of a sparse model that depend on its data."""

from collections import Counter
from collections.abc import Sequence

from likewise.core.messages import LONG
from likewise.data.example import Example
from likewise.language.cleaning.markup import without_html
from likewise.language.cleaning.message import line_key
from likewise.model.config import SparseConfig

LEXICAL = 1.0  # as much as the other terms together
LONG_SHARE = 0.1  # of the examples
SEVERAL_BETA = 1.0  # wide, since a landmark with only some of a text's labels must still get a share
TEMPLATE_SHARE, TEMPLATE_TEXTS = 0.05, 8  # both must be reached


def for_examples(config: SparseConfig, examples: Sequence[Example]) -> SparseConfig:
    """What the user has set stays."""
    messages, similarity, nystrom = config.messages, config.similarity, config.nystrom
    if messages.clean and "template" not in messages.model_fields_set:
        messages = messages.model_copy(update={"template": _template(examples)})
    long = sum(len(example.text) > LONG for example in examples) >= LONG_SHARE * len(examples)
    wanted = long or messages.template or config.several_labels or config.language != "en"
    if similarity.lexical is None and wanted and not examples[0].argument:
        similarity = similarity.model_copy(update={"lexical": LEXICAL})
    if config.several_labels and "beta" not in nystrom.model_fields_set:
        nystrom = nystrom.model_copy(update={"beta": SEVERAL_BETA})
    return config.model_copy(update={"messages": messages, "similarity": similarity, "nystrom": nystrom})


def _template(examples: Sequence[Example]) -> list[str]:
    """The lines that stand in many different texts, beside other lines."""
    texts = {example.text for example in examples if example.quotable}
    lines = ({line_key(line) for line in without_html(text).split("\n")} - {line_key("")} for text in texts)
    counts = Counter(key for own in lines if len(own) > 1 for key in own)
    return sorted(
        key for key, count in counts.items() if count >= max(TEMPLATE_TEXTS, TEMPLATE_SHARE * len(texts))
    )
