"""Which earlier examples a later file's rows replace."""

import logging
from collections import defaultdict
from dataclasses import replace

from likewise.data.example import Example, list_places

log = logging.getLogger(__name__)


def correct(earlier: list[Example], later: list[Example], name: str) -> tuple[list[Example], list[str]]:
    """All examples once the file `name` is applied, and a line for each of its ambiguous rows."""
    if not (earlier and later):
        return earlier + later, []
    fitting = defaultdict(list)  # a later text may be copied from an explanation, where it is masked
    for example in earlier:
        for key in {example.key, example.masked().key}:
            fitting[key].append(example)
    added, ambiguous, changed = [], [], 0
    for new in later:
        fits = fitting.get(new.key, [])
        # An id only chooses among texts that fit, since two files may number their rows alike.
        meant = [old for old in fits if new.id and old.id == new.id] or fits
        if len({old.key for old in meant}) > 1:
            if any(old.key != new.key and old.label != new.label for old in meant):
                ambiguous.append(f"{new.place} fits {list_places([old.place for old in meant])}")
            meant = [old for old in meant if old.key == new.key]
        if meant:
            old = meant[-1]
            changed += old.label != new.label
            as_it_is = new.key == old.key or new.parts is not None  # whose spans are those of its own text
            unmasked = new if as_it_is else replace(new, text=old.text, argument=old.argument)
            new = replace(unmasked, id=new.id or old.id)
        added.append(new)
    if changed:
        log.info("%s corrects the label of %s", name, f"{changed:,} text{'s' * (changed > 1)}")
    replaced = {new.key for new in added}
    return [old for old in earlier if old.key not in replaced] + added, ambiguous
