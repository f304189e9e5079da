import itertools
import json
from collections import Counter
from datetime import UTC, datetime

import pytest

import likewise
from likewise import Decision
from likewise.commands.display import on_one_line
from likewise.core.messages import FORGOTTEN, MAX_COMMAND_TOKENS, PREDICATE, Argument
from likewise.core.orders import Order
from likewise.core.settings import Settings
from likewise.data.example import Part, parts_in
from likewise.evaluation.commands import Tally
from likewise.model.folder import Model
from likewise.model.quotes import quotes_of
from likewise.model.store import Store
from likewise.pipeline.jobs import Classified, Compared, Received
from likewise.pipeline.pipeline import Pipeline
from likewise.privacy.concealing import conceal, restore, withheld
from likewise.streaming.kafka import wire
from likewise_gateway.routes.changes import Labelled
from likewise_teacher.teacher import Teacher
from tests.support import AWKWARD, COMMANDS, ENGLISH, command, files_with, run

pytestmark = pytest.mark.xdist_group("stack")  # which serves this model too, so it is trained once
MUG, TWO = "take the mug to the sink", "go to the garage and find my hammer"
ODD = ["sing me a song", "put it", "to the sink take", "lamp off", "go bring turn find", "good evening"]


@pytest.fixture(scope="module")
def robot(command_model):
    return likewise.load(command_model)


def timeless(decision):
    return decision.model_dump(exclude={"id", "decided_at"})


def test_a_plain_sentence_gives_its_frames_and_arguments(robot):
    mug, two = robot.explain([MUG, TWO])
    assert (on_one_line(mug), mug.abstained) == ('Bringing(Theme "the mug", Goal "to the sink")', False)
    assert on_one_line(two) == 'Motion(Goal "to the garage"); Locating(Sought "my hammer")'
    assert (two.label, two.labels, two.argument) == ("Motion", ["Motion"], None)
    assert (
        mug.frames[0]
        .arguments[1]
        .explanation.text.startswith(
            'I think "to the sink" is GOAL of BRINGING in "TAKE the mug to the sink" since it is similar to "'
        )
    )
    assert set(mug.scores) <= set(robot.labels) and "Bringing.Goal" not in robot.labels


def test_each_part_is_decided_by_its_own_evidence_and_none_overlap(robot):
    for decision in robot.explain([MUG, TWO, *ODD]):
        for (_, part), (_, label) in zip(decision.parts, parts_in(decision), strict=True):
            shares = Counter()
            for cited in part.explanation.evidence:
                shares[cited.label] += cited.share
                assert robot.landmarks[cited.landmark].argument == cited.argument
            assert (shares.most_common(1)[0][0], shares.total()) == (label, pytest.approx(1, abs=1e-4))
        for frame in decision.frames:
            spans = sorted([frame.predicate, *(one.span for one in frame.arguments)])
            assert all(a[1] <= b[0] for a, b in itertools.pairwise(spans))


def test_it_abstains_and_says_where(robot):
    *odd, none = robot.explain(ODD)
    assert (none.abstained, none.frames, none.label) == (True, [], "(none)")
    assert none.explanation.text == 'I find no command in "good evening".'
    unsure = [one for one in odd if one.frames and one.abstained]
    assert unsure
    for one in unsure:
        assert one.explanation.text.startswith(
            f'I am not sure about "{one.text[slice(*one.unsure[0].span)]}" in'
        )
    assert all(one.abstained for one in odd if any(part.abstained for _, part in one.parts))


def test_a_result_does_not_depend_on_its_batch(robot):
    assert [timeless(robot.explain(text)) for text in (MUG, TWO)] == list(
        map(timeless, robot.explain([MUG, TWO]))
    )


def test_awkward_requests_are_answered_and_limits_named(robot, monkeypatch):
    assert not [
        one
        for one in robot.explain([payload for payload, _ in AWKWARD])
        if getattr(one, "code", "") == "internal_error"
    ]
    assert robot.explain("go " * (MAX_COMMAND_TOKENS + 1)).code == "too_many_tokens"
    assert robot.explain(MUG, about="Bringing.Colour").code == "unknown_label"
    assert robot.explain(MUG, about="Taking").explanation.text.startswith('I think "take" is not TAKING')
    monkeypatch.setattr("likewise.commands.comparer.MOST_COMMANDS", 1)
    assert robot.explain(TWO).code == "too_many_commands"


