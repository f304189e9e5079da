"""Reading the manifests of earlier formats.

Format 2 added the sparse network and other languages, 3 commands, 4 the landmarks' origins, 5 the task,
6 the calibration, 7 the everyday texts, and 8 fields and parents.
"""

from typing import Any

from likewise.core.messages import MAX_TOKENS, Task

# What a sparse model did before these settings existed. Masking has no such default, since an older model
# must not quote more than a new one.
SPARSE_DEFAULTS = {"int8": False, "messages": {"clean": False, "parsed_tokens": MAX_TOKENS}}


def upgrade(manifest: dict[str, Any]) -> dict[str, Any]:
    """State what an older manifest left to be inferred. Its id and its `format` stay as they are."""
    if manifest["format"] >= 5:
        return manifest
    network, config = manifest.get("network", "dense"), dict(manifest["config"])
    task: Task = "roles" if manifest["frames"] else "label"
    if config.pop("several_labels", False):
        task = "labels"
    if config.get("commands"):
        task = "commands"
    defaults = SPARSE_DEFAULTS if network == "sparse" else {}
    return manifest | {"network": network, "task": task, "config": defaults | config}
