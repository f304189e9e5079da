"""A sparse model's evidence is its whole decision, and its sentences say what is true of it."""

from collections import Counter

import numpy as np
import pytest
import safetensors.numpy

import likewise
from likewise.explanation.percents import votes
from likewise.model.files import NETWORK, WEIGHTS, WORD_VECTORS
from likewise.model.folder import STARTER, Model, write_model
from tests.support import argument

TEXTS = [
    "Where is Oslo?",
    "Who wrote Emma?",
    "How far is it from Denver to Aspen?",
    "Name a river.",
    "What is a caldera?",
    "What is the Eiffel Tower made of?",
    "What was the Mayflower?",
    "What company makes the Walkman?",
    "What is the origin of the name Kuwait?",
    "Which museum holds the Rosetta Stone?",
    "What is NASA?",
    "What is the speed of light called?",
    "Name the team that won in Lisbon.",
    "What happened in 1066?",
    "xq zzkw plorf",
]
STYLES = ["basic", "multiplicative", "contrastive"]


def label_shares(decision):
    totals = Counter()
    for cited in decision.explanation.evidence:
        totals[cited.label] += cited.share
    return totals


@pytest.fixture(scope="module")
def decisions(starter):
    decided = starter.explain(TEXTS)
    assert {len(label_shares(one)) > 1 for one in decided if not one.abstained} == {True, False}
    assert decided[-1].abstained
    return decided


def test_the_shares_add_up_and_give_the_label(decisions):
    for decision in decisions:
        shares, totals = [cited.share for cited in decision.explanation.evidence], label_shares(decision)
        assert 1 <= len(shares) <= 5
        assert shares == sorted(shares, reverse=True)
        assert (shares[-1] > 0, sum(shares), decision.explanation.remainder) == (
            True,
            pytest.approx(1, abs=1e-5),
            0,
        )
        assert totals.most_common(1)[0][0] == decision.label


def test_the_shares_follow_from_the_evidence_alone(starter, decisions):
    for decision in decisions:
        evidence = decision.explanation.evidence
        among = np.array(
            [starter.inspect(one.text).kernel[[c.landmark for c in evidence]] for one in evidence]
        )
        c, w = (np.exp(5 * (np.array(k) - 1)) for k in ([one.similarity for one in evidence], among))
        alpha = np.linalg.solve(w + 0.02 * np.eye(len(c)), c)
        assert [one.share for one in evidence] == pytest.approx(alpha / alpha.sum(), abs=2e-3)
        assert decision.support <= c @ alpha + 1e-3


def test_removing_all_other_landmarks_leaves_the_label_and_the_evidence(decisions, tmp_path):
    model = Model(STARTER)
    networks, instances = {name: model.read(name) for name in (NETWORK, WORD_VECTORS)}, model.read_instances()
    weights = safetensors.numpy.load(model.read(WEIGHTS))
    for number, decision in enumerate(decisions):
        kept = [cited.landmark for cited in decision.explanation.evidence]
        write_model(
            folder := tmp_path / str(number),
            model.manifest,
            networks,
            weights | {"references": weights["references"][:, kept].copy()},
            [model.landmarks[i] for i in kept],
            [instances[i] for i in kept],
        )
        again = likewise.load(folder).explain(decision.text)
        assert (again.label, again.support) == (decision.label, pytest.approx(decision.support))
        for new, old in zip(again.explanation.evidence, decision.explanation.evidence, strict=True):
            assert new.model_copy(update={"landmark": old.landmark}) == old


@pytest.mark.parametrize("style", STYLES)
def test_a_rival_is_named_only_if_it_has_a_share(starter, decisions, style):
    for plain, decision in zip(decisions[:-1], starter.explain(TEXTS[:-1], style=style), strict=True):
        why, totals = decision.explanation, label_shares(decision)
        assert why.evidence == plain.explanation.evidence
        if decision.abstained:
            continue
        own = [cited for cited in why.evidence if cited.label == decision.label]
        assert why.supporting == own[: 2 if style == "multiplicative" else 1]
        assert all(f'similar to "{cited.text}"' in why.text for cited in why.supporting)
        is_united, is_near = len(totals) == 1, decision.confidence >= 0.8
        assert why.text.endswith(("evidence agree.", "decides it alone.")) == (is_united and is_near)
        assert why.text.endswith("no example is very close.") == (is_united and not is_near)
        assert len(why.opposing) == (style == "contrastive")
        for rival in why.opposing:
            assert (f'resembles "{rival.text}"' in why.text) == (rival.share > 0) == (len(totals) > 1)
            assert why.contrast == rival.label != decision.label
            assert len(totals) == 1 or rival.label == totals.most_common(2)[1][0]