@pytest.mark.parametrize(
    ("text", "about", "answer"),
    [
        (MUG, "Bringing.Goal", 'I think "to the sink" is GOAL of BRINGING'),
        (MUG, "Bringing.Beneficiary", "is not BENEFICIARY of BRINGING"),
        (MUG, "Motion.Goal", 'I think "take" is not MOTION'),
        ("good night", "Motion", "is not MOTION"),
    ],
)
def test_why_not_is_answered_for_a_role_and_without_a_command_and_changes_no_decision(
    robot, text, about, answer
):
    plain, asked = robot.explain(text), robot.explain(text, about=about)
    assert answer in asked.explanation.text
    assert len({(on_one_line(one), one.label, one.confidence, one.abstained) for one in (plain, asked)}) == 1


def test_the_parts_cross_the_private_topics(command_model, robot):
    parser, kernel, inference, explainer = Pipeline(Model(command_model), Settings()).stages
    (job,) = kernel(parser([Received("1", TWO.encode(), None)]))
    (job,) = inference([wire.unpack(wire.pack(job), Compared)])
    (decision,) = explainer([wire.unpack(wire.pack(job), Classified)])
    assert timeless(decision) == timeless(robot.explain(TWO))


def test_quotations_are_withheld_and_blanked_in_every_part(robot, command_model):
    for decision in robot.explain([TWO, *ODD]):
        texts = {one.landmark: one.text for one in decision.citations}
        bare = withheld(decision).model_dump(mode="json")
        assert not [text for text in texts.values() if text.lower() in json.dumps(bare).lower()]
        restore(bare, quotes_of(Model(command_model)), {number: number for number in texts})
        assert Decision.model_validate(bare) == decision
        conceal(bare, dict.fromkeys(texts, FORGOTTEN))
        assert not [text for text in texts.values() if text.lower() in json.dumps(bare).lower()]
        conceal(bare, {}, own=True)
        assert decision.text not in json.dumps(bare).lower()


def test_a_corrected_command_is_taught_and_forgotten(command_model, tmp_path):
    text = "water the ferns for grandma"
    lesson = command(text, ("Watering", "water", {"Plant": "the ferns", "Owner": "for grandma"}))
    (store := Store(tmp_path / "store")).add(Model(command_model), "robot")
    change = likewise.teach([lesson], "robot", store=store.folder)
    decision = likewise.load(store.path(change.id)).explain(text)
    assert (on_one_line(decision), decision.abstained) == (
        'Watering(Plant "the ferns", Owner "for grandma")',
        False,
    )
    assert not change.outvoted and "Watering" in change.new_labels
    # A decision has the form of a lesson.
    assert likewise.teach([decision.model_dump()], "robot", store=store.folder).relabelled == []
    change = likewise.teach(
        [command(text, ("Watering", "water", {"Plant": "the ferns for grandma"}))],
        "robot",
        store=store.folder,
    )
    assert (
        on_one_line(likewise.load(store.path(change.id)).explain(text))
        == 'Watering(Plant "the ferns for grandma")'
    )
    assert not run("forget", "--store", store.folder, "--text", text, "--yes").returncode
    assert not files_with(["grandma"], store.folder)


@pytest.mark.parametrize(
    ("text", "frame"),
    [
        ("take the mug to Zebedee", ("Bringing", "take", {"Theme": "the mug", "Goal": "to Zebedee"})),
        (
            "water the ferns for Zebedee",
            ("Watering", "water", {"Plant": "the ferns", "Owner": "for Zebedee"}),
        ),
        ("call Zebedee Smith now", ("Calling", "call", {"Person": "Zebedee Smith"})),
    ],
)
def test_a_command_is_learned_though_its_name_is_masked(command_model, tmp_path, text, frame):
    likewise.teach([command(text, frame)], command_model, out=tmp_path / "taught")
    roles = ", ".join(f'{role} "{words}"' for role, words in frame[2].items())
    assert on_one_line(likewise.load(tmp_path / "taught").explain(text)) == f"{frame[0]}({roles})"
    assert not files_with(["zebedee"], tmp_path)


def test_the_terminal_marks_the_spans_and_evaluate_counts_them(command_model):
    shown = run("explain", "--model", command_model, MUG).stdout
    assert (
        "[take]Bringing [the mug]Theme [to the sink]Goal" in shown and "Evidence for Bringing.Goal" in shown
    )
    figures = json.loads(run("evaluate", COMMANDS, "--model", command_model, "--json").stdout)
    assert figures["examples"] == 82 and figures["spans_f1"] > 0.9


