import json

import pytest

import likewise
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.labelled import read_examples
from likewise.evaluation.evaluate import evaluate
from likewise.model.files import LEXICON
from likewise.model.folder import Model
from likewise.model.presets import read_config
from likewise.sparse.lexicon import count_features
from likewise.sparse.training.settings import for_examples
from likewise.text.cleaning.message import line_key
from likewise.text.parse import Parse
from tests.support import ENGLISH, QUICK, ROOT, emails, questions, run

EMAIL = (ROOT / "examples/email.txt").read_text(encoding="utf-8")
FILLER = " ".join(f"The weather was mild on day {n}." for n in range(700))


@pytest.fixture(scope="module")
def mail(mail_model):
    return likewise.load(mail_model)


def test_a_quoted_reply_changes_nothing(mail, starter):
    for classifier in (mail, starter):
        text = "My parcel has not arrived."
        bare, quoting = classifier.explain([text, f"{text}\n\n{EMAIL[EMAIL.index('On Mon') :]}"])
        assert quoting.scores == pytest.approx(bare.scores, abs=1e-4)
        assert bare.judged == quoting.judged == [(0, len(text))]


def test_a_citation_names_a_passage_of_each_text(mail):
    decision = mail.explain(EMAIL)
    first = decision.explanation.supporting[0]
    own, theirs = EMAIL[slice(*first.passage)], first.text[slice(*first.landmark_passage)]
    assert own.startswith("I was charged twice") and own.endswith("payment back.")
    claim = f'billing, since "{" ".join(own.split())}" is similar to "{theirs}" in example {first.id}'
    assert decision.explanation.text.startswith(claim)
    assert "Best regards" not in "".join(EMAIL[slice(*span)] for span in decision.judged)
    assert all(EMAIL[slice(*match.span)] == match.word for match in first.matches)


@pytest.mark.parametrize("style", ["basic", "multiplicative", "contrastive"])
@pytest.mark.parametrize("text", [FILLER[:20_000], "pay " * 5_000, "x" * 20_000, "😀" * 20_000], ids=range(4))
def test_the_longest_messages_get_short_explanations(mail, text, style):
    payload = json.dumps({"text": text, "style": style, "about": "account" if style == "basic" else None})
    (decision,) = mail.explain([payload.encode()])
    assert decision.text == text
    assert len(decision.explanation.text) < 700
    assert decision.explanation.text.startswith((decision.label, "Not account"))


def test_the_result_says_which_parts_were_judged(starter):
    text = f"Where is Oslo? {FILLER[:19_000]}. Where is Rome?"
    (_, first_end), (last_start, end) = starter.explain(text).judged
    assert (first_end < 2_000, last_start > 18_000, end) == (True, True, len(text))


def test_each_network_has_its_limit(mail, dense_starter):
    assert "limit is 20,000" in mail.explain("x" * 20_001).message
    assert [one.code for one in dense_starter.explain(["x" * 5_001, "a " * 1_001])] == [
        "text_too_long",
        "too_many_tokens",
    ]


@pytest.mark.slow
def test_train_and_evaluate_cut_long_rows_and_count_them(tmp_path, caplog):
    rows = [*emails()[::4], {"text": "My bill is wrong. " + FILLER, "label": "billing"}]
    model = Model(likewise.train(rows, tmp_path / "m", config=QUICK, clean=False, progress=False))
    assert "Examples cut to fit the limits: 1" in caplog.text
    assert max(len(landmark.text) for landmark in model.landmarks) == 20_000
    figures = evaluate(model, read_examples(rows), Settings(), Progress(shown=False))
    assert (figures["truncated"], figures["rejected"]) == (1, 0)
    assert likewise.load(tmp_path / "m").explain(EMAIL).judged == [(0, len(EMAIL))]  # it does not clean


def test_the_lexical_term_and_the_template_depend_on_the_data():
    short = for_examples(read_config(), read_examples(questions(100)))
    assert (short.similarity.lexical, short.messages.template) == (None, [])
    forms = read_examples([(f"What happened?\n{text}", label) for text, label in questions(100)])
    assert for_examples(read_config(), forms).messages.template == [line_key("What happened?")]
    assert for_examples(read_config(), forms).similarity.lexical
    assert not for_examples(read_config(config={"similarity": {"lexical": 0}}), forms).similarity.lexical


def test_a_subject_that_tells_the_label_is_no_template():
    rows = [(f"About {label}\nWhat happened?\n{text}", label) for text, label in questions(100)]
    assert for_examples(read_config(), read_examples(rows)).messages.template == [line_key("What happened?")]


def test_the_lexicon_holds_nothing_of_a_private_text(tmp_path):
    import safetensors.numpy

    rows = [*emails()[::4], {"text": "Zzyzxq", "label": "billing", "private": True}]
    model = Model(likewise.train(rows, tmp_path / "m", config=QUICK, progress=False))
    keys = set(safetensors.numpy.load(model.read(LEXICON))["keys"])
    secret, quotable = (
        set(count_features(p).keys) for p in ENGLISH.parser.parse([("Zzyzxq", None), ("billed", None)])
    )
    assert quotable <= keys and not secret & keys


def test_the_terminal_shows_passages_and_not_whole_messages(mail_model):
    shown = run("explain", EMAIL, "--model", mail_model).stdout
    assert "charged twice" in shown and "It rests on" in shown
    assert "left our depot" not in shown and "Best regards" not in shown


def test_a_subject_counts_several_times():
    def greatest_count(text):
        return count_features(Parse(text, ()), subject=5).counts.max()

    texts = ["Refund\nplease", "Refund please", f"Refund {'-' * 120}\nplease"]
    assert list(map(greatest_count, texts)) == [5, 1, 1]
