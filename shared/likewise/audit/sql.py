"""The SQL that searches and figures share, so that each figure equals the count of its search.

`r` is a result, `o` its outcome, `s` a shadow's result for the same request, and `c` a correction.
"""

from typing import Literal, TypeAlias

Sampled: TypeAlias = Literal["live_better", "shadow_better", "live_wrong", "shadow_wrong"]

NO_QUESTION = "none"  # of a decision whose text is forgotten, and which so needs no review
LAST_LABELS = "(SELECT source, labels, parts, max(time) FROM feedback WHERE labels NOT NULL GROUP BY source)"
LAST_CORRECTIONS = f"""
    {LAST_LABELS} c
    CROSS JOIN results r ON r.source = c.source CROSS JOIN outcomes o ON o.id = r.outcome
"""
OTHER_PARTS = ", marked otherwise"  # after a command's label, if only its other parts differ
CORRECTED_TO = f"c.labels || iif(c.labels = o.decided AND c.parts != r.parts, '{OTHER_PARTS}', '')"
UNSURE, REJECTED = "(not sure)", "(rejected: "  # what a side of a trial gave, in place of labels
LIVE_GAVE = f"iif(o.abstained, '{UNSURE}', o.decided)"
SHADOW_GAVE = f"""iif(
    s.abstained, '{UNSURE}',
    s.decided || iif(s.decided = {LIVE_GAVE} AND s.parts != r.parts, '{OTHER_PARTS}', '')
)"""
WITH_SHADOWS = """
    CROSS JOIN outcomes o ON o.id = r.outcome
    CROSS JOIN shadows s ON s.model = o.model AND s.source = r.source
"""
SHADOW_REJECTED = f"(instr(s.decided, '{REJECTED}') = 1)"
LIVE_RIGHT = "(c.labels = o.decided AND (c.parts != r.parts) IS NOT TRUE)"
SHADOW_RIGHT = "(c.labels = s.decided AND (c.parts != s.parts) IS NOT TRUE)"

# Of the last label or dismissal that the text was given, also on an equal one.
ANSWER = "(SELECT {} FROM feedback c WHERE c.settles = r.question ORDER BY c.time DESC LIMIT 1)".format
DRAWN = """EXISTS (
    SELECT 1 FROM feedback f
    WHERE f.source = r.source AND f.labels NOT NULL AND json_extract(f.json, '$.trial') = s.version
)"""
IN_SAMPLE = f"({LIVE_GAVE} != {SHADOW_GAVE} AND {DRAWN} AND {ANSWER('c.labels NOT NULL')})"
# A right label is better than an abstention or a rejection, and those are better than a wrong label.
_LIVE_POINTS = f"iif(o.abstained, 0, iif({LIVE_RIGHT}, 1, -1))"
_SHADOW_POINTS = f"iif(s.abstained OR {SHADOW_REJECTED}, 0, iif({SHADOW_RIGHT}, 1, -1))"
SAMPLED: dict[Sampled, str] = {
    "live_better": ANSWER(f"{_LIVE_POINTS} > {_SHADOW_POINTS}"),
    "shadow_better": ANSWER(f"{_LIVE_POINTS} < {_SHADOW_POINTS}"),
    "live_wrong": ANSWER(f"{_LIVE_POINTS} < 0"),
    "shadow_wrong": ANSWER(f"{_SHADOW_POINTS} < 0"),
}
