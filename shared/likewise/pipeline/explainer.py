"""Stage 4: relevance back to the landmarks, the choice of analogies, and the wording."""

from collections.abc import Sequence

from likewise.commands.explainer import CommandExplainer
from likewise.core.arrays import Floats
from likewise.core.messages import Decision, Span
from likewise.dense.explainer import DenseExplainer
from likewise.explanation.explainer import Explainer
from likewise.explanation.rendering import render
from likewise.model.config import SparseConfig
from likewise.model.folder import Model
from likewise.pipeline.jobs import Classified
from likewise.pipeline.stage import ModelStage
from likewise.pipeline.table import EXPLAINER
from likewise.privacy.concealing import concealed, withheld
from likewise.sparse.explainer import SparseExplainer
from likewise.sparse.multilabel import SeveralExplainer
from likewise.text.cleaning.excerpt import kept_spans
from likewise.text.parse import Parse, as_nodes

SCORES = 5


class ExplainerStage(ModelStage[Classified, Decision, Explainer]):
    spec = EXPLAINER

    def load(self, model: Model) -> Explainer:
        if model.config.several_labels:
            return SeveralExplainer(model)
        if model.config.commands:
            return CommandExplainer(model)
        return SparseExplainer(model) if model.is_sparse else DenseExplainer(model)

    def warm_up(self, model: Model, explainer: Explainer) -> None:
        explainer.warm_up()

    def process_with(self, model: Model, explainer: Explainer, jobs: Sequence[Classified]) -> list[Decision]:
        if isinstance(explainer, CommandExplainer):
            decisions = [self._command(model, explainer, job) for job in jobs]
        else:
            rows = explainer.relevance(jobs)
            decisions = [self._decision(model, explainer, *pair) for pair in zip(jobs, rows, strict=True)]
        hidden = self.catalogue.hidden(explainer.quotes)
        return [concealed(one, hidden.placeholder) for one in decisions] if hidden else decisions

    def _command(self, model: Model, explainer: CommandExplainer, job: Classified) -> Decision:
        position, frames, support, unsure, doubts = explainer.command(job.parts)
        lead = job.parts[position]
        first = self._decision(model, explainer, lead, explainer.relevance([lead])[0])
        why = first.explanation
        if doubts:
            why = why.model_copy(update={"phrases": doubts, "text": render(doubts, first.text, ())})
        whole = {"frames": frames, "unsure": unsure, "support": support, "abstained": bool(doubts)}
        return first.model_copy(update=whole | {"argument": None, "explanation": why})

    def _decision(self, model: Model, explainer: Explainer, job: Classified, relevance: Floats) -> Decision:
        best, applying = explainer.ranked(job)
        best = [i for i in best if model.labels[i] in model.text_labels] if model.config.commands else best
        scores = {
            model.labels[i]: round(float(job.probabilities[i]), 6) for i in best[: max(SCORES, applying)]
        }
        label, labels = model.labels[best[0]], list(scores)[:applying]
        founded = explainer.support(job)
        abstained = founded < model.manifest.threshold
        explanation = explainer.explain(job, relevance, label, labels, abstained)
        if names := model.explanation.names:
            shown = (
                *scores,
                explanation.about,
                *(one for cited in explanation.citations for one in cited.labels),
            )
            explanation = explanation.model_copy(
                update={"names": {one: names[one] for one in shown if one in names}}
            )
        return Decision(
            id=job.id,
            text=job.request.text,
            truncated=job.truncated,
            judged=_judged(model, job.parse),
            argument=job.request.argument,
            meta=job.request.meta,
            model=model.ref,
            label=label,
            labels=labels,
            confidence=scores[label],
            support=round(founded, 6),
            abstained=abstained,
            scores=scores,
            explanation=explanation,
            tree=as_nodes(job.parse.words) if job.request.trees else None,
            source=job.source,
        )


class WithholdingExplainerStage(ExplainerStage):
    """Its decisions cite landmarks without their texts."""

    def process(self, jobs: Sequence[Classified]) -> list[Decision]:
        return list(map(withheld, super().process(jobs)))


def _judged(model: Model, parse: Parse) -> list[Span]:
    if not parse.excerpt:
        return [(0, len(parse.text))]
    lexical = isinstance(model.config, SparseConfig) and model.config.similarity.lexical
    return kept_spans(parse.text, parse.excerpt.own if lexical else parse.excerpt.prose)
