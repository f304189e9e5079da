"""Training a model: from a user's data to its folder."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from likewise.core.errors import LikewiseError
from likewise.core.messages import Task
from likewise.core.progress import Progress
from likewise.core.settings import Settings, read_settings
from likewise.data.checks import check, describe_counts, describe_masking, describe_sample, describe_size
from likewise.data.example import Example
from likewise.data.field_checks import warn_of_dropped_values
from likewise.data.labelled import Data, Labelled, read_labelled
from likewise.data.languages import language_code
from likewise.data.reading import Reading
from likewise.data.unlabelled import Unlabelled, for_unlabelled
from likewise.model.config import Config, FineTuningConfig, SparseConfig
from likewise.model.labels import labels_of
from likewise.model.lessons import Lessons
from likewise.model.presets import DENSE_PRESET, read_config
from likewise.model.selection import quotable_as_labelled
from likewise.sparse.training.settings import for_examples, with_columns
from likewise.text.downloads import FLAT, is_default_encoder, parser_for
from likewise.training.cache import Cache
from likewise.training.corpus import Corpus
from likewise.training.learn import learn, require_two
from likewise.training.pile import read_pile, with_pile
from likewise.training.saving import save
from likewise.training.succession import Destination, Succession

log = logging.getLogger(__name__)

SHOWN_LABELS, SHOWN_DETAILS = 12, 3  # `likewise check` shows more
UNMASKED = "The examples are not masked, so explanations will show anybody all that they hold."


def train(
    data: Data,
    out: str | Path,
    *,
    unlabelled: Unlabelled | None = None,
    preset: str | None = None,
    config: str | Path | Mapping[str, Any] | None = None,
    landmarks: int | None = None,
    abstain: float | None = None,
    mask: bool | None = None,
    mask_names: bool | None = None,
    mask_patterns: Sequence[str] | None = None,
    mask_exempt: Sequence[str] | None = None,
    language: str | None = None,
    clean: bool | None = None,
    seed: int = 0,
    name: str | None = None,
    force: bool = False,
    store: str | Path | None = None,
    from_model: str | Path | None = None,
    discard_lessons: bool = False,
    progress: bool = True,
    **reading: Any,
) -> Path:
    """Train a model on labelled examples, and write it to a folder.

    This needs the `train` extra. docs/reference/training.md describes the presets and the configuration,
    and docs/reference/data.md the file formats.

    Args:
        data: The examples: a path, several paths, `(text, label)` pairs, or mappings with a `text` and a
            `label`. A later file's label for a text overrides an earlier file's. A file may be a mere list
            of labels, with or without a column `description`.
        out: The folder to write the model to.
        unlabelled: Texts without labels, or the path of their file. They shape the similarity, and are never
            stored or quoted.
        preset: "sparse" (the default), "sparse-fast", or for the paper's dense network "accurate", "best",
            "fast" or "paper". Examples of semantic roles get the preset's variant for roles.
        config: A TOML file, or the same content as a mapping, whose values override the preset's.
        landmarks: Upper limit on the number of examples that are stored in the model as landmarks. Like the
            next two arguments, it overrides both the preset and `config`.
        abstain: The share of the texts that fit a label on which the model should abstain, such as 0.03. By
            default it abstains where its label is more likely wrong than right.
        mask: Whether to mask personal data in the landmarks. Turn it off only for public data.
        mask_names: Whether people's names are among what is masked. By default they are.
        mask_patterns: Regular expressions for what else is to be masked.
        mask_exempt: Words and phrases that are never masked, such as a product's name.
        language: The texts' language as an ISO 639-1 code, or "multi" for a mix. The default is "en".
        clean: Whether a sparse model sets aside HTML, quoted replies and signatures. By default it does.
        seed: The seed for all random choices. With the same data, machine and number of threads, the same
            seed gives the same model.
        name: The name by which requests choose the model. The default is the folder's name.
        force: Whether to replace a model that is already in `out`.
        store: A model store. What was taught to the version that it serves as `name` is learned too, and what
            it has forgotten is left out. The new model is not added to it.
        from_model: A model folder whose lessons are learned too: what was taught, relabelled or withdrawn.
        discard_lessons: Whether to train without the lessons in `store`, and to drop those in `out`.
        progress: Whether to show progress on standard error.
        **reading: The command line's options for files, such as `text_column`, `label_column`,
            `field_column`, `parent_column`, `sheet`, `encoding`, `several_labels` and `task`. With
            `several_labels="keep"`, the model gives several labels, and with `task="commands"`, frames and
            their arguments.

    Returns:
        The model's folder.

    Raises:
        LikewiseError: If the data cannot be read or has fewer than two labels; if an option or the
            configuration is invalid; or if `out` is not writable, holds other files, or holds a model and
            `force` is false; or if that model has lessons that the new one would lack.
    """
    return prepare(
        data,
        Reading.of(**reading),
        Destination(Path(out), name, force, store, from_model, discard_lessons),
        read_settings(),
        unlabelled=unlabelled,
        preset=preset,
        config=config,
        seed=seed,
        progress=Progress(progress),
        landmarks=landmarks,
        abstain=abstain,
        mask=mask,
        mask_names=mask_names,
        mask_patterns=mask_patterns,
        mask_exempt=mask_exempt,
        language=language,
        clean=clean,
    ).run(Path(out), name)


@dataclass(frozen=True)
class Training:
    """Examples that have been read, checked and parsed, and all else that a run needs."""

    corpus: Corpus
    config: Config
    settings: Settings
    seed: int = 0
    progress: Progress = field(default_factory=lambda: Progress(shown=False))
    lessons: Lessons = field(default_factory=Lessons)

    def run(self, out: Path, name: str | None = None) -> Path:
        learned = learn(self.corpus, self.config, self.seed, self.progress, self.settings.cores)
        save(learned, out, name, self.seed, self.corpus, self.lessons)
        return out


def prepare(
    data: Data,
    reading: Reading,
    destination: Destination,
    settings: Settings,
    progress: Progress,
    preset: str | None = None,
    config: str | Path | Mapping[str, Any] | None = None,
    seed: int = 0,
    unlabelled: Unlabelled | None = None,
    **options: Any,
) -> Training:
    """`options` override the configuration."""
    succession = Succession.of(destination, settings)
    if not 0 <= seed < 2**63:
        raise LikewiseError("The seed must lie between 0 and 2^63.")
    options["language"] = language_code(options["language"]) if options.get("language") else None
    elsewhere = for_unlabelled(unlabelled, reading).named_columns
    labelled = read_labelled(data, reading, language=options["language"] or "en", elsewhere=elsewhere)
    chosen = read_config(preset, config, _task_of(reading, labelled.examples[0]), **options)
    return prepared(labelled, unlabelled, reading, chosen, succession, settings, seed, progress)


def prepared(
    labelled: Labelled,
    unlabelled: Unlabelled | None,
    reading: Reading,
    chosen: Config,
    succession: Succession,
    settings: Settings,
    seed: int,
    progress: Progress,
) -> Training:
    pile = [] if unlabelled is None else read_pile(unlabelled, reading, chosen, succession.store)
    chosen = with_columns(chosen, reading, labelled.examples)
    examples, lessons = succession.prepare(labelled, chosen, progress)
    labelled = replace(labelled, examples=examples)
    _check_combination(chosen)
    if isinstance(chosen, SparseConfig) and chosen.task != "commands":
        _check_landmarks(examples, chosen)
        chosen = for_examples(chosen, examples)
    classes = {label for example in examples for label in labels_of(example, chosen)}
    progress.say(describe_size(examples, len(classes)))
    if real := [one for one in examples if one.kind == "example"]:
        progress.say(describe_counts(real, SHOWN_LABELS))
        progress.say(describe_sample(real))
        progress.say(describe_masking(real) if chosen.mask and not chosen.public_examples else UNMASKED)
    warn_of_dropped_values(real, chosen.fields)
    for finding in check(labelled, reading, chosen.language):
        if finding.code != "too_long":  # parsing names them, by this model's own limits
            log.warning("%s", finding.describe(SHOWN_DETAILS))
    Cache(settings).forget(labelled.private.hashes)
    if chosen.task != "commands":
        require_two(classes)
    if parser_for(chosen.language) == FLAT:
        remedy = "" if chosen.language == "multi" else " For real trees, install one of spaCy's for it."
        log.warning(
            "There is no parser for %r, so the words of a sentence form a flat tree.%s",
            chosen.language,
            remedy,
        )
    if (folder := settings.encoder_dir) and not is_default_encoder(folder):
        progress.say(f"The encoder in {folder} is used, so it must know the language {chosen.language!r}.")
    corpus = Corpus.analyse(examples, chosen, settings, progress)
    corpus = with_pile(corpus, pile, chosen, seed, progress) if pile else corpus
    return Training(corpus, chosen, settings, seed, progress, lessons)


def _task_of(reading: Reading, example: Example) -> Task:
    if reading.task == "commands":
        return "commands"
    if reading.several_labels == "keep" and example.argument:
        raise LikewiseError("--several-labels keep is not for semantic roles.")
    return "labels" if reading.several_labels == "keep" else "roles" if example.argument else "label"


def _check_combination(config: Config) -> None:
    if config.task == "commands" and (
        config.student or config.fine_tuning or config.fine_labels or config.landmarks
    ):
        raise LikewiseError("A model of commands takes no tuned encoder, fine labels or limit on landmarks.")
    if config.task == "labels" and config.fine_labels:
        raise LikewiseError("--several-labels keep is not for fine labels.")
    if config.task == "commands" and parser_for(config.language) == FLAT:
        raise LikewiseError(
            f"Arguments are found in the parse, and there is no parser for {config.language!r}."
        )
    tuned = config.student or config.fine_tuning
    if config.language != "en" and tuned and tuned.encoder == FineTuningConfig().encoder:
        raise LikewiseError(
            f"This preset tunes an English encoder. For {config.language!r}, use `sparse` or `accurate`."
        )


def _check_landmarks(examples: Sequence[Example], config: SparseConfig) -> None:
    """The sparse network gives only the labels that have landmarks."""
    classes = {label for example in examples for label in labels_of(example, config)}
    quotable = {one for i in quotable_as_labelled(examples, config) for one in labels_of(examples[i], config)}
    if bare := sorted(classes - quotable):
        cause = f"no example of {', '.join(bare[:SHOWN_LABELS])} may be quoted under that label"
    elif config.landmarks and config.landmarks < len(classes):
        cause = f"there are {len(classes):,} labels for {config.landmarks:,} landmarks"
    else:
        if config.explanation.ranking == "paper":
            log.warning('A sparse model cites its evidence. For ranking = "paper", use a dense preset.')
        return
    dense = f"choose the dense network, which cannot be taught, with --preset {DENSE_PRESET}"
    remedy = "leave such labels out" if config.task == "labels" else dense
    raise LikewiseError(
        f"The sparse network needs a landmark for every label, but {cause}. Change that, or {remedy}."
    )
