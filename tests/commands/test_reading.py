import json

import pytest

from likewise import LikewiseError
from likewise.data.checks import check
from likewise.data.labelled import read_examples, read_labelled
from likewise.data.reading import Reading
from likewise.model.presets import read_config
from likewise.model.redaction import for_training
from tests.support import command

COMMANDS = Reading(task="commands")
TEXT = " take the mug  to the sink"


def spelled(example):
    return [(label, example.text[slice(*own.span)]) for own, label in example.parts]


def test_offsets_and_quoted_words_give_the_same_command(tmp_path):
    quoted = command(TEXT, ("Bringing", "take", {"Goal": "to the sink", "Theme": "the mug"}))
    counted = command(TEXT, ("Bringing", [1, 5], {"Theme": [6, 13], "Goal": [15, 26]}))
    (file := tmp_path / "one.jsonl").write_text(json.dumps(counted))
    (a,), (b,) = read_examples([quoted], COMMANDS), read_examples(file, COMMANDS)
    assert (a.text, a.label, a.parts) == (TEXT, "Bringing", b.parts)
    assert spelled(a) == [
        ("Bringing", "take"),
        ("Bringing.Theme", "the mug"),
        ("Bringing.Goal", "to the sink"),
    ]


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (("F", "take", {"R": "the"}), "stands 2 times"),
        (("F", "ake", {}), "stands 0 times"),
        (("F", [0, 99], {}), "needs 0 <= start"),
        (("F", [2, 5], {}), "cuts a word"),
        (("F", "take", {"A": "the mug", "B": "mug"}), "must not overlap"),
        (("F.G", "take", {}), "full stop"),
    ],
)
def test_a_span_that_could_be_misread_is_refused(frame, cause):
    with pytest.raises(LikewiseError, match=f"example 1: .*{cause}"):
        read_examples([command(TEXT, frame)], COMMANDS)


def test_no_frames_is_no_command_but_a_missing_field_is_no_label(caplog):
    (example,) = read_examples([command("hello"), {"text": "go home", "label": "Motion"}], COMMANDS)
    assert (example.text, example.label, example.parts) == ("hello", "(none)", ())
    assert "no label: 1" in caplog.text


def test_masking_moves_the_spans():
    given = command(
        "send jo@example.org the list", ("Sending", "send", {"To": "jo@example.org", "What": "the list"})
    )
    (example,) = for_training(read_examples([given], COMMANDS), read_config(task="commands"))
    assert spelled(example.stored)[1:] == [("Sending.To", "[email]"), ("Sending.What", "the list")]


def test_huric_is_read_as_commands_and_as_arguments(data_dir):
    commands, arguments = read_examples(data_dir / "huric", COMMANDS), read_examples(data_dir / "huric")
    found = {(one.text, own, label) for one in commands for own, label in one.parts if "." in label}
    assert (len(commands), len(arguments)) == (656, 1_330)
    assert found == {(one.text, one.argument, f"{one.argument.frame}.{one.label}") for one in arguments}


def test_commands_are_not_read_as_labels():
    with pytest.raises(LikewiseError, match="--task commands"):
        read_examples([command(TEXT, ("Taking", "take", {}))])


def test_a_spreadsheet_may_hold_the_frames_as_json(tmp_path):
    frames = json.dumps(command("", ("F", "가져와", {"R": "컵"}))["frames"]).replace('"', '""')
    (file := tmp_path / "a.csv").write_text(f'Text,Frames\n컵을 가져와,"{frames}"\nhello,\n', "utf-8")
    (example,) = read_examples(file, COMMANDS)
    assert spelled(example) == [("F", "가져와"), ("F.R", "컵")]


def test_a_role_that_is_spelled_in_two_ways_is_reported():
    given = [
        command(f"take the {thing}", ("Taking", "take", {role: thing}))
        for thing, role in (("cup", "Theme"), ("mug", "THEME"))
    ]
    findings = {one.code: one.details for one in check(read_labelled(given, COMMANDS), COMMANDS)}
    assert findings["similar_labels"] == ["Taking.Theme (1) / Taking.THEME (1)"]
