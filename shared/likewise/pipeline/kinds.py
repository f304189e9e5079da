"""The one table from a model's network and task to its parts.

A part is imported only when it is asked for, so that each service loads only its own, and none loads torch.
"""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from likewise.core.messages import Task
from likewise.model.config import Config, NetworkName
from likewise.model.parts import Comparer, Network

if TYPE_CHECKING:
    from likewise.explanation.explainer import Explainer


class Kind(NamedTuple):
    """The names of its parts, within `likewise`."""

    comparer: str
    network: str
    explainer: str
    learner: str


SPARSE = Kind(
    "sparse.comparer:SparseComparer",
    "sparse.network:SparseNetwork",
    "sparse.explainer:SparseExplainer",
    "sparse.training.learn:learn_sparse",
)
COMMANDS = Kind(
    "commands.comparer:CommandComparer",
    "commands.network:CommandNetwork",
    "commands.explainer:CommandExplainer",
    "commands.training.learn:learn_commands",
)
DENSE = Kind(
    "dense.comparer:DenseComparer",
    "dense.network:DenseNetwork",
    "dense.explainer:DenseExplainer",
    "dense.training.learn:learn_dense",
)
KINDS: dict[tuple[NetworkName, Task], Kind] = {
    ("sparse", "label"): SPARSE,
    ("sparse", "roles"): SPARSE,
    ("sparse", "labels"): SPARSE._replace(explainer="sparse.multilabel:MultilabelExplainer"),
    ("sparse", "commands"): COMMANDS,
    ("dense", "label"): DENSE,
    ("dense", "roles"): DENSE,
}


def comparer_for(config: Config) -> type[Comparer[Any, Any]]:
    return _part(config, "comparer")  # type: ignore[no-any-return]


def network_for(config: Config) -> type[Network[Any, Any]]:
    return _part(config, "network")  # type: ignore[no-any-return]


def explainer_for(config: Config) -> "type[Explainer[Any]]":
    return _part(config, "explainer")  # type: ignore[no-any-return]


def learner_for(config: Config) -> Callable[..., Any]:
    return _part(config, "learner")  # type: ignore[no-any-return]


def _part(config: Config, role: str) -> Any:
    return resolve_name(f"likewise.{getattr(KINDS[config.kind, config.task], role)}")