@pytest.mark.parametrize("style", STYLES)
def test_why_not_always_gets_a_true_reason(starter, decisions, style):
    reasons = set()
    for about in starter.labels:
        for plain, decision in zip(decisions, starter.explain(TEXTS, style=style, about=about), strict=True):
            why, totals = decision.explanation, label_shares(decision)
            assert (decision.scores, totals) == (plain.scores, label_shares(plain))
            if about == decision.label:
                continue
            cited = next(one for one in why.supporting or why.nearest if one.label == about)
            assert f'"{cited.text}"' in why.text
            assert why.names[about] in why.text
            best = max(one.similarity for one in why.evidence if one.label == decision.label)
            bars = Counter({label: sum(n for _, n in own) for label, own in votes(why.evidence).items()})
            assert bars[about] == pytest.approx(100 * totals[about], abs=1)
            by_share = f"{bars[about]}% of the evidence, against {bars[decision.label]}% for"
            by_likeness = f"only {max(cited.similarity, 0):.0%} alike, against {best:.0%} for"
            assert (by_share if totals[about] or cited.similarity > best - 0.01 else by_likeness) in why.text
            reasons.add(by_share in why.text)
            if not decision.abstained:
                assert [one.label for one in why.opposing] == [decision.label] * (style == "contrastive")
                assert all(one.relevance == -one.share for one in why.opposing)
    assert reasons == {True, False}


def test_the_nearest_example_of_a_label_is_the_one_cited(starter):
    labels = np.array([landmark.label for landmark in starter.landmarks])
    for about in ("NUM", "HUM", "ABBR"):
        seen = starter.inspect({"text": "Where is Oslo?", "about": about})
        (cited,) = seen.decision.explanation.supporting
        assert cited.similarity == pytest.approx(seen.kernel[labels == about].max(), abs=1e-5)


def test_inspect_gives_every_landmarks_values(starter):
    seen = starter.inspect("Name a river.")
    evidence = seen.decision.explanation.evidence
    assert len(seen.kernel) == len(seen.reference) == len(seen.relevance) == len(starter.landmarks)
    assert set(np.flatnonzero(seen.relevance)) == {cited.landmark for cited in evidence}
    for cited in evidence:
        values = (array[cited.landmark] for array in (seen.kernel, seen.reference, seen.relevance))
        assert (cited.similarity, cited.usual_similarity, cited.relevance) == pytest.approx(
            tuple(values), abs=1e-5
        )


def test_a_landmarks_own_text_is_decided_by_it(starter):
    some = starter.landmarks[::40]
    for landmark, decision in zip(some, starter.explain([one.text for one in some]), strict=True):
        first = decision.explanation.evidence[0]
        assert (first.text, decision.label, first.share > 0.8) == (landmark.text, landmark.label, True)


def test_a_role_has_evidence_of_its_frames_roles_only(role_model):
    decision = likewise.load(role_model).explain(
        argument("take it to the sink", "Taking", "take", "to the sink")
    )
    assert set(label_shares(decision)) <= {"Source", "Theme"}
    assert sum(label_shares(decision).values()) == pytest.approx(1, abs=1e-5)


def test_a_models_own_phrases_are_not_mixed_with_english_ones():
    german = {
        "accept": "{label}",
        "reject": "Nicht {label}",
        "similar": ", wie {landmark}",
        "different": ", anders als {landmark}",
    }
    classifier = likewise.load(explanation={"templates": german, "names": {}, "style": "basic"})
    yes, no = (classifier.explain("Where is Oslo?", about=about).explanation for about in ("LOC", "HUM"))
    assert yes.text == f'LOC, wie "{yes.supporting[0].text}".'
    assert no.text == f'Nicht HUM, anders als "{no.supporting[0].text}".'
