"""The dense network's explanations: is each sentence true, and do the word pairs come from the kernel?"""

import numpy as np
import pytest

import likewise
from likewise.core.settings import Settings
from likewise.dense.analogies import Analogies, explanatory_model
from likewise.dense.kernel import LandmarkKernel
from likewise.dense.matcher import Matcher
from likewise.dense.network import read_weights
from likewise.model.folder import DENSE_STARTER, Model
from likewise.pipeline.pipeline import Pipeline
from tests.support import ENGLISH, argument, commands, questions

TEXTS = [text for text, _ in questions(40)] + ["How far is it from Denver to Aspen?", "Name a river."]
STYLES = ["basic", "multiplicative", "contrastive"]


def quoted(citation):
    return f'"{citation.text}"'


@pytest.mark.parametrize("about", [None, "LOC", "ENTY"])
@pytest.mark.parametrize("style", STYLES)
def test_every_sentence_is_true(dense_starter, style, about):
    weights, phrases_seen = read_weights(Model(DENSE_STARTER)), set()
    for text in TEXTS:
        seen = dense_starter.inspect({"text": text, "style": style, "about": about})
        decision, explanation = seen.decision, seen.decision.explanation
        if decision.abstained:
            continue
        label, runner_up = list(decision.scores)[:2]
        other = runner_up if explanation.accepted else label
        assert explanation.accepted == (explanation.about == label)
        assert explanation.contrast in (other, None)

        # The relevances are the whole of the margin that the text adds to the usual input's.
        logits = weights.logits(seen.kernel) - weights.logits(seen.reference)
        margin = (
            logits[dense_starter.labels.index(explanation.about)] - logits[dense_starter.labels.index(other)]
        )
        assert seen.relevance.sum() == pytest.approx(margin, abs=1e-2)

        citations = [*explanation.supporting, *explanation.opposing]
        assert sum(cited.relevance for cited in citations) + explanation.remainder == pytest.approx(
            margin, abs=1e-2
        )
        assert explanation.evidence == []
        assert len({cited.text for cited in citations}) == len(citations)
        assert citations or explanation.text.endswith("but I don't know why.")
        for cited in citations:
            assert cited.label == (explanation.about if cited in explanation.supporting else other)
            assert cited.relevance == pytest.approx(seen.relevance[cited.landmark], rel=1e-4)
            helped_its_class = (cited.relevance > 0) == (cited.label == explanation.about)
            more_alike = seen.kernel[cited.landmark] > seen.reference[cited.landmark]
            (phrase,) = (
                phrase
                for phrase in ("similar to", "differs from", "resembles", "and also")
                if f"{phrase} {quoted(cited)}" in explanation.text
            )
            assert more_alike == helped_its_class == (phrase != "differs from")
            assert (phrase == "similar to") == (cited.label == label)
            phrases_seen.add(phrase)
    assert "similar to" in phrases_seen
    assert not about or "differs from" in phrases_seen
    assert style != "contrastive" or about or {"resembles", "differs from"} <= phrases_seen


def test_no_text_is_cited_twice():
    cited = explanatory_model(Analogies([0, 1, 2], [3, 4]), "multiplicative", 2, "aabac")
    assert cited.supporting == [0, 2]
    assert explanatory_model(Analogies([0], [3, 4]), "contrastive", 2, "aabac").opposing == [4]


@pytest.mark.parametrize("which", ["starter", "paper", "roles"])
def test_word_pairs_add_up_to_the_tree_kernel(paper_model, dense_role_model, which):
    model = Model({"starter": DENSE_STARTER, "paper": paper_model, "roles": dense_role_model}[which])
    request = argument("put the cup on the shelf", "Placing", "put", "on the shelf")
    payload = likewise.Request(**request if which == "roles" else {"text": "Who put the cup on the shelf?"})
    ((job,),) = Pipeline(model, Settings()).classify([[payload.model_dump_json().encode()]])
    tree, *others = model.config.kernels
    rest = 0
    if others:  # the part of the similarity that no words make
        values = LandmarkKernel.compile(others, model.read_instances())(
            ENGLISH.encode([job.parse], {"contextual"})
        )[0]
        rest = values * (1 - tree.weight / sum(kernel.weight for kernel in model.config.kernels))
    matcher = Matcher(model)
    sums = [shares.sum() for shares in matcher.contributions(job.parse, job.scores.values.vectors, range(30))]
    np.testing.assert_allclose(sums, (job.scores.values.similarities - rest)[:30], atol=2e-3)


@pytest.mark.parametrize("which", ["starter", "dense_starter"])
def test_word_pairs_have_offsets_and_need_not_be_spelt_alike(request, which):
    text = "😀  Which author penned the novel Emma?"
    (cited,) = request.getfixturevalue(which).explain(text, style="basic").explanation.supporting
    assert 1 <= len(cited.matches) <= 5
    for match in cited.matches:
        assert (text[slice(*match.span)], cited.text[slice(*match.landmark_span)]) == (
            match.word,
            match.landmark_word,
        )
    contributions = [match.contribution for match in cited.matches]
    assert contributions == sorted(contributions, reverse=True)
    assert any(match.word.lower() != match.landmark_word.lower() for match in cited.matches)


@pytest.mark.parametrize("text", ["xq zzkw plorf", "8f3k 29dj qq01", "Hvor ligger nærmeste togstasjon"])
@pytest.mark.parametrize("which", ["starter", "dense_starter"])
def test_nonsense_abstains_and_shows_the_nearest_landmarks(request, which, text):
    seen = request.getfixturevalue(which).inspect(text)
    decision, explanation = seen.decision, seen.decision.explanation
    assert decision.abstained
    assert decision.label == next(iter(decision.scores))
    assert explanation.text.startswith("I am not sure about")
    assert [cited.landmark for cited in explanation.nearest] == list(np.argsort(-seen.kernel)[:3])
    assert all(quoted(cited) in explanation.text for cited in explanation.nearest)
    assert explanation.supporting == explanation.opposing == []


def test_the_papers_preset_never_abstains(paper_model):
    assert not likewise.load(paper_model).explain("xq zzkw plorf").abstained


def test_a_shared_frame_alone_is_no_likeness(dense_role_model):
    classifier = likewise.load(dense_role_model)
    seen = classifier.inspect(argument("take the hat from the box", "Taking", "take", "the hat"))
    same_frame = np.array([landmark.argument.frame == "Taking" for landmark in classifier.landmarks])
    assert seen.reference[same_frame].min() > 0.5 > seen.reference[~same_frame].max()


@pytest.mark.parametrize("preset", ["sparse", "accurate"])
@pytest.mark.slow
def test_what_the_frame_decided_is_not_put_down_to_landmarks(tmp_path, preset):
    lone = [
        argument(f"find the {thing}", "Locating", "find", thing) | {"label": "Sought"}
        for thing in ("cat", "key")
    ]
    folder = likewise.train(commands()[::5] + lone, tmp_path / "m", preset=preset, abstain=0, progress=False)
    only, never = likewise.load(folder).explain([lone[0], lone[0] | {"about": "Goal"}])
    assert only.explanation.text.endswith("since no other role was seen with that frame.")
    assert never.explanation.text.endswith("since that role was never seen with that frame.")
    assert only.explanation.supporting == never.explanation.supporting == never.explanation.opposing == []
