import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import likewise
from likewise.core.messages import Argument, Citation, Request
from likewise.dense.analogies import activation, active_and_consistent
from likewise.explanation.rendering import render
from likewise.explanation.wording import Wording
from likewise.model.templates import WORDINGS
from tests.support import questions

relevances = st.lists(st.integers(-4, 4).map(float), min_size=1, max_size=12)


@given(relevances, st.integers(1, 13))
def test_activation_is_as_the_paper_defines_it(r, k):
    def literal(i):
        others = r[:i] + r[i + 1 :]
        if r[i] > 0:
            return int(sum(other >= r[i] for other in others) < k)
        return -int(r[i] < 0 and sum(other <= r[i] for other in others) < k)

    assert activation(np.array(r), k).tolist() == [literal(i) for i in range(len(r))]


def test_the_most_active_are_taken_before_the_consistent_ones():
    relevance, same = np.array([5.0, 4, 3, -1, -2, -3]), np.array([0, 1, 1, 0, 1, 0], bool)
    assert active_and_consistent(relevance, same, tau=1, k=1) == ([], [5], False)
    assert active_and_consistent(relevance, same, tau=1, k=3) == ([1, 2], [5, 3], False)
    assert active_and_consistent(relevance, same, tau=-1, k=2) == ([4], [0], False)


def cited(text, label, argument=None):
    return Citation(
        landmark=ord(text[0]),
        text=text,
        argument=argument,
        label=label,
        relevance=1,
        similarity=1,
        usual_similarity=0,
        matches=[],
    )


A, B, OTHER = cited("a", "LOC"), cited("b", "LOC"), cited("c {label}", "NUM")


@pytest.mark.parametrize(
    ("accepted", "supporting", "opposing", "ending"),
    [
        (True, [A], [], 'is a location since similar to "a".'),
        (True, [A, B], [], 'is a location since similar to "a" and it is also similar to "b".'),
        (
            True,
            [A],
            [OTHER],
            'is a location since similar to "a" and it is not NUM since different from "c {label}".',
        ),
        (False, [A], [], 'is not a location since different from "a" which is a location.'),
        (True, [], [], "is a location but I don't know why."),
        (False, [], [], "is not a location but I don't know why."),
    ],
)
def test_the_published_wording(accepted, supporting, opposing, ending):
    wording = Wording(WORDINGS["paper"], {"LOC": "a location"})
    phrases = wording.sentence(Request(text="x\ny"), "LOC", accepted, supporting, opposing)
    assert render(phrases, "x\ny", supporting + opposing) == f'I think "x y" {ending}'


def test_a_role_is_worded_with_its_frame_span_and_predicate():
    request = Request(
        text="open the washer", argument=Argument(frame="Closure", predicate=(0, 4), span=(5, 15))
    )
    jar = cited(
        "close the jar", "Containing_object", Argument(frame="Closure", predicate=(0, 5), span=(6, 13))
    )
    phrases = Wording(WORDINGS["paper"], {}).sentence(request, "Containing_object", True, [jar], [])
    assert render(phrases, request.text, [jar]) == (
        'I think "the washer" is CONTAINING OBJECT of CLOSURE in "OPEN the washer" '
        'since similar to "the jar" in "CLOSE the jar".'
    )


@pytest.mark.parametrize(
    ("style", "most", "contrasts"), [("basic", 1, 0), ("multiplicative", 3, 0), ("contrastive", 1, 1)]
)
def test_the_published_ranking_cites_the_most_relevant_consistent_landmarks(
    paper_model, style, most, contrasts
):
    classifier = likewise.load(paper_model, explanation={"k": 80, "k1": 3})
    labels = np.array([landmark.label for landmark in classifier.landmarks])
    for text, _ in questions(320)[300:]:
        seen = classifier.inspect({"text": text, "style": style})
        explanation, own = seen.decision.explanation, labels == seen.decision.label
        order = np.argsort(-seen.relevance)
        reasons = [i for i in order if own[i] and seen.relevance[i] > 0]
        firsts = {classifier.landmarks[i].text: i for i in reversed(reasons)}  # some are masked alike
        assert [c.landmark for c in explanation.supporting] == [i for i in reasons if i in firsts.values()][
            :most
        ]
        assert [c.landmark for c in explanation.opposing] == [i for i in order[::-1] if not own[i]][
            :contrasts
        ]
        assert explanation.contrast == (explanation.opposing[0].label if contrasts else None)
        for c in explanation.supporting:
            assert (c.relevance, c.similarity) == pytest.approx(
                (seen.relevance[c.landmark], seen.kernel[c.landmark]), rel=1e-4
            )


def test_asking_why_not_gives_a_rejection_of_that_label(paper_model):
    decision = likewise.load(paper_model, explanation={"k": 80}).explain("Who wrote Emma?", about="LOC")
    explanation = decision.explanation
    assert (decision.label, explanation.about, explanation.accepted) == ("HUM", "LOC", False)
    assert [(c.label, c.relevance < 0) for c in explanation.supporting] == [("LOC", True)]
    assert "is not LOC since different from" in explanation.text


def test_it_admits_when_it_does_not_know_why(paper_model):
    classifier = likewise.load(paper_model, explanation={"k": 1, "k1": 1, "style": "basic"})
    explanations = [
        classifier.explain("Who wrote Emma?", about=label).explanation for label in classifier.labels
    ]
    # Only two landmarks are active, so most of the six labels have none.
    assert sum(not explanation.supporting for explanation in explanations) >= 4
    for explanation in explanations:
        assert explanation.text.endswith("but I don't know why.") == (not explanation.supporting)


def test_templates_and_names_can_be_replaced(paper_model):
    settings = {
        "k": 80,
        "names": {"HUM": "eine Person"},
        "templates": {"accept": "{label}", "similar": ", wie {landmark}"},
    }
    explanation = (
        likewise.load(paper_model, explanation=settings).explain("Who wrote Emma?", style="basic").explanation
    )
    assert explanation.text == f'eine Person, wie "{explanation.supporting[0].text}".'
