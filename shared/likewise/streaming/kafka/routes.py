"""The topics to which decisions also go, by their labels."""

import csv
import hashlib
import re
from collections.abc import Collection, Iterable, Mapping

from likewise.core.errors import LikewiseError
from likewise.core.messages import NONE, Decision, Parent
from likewise.core.settings import NAME

ABSTAINED, EVERY, PLACE = "(abstained)", "*", "{label}"
EVERY_GROUP, GROUP_PLACE = "*/*", "{parent}"
PLACES = {EVERY: PLACE, EVERY_GROUP: GROUP_PLACE}
LONGEST = 40  # characters of a label, in a topic's name


class Routes:
    def __init__(self, setting: str, taken: Collection[str]) -> None:
        """`taken` are the topics that no route may be."""
        self._topics = dict[str, list[str]]()
        self._used = {_folded(name): name for name in taken}  # and those that a route names in full
        for pair in filter(
            str.strip, next(csv.reader([" ".join(setting.splitlines())], skipinitialspace=True), ())
        ):
            label, _, topic = map(str.strip, pair.rpartition("="))
            prefix, place, suffix = topic.partition(PLACES[label]) if label in PLACES else (topic, "", "")
            if not (label and prefix and re.fullmatch(NAME, prefix + suffix)):
                raise LikewiseError(
                    f"LIKEWISE_ROUTES holds {pair!r}. Write LABEL=TOPIC, PARENT/*=TOPIC, "
                    f"{ABSTAINED}=TOPIC or {EVERY}=PREFIX{PLACE}, with a valid name of a topic."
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
        self._every_group = self._topics.pop(EVERY_GROUP, [])
        self.fixed = {*self._abstained, *(topic for own in self._topics.values() for topic in own)}

    def __bool__(self) -> bool:
        return bool(self.fixed or self._every or self._every_group)

    def of(self, decision: Decision) -> set[str]:
        if decision.is_routed:
            parents = {decision.label: decision.parent, **decision.parents}
            return {
                topic for label in decision.labels for topic in self._of_routed(label, parents.get(label))
            }
        if (
            decision.parent
            and decision.is_routed_by_parent
            and (own := self._of_group(decision.parent.label))
        ):
            return set(own)
        if decision.abstained and "fits_no_label" not in decision.doubts:
            return set(self._abstained)
        # Like an abstention, a text to which no label applies is for a person to look at.
        return set(self._topics.get(NONE, self._abstained))

    def of_labels(self, labels: Iterable[str], parents: Mapping[str, list[str]] = {}) -> set[str]:
        """All that these labels' decisions may go to."""
        pairs = ((label, parent) for label in labels for parent in parents.get(label, [""]))
        groups = {topic for own in parents.values() for parent in own for topic in self._of_group(parent)}
        return groups.union(*(self._of_label(*pair) for pair in pairs))

    def _of_routed(self, label: str, parent: Parent | None) -> list[str]:
        """Where its group would choose the topic and is not sure, a person must."""
        if parent and parent.abstained:
            by_group = self._of_label(label, parent.label) != self._of_label(label, "")
            by_group |= any(name.endswith(f"/{label}") for name in self._topics)
            return self._abstained if by_group else self._of_label(label, "")
        return self._of_label(label, parent.label if parent else "")

    def _of_label(self, label: str, parent: str) -> list[str]:
        """By the narrowest route that there is."""
        names = (f"{parent}/{label}", label, f"{parent}/*") if parent else (label,)
        own = next(filter(None, map(self._topics.get, names)), [])
        return (
            own or self._by_pattern(label, self._every, PLACE) or (self._of_group(parent) if parent else [])
        )

    def _of_group(self, parent: str) -> list[str]:
        return self._topics.get(f"{parent}/*") or self._by_pattern(parent, self._every_group, GROUP_PLACE)

    def _by_pattern(self, label: str, patterns: list[str], place: str) -> list[str]:
        """A label that cannot stand in a name as it is gets a hash, which keeps it apart from all others."""
        plain = re.sub(r"[^A-Za-z0-9_-]+", "-", label)[:LONGEST]
        hashed = f"{plain.strip('-')}-{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:8]}"
        # Nor may it be another topic's name, as Kafka compares them.
        names = (_folded(one.replace(place, plain)) for one in patterns if place in one)
        is_free = "" != plain == label and self._used.keys().isdisjoint(names)
        return [one.replace(place, plain if is_free else hashed) for one in patterns]


def _folded(topic: str) -> str:
    """Kafka refuses a topic whose name differs from another's only in . against _."""
    return topic.replace(".", "_")
