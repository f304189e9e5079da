"""One spelling for texts that look the same."""

import re
import unicodedata


def tidy(text: str) -> str:
    """One spelling for what looks the same: composed accents, single plain spaces, nothing invisible."""
    lines = unicodedata.normalize("NFC", re.sub("[\0\u200b\ufeff]", "", text)).split("\n")
    return "\n".join(" ".join(line.split()) for line in lines).strip()
