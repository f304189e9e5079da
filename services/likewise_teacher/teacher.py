"""Carrying out an order, once."""

import logging
import traceback
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from likewise.calibrating.version import write_calibrated
from likewise.core.errors import BadExample, LikewiseError, Stale
from likewise.core.orders import Order, Receipt
from likewise.core.settings import Settings
from likewise.model.calibration import Calibration
from likewise.model.folder import Model
from likewise.model.store import Store
from likewise.privacy.forgetting.erase import erase
from likewise.privacy.forgetting.versions import replace_versions
from likewise.privacy.marks import Private
from likewise.teaching.leave_one_out import RecentVotes
from likewise.teaching.revise import Target, revise
from likewise_teacher.lessons import edit_for, place_of
from likewise_teacher.receipts import described
from likewise_teacher.switches import switch

log = logging.getLogger("likewise.teacher")

PREVIEW_AGE = timedelta(minutes=10)  # nobody waits for an older one
ORDER_AGE = timedelta(days=1)  # whoever gave an older one no longer expects it


class Teacher:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings, self._recent = store, settings, RecentVotes(settings)
        # This finishes an erasure that was cut short, and sweeps the drafts.
        replace_versions(store, settings)
        for name in store.read().models:
            with suppress(LikewiseError):  # a dense or damaged one is refused when it is asked for
                self._recent(store.current(name)).warm_up()
                break

    def carry_out(self, order: Order, private: Private | None = None) -> Receipt | None:
        """It never raises, since an order that failed again after each restart would block all others."""
        if order.preview and datetime.now(UTC) - order.time > PREVIEW_AGE:
            return None
        try:
            outcome = self._forget(order) if order.forget else self._teach(order, private)
        except BadExample as error:
            numbers = {place_of(number): number for number in range(1, len(order.teach) + 1)}
            outcome = {"refusal": str(error), "refused_text": numbers.get(error.place)}
        except (LikewiseError, OSError) as error:
            outcome = {"refusal": str(error), "stale": isinstance(error, Stale)}
        except Exception as error:
            # Without the error's message, which may quote a text.
            kind, stack = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            log.error("The teacher raised %s:\n%s", kind, stack)
            outcome = {"refusal": f"The teacher raised {kind} on this request. See its log."}
        given = order.model_dump(include={"id", "time", "by", "digest", "preview", "model", "corrections"})
        receipt = Receipt(kind=order.kind, **given, **outcome)
        log.info("%s %s", "Refused" if receipt.refusal else "Previewed" if order.preview else "Did", order.id)
        return receipt

    def _forget(self, order: Order) -> dict[str, Any]:
        """Doing it twice does no harm."""
        if order.preview:
            raise LikewiseError("Forgetting is previewed by the gateway.")
        self._recent = RecentVotes(self._settings)
        return {"erased": erase(order.erasure, self._store, self._settings)}

    def _teach(self, order: Order, private: Private | None) -> dict[str, Any]:
        name = order.model or ""
        self._store.current(name)
        for id, version in self._store.read().models[name].versions.items():
            if version.order == order.id:
                return self._recalled(order, Model(self._store.path(id)))
        if datetime.now(UTC) - order.time > ORDER_AGE:
            raise LikewiseError("This was asked for more than a day ago. Ask again if it is still wanted.")
        if order.switch:
            return switch(order, Store(self._store.folder, private))
        target = Target(name, self._settings, store=self._store, dry_run=order.preview, order=order.id)
        if order.calibration:
            return self._calibrate(order, target)
        for number, lesson in enumerate(order.teach, start=1):
            if private and lesson.text in private:
                raise BadExample(place_of(number), "it has been marked private, so nothing was changed.")
        return self._revise(order, target)

    def _calibrate(self, order: Order, target: Target) -> dict[str, Any]:
        parent, calibration = target.current(), Calibration.model_validate(order.calibration)
        if order.parent not in (None, parent.ref.id):
            raise Stale
        version = write_calibrated(target, parent, calibration)
        return {"parent": parent.ref.id, "version": version, "promise": str(calibration.promise)}

    def _recalled(self, order: Order, made: Model) -> dict[str, Any]:
        """The receipt of an order that was carried out just before the teacher was killed."""
        assert made.manifest.changes
        parent, outcome = made.manifest.changes.parent, {}
        with suppress(LikewiseError):  # the parent may have been pruned since
            again = self._calibrate if order.calibration else self._revise
            outcome = again(order, Target(self._store.path(parent), self._settings, dry_run=True))
        return outcome | {"parent": parent, "version": made.ref.id}

    def _revise(self, order: Order, target: Target) -> dict[str, Any]:
        parents: list[Model] = []
        edit = edit_for(order, self._store, parents.append)
        change = revise(target, edit, lambda _: order.relabel_duplicates, None, self._recent)
        return described(change, parents[-1])
