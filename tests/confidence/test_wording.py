"""What the wording of a text has against its label: refusals, several requests, and commands' moods."""

import pytest

import likewise
from likewise.text.language import Language
from likewise.text.refusals import refused_words
from tests.support import ROOT

REFUSALS = {
    "en": [
        "I do NOT want to cancel my order",
        "dont cancel it",
        "Kindly do *not* close it",
        "Please do not\ndelete my account",
        "Please do NOT, under any circumstances, delete it",
        "Could you not delete it?",
        "I won't be returning the shoes",
        "Please don\u2019t send another one",
        "never call me",
        "no need to check my balance",
        "I'd rather not pay by card",
        "I no longer need the invoice",
    ],
    "de": [
        "Ich möchte nicht kündigen",
        "Bitte nicht stornieren",
        "Schicken Sie mir keine Rechnung",
        "Ich brauche keinen Wecker",
        "Ich will nicht, dass Sie das Konto sperren",
    ],
}
OTHERS = {
    "en": [
        "My card has not arrived",
        "I cannot log in",
        "I don't want to be charged twice",
        "The app does not want to log me in",
        "don't know my PIN",
        "Never received the parcel",
        "What if I don't want it?",
        "Don't forget to send the invoice",
        "I want to cancel",
    ],
    "de": [
        "Mein Paket ist nicht angekommen",
        "Funktioniert nicht",
        "Ich kann mich nicht anmelden",
        "Nicht angekommen",
    ],
}


@pytest.mark.parametrize("code", REFUSALS)
def test_a_refusal_is_told_from_a_complaint(code):
    parser = Language.default(None, 1, code=code).parser
    parses = parser.parse([(text, None) for text in REFUSALS[code] + OTHERS[code]])
    assert [one.text for one in parses if refused_words(one)] == REFUSALS[code]


@pytest.fixture(scope="module")
def tickets(trained):
    return likewise.load(
        trained("guide", ROOT / "examples/tickets.csv", config={"word_vectors": {"most_steps": 30}})
    )


@pytest.mark.parametrize(
    ("text", "doubts"),
    [
        ("I do not want a refund", ["refusal"]),
        ("Do not close my account", ["refusal"]),
        ("I don't want this chair", []),  # as its evidence does not
        ("<p>Please do <b>not</b> delete my account</p>", ["refusal"]),
        ("I don't want this jacket, please take it back.", []),
        ("My parcel has not arrived", []),
        ("I don't want to wait, where is my parcel?", []),
        ("Reset my password and tell me where my parcel is", ["several_requests"]),
        ("Where is my parcel and when will it be delivered?", []),
        ("I was charged twice. My parcel has not arrived.", ["several_requests"]),
        ("I ordered a chair last week. It has not come.", []),
        ("What is the capital of Peru?", ["unlike_examples"]),
    ],
)
def test_a_doubt_is_named_and_lowers_the_confidence(tickets, text, doubts):
    decision = tickets.explain(text)
    assert (decision.doubts, decision.abstained, decision.confidence < 0.5) == (
        doubts,
        bool(doubts),
        bool(doubts),
    )
    assert decision.scores[decision.label] == decision.confidence == max(decision.scores.values())


def test_an_abstention_says_why(tickets):
    assert tickets.explain("I do not want a refund").explanation.text.endswith(" seems to turn that down.")


def test_a_thing_without_something_is_still_ordered(command_model):
    assert "refusal" not in likewise.load(command_model).explain("bring the mug without a handle").doubts


def test_a_dense_model_has_the_guard_too(dense_starter):
    assert dense_starter.explain("I don't want to know who wrote Emma").doubts == ["refusal"]


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("never bring the mug to the sink", "refusal"),
        ("do not, ever, bring the mug to the sink", "refusal"),
        ("she said bring the mug to the sink", "reported"),
        ("did you bring the mug to the sink?", "reported"),
        ("bring nothing to the sink", "refusal"),
        ("he brought the mug to the sink", "reported"),
        ("hurl the mug to the sink", "unknown_verb"),
    ],
)
def test_a_command_that_is_no_order_abstains(command_model, text, doubt):
    order, other = likewise.load(command_model).explain(["bring the mug to the sink", text])
    assert (order.doubts, other.abstained) == ([], True)
    assert other.doubts == ["fits_no_label"] or (doubt in other.doubts and other.frames[0].confidence < 0.5)


def german_commands():
    things = ["die Tasse", "das Buch", "den Teller", "die Flasche", "das Kissen", "den Schlüssel"]
    places = ["in die Küche", "zum Tisch", "ins Bad", "zum Sofa", "in den Flur", "zur Tür"]
    doors = ["die Tür", "das Fenster", "den Schrank", "die Schublade", "den Kühlschrank", "die Kiste"]

    def command(frame, verb, **roles):
        arguments = [{"role": role, "span": span} for role, span in roles.items()]
        text = " ".join([verb, *roles.values()])
        return {"text": text, "frames": [{"frame": frame, "predicate": verb, "arguments": arguments}]}

    for n, (thing, door) in enumerate(zip(things, doors, strict=True)):
        for shift, verb in enumerate(["Bring", "Trag", "Bringe"]):
            yield command("Bringing", verb, Theme=thing, Goal=places[(n + shift) % len(places)])
        yield from (command("Closure", verb, Container=door) for verb in ("Öffne", "Schließ"))
        yield from (command("Motion", verb, Goal=places[n]) for verb in ("Geh", "Fahr"))


@pytest.mark.slow
def test_a_german_command_that_is_no_order_abstains(trained):
    robot = likewise.load(trained("roboter", [*german_commands()], task="commands", language="de"))
    orders = ["Bring die Tasse zum Sofa", "Öffne die Kiste", "Geh zum Tisch"]
    others = [
        "Bring die Tasse nicht zum Sofa",
        "Öffne niemals die Kiste",
        "Bring keine Tasse zum Sofa",
        "Geh bitte nicht zum Tisch",
        "Sie sagte, öffne die Kiste",
        "Er hat die Tasse zum Sofa gebracht",
        "Wirf die Tasse zum Sofa",
    ]
    assert [one.text for one in robot.explain(orders + others) if not one.abstained] == orders
