"""Stage 4: relevance back to the landmarks, the choice of analogies, and the wording."""

from collections.abc import Sequence
from typing import Any

from likewise.core.messages import Decision, Span
from likewise.data.fields import values_of
from likewise.explanation.explainer import Explainer
from likewise.model.folder import Model
from likewise.model.parts import Verdict
from likewise.pipeline.jobs import Classified
from likewise.pipeline.kinds import explainer_for
from likewise.pipeline.stage import ModelStage
from likewise.pipeline.table import EXPLAINER
from likewise.privacy.concealing import concealed, withheld
from likewise.text.cleaning.excerpt import kept_spans
from likewise.text.parse import Parse, as_nodes


class ExplainerStage(ModelStage[Classified, Decision, Explainer[Any]]):
    spec = EXPLAINER

    def load(self, model: Model) -> Explainer[Any]:
        return explainer_for(model.config)(model)

    def warm_up(self, model: Model, explainer: Explainer[Any]) -> None:
        explainer.warm_up()

    def process_with(
        self, model: Model, explainer: Explainer[Any], jobs: Sequence[Classified]
    ) -> list[Decision]:
        verdicts = explainer([job.scored for job in jobs])
        decisions = [_decision(model, *pair) for pair in zip(jobs, verdicts, strict=True)]
        hidden = self.catalogue.hidden(explainer.quotes)
        return [concealed(one, hidden.placeholder) for one in decisions] if hidden else decisions


class WithholdingExplainerStage(ExplainerStage):
    """Its decisions cite landmarks without their texts."""

    def process(self, jobs: Sequence[Classified]) -> list[Decision]:
        return list(map(withheld, super().process(jobs)))


def _decision(model: Model, job: Classified, verdict: Verdict) -> Decision:
    return Decision(
        id=job.id,
        text=job.request.text,
        truncated=job.truncated,
        judged=_judged(model, job.parse),
        argument=job.request.argument,
        fields=dict(values_of(job.request.fields, model.config.fields)),
        meta=job.request.meta,
        model=model.ref,
        task=model.task,
        tree=as_nodes(job.parse.words) if job.request.trees else None,
        source=job.source,
        **verdict._asdict(),
    )


def _judged(model: Model, parse: Parse) -> list[Span]:
    """Only a sparse model sets parts of a text aside."""
    if not parse.excerpt:
        return [(0, len(parse.text))]
    return kept_spans(
        parse.text, parse.excerpt.own if model.sparse.similarity.lexical else parse.excerpt.prose
    )
