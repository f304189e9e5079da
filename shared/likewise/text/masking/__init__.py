"""Finding personal data in texts, so that it can be masked."""

from likewise.text.masking.found import Found
from likewise.text.masking.masker import Masker, mask
from likewise.text.masking.secrets import without_secrets

__all__ = ["Found", "Masker", "mask", "without_secrets"]
