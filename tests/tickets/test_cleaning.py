"""Finding what the sender wrote."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from likewise.core.errors import Refusal
from likewise.text.cleaning.excerpt import Squeezed
from likewise.text.cleaning.message import excerpt_of, line_key
from likewise.text.scope import Scope
from tests.support import ENGLISH

OWN = "My card has not arrived."
QUOTED = "Your refund was paid yesterday."
SCOPE = Scope(40, True)


def prose(text, template=()):
    excerpt = excerpt_of(text, template)
    return " ".join((Squeezed.of(excerpt.prose).text if excerpt else text).split())


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "message",
    [
        f"{OWN}\n\nOn Mon, 2 Nov 2026 at 09:15, Bank <a@example.org> wrote:\n> {QUOTED}\n>\n> More",
        f"{OWN}\n\nOn Mon, 2 Nov 2026 at 09:15, Bank <a@example.org>\nwrote:\n\n> {QUOTED}",
        f"{OWN}\n\nOn 2 Nov 2026, at 09:15, Bank wrote:\n\n{QUOTED}",
        f"a@example.org (Bank) writes:\n> {QUOTED}\n\n{OWN}",
        f"{OWN}\n\n-----Original Message-----\nFrom: Bank\nSent: Monday\n\n{QUOTED}",
        f"{OWN}\n\nFrom: Bank <a@example.org>\nSent: Monday\nTo: Me\nSubject: Refund\n\n{QUOTED}",
        f"{OWN}\n\nAm 02.11.2026 um 09:15 schrieb Bank <a@example.org>:\n{QUOTED}",
        f"{OWN}\n\n发件人\uff1aBank <a@example.org>\n收件人\uff1a我\n"
        f"时间\uff1a2026-11-02 10:00\n主题\uff1a退款\n\n{QUOTED}",
        f"{OWN}\n-- \nRefund Department\nExample Ltd",
        f"{OWN}\n\nKind regards,\nA Customer\n1 High Street",
        f"{OWN}\n\nSent from my iPhone",
        f"From: a@example.org\nTo: b@example.org\n\n{OWN}",
        "<html><head><style>p {color: red}</style></head><p>My <b>ca</b>rd has&nbsp;not arrived.</p></html>",
        f'<div>{OWN}</div><div class="gmail_quote"><div>Bank wrote:</div><div>{QUOTED}</div></div>',
        f"{OWN}<br><blockquote>{QUOTED}<blockquote>More</blockquote>Again</blockquote><!-- {QUOTED} -->",
        f"{OWN}\n```\nthe refund failed\n```",
        f'{OWN}\nTraceback (most recent call last):\n  File "a.py", line 3, in pay\n2026-11-02 09:15:00 paid',
        f"{OWN} https://example.org/refund?id=3",
        f"Hi Anna,\n\n{OWN}\n\nKind regards,\nA Customer\nHead of Billing and Refunds",
        f"{OWN}\n\nVon meinem iPhone gesendet",
        f"{OWN}\n\n在 2026-11-02 10:00:00\uff0c银行 <a@example.org> 写道\uff1a\n{QUOTED}",
        f"{OWN}\n\nAm Mo., 2. Nov. 2026 um 09:15 Uhr schrieb Bank <\na@example.org>:\n\n> {QUOTED}",
    ],
)
def test_all_but_the_senders_prose_is_set_aside(message, newline):
    assert prose(message.replace("\n", newline)) == OWN


@pytest.mark.parametrize(
    "message",
    [
        "Why does the <div> element overflow if a < b?",
        "I tried these:\n- restarting\n- a new cable\n- waiting",
        "My trip\nFrom: Oslo\nTo: Rome\nThe ticket was never sent.",
        "On the form that I sent I wrote:\nplease call me first.",
        "> Nothing but a quotation",
        "Disk is full\n>90% is in use since Monday",
    ],
)
def test_the_senders_own_words_stay(message):
    assert prose(message) == " ".join(message.split())


@pytest.mark.parametrize(
    ("before", "words", "after"),
    [
        ("Contact form\n\nFrom: Anna <a@example.org>\nSubject: Help\n\n", OWN, ""),
        ("RE: ticket\nFrom: <a@example.org>\nTo: Bank\nDate: 5 May\nSubject: ticket\n\n", OWN, ""),
        ("Change my trip.\n\n", "From: London\nTo: Paris\nDate: 12 May\nIt was paid twice.", ""),
        ("My transfer failed.\nFrom: a@example.org\nTo: b@example.org\n", "The money left.", ""),
        ("Hi Anna,\n\nThank you!\n\n", "Charged twice", "\nRefund"),
        ("A question\nThanks\n", "Моя карта не пришла уже три недели", ""),
        ("I have a question.\nThanks,\nBob\nAcme Ltd\n\n", "P.S. Cancel my plan", ""),
        ("My card\nAll the best\n", "but the card still does not work.", ""),
        ("Transfer\n", "Sent from my savings, never arrived", "\nRef 12"),
        ("Subject: Card\n--\n", OWN, ""),
        ("Help\n", "I was charged twice (in May) for the plan;", "\nBye"),
        ("Help\n", "ERROR when I try to pay", "\nBye"),
        ("Help\nBitte ", "Rechnung an", " a@example.org senden\nBye"),
        ("Help\n", "Refund $1,299.00", " #48213377\nBye"),
        ("Help\n~~~~~~~~\n", OWN, "\nBye"),
        ("Help\n```\n", OWN, "\nBye"),
        ("Chat\n[10:01:02] Customer: ", OWN, "\n[10:01:09] Agent: Sorry"),
        ("Hello,\n", "2026-11-02 09:15:00 payment failed", "\nThanks"),
        ('FYI<div class="gmail_quote">---- Forwarded message ----<br>From: Bob<br>', OWN, "</div>"),
        ("The <title> tag is wrong.<br>", OWN, ""),
    ],
)
def test_what_only_looks_like_something_else_is_parsed(before, words, after):
    assert " ".join(words.split()) in prose(before + words + after)


def test_a_line_break_in_a_paragraphs_source_ends_no_sentence():
    assert Squeezed.of(excerpt_of("<p>Money from\r\nAcme</p><p>Now</p>").prose).text.count("\n") == 3


def test_a_forwarded_message_is_what_the_sender_means():
    assert prose(f"Fwd: help\n\nFrom: a@example.org\nTo: b@example.org\n\n{OWN}") == f"Fwd: help {OWN}"


def test_a_templates_lines_are_not_parsed_unless_there_is_nothing_else():
    template = {line_key("### Steps to  reproduce")}
    assert prose(f"### steps to reproduce\n{OWN}", template) == OWN
    assert prose("### Steps to reproduce", template) == "### Steps to reproduce"


def test_offsets_are_those_of_the_text_as_sent():
    text = "<p>😀 Herr M&uuml;ller&#39;s <i>caf&eacute;</i></p>\n> no\n<p>It closed.</p>"
    (parse,) = ENGLISH.parser.parse([(text, None)], SCOPE)
    words = [text[word.start : word.end] for word in parse.words]
    assert words == ["😀", "Herr", "M&uuml;ller", "&#39;s", "caf&eacute;", "It", "closed"]
    assert [word.lemma for word in parse.words][2] == "müller"


def test_of_a_long_text_the_first_and_last_sentences_are_parsed():
    text = "It begins here. " + "Some filler goes between them. " * 600 + "It ends there."
    (parse,) = ENGLISH.parser.parse([(text, None)], SCOPE)
    assert 25 < len(parse.words) <= 40
    assert (parse.words[1].lemma, parse.words[-1].lemma) == ("begin", "there")


PARTS = [
    "<p>",
    "</p>",
    "<!--",
    "-->",
    "<b",
    "&amp;",
    "&#0;",
    "\n",
    "\r\n",
    "> ",
    "-- \n",
    "```",
    "\0",
    "\1",
    " ",
]
PARTS += [
    "word ",
    "Stop. ",
    "?",
    "😀",
    "卡",
    "a@b.org",
    "http://a.b ",
    "Thanks,\n",
    "|",
    "\u200b",
    "word " * 30,
]


@given(st.lists(st.sampled_from(PARTS), max_size=40).map("".join))
def test_any_text_gives_words_in_order_within_it_or_a_refusal(text):
    (parse,) = ENGLISH.parser.parse([(text, None)], SCOPE)
    if isinstance(parse, Refusal):
        assert not any(word in text for word in ("word", "Stop")) or "<" in text
        return
    ends = [offset for word in parse.words for offset in (word.start, word.end)]
    assert ends == sorted(ends) and ends[0] >= 0 and ends[-1] <= len(text)
    assert len(parse.words) <= 2 * SCOPE.parsed_tokens
    (instance,) = ENGLISH.encode([parse], {"contextual"})
    assert len(instance.vectors["contextual"]) == len(parse.words)
