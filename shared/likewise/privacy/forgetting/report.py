"""What forgetting would erase, and what it cannot reach."""

from pydantic import BaseModel

from likewise.audit.search import key_text, text_of
from likewise.audit.trail import Trail
from likewise.core.orders import Erased
from likewise.model.store import Store
from likewise.privacy.forgetting.examples import Example
from likewise.privacy.forgetting.survey import Findings
from likewise.privacy.forgetting.versions import affected
from likewise.privacy.ledger import Forgotten, Ledger

LISTED = 100  # requests
UNREACHED = (
    "Kafka's topics hold the texts until their retention ends, and so may whatever reads them.",
    "Backups, exports, your data files, and model folders outside the store still hold them.",
    "Weights that were learned from them remain until you retrain, with `likewise train --store`.",
    "A training cache on another machine holds them until you run `likewise forget` there.",
)


class Text(BaseModel, frozen=True):
    id: str | None
    text: str
    key: str | None = None  # of a request


class Report(BaseModel):
    """What is erased.

    Attributes:
        erased: Whether it has been done. If not, this is a preview.
        landmarks: The landmarks, each with its row's id.
        spared: The landmarks that read like a text of the person's, but came from elsewhere, and so stay.
        versions: The versions in the store that hold one.
        requests: The first 100 requests whose results are deleted.
        deleted: How many results are deleted.
        feedback: How many pieces of feedback are deleted.
        blanked: How many other results and changes remain, with a text or a quotation blanked.
        unreached: Where the texts may remain.
    """

    erased: bool = False
    landmarks: list[Text]
    spared: list[Text] = []
    versions: list[Erased]
    requests: list[Text] = []
    deleted: int = 0
    feedback: int = 0
    blanked: int = 0
    unreached: list[str] = list(UNREACHED)

    def done(self, versions: list[Erased]) -> "Report":
        return self.model_copy(update={"erased": True, "versions": versions})


def preview(findings: Findings, store: Store, trail: Trail | None) -> Report:
    forgotten = Forgotten([Ledger().adding(findings.erasure)])
    report = Report(
        landmarks=_listed(findings.erased),
        spared=_listed(findings.spared),
        versions=list(affected(store, forgotten)),
    )
    deleted = set[str]()
    for record in trail.records() if trail else ():
        if (left := record.without(forgotten)) is not None:
            report.blanked += left is not record.fields
        elif record.is_feedback:
            report.feedback += 1
        elif record.source_entry not in deleted:  # a shadow's decision is on the same request
            deleted.add(record.source_entry)
            report.deleted += 1
            if report.deleted <= LISTED:
                report.requests.append(
                    Text(
                        id=record.request_id,
                        text=text_of(record.fields),
                        key=(record.key and key_text(record.key)) or None,
                    )
                )
    return report


def _listed(examples: list[Example]) -> list[Text]:
    """A lesson that was trained on again may have come both with an id and without."""
    with_id = {one.text for one in examples if one.id}
    return list(
        dict.fromkeys(
            Text(id=one.id, text=one.shown) for one in examples if one.id or one.text not in with_id
        )
    )
