"""Stage 1: validate the request, fix its id and its model, and parse it."""

import reprlib
from collections.abc import Sequence
from dataclasses import replace

from likewise.downloads.language import PARSER
from likewise.errors import LikewiseError, Refusal
from likewise.messages import Rejection, Request
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.model.labels import pair
from likewise.stages.intake import InputFormat, read_request, salvage_id
from likewise.stages.jobs import Parsed, Received
from likewise.stages.stage import Stage
from likewise.syntax.parser import load_parser


class ParserStage(Stage[Received, Parsed]):
    name = "parser"

    def __init__(self, catalogue: Catalogue, input_format: InputFormat = "auto") -> None:
        super().__init__(catalogue)
        for model in catalogue.models.values():
            if model.manifest.parser != PARSER:
                raise LikewiseError(f"{model.folder} needs the parser {model.manifest.parser}. Retrain it.")
        self._parser, self._input_format = load_parser(), input_format

    def process(self, jobs: Sequence[Received]) -> list[Parsed | Rejection]:
        jobs = [replace(job, id=salvage_id(job.payload, self._input_format) or job.id) for job in jobs]
        outcomes: dict[int, Parsed | Rejection] = {}
        valid: dict[int, tuple[Request, Model]] = {}
        for i, job in enumerate(jobs):
            try:
                request = read_request(job.payload, self._input_format)
                model = self.catalogue.named(request.model)
                valid[i] = _fitted(request, model), model
            except Refusal as refusal:
                outcomes[i] = job.reject(self.name, refusal)
        parses = self._parser.parse([(request.text, request.argument) for request, _ in valid.values()])
        for (i, (request, model)), parse in zip(valid.items(), parses, strict=True):
            if isinstance(parse, Refusal):
                outcomes[i] = jobs[i].reject(self.name, parse)
            else:
                outcomes[i] = Parsed(**vars(jobs[i]), request=request, model=model.ref, parse=parse)
        return [outcomes[i] for i in range(len(jobs))]


def _fitted(request: Request, model: Model) -> Request:
    """The request, checked against its model, with `about` as one of the model's labels."""
    name, frames, argument, about = model.ref.name, model.manifest.frames, request.argument, request.about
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
        raise Refusal("unknown_label", _unknown(name, "label", about, model.labels))
    return request


def _unknown(model: str, kind: str, value: str, known: list[str]) -> str:
    listed = ", ".join(known[:30]) + (f" and {len(known) - 30} more" if len(known) > 30 else "")
    return f"{model!r} has no {kind} {reprlib.repr(value)}. Its {kind}s are: {listed}."
