"""Decisions as a person reads them in a terminal."""

import io
import json
import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

import likewise
from likewise.cli.terminal import render
from likewise.core.messages import Decision
from likewise.explanation.percents import apportion
from likewise.model.folder import DENSE_STARTER
from tests.support import ROOT, argument

EARLIER = json.loads((ROOT / "tests/fixtures/format-1/decision.json").read_bytes())


@pytest.fixture
def printed(monkeypatch):
    def show(*decisions, encoding="utf-8", width=200, **options):
        screen = io.TextIOWrapper(io.BytesIO(), encoding)
        console = Console(file=screen, width=width, markup=False, emoji=False, highlight=False, **options)
        monkeypatch.setattr(render, "console", console)
        monkeypatch.setattr(render, "hinted", set())
        for decision in decisions:
            render.show(decision, as_json=False)
        return screen.buffer.getvalue().decode(encoding)

    return show


def voted(*shares, **changes):
    """A sparse decision whose evidence has these labels and shares."""
    why = EARLIER["explanation"]
    evidence = [
        why["supporting"][0] | {"landmark": n, "label": label, "share": share}
        for n, (label, share) in enumerate(shares)
    ]
    why = why | {"evidence": evidence, "supporting": evidence[:1], "opposing": [], "remainder": 0}
    return Decision.model_validate(EARLIER | {"explanation": why} | changes)


def percents(screen):
    return [int(figure) for figure in re.findall(r"^ +(\d+)% [█#]", screen, re.MULTILINE)]


def weights(screen):
    return [Decimal(figure) for figure in re.findall(r"^[ =]+([+-]\d+\.\d\d) ", screen, re.MULTILINE)]


def test_the_label_is_in_words_and_the_evidence_adds_up(starter, printed):
    decision = starter.explain("Where is Oslo?")
    screen, why = printed(decision), decision.explanation
    assert re.fullmatch(r" LOCATION  \(LOC\)  [a-z ]+, \d\d%", screen.splitlines()[0])
    assert why.text in screen
    assert (len(percents(screen)), sum(percents(screen))) == (len(why.evidence), 100)
    assert all(cited.text in screen for cited in why.evidence)


def test_a_split_vote_has_a_total_for_each_label(printed):
    screen = printed(voted(("account", 0.334), ("delivery", 0.333), ("delivery", 0.333)))
    assert re.findall(r"Evidence for (\w+): (\d+)%", screen) == [("delivery", "67"), ("account", "33")]
    assert percents(screen) == [34, 33, 33]


def test_a_tiny_share_is_not_called_nothing(printed):
    screen = printed(voted(("delivery", 0.997), ("account", 0.002), ("account", 0.001)))
    assert (percents(screen), screen.count("<1%")) == ([99, 1], 1)


@given(st.integers(0, 100), st.lists(st.floats(1e-6, 1), min_size=1, max_size=5))
def test_points_are_all_given_out_and_each_part_is_within_one(points, shares):
    parts = apportion(points, shares)
    assert sum(parts) == points
    assert parts == pytest.approx([points * share / sum(shares) for share in shares], abs=1.000001)


@pytest.mark.parametrize(
    ("confidence", "abstained", "words"),
    [
        (1, False, "very sure, 99%"),
        (0.7, False, "fairly sure, 70%"),
        (0.001, False, "doubtful, 1%"),
        (0.4, True, "not sure, best guess 40%"),
        (0.96, True, "not sure"),
    ],
)
def test_how_sure_is_never_certainty_and_doubt_is_no_runner_up(printed, confidence, abstained, words):
    heading = printed(voted(("delivery", 1), confidence=confidence, abstained=abstained)).splitlines()[0]
    assert heading.endswith(f"  {words}")
    assert "(" not in heading


def test_a_landmark_without_a_share_is_shown_only_if_the_sentence_names_it(starter, printed):
    plain, asked = (starter.explain("Where is Oslo?", about=about) for about in (None, "ABBR"))
    (rival,), (nearest,) = plain.explanation.opposing, asked.explanation.supporting
    assert (rival.text in printed(plain)) == bool(rival.share)
    assert re.search(rf"no say +{re.escape(nearest.text)}", printed(asked))
    assert sum(percents(printed(asked))) == 100


@pytest.mark.parametrize(
    ("text", "about"), [("Who wrote Emma?", None), ("Who is he?", "NUM"), ("asdf", None)]
)
def test_a_dense_models_weights_add_up_with_the_remainder(printed, text, about):
    decision = likewise.load(DENSE_STARTER).explain(text, about=about)
    screen, why = printed(decision), decision.explanation
    *parts, total = weights(screen)
    expected = [*(cited.relevance for cited in why.citations), why.remainder]
    assert list(map(float, parts)) == pytest.approx(expected, abs=0.0051)
    assert sum(parts) == total
    assert "all other examples" in screen


def test_an_earlier_releases_decision_claims_no_total(printed):
    screen = printed(Decision.model_validate(EARLIER))
    assert weights(screen) == [Decimal("1.54"), Decimal("-2.08")]
    assert "(next: account 9%, returns 4%)" in screen


def test_a_roles_evidence_says_which_phrase_it_means(role_model, printed):
    decision = likewise.load(role_model).explain(argument("take a hat from me", "Taking", "take", "a hat"))
    cited = decision.explanation.citations[0]
    assert f'argument "{cited.text[slice(*cited.argument.span)]}"' in printed(decision)


def test_each_term_is_explained_once(printed):
    sparse, dense = voted(("delivery", 1)), Decision.model_validate(EARLIER)
    terms = re.findall(r"^  ([a-z]+): ", printed(sparse, sparse, dense, dense), re.MULTILINE)
    assert terms == ["sure", "evidence", "alike", "weight", "usually"]


def test_matching_words_have_one_colour(printed):
    screen = printed(voted(("delivery", 1)), force_terminal=True, color_system="standard", no_color=False)
    assert all(f"\x1b[1;4;36m{word}\x1b[0m" in screen for word in ("my", "My"))


def test_a_narrow_ascii_terminal_has_room_for_everything(printed):
    decisions = voted(("delivery", 0.6), ("account", 0.4)), Decision.model_validate(EARLIER)
    screen = printed(*decisions, encoding="ascii", width=60, force_terminal=True, color_system=None)
    assert max(map(len, screen.splitlines())) <= 60
    assert (percents(screen), len(weights(screen))) == ([60, 40], 2)


def test_labels_and_names_stay_text(printed):
    label = "[red]\x1b[2J"
    decision = voted((label, 1), label=label)
    decision.explanation.names[label] = "\x1b]0;name\x07"
    screen = printed(decision)
    assert "\x1b" not in screen
    assert r"([red]\u001b[2J)" in screen
