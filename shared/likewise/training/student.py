"""A student: the first layers of the encoder, taught by the labels, the whole encoder and spaCy's parses."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize
from torch.nn.utils.rnn import pad_sequence

from likewise.core.arrays import Ints
from likewise.core.errors import LikewiseError
from likewise.core.progress import Progress
from likewise.model.config import StudentConfig
from likewise.text.encoder import WINDOW, Encoder
from likewise.text.instance import Instance
from likewise.text.int8 import measure_steps, quantise
from likewise.text.pieces import pieces_of
from likewise.text.tokenizer import Tokenizer, WordPieces
from likewise.training.export import export
from likewise.training.fine_tuning import SCALE, descend, pretrained
from likewise.training.parsing_head import IGNORED, ParsingHead

# The weights of the losses, beside that of the labels.
TOPIC, WORDS, PARSING = 2.0, 0.5, 0.25
SMOOTHING = 0.1  # of the labels
OPSET = 20  # the first with an operator for GELU
RANKING, RANKED_PIECES = 200, 64  # texts by which units are ranked, and so much of each
MEASURED = 1_000  # texts, for the steps of int8


class _Lesson(NamedTuple):
    """One text, or a padded batch. Only teaching looks at no more than a text's first window."""

    ids: Tensor  # [pieces], with the markers
    present: Tensor  # [pieces]: ones
    first: Tensor  # [words]: the position of each one's first piece
    counts: Tensor  # [words]
    answers: Tensor  # [words, 3], plus −IGNORED, so that padding is ignored
    words: Tensor  # [words, d]: the teacher's
    topic: Tensor  # [d]: the teacher's


class _Student(nn.Module):
    def __init__(self, transformer: Any, size: int) -> None:
        super().__init__()
        self.transformer = transformer
        self.projection = nn.Linear(transformer.config.hidden_size, size, bias=False)
        nn.init.eye_(self.projection.weight)

    def forward(self, input_ids: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        states = self.transformer(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        projected: Tensor = self.projection(states)
        return projected


def teach_student(
    taught: Sequence[Instance],
    classes: Ints,
    config: StudentConfig,
    seed: int,
    progress: Progress,
    threads: int,
) -> tuple[Encoder, bytes]:
    """The encoder, in int8, and its parsing head. `taught` has the teachers' parses and vectors."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        tokenizer, transformer = pretrained(
            config.encoder,
            attn_implementation="eager",  # whose export has no needless checks
            attention_probs_dropout_prob=0,
        )
        _shorten(transformer, config)
        serialised = tokenizer.backend_tokenizer.to_str().encode()
        size = taught[0].vectors["sentence"].shape[1]
        student, head = _Student(transformer, size), ParsingHead(size, [one.parse for one in taught])
        splitter = WordPieces(serialised)
        lessons = [_lesson(one, splitter, head) for one in taught]
        if config.width:
            _narrow(student, config.width, lessons[:: max(1, len(lessons) // RANKING)])
        _teach(student, head, lessons, torch.from_numpy(classes), config, progress)
    progress.say("Exporting the student")
    # The table of pieces is most of the student, and loses nothing that matters in float16.
    transformer.get_input_embeddings().half().register_forward_hook(lambda _, __, rows: rows.float())
    example = torch.ones(2, 8, dtype=torch.int64)
    network = export(student, {"input_ids": (example, {0: "batch", 1: "pieces"})}, ["states"], OPSET)
    sample = np.random.default_rng(seed).permutation(len(lessons))[:MEASURED]
    network = quantise(network, measure_steps(network, (lessons[i].ids.numpy() for i in sample)))
    name = "custom" if Path(config.encoder).is_dir() else config.encoder
    return Encoder(f"a student of {name}", network, serialised, threads), head.to_onnx()


def _shorten(transformer: Any, config: StudentConfig) -> None:
    if not (layers := getattr(getattr(transformer, "encoder", None), "layer", None)):
        raise LikewiseError(f"A student cannot be made of {config.encoder!r}, which is not built like BERT.")
    if config.layers > len(layers):
        raise LikewiseError(f"The encoder {config.encoder!r} has only {len(layers)} layers.")
    del layers[config.layers :]


@torch.no_grad()
def _narrow(student: _Student, width: int, lessons: Sequence[_Lesson]) -> None:
    """Keep those of each layer's feed-forward units that move its output most. The others become a bias."""
    for layer in student.transformer.encoder.layer[::-1]:  # so that each still gets the input that it knows
        into, out, seen = layer.intermediate.dense, layer.output.dense, list[Tensor]()
        with out.register_forward_pre_hook(lambda _, given, seen=seen: seen.append(given[0][0])):
            for lesson in lessons:
                student.eval()(lesson.ids[None, :RANKED_PIECES])
        spread, mean = torch.std_mean(torch.cat(seen), dim=0)
        order = (spread * out.weight.norm(dim=0)).argsort(descending=True)
        kept, dropped = order[:width], order[width:]
        out.bias += out.weight[:, dropped] @ mean[dropped]
        into.weight, into.bias = nn.Parameter(into.weight[kept]), nn.Parameter(into.bias[kept])
        out.weight = nn.Parameter(out.weight[:, kept])


def _lesson(instance: Instance, tokenizer: Tokenizer, head: ParsingHead) -> _Lesson:
    pieces = pieces_of(instance.parse, tokenizer)
    count = max(1, int((pieces.first + pieces.counts <= WINDOW).sum()))
    ids = torch.tensor([tokenizer.opening, *pieces.ids[:WINDOW], tokenizer.closing])
    return _Lesson(
        ids,
        torch.ones_like(ids),
        torch.from_numpy(pieces.first[:count] + 1),
        torch.from_numpy(pieces.counts[:count]),
        head.answers(instance.parse, count) - IGNORED,
        torch.from_numpy(instance.vectors["contextual"][:count].copy()),
        torch.from_numpy(instance.vectors["sentence"][0].copy()),
    )


def _teach(
    student: _Student,
    head: ParsingHead,
    lessons: list[_Lesson],
    classes: Tensor,
    config: StudentConfig,
    progress: Progress,
) -> None:
    size = student.projection.out_features
    meaning, prototypes = nn.Linear(size, size), nn.Linear(size, int(classes.max()) + 1, bias=False)

    def loss(batch: Tensor) -> Tensor:
        given = _Lesson(
            *(pad_sequence(list(part), True) for part in zip(*(lessons[i] for i in batch), strict=True))
        )
        states = student(given.ids, given.present) * given.present[..., None]
        offsets = torch.arange(states.shape[1]) - given.first[..., None]
        words = normalize(((offsets >= 0) & (offsets < given.counts[..., None])).float() @ states, dim=-1)
        absent, answers = given.first == 0, given.answers + IGNORED
        logits = SCALE * normalize(meaning(normalize(words.sum(dim=1)))) @ normalize(prototypes.weight).T
        parsing = sum(
            cross_entropy(scores.flatten(0, 1), answers[..., k].flatten(), reduction="sum")
            for k, scores in enumerate(head.scores(words, absent))
        )
        count = (~absent).sum()
        total: Tensor = (
            cross_entropy(logits, classes[batch], label_smoothing=SMOOTHING)
            + TOPIC * (1 - (normalize(states.sum(dim=1)) * given.topic).sum(dim=1).mean())
            + WORDS * (1 - (words * given.words).sum() / count)
            + PARSING * parsing / count
        )
        return total

    new = [*head.parameters(), *meaning.parameters(), *prototypes.parameters()]
    descend(loss, student, new, [lesson.ids for lesson in lessons], config, progress)
