"""A command's parts: as they were labelled, and as landmarks."""

from dataclasses import replace

from likewise.commands import candidates
from likewise.core.errors import BadExample
from likewise.core.messages import PREDICATE, Argument, Span
from likewise.data.example import Example, Part, overlap
from likewise.model.labels import none_of
from likewise.text.parse import Parse

UNREACHABLE = "Commands that cannot be learned whole: a span is no phrase, or a word has two frames"


def on_words(command: Example, parse: Parse) -> list[Part]:
    """Its parts as the model would give them: spans of whole words, and each predicate its head alone."""

    def words(span: Span) -> range:
        if not (own := parse.within(span)):
            raise BadExample(command.place, f"the span {list(span)} covers no word.")
        return range(own[0], own[-1] + 1)

    parts = []
    for given, label in command.parts or ():
        head, own = parse.words[candidates.roots(parse, words(given.predicate))[0]], words(given.span)
        predicate, span = (head.start, head.end), candidates.span_of(parse, own[0], own[-1])
        span = predicate if given.frame == PREDICATE else span
        parts.append(Part(Argument(frame=given.frame, predicate=predicate, span=span), label))
    if overlap(parts):
        raise BadExample(
            command.place, "two spans share a word, or something that is masked. Join or move them."
        )
    return parts


def unreachable(command: Example, parse: Parse) -> bool:
    """Whether it has a part that the model can never give."""
    parts = [own for own, _ in on_words(command, parse)]
    phrases = {own for own in parts if own.frame != PREDICATE}
    frames = {(own.frame, own.predicate) for own in phrases}
    lacking = phrases.difference(*(candidates.arguments(parse, *frame) for frame in frames))
    return bool(lacking) or len(set(parts)) < len(parts)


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
        [replace(bare, argument=one, labels=(labels.get(one) or none_of(one.frame),)) for one in group]
        for group in groups
        if group
    ]
