"""Names, and the finder as a whole. All the people are made up."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from likewise import LikewiseError
from likewise.text.downloads import FLAT, PARSER, parser_for
from likewise.text.masking import Found, Masker
from likewise.text.masking.found import replaced

FILES = sorted(Path(__file__).with_name("cases").glob("*.jsonl"))
CASES = [json.loads(line) for file in FILES for line in file.read_text(encoding="utf-8").splitlines()]
ENGLISH = [
    ("Broken.\n\nKind regards,\nPriya Raghunathan\nBuyer", "Broken.\n\nKind regards,\n[name]\nBuyer"),
    ("hi this is tom okafor, it never came. thanks tom", "hi this is [name], it never came. thanks [name]"),
    ("my name is zainab qureshi and i paid twice", "my name is [name] and i paid twice"),
    ("Dear Ms. Featherstonehaugh,\nIt broke.\nBest,\nWill", "Dear Ms. [name],\nIt broke.\nBest,\n[name]"),
    ("My wife Grace Hill ordered it from Dr. A. K. Banerjee.", "My wife [name] ordered it from Dr. [name]."),
    ("It was left with mr patel next door", "It was left with mr [name] next door"),
    ("REGARDS\nOLUWASEUN ADEYEMI", "REGARDS\n[name]"),
    ("At 10:02, Mira Holt <mira@example.org> wrote:", "At 10:02, [name] <[email]> wrote:"),
    ("Ask Sanne van der Meer, or Quillon Tarvesh.", "Ask [name], or [name]."),
]
ORDINARY = [
    "my name is wrong on the invoice",
    "Will it arrive in June? Thanks, will do.",
    "Hello Support Team,\nmy Fitbit broke.\n\nSent from my iPhone",
    "My Samsung Galaxy S21 won't sync with Google Drive or Apple Pay.",
    "Can I use my card in Kazakhstan? I fly to Ljubljana on 3 May.",
    "Dear Sir or Madam, this is Ridiculous.",
]
OTHERS = [
    ("de", "Sehr geehrte Frau Özdemir, wo ist mein Paket?", "Sehr geehrte Frau [name], wo ist mein Paket?"),
    (
        "de",
        "Meine Frau hat den Kühlschrank. Gruß\nJürgen Koch",
        "Meine Frau hat den Kühlschrank. Gruß\n[name]",
    ),
    ("de", "Das Paket von Stefan Kowalczyk liegt in Hamburg.", "Das Paket von [name] liegt in Hamburg."),
    ("zh", "我叫王小明。李先生说还没发货。", "我叫[name]。[name]先生说还没发货。"),
    ("zh", "我是会员。明天北京的天气怎么样", "我是会员。明天北京的天气怎么样"),
    ("xx", "Je m'appelle Élodie Marchand. Merci, Élodie", "Je m'appelle [name]. Merci, [name]"),
    ("xx", "Soy Carlos Ruiz. La rosa no llegó.", "Soy [name]. La rosa no llegó."),
]
PIECES = [
    *("Mira", "Holt", "Regards,", "12", "High Street", "order", "48812", "password is", "x9!Kq", "a@b.org"),
    *("[name]", "[number]", "<b>", "</b>", "&amp;", "=\n", "=C3=BC", "\n", ".", "王伟", "\u200b", "\ud800"),
]


def masked(text, parser=PARSER, **options):
    return replaced(text, Masker(parser, **options).find([text])[0])


@pytest.mark.parametrize("parser", [PARSER, FLAT])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"])
def test_cases(case, parser):
    result = masked(case["text"], parser)
    assert [part for part in case["hide"] if part in result] == []
    assert [part for part in case["keep"] if part not in result] == []


@pytest.mark.parametrize(("text", "expected"), ENGLISH + [(text, text) for text in ORDINARY])
def test_names(text, expected):
    assert masked(text) == expected
    assert masked(expected) == expected


@pytest.mark.parametrize(("language", "text", "expected"), OTHERS)
def test_other_languages(language, text, expected):
    assert masked(text, parser_for(language)) == expected


def test_a_frequent_product_stays_but_a_frequent_customer_does_not():
    text = "Yesterday Zorvex failed, as Tarveshi knows."
    known = [f"Does Zorvex {verb}?\nRegards,\nTarveshi" for verb in ("work", "sync", "charge", "print")]
    assert masked(text).startswith("Yesterday [name] failed")
    assert masked(text, known=known) == "Yesterday Zorvex failed, as [name] knows."


def test_a_frequent_acronym_stays_though_it_is_a_given_name():
    known = ["Do you accept Paisa EMI card", "Is there an EMI option?", "What is the EMI rate?"]
    assert Masker(PARSER, known).find(known) == [[], [], []]


def test_a_frequent_name_in_lower_case_is_masked():
    known = [f"sarah told me to {verb}" for verb in ("wait", "write", "call")]
    assert masked(known[0], known=known) == "[name] told me to wait"


@pytest.mark.parametrize(
    ("language", "known"),
    [
        ("xx", ["Hola, necesito ayuda", "Hola necesito una factura", "Hola, necesito otra tarjeta"]),
        ("de", ["Hallo, Lieferung fehlt.", "Hallo, Lieferung kaputt", "Hallo, Lieferung kam zu spät"]),
    ],
)
def test_what_often_follows_a_greeting_need_not_be_a_name(language, known):
    assert Masker(parser_for(language), known).find(known) == [[], [], []]


def test_names_can_be_left():
    assert masked("Mira Holt, mira@example.org", names=False) == "Mira Holt, [email]"


def test_patterns():
    assert (
        masked("TeacherClient <b>K-</b>7 or K-9", patterns=[r"K-\d", "q*"])
        == "TeacherClient <b>[masked] or [masked]"
    )
    assert masked("[name] name", patterns=["name"]) == "[name] [masked]"
    with pytest.raises(LikewiseError, match="no regular expression"):
        Masker(FLAT, patterns=["("])


def test_exempt_phrases_stay_but_do_not_break_up_an_email_address():
    text = "Hi Anna Holt, call 0800 123 4567, help@example.org or anna@example.org. Annabel"
    exempt = ["anna", "0800  123 4567", "help@example.org", ""]
    assert (
        masked(text, exempt=exempt)
        == "Hi Anna [name], call 0800 123 4567, help@example.org or [email]. [name]"
    )


def test_known_texts_are_read_at_first_use():
    known = iter(["one", "two"])
    masker = Masker(FLAT, known)
    assert next(known) == "one"
    assert masker.find(["Dear Mira"]) == [[Found(5, 9, "name")]]
    assert list(known) == []


def test_a_result_depends_on_neither_batch_nor_thread():
    texts = [text for text, _ in ENGLISH] + ORDINARY
    masker = Masker(PARSER, iter(texts))
    with ThreadPoolExecutor(4) as pool:
        alone = [found for [found] in pool.map(masker.find, ([text] for text in texts))]
    assert alone == Masker(PARSER, texts).find(texts)


def test_a_name_at_the_end_of_a_long_text():
    filler = "The parcel is late. " * 500 + "=" * 500
    assert masked(f"{filler} Ask Quillon Tarvesh.") == f"{filler} Ask [name]."


@given(st.lists(st.sampled_from(PIECES), max_size=12), st.sampled_from(["", " "]))
def test_spans_are_in_order_and_masking_twice_changes_nothing(pieces, space):
    text, masker = space.join(pieces), Masker(FLAT)
    [found] = masker.find([text])
    bounds = [0, *(bound for start, end, _ in found for bound in (start, end)), len(text)]
    assert bounds == sorted(bounds)
    assert masker.find([replaced(text, found)]) == [[]]
