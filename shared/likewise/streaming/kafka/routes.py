"""The topics to which decisions also go, by their labels."""

import hashlib
import re
from collections.abc import Collection, Iterable

from likewise.core.errors import LikewiseError
from likewise.core.messages import NONE, Decision
from likewise.core.settings import NAME

ABSTAINED, EVERY, PLACE = "(abstained)", "*", "{label}"
LONGEST = 40  # characters of a label, in a topic's name


class Routes:
    def __init__(self, setting: str, taken: Collection[str]) -> None:
        """`taken` are the topics that no route may be."""
        self._topics = dict[str, list[str]]()
        self._used = {_folded(name): name for name in taken}  # and those that a route names in full
        for pair in filter(str.strip, setting.split(",")):
            label, _, topic = map(str.strip, pair.rpartition("="))
            prefix, place, suffix = topic.partition(PLACE) if label == EVERY else (topic, "", "")
            if not (label and prefix and re.fullmatch(NAME, prefix + suffix)):
                raise LikewiseError(
                    f"LIKEWISE_ROUTES holds {pair!r}. Write LABEL=TOPIC, {ABSTAINED}=TOPIC or "
                    f"{EVERY}=PREFIX{PLACE}, with a valid name of a topic."
                )
            reach = re.escape(prefix) + "[A-Za-z0-9_-]+" * bool(place) + re.escape(suffix)
            for own in (own for own in taken if re.fullmatch(reach, own)):
                raise LikewiseError(
                    f"The route {pair.strip()!r} could write to {own}, which has another use."
                )
            if not place and (other := self._used.setdefault(_folded(topic), topic)) != topic:
                raise LikewiseError(
                    f"LIKEWISE_ROUTES holds {topic}, which Kafka refuses beside {other}, "
                    "since they differ only in . and _."
                )
            self._topics.setdefault(label, []).append(topic)
        self._abstained, self._every = self._topics.pop(ABSTAINED, []), self._topics.pop(EVERY, [])
        self.fixed = {*self._abstained, *(topic for own in self._topics.values() for topic in own)}

    def __bool__(self) -> bool:
        return bool(self.fixed or self._every)

    def of(self, decision: Decision) -> set[str]:
        if decision.abstained and "fits_no_label" not in decision.doubts:
            return set(self._abstained)
        # Like an abstention, a text to which no label applies is for a person to look at.
        return (
            self.of_labels(decision.labels)
            if decision.is_routed
            else set(self._topics.get(NONE, self._abstained))
        )

    def of_labels(self, labels: Iterable[str]) -> set[str]:
        return {topic for label in labels for topic in self._topics.get(label) or self._by_pattern(label)}

    def _by_pattern(self, label: str) -> list[str]:
        """A label that cannot stand in a name as it is gets a hash, which keeps it apart from all others."""
        plain = re.sub(r"[^A-Za-z0-9_-]+", "-", label)[:LONGEST]
        hashed = f"{plain.strip('-')}-{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:8]}"
        # Nor may it be another topic's name, as Kafka compares them.
        names = (_folded(one.replace(PLACE, plain)) for one in self._every if PLACE in one)
        is_free = "" != plain == label and self._used.keys().isdisjoint(names)
        return [one.replace(PLACE, plain if is_free else hashed) for one in self._every]


def _folded(topic: str) -> str:
    """Kafka refuses a topic whose name differs from another's only in . against _."""
    return topic.replace(".", "_")
