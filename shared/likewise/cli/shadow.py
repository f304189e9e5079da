"""`likewise models shadow`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from likewise.cli.options import Json
from likewise.cli.stores import StateFolder, StoreFolder, find_store, find_trail
from likewise.cli.terminal.listing import listed
from likewise.core.errors import LikewiseError
from likewise.core.terminal import printable

if TYPE_CHECKING:
    from likewise.audit.trials import Trial
    from likewise.core.messages import Result

SHOWN = 10


def shadow(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The model's name.")],
    version: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="A version's id, or a prefix of it. Default: the newest."),
    ] = None,
    share: Annotated[
        float | None, typer.Option(min=0, max=1, help="The share of live traffic to judge. Default: 0.1.")
    ] = None,
    stop: Annotated[bool, typer.Option("--stop", help="End the trial.")] = False,
    store: StoreFolder = None,
    state: StateFolder = None,
    as_json: Json = False,
) -> None:
    """Have a version also judge live traffic. Without an ID or --share, show how the two compare."""
    found = find_store(store)
    if stop or share == 0:
        found.end_shadow(name)
        print(printable(f"{name} has no shadow."))
    elif version or share:
        started = found.shadow(name, version, share)
        words = f"{name} {started.version} judges {100 * started.share:g}% of the live decisions."
        print(started.model_dump_json() if as_json else printable(words))
    elif trail := find_trail(state, found):
        entry = found.entry(name)
        tried, live = (entry.shadow.version, entry.current) if entry.shadow else (None, None)
        trial = trail.trial(name, tried, live, SHOWN)
        trial.share = entry.shadow.share if entry.shadow else None
        print(
            trial.model_dump_json() if as_json else printable("\n".join(_described(trial)), keep_lines=True)
        )
    else:
        raise LikewiseError(
            "The comparison is in the audit trail. Name it with --state or LIKEWISE_AUDIT_DB."
        )


def _described(trial: "Trial") -> Iterator[str]:
    if not trial.version:
        yield f"{trial.model} has had no shadow. Give a version's id to start one."
        return
    state = (
        f"judges {100 * trial.share:g}% of the live decisions" if trial.share else "is no longer the shadow"
    )
    yield f"{trial.model} {trial.version} {state}."
    if trial.live_version:
        yield f"It is compared with {trial.live_version}, on the texts that this version decided."
    if not trial.judged:
        yield "It has judged none yet. It needs live traffic, and the shadow service: see its log."
        return
    yield f"The two agree on {trial.agreed:,} of {trial.judged:,} texts ({trial.agreed / trial.judged:.1%})."
    if trial.rejected:
        yield f"The shadow rejects {trial.rejected:,} of them."
    if trial.corrected:
        right = f"the live model is right on {trial.live_right:,}, and the shadow on {trial.shadow_right:,}"
        yield f"Of {trial.corrected:,} corrected texts, {right}."
    if (sample := trial.sample).texts:
        lead = f"the live model wins {sample.live_better:,}, and the shadow {sample.shadow_better:,}"
        verdict = f"The {sample.better} version is better" if sample.better else "That may be chance"
        yield f"Of {sample.texts:,} disagreements that were drawn at random, {lead}. {verdict}."
    yield from listed(
        "Commonest changes", (f"{one.live} -> {one.shadow}: {one.count:,}" for one in trial.moves), None
    )
    pairs = (
        f"{one.live.id}{f' and {one.count - 1:,} with the same text' * (one.count > 1)}\n"
        f"  live: {one.live.explanation.text}\n  shadow: {_why(one.shadow)}"
        for one in trial.disagreements
    )
    yield from listed("Disagreements, the commonest first", pairs, None, trial.differing)


def _why(result: "Result") -> str:
    from likewise.core.messages import Decision

    return result.explanation.text if isinstance(result, Decision) else f"{result.code}: {result.message}"
