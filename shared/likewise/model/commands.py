"""A command's parts: as they were labelled, as they were decided, and as landmarks."""

from dataclasses import replace

from likewise.core.errors import LikewiseError
from likewise.core.messages import PREDICATE, Argument, Decision, Frame, Span
from likewise.data.example import Example, Part, pair
from likewise.language import candidates
from likewise.language.parse import Parse
from likewise.model.labels import none_of


def on_words(command: Example, parse: Parse) -> list[Part]:
    """Its parts as the model would give them: spans of whole words, and each predicate its head alone."""

    def words(span: Span) -> range:
        if not (own := parse.within(span)):
            raise LikewiseError(f"{command.place}: the span {list(span)} covers no word.")
        return range(own[0], own[-1] + 1)

    parts = []
    for given, label in command.parts or ():
        head, own = parse.words[candidates.roots(parse, words(given.predicate))[0]], words(given.span)
        predicate, span = (head.start, head.end), (parse.words[own[0]].start, parse.words[own[-1]].end)
        span = predicate if given.frame == PREDICATE else span
        parts.append(Part(Argument(frame=given.frame, predicate=predicate, span=span), label))
    return parts


def labelled_candidates(command: Example, parse: Parse) -> list[list[Example]]:
    """Its words as predicates, and then each frame's phrases. What it does not label is none."""
    labels = dict(on_words(command, parse))
    frames = {one.predicate: label for one, label in labels.items() if one.frame == PREDICATE}
    groups = [candidates.predicates(parse)]
    for predicate, frame in frames.items():
        given = [one for one in labels if (one.frame, one.predicate) == (frame, predicate)]
        groups.append(list(dict.fromkeys(given + candidates.arguments(parse, frame, predicate))))
    bare = replace(command, parts=None, fine_label=None)
    return [
        [replace(bare, argument=one, label=labels.get(one) or none_of(one.frame)) for one in group]
        for group in groups
        if group
    ]


def parts_in(decision: Decision) -> list[Part]:
    return [
        Part(own, part.frame if isinstance(part, Frame) else pair(own.frame, part.role))
        for own, part in decision.parts
    ]
