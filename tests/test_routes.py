import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from likewise import LikewiseError
from likewise.core.settings import Settings
from likewise.kafka.topics import routes_of


def routes(setting):
    return routes_of(Settings(routes=setting, input_topic="in.tickets"))


def test_several_labels_go_to_each_topic_once_and_an_abstention_to_none_of_them(starter):
    own, decision = routes("a=one, b=one, b=two, (abstained)=unsure, *=t.{label}"), starter.explain("Why?")
    sure = decision.model_copy(update={"labels": ["a", "b", "c"], "abstained": False})
    assert own.of(sure) == {"one", "two", "t.c"}
    assert own.of(sure.model_copy(update={"abstained": True})) == {"unsure"}


@given(st.text(max_size=300) | st.sampled_from(["review", "a.b", "..", "{label}", "(abstained)", "*"]))
def test_a_label_never_names_a_topic_outside_its_pattern(label):
    (topic,) = routes("(abstained)=t.review,*=t.{label}").of_labels([label])
    assert re.fullmatch(r"t\.[A-Za-z0-9_-]{1,49}", topic) and topic != "t.review"


@pytest.mark.parametrize(
    "setting",
    ["a", "=t", "a=t t", "a=t.{label}", "*={label}", "*=likewise.{label}", "a=in.tickets", "*=in.t{label}"],
)
def test_a_wrong_route_is_refused(setting):
    with pytest.raises(LikewiseError, match=r"LIKEWISE_ROUTES|another use"):
        routes(setting)
