"""What is fitted anew when a label is taught, so that it does nearly as well as a trained one."""

from collections import Counter
from dataclasses import replace

import numpy as np
import safetensors.numpy

from likewise.core.arrays import unit
from likewise.core.messages import NONE
from likewise.model.files import LEXICON
from likewise.model.labels import label_matrix
from likewise.model.language import language_of
from likewise.sparse.fields import features_of, scales, shared_features
from likewise.sparse.kernel import sentences_of
from likewise.sparse.lexicon import Lexicon, count_features, nearness
from likewise.sparse.lexicon_fit import SUBJECT, FieldRows, are_long, fit_lexicon, targets_of
from likewise.sparse.network import ENCODED
from likewise.teaching.revision import Revision
from likewise.text.instance import Instance

PULL = 0.4  # of a label's centre on a taught topic


def fresh_labels(revision: Revision) -> set[str]:
    """Those of which at least half the landmarks are new to them. A few corrections need no refitting."""
    changed = (revision.rows[i] for i in (*revision.added, *revision.relabelled.values()))
    new = Counter(label for row in changed for label in row.record.labels)
    every = Counter(label for row in revision.rows for label in row.record.labels)
    return {label for label, count in new.items() if 2 * count >= every[label]}


def has_new_values(revision: Revision) -> bool:
    """Whether a field's value has become common enough to be learned."""
    if not (revision.added and revision.config.fields):
        return False
    every = features_of([row.instance for row in revision.rows])
    earlier = np.delete(every, revision.added, axis=0)
    return len(shared_features(every)) > len(shared_features(earlier))


def drawn_together(revision: Revision, labels: set[str]) -> list[Instance]:
    """The landmarks, with the topics of those added to these labels moved towards their label's centre.

    Training has drawn each old label's texts together, and a new label's would lose to them.
    """
    instances, added = [row.instance for row in revision.rows], set(revision.added)
    for label in labels - {NONE} if revision.config.task == "label" else ():
        own = [i for i, row in enumerate(revision.rows) if row.record.label == label]
        centre = unit(sentences_of([instances[i] for i in own]).sum(axis=0))
        for i in added.intersection(own):
            topic = unit(instances[i].vectors["sentence"] + PULL * centre).astype(np.float16)
            instances[i] = replace(instances[i], vectors=instances[i].vectors | {"sentence": topic})
    return instances


def refitted(
    revision: Revision, instances: list[Instance], labels: list[str]
) -> tuple[Lexicon, list[Instance]]:
    """A lexicon of the landmarks alone, and the landmarks with the profiles that it gives them."""
    parent = revision.parent
    anchors, encoded = Lexicon(**safetensors.numpy.load(parent.read(LEXICON))).anchors, instances
    if len(anchors):  # which are compared with vectors that no model stores
        encoded = language_of(parent, revision.recent.settings).encode(
            [one.parse for one in instances], ENCODED
        )
    records = [row.record for row in revision.rows]
    counts = [count_features(one.parse, SUBJECT) for one in instances]
    lexicon = fit_lexicon(
        counts,
        np.concatenate([one.vectors["sentence"] for one in instances]),
        np.stack([nearness(one, anchors) for one in encoded]),
        FieldRows(
            fields := features_of(instances), scales(revision.config.similarity), shared_features(fields)
        ),
        targets_of(label_matrix([one.labels for one in records], labels), [one.parents for one in records]),
        counts,
        parent.task == "labels",
        are_long([one.parse.text for one in instances]),
    )._replace(anchors=anchors)
    return lexicon, list(map(lexicon.profiled, instances, encoded))
