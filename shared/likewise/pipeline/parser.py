"""Stage 1: validate the request, fix its id and its model, and parse it."""

import difflib
import reprlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from likewise.core.errors import Refusal
from likewise.core.messages import ModelRef, Rejection, Request
from likewise.core.settings import Settings
from likewise.data.example import pair
from likewise.data.fields import values_of
from likewise.model.catalogue import Catalogue
from likewise.model.files import WORD_VECTORS
from likewise.model.folder import Model
from likewise.model.language import language_of
from likewise.pipeline.intake import Intake
from likewise.pipeline.jobs import Parsed, Received
from likewise.pipeline.stage import MACHINE_FAULTS, Stage
from likewise.pipeline.table import PARSER
from likewise.sparse.network import WordVectors
from likewise.text.instance import Instance
from likewise.text.parser import Parser
from likewise.text.scope import Scope


class _Valid(NamedTuple):
    position: int  # in the batch
    request: Request
    model: ModelRef
    truncated: bool


class Reader(NamedTuple):
    parser: Parser
    scope: Scope
    word_vectors: WordVectors | None  # of a student. They are a sixth of the size of the encoder's

    def read(self, requests: Sequence[Request]) -> list[Instance | Refusal]:
        results = self.parser.read([(request.text, request.argument) for request in requests], self.scope)
        if not self.word_vectors:
            return results
        projected = iter(self.word_vectors([one for one in results if isinstance(one, Instance)]))
        return [one if isinstance(one, Refusal) else next(projected) for one in results]


class ParserStage(Stage[Received, Parsed, Reader]):
    spec = PARSER

    def __init__(self, catalogue: Catalogue, settings: Settings, intake: Intake | None = None) -> None:
        super().__init__(catalogue, settings)
        self._intake = intake or Intake()

    def load(self, model: Model) -> Reader:
        language, word_vectors = language_of(model, self.settings), None
        if model.config.student:
            word_vectors = WordVectors(model.read(WORD_VECTORS), model.sparse.similarity.function_words)
        return Reader(language.parser, language.scope, word_vectors)

    def warm_up(self, model: Model, reader: Reader) -> None:
        reader.read([Request(text="Is the parser warm?")])

    def wait_for_services(self) -> None:
        if self._intake.schemas:
            self._intake.schemas.wait()

    def identified(self, job: Received) -> Received | Rejection:
        try:
            return self._intake.identified(job)
        except MACHINE_FAULTS:
            raise
        except Exception as error:  # without its payload, which may be a whole foreign record
            return Received(job.id, None, job.source).reject(self.name, self._failure(error))

    def process(self, jobs: Sequence[Received]) -> list[Parsed | Rejection]:
        self.catalogue.refresh()  # a request sent after a promotion must get the new version
        outcomes: dict[int, Parsed | Rejection] = {}
        by_reader: dict[Reader, list[_Valid]] = defaultdict(list)
        for i, job in enumerate(jobs):
            try:
                request = self._intake.request_of(job)
                model, reader = self.loaded(self.catalogue.named(request.model))
                text = request.text
                text = reader.parser.beginning(text, reader.scope) if self._intake.truncate else text
                fitted = _fitted(request.model_copy(update={"text": text}), model)
                by_reader[reader].append(_Valid(i, fitted, model.ref, text != request.text))
            except Refusal as refusal:
                outcomes[i] = job.reject(self.name, refusal)
        for reader, valid in by_reader.items():
            results = reader.read([one.request for one in valid])
            for (i, request, ref, cut), read in zip(valid, results, strict=True):
                if isinstance(read, Refusal):
                    outcomes[i] = jobs[i].reject(self.name, read)
                else:
                    outcomes[i] = Parsed(
                        **vars(jobs[i]),
                        request=request,
                        truncated=cut or read.cut,
                        model=ref,
                        parse=read.parse,
                        encoded=read.vectors,
                    )
        return [outcomes[i] for i in range(len(jobs))]


def _fitted(request: Request, model: Model) -> Request:
    """The request, checked against its model, with `about` as one of its labels, and only its fields."""
    name, frames, argument, about = model.ref.name, model.manifest.frames, request.argument, request.about
    if request.fields:
        _check_fields(request.fields, model)
        request = request.model_copy(update={"fields": dict(values_of(request.fields, model.config.fields))})
    if frames is None:
        if argument:
            raise Refusal("invalid_argument", f"{name!r} is not a role model, so it takes no argument.")
    elif argument is None:
        raise Refusal(
            "missing_argument",
            f"{name!r} is a role model, so it needs an argument: frame, predicate and span.",
        )
    elif argument.frame not in frames:
        raise Refusal("unknown_frame", _unknown(name, "frame", argument.frame, list(frames)))
    elif about and pair(argument.frame, about) in model.labels:
        return request.model_copy(update={"about": pair(argument.frame, about)})
    if about and about not in model.labels:
        raise Refusal("unknown_label", _unknown(name, "label", about, model.text_labels))
    return request


def _check_fields(given: Collection[str], model: Model) -> None:
    """Further fields may be meant for another version. A name is a slip where it leaves one of these out."""
    known = model.config.fields
    missing = [name.casefold() for name, one in known.items() if one.weight and name not in given]
    for name in (one for one in given if one not in known and missing):
        if known.keys().isdisjoint(given) or difflib.get_close_matches(name[:200].casefold(), missing):
            raise Refusal("unknown_field", _unknown(model.ref.name, "field", name, list(known)))


def _unknown(model: str, kind: str, value: str, known: list[str]) -> str:
    listed = ", ".join(known[:30]) + (f" and {len(known) - 30} more" if len(known) > 30 else "")
    return f"{model!r} has no {kind} {reprlib.repr(value)}. Its {kind}s are: {listed}."
