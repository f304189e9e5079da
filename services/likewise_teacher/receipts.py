"""A change as the fields of a receipt, which names a landmark by its number and not by its text."""

from typing import Any

from likewise.core.orders import Item
from likewise.model.folder import Landmark, Model
from likewise.teaching.change import Change, Shift

SHOWN = 20


def described(change: Change, parent: Model) -> dict[str, Any]:
    numbers = {one.text: number for number, one in enumerate(parent.landmarks)}

    def item(text: str, label: str, **more: str | None) -> Item:
        return Item(landmark=numbers.get(text), text="" if text in numbers else text, label=label, **more)

    def landmarks(own: list[Landmark]) -> list[Item]:
        return [item(one.text, one.label, id=one.id) for one in own]

    def shifts(own: list[Shift]) -> list[Item]:
        return [item(one.text, one.after, before=one.before) for one in own]

    outvoted = change.outvoted[:SHOWN]
    return {
        "parent": change.parent,
        "version": change.id,
        "added": landmarks(change.added),
        "relabelled": shifts(change.relabelled),
        "withdrawn": landmarks(change.withdrawn),
        "new_labels": change.new_labels,
        "lost_labels": change.lost_labels,
        "shifts": len(change.shifted),
        "shifted": shifts(change.shifted[:SHOWN]),
        "outvoted": [item(one.text, one.label) for one in outvoted],
        "duplicates": list(dict.fromkeys(landmarks([rival for one in outvoted for rival in one.duplicates]))),
        "retrain": change.retrain,
        "recalibrate": change.recalibrate,
    }
