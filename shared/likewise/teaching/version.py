"""The model that a revision makes. What was trained stays as it is."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy

from likewise.core.arrays import Floats, Ints
from likewise.core.errors import LikewiseError
from likewise.model.files import LANDMARKS, LESSONS, LEXICON, VECTORS, WEIGHTS
from likewise.model.folder import Landmark, Model, write_model
from likewise.model.labels import allowed
from likewise.model.lessons import Lessons, Withdrawal, lessons_of, withdrawals
from likewise.model.manifest import Changes
from likewise.privacy.origins import every_hash
from likewise.sparse.fields import features_of, shared_features
from likewise.sparse.kernel import as_texts, fit_basis
from likewise.sparse.lexicon import Lexicon, count_features
from likewise.sparse.network import USUAL
from likewise.sparse.search import shortlist
from likewise.sparse.search.neighbours import kernel_values
from likewise.teaching.refitting import drawn_together, fresh_labels, has_new_values, refitted
from likewise.teaching.revision import Revision
from likewise.text.cleaning.message import excerpt_of
from likewise.text.parse import Parse


def write_version(revision: Revision, folder: Path, in_place: bool = False) -> Model:
    """The parent itself, if nothing has changed. One `in_place` of its parent keeps that one's `changes`."""
    parent, rows = revision.parent, revision.rows
    if not revision.is_changed:
        return parent
    records, fresh = [row.record for row in rows], fresh_labels(revision)
    instances = drawn_together(revision, fresh)
    labels = sorted({label for one in records for label in one.labels})
    if allowed(labels, None, parent.config, None).sum() < 2:
        raise LikewiseError("A model needs landmarks of at least two labels, and this would leave it fewer.")
    changes = parent.manifest.changes if in_place else _changes(revision)
    update = {
        "labels": labels,
        "frames": _frames(parent, records) if parent.frames else None,
        "changes": changes,
    }
    rewritten = {LANDMARKS, VECTORS, WEIGHTS}
    files = {name: parent.read(name) for name in parent.manifest.checksums if name not in rewritten}
    if parent.has_lessons or not in_place:
        files[LESSONS] = _lessons(revision).as_file()
    if is_refitted := bool(LEXICON in files and (fresh or has_new_values(revision))):
        lexicon, instances = refitted(revision, instances, labels)
        files[LEXICON] = safetensors.numpy.save(lexicon._asdict())
    elif LEXICON in files and revision.withdrawn:
        lexicon = Lexicon(**safetensors.numpy.load(files[LEXICON])).without(_orphaned_words(revision))
        lexicon = lexicon.with_only(shared_features(features_of(instances)))
        files[LEXICON] = safetensors.numpy.save(lexicon._asdict())
    weights = safetensors.numpy.load(parent.read(WEIGHTS)) | {"references": _references(revision)}
    # A small basis spans just its own landmarks, and a large one may miss what many new ones are about.
    if is_refitted or not len(revision.added) <= shortlist.KEY_DIMENSIONS <= len(weights["basis"]):
        weights["basis"] = fit_basis(as_texts(instances, revision.config.similarity, parent.frames))
    write_model(folder, parent.manifest.model_copy(update=update), files, weights, records, instances)
    model = Model(folder, name=parent.ref.name)
    model.landmarks = records  # or they would be read back
    return model


def _lessons(revision: Revision) -> Lessons:
    parent, rows, kept = revision.parent, revision.rows, revision.kept
    earlier, old = lessons_of(parent), parent.landmarks
    touched = {old[i].text for i in revision.withdrawn}  # a command that is taught again may only lose a part
    changed = {*revision.added, *revision.relabelled.values()}
    changed |= {
        j for i, j in kept.items() if rows[j].lesson and (rows[j].record != old[i] or old[i].text in touched)
    }
    gone = (i for i in revision.withdrawn if i in revision.unwanted)
    withdrawn = withdrawals(
        revision.quotes, gone, {row.record.text for row in rows}, revision.hidden, earlier.taught
    )
    so_far = Lessons(withdrawn=tuple(dict.fromkeys((*earlier.withdrawn, *withdrawn))))
    revoked = set[Withdrawal]()
    for one in (rows[i].record for i in changed):
        revoked |= so_far.withdrawals_of(every_hash(one.text, one.origins), one.labels)
    return Lessons(
        taught=tuple(sorted(changed.union(kept[i] for i in earlier.taught if i in kept))),
        withdrawn=tuple(one for one in so_far.withdrawn if one not in revoked),
        ancestors=(*earlier.ancestors, parent.ref.id),
        untraced=earlier.untraced,
    )


def _changes(revision: Revision) -> Changes:
    old, rows, earlier = revision.parent.landmarks, revision.rows, revision.parent.manifest.changes
    relabelled = defaultdict[str, Counter[str]](Counter)
    for before, after in revision.relabelled.items():
        relabelled[old[before].label][rows[after].record.label] += 1
    changed = [rows[i].record for i in (*revision.added, *revision.relabelled.values())]
    changed += [old[i] for i in revision.withdrawn]
    count = len(
        {one.text for one in changed} if revision.config.task == "commands" else changed
    )  # as examples count
    return Changes(
        parent=revision.parent.ref.id,
        added=Counter(rows[i].record.label for i in revision.added),
        relabelled=dict(relabelled),
        withdrawn=Counter(old[i].label for i in revision.withdrawn),
        since_training=count + (earlier.since_training if earlier else 0),
    )


def _frames(parent: Model, records: Sequence[Landmark]) -> dict[str, list[str]] | None:
    """The labels seen with each frame, of those that still have landmarks."""
    left = {one.label for one in records}
    frames = {frame: left.intersection(own) for frame, own in (parent.manifest.frames or {}).items()}
    for one in records:
        if one.argument:
            frames[one.argument.frame].add(one.label)
    if bare := [frame for frame, own in frames.items() if not own]:
        raise LikewiseError(f"The frame {bare[0]!r} would have no label. Removing a frame needs retraining.")
    return {frame: sorted(own) for frame, own in frames.items()} or None


def _orphaned_words(revision: Revision) -> Ints:
    """The lexicon's keys that only withdrawn landmarks have. A name could be guessed from its key."""
    scope, old = revision.config.messages, revision.parent.landmarks

    def keys(records: Sequence[Landmark]) -> Ints:
        template = frozenset(scope.template)
        excerpts = (excerpt_of(one.text, template) if scope.clean else None for one in records)
        parses = (Parse(one.text, (), None, own) for one, own in zip(records, excerpts, strict=True))
        return np.concatenate([count_features(parse).keys for parse in parses])

    return np.setdiff1d(keys([old[i] for i in revision.withdrawn]), keys([r.record for r in revision.rows]))


def _references(revision: Revision) -> Floats:
    """[frames or 1, landmarks]. For a new landmark, the old ones stand in for the training examples."""
    parent, rows, added, kept = revision.parent, revision.rows, revision.added, revision.kept
    references = np.empty((len(parent.references), len(rows)), np.float32)
    references[:, list(kept.values())] = parent.references[:, list(kept)]
    if added:
        settings = revision.config.similarity, parent.frames
        new = as_texts([rows[i].instance for i in added], *settings)
        old = [rows[i] for i in np.random.default_rng(0).permutation([*kept.values()] or added)]
        for own, frame in zip(references, parent.frames or [""], strict=True):
            usual = [row for row in old if row.record.argument and row.record.argument.frame == frame] or old
            sample = as_texts([row.instance for row in usual[:USUAL]], *settings)
            own[added] = kernel_values(sample, new).mean(axis=0)
    return references