@pytest.mark.slow
def test_cross_validation_scores_every_command_once(tmp_path):
    (config := tmp_path / "quick.toml").write_text("[commands]\nfewest_steps = 1\nepochs = 1\n")
    done = run("train", COMMANDS, "--task", "commands", "--folds", 2, "--config", config)
    assert "On 82 commands" in done.stdout and "Frame, role and head word" in done.stdout, done.stderr


def test_a_span_with_the_right_head_counts_only_for_heads():
    (parse,) = ENGLISH.parser.parse([("take the red mug from the shelf", None)])

    def parts(*spans):
        frame = Part(Argument(frame=PREDICATE, predicate=(0, 4), span=(0, 4)), "F")
        return [frame, *(Part(Argument(frame="F", predicate=(0, 4), span=span), "F.R") for span in spans)]

    (tally := Tally()).add(parts((5, 16), (17, 31)), parts((5, 31)), parse, False)
    figures = tally.figures()
    assert [figures[name] for name in ("frames_f1", "spans_f1", "heads_f1", "accuracy")] == [1, 0, 2 / 3, 0]


def test_the_teacher_takes_frames_and_refuses_a_bare_label(command_model, tmp_path):
    (store := Store(tmp_path / "store")).add(Model(command_model), "robot")
    teacher, text = Teacher(store, Settings()), "dust the piano"

    def teach(id, **fields):
        lesson = Labelled(**fields).lesson()
        return teacher.carry_out(Order(id=id, time=datetime.now(UTC), model="robot", teach=[lesson]))

    assert "needs `frames`" in teach("1", text=text, label="Cleaning").refusal
    assert "do not fit" in teach("2", **command(text, ("Cleaning", "sweep", {}))).refusal
    receipt = teach("3", **command(text, ("Cleaning", "dust", {"Surface": "the piano"})))
    assert (
        on_one_line(likewise.load(store.path(receipt.version)).explain(text))
        == 'Cleaning(Surface "the piano")'
    )


def test_an_argument_stays_within_its_clause(robot):
    alone = ["go to the kitchen", "turn on the light", "turn off the fan", "go to the bedroom"]
    decisions = robot.explain([f"{a} and {b}" for a, b in itertools.permutations(alone, 2)])
    pairs = [one for one in decisions if len(one.frames) == 2]
    assert len(pairs) >= 6
    for decision in pairs:
        joint = decision.text.index(" and ")
        assert all(
            (own.span[0] < joint) == (own.predicate[0] < joint) == (own.span[1] <= joint)
            for own, _ in decision.parts
        )


def test_a_frame_is_withdrawn_with_its_roles_and_none_is_not(command_model):
    lost = likewise.withdraw(command_model, labels="Taking", dry_run=True).lost_labels
    assert lost == ["Taking", "Taking.(none)", "Taking.Source", "Taking.Theme"]
    with pytest.raises(likewise.LikewiseError, match="landmarks of none"):
        likewise.withdraw(command_model, labels="(none)", dry_run=True)


def test_what_cannot_be_learned_is_named(command_model, caplog):
    def teach(*lesson):
        return likewise.teach([command(*lesson)], command_model, dry_run=True)

    assert not teach(MUG, ("Bringing", "take", {"Theme": "mug", "Goal": "the sink"})).outvoted
    assert "learned whole" not in caplog.text
    assert teach(MUG, ("Bringing", "take", {"Theme": "mug to the"})).outvoted
    assert "learned whole" in caplog.text
    with pytest.raises(likewise.LikewiseError, match="something that is masked"):
        teach("dial 555 123 4567 now", ("Calling", "dial", {"Area": "555", "Number": "123 4567"}))


def test_one_frame_is_enough_but_not_predicates_alone(tmp_path):
    options = {
        "task": "commands",
        "progress": False,
        "config": {"commands": {"fewest_steps": 1, "epochs": 1}},
    }
    model = likewise.train(
        [command("go home", ("Motion", "go", {"Goal": "home"}))], tmp_path / "a", **options
    )
    assert likewise.load(model).labels == ["(none)", "Motion"]
    with pytest.raises(likewise.LikewiseError, match="a word that is none"):
        likewise.train([command("stop", ("Stopping", "stop", {}))], tmp_path / "b", **options)
