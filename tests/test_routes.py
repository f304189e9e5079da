import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from likewise import LikewiseError
from likewise.core.settings import Settings
from likewise.streaming.kafka.topics import routes_of


def routes(setting):
    return routes_of(Settings(routes=setting, input_topic="in.tickets"))


def test_several_labels_go_to_each_topic_once_and_an_abstention_to_none_of_them(starter):
    own, decision = routes("a=one, b=one, b=two, (abstained)=unsure, *=t.{label}"), starter.explain("Why?")
    sure = decision.model_copy(update={"labels": ["a", "b", "c"], "abstained": False})
    assert own.of(sure) == {"one", "two", "t.c"}
    assert own.of(sure.model_copy(update={"abstained": True})) == {"unsure"}


@pytest.mark.parametrize(("more", "topic"), [("", "unsure"), (",(none)=other", "other")])
def test_a_text_without_a_label_follows_its_own_route_or_the_abstentions(starter, more, topic):
    decision = starter.explain("Why?").model_copy(update={"labels": [], "abstained": False})
    assert routes("(abstained)=unsure,*=t.{label}" + more).of(decision) == {topic}


@pytest.mark.parametrize(
    ("setting", "label"), [("lost=t.card.lost,*=t.{label}", "card_lost"), ("*=likewise_{label}", "parsed")]
)
def test_a_label_gets_a_hash_where_kafka_would_take_its_topic_for_another(setting, label):
    (topic,) = routes(setting).of_labels([label])
    assert re.search(rf"{label}-[0-9a-f]{{8}}$", topic)


@given(st.text(max_size=300) | st.sampled_from(["review", "a.b", "..", "{label}", "(abstained)", "*"]))
def test_a_label_never_names_a_topic_outside_its_pattern(label):
    (topic,) = routes("(abstained)=t.review,*=t.{label}").of_labels([label])
    assert re.fullmatch(r"t\.[A-Za-z0-9_-]{1,49}", topic) and topic != "t.review"


@pytest.mark.parametrize(
    "setting",
    [
        "a",
        "=t",
        "a=t t",
        "a=t.{label}",
        "*={label}",
        "*=likewise.{label}",
        "a=in.tickets",
        "*=in.t{label}",
        "a=t.x,b=t_x",
        "a=likewise_parsed",
    ],
)
def test_a_wrong_route_is_refused(setting):
    with pytest.raises(LikewiseError, match=r"LIKEWISE_ROUTES|another use"):
        routes(setting)
