"""From a list of labels and unlabelled texts to a model."""

import csv
import json
import re
import shlex

import pytest

import likewise
from likewise.data.labelled import read_examples, read_labelled
from likewise.data.reading import Reading
from likewise.data.writing import write_table
from likewise.model.folder import Model
from likewise.model.store import Store
from tests.support import QUICK, ROOT, files_with, own_cache, run

EXAMPLES = ROOT / "examples"
QUEUES = [("card arrival", "card_arrival", "name"), ("refunds", "refunds", "name")]


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("name", "content", "more"),
    [
        ("a.txt", "card_arrival\nrefunds\n", []),
        ("a.csv", "Queue\ncard_arrival\nrefunds\n", []),
        ("a.csv", "Description;Label\n;card_arrival\nMoney back;refunds\n", ["Money back"]),
        ("a.csv", "Id,Queue,Owner,Beschreibung\n1,card_arrival,Al,\n2,refunds,Bo,Money back", ["Money back"]),
        ("a.json", '{"card_arrival": "", "refunds": "Money back"}', ["Money back"]),
        ("a.txt", "card_arrival\n\nrefunds: Money back, or: a voucher\n", ["Money back, or: a voucher"]),
        ("a.md", "- card_arrival:\r\n- refunds:  Money back\r\n", ["Money back"]),
        ("a.md", "# Labels\n1. `card_arrival`\n2. **refunds:**Money back\n", ["Money back"]),
        ("a.json", '{"card_arrival": null, "refunds": "Money back"}', ["Money back"]),
        ("a.json", '["card_arrival", "refunds"]', []),
    ],
)
def test_a_list_of_labels_gives_their_names_and_descriptions(tmp_path, name, content, more):
    (tmp_path / name).write_text(content)
    found = [(one.text, one.label, one.kind) for one in read_examples(tmp_path / name)]
    assert found == QUEUES + [(text, "refunds", "description") for text in more]


def test_a_label_may_be_called_like_a_column(tmp_path):
    (tmp_path / "a.json").write_text('{"question": "Asks how it works", "refunds": "Money back"}')
    assert {one.label for one in read_examples(tmp_path / "a.json")} == {"question", "refunds"}


def test_tickets_with_a_description_are_no_such_list(tmp_path):
    (tmp_path / "a.csv").write_text("label,description\na,It is late\na,It is lost\nb,It is broken\n")
    assert {one.kind for one in read_examples(tmp_path / "a.csv")} == {"example"}


@pytest.mark.parametrize("header", ["Description,Category", "Category,Description"])
def test_a_corrected_ticket_is_no_such_list(tmp_path, header):
    cells = {"Description": "It is late", "Category": "delivery"}
    (tmp_path / "a.csv").write_text(f"{header}\n{','.join(map(cells.get, header.split(',')))}\n")
    (found,) = read_labelled(tmp_path / "a.csv", Reading(), ["billing", "delivery"]).examples
    assert (found.text, found.kind) == ("It is late", "example")


@pytest.mark.parametrize("line", ["where is my parcel", "call 0171 555 0123", "Parcel lost."])
def test_short_messages_are_no_such_list(tmp_path, line):
    (tmp_path / "a.txt").write_text(f"refund\n{line}\nlogin broken\n")
    with pytest.raises(likewise.LikewiseError):
        read_examples(tmp_path / "a.txt")


def test_a_named_column_may_stand_in_the_pile_alone(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\nIt is late,delivery\nI paid twice,billing\n")
    given = tmp_path / "a.csv", "--unlabelled", EXAMPLES / "inbox.csv", "--out", tmp_path / "m"
    assert "no column 'Mesage'" in run("train", *given, "--text-column", "Mesage").stderr
    assert "84 different unlabelled" in run("train", *given, "--text-column", "Message").stderr


def test_a_text_that_looks_like_a_formula_comes_back_as_it_was(tmp_path):
    write_table(tmp_path / "a.csv", ["text", "label"], pairs := [("@shop it is late", "a"), ("- why?", "b")])
    assert [(one.text, one.label) for one in read_examples(tmp_path / "a.csv")] == pairs


def test_the_pile_helps_and_nothing_of_it_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("LIKEWISE_CACHE_DIR", str(own_cache(tmp_path / "cache")))
    pile = [one["Message"] for one in rows(EXAMPLES / "inbox.csv")] + ["My zyzzyva parcel is late"]
    folder = likewise.train(EXAMPLES / "queues.csv", tmp_path / "m", unlabelled=pile, progress=False)
    assert not files_with(["zyzzyva", "toaster", "paypal"], folder, tmp_path / "cache/training")
    assert files_with(["couriers"], folder)
    bare = likewise.train(EXAMPLES / "queues.csv", tmp_path / "bare", progress=False)
    tickets = read_examples(EXAMPLES / "tickets.csv")

    def right(model):
        decisions = likewise.load(model).explain(one.text for one in tickets)
        assert {cited.kind for one in decisions for cited in one.citations} == {"name", "description"}
        return sum(one.label == own.label for one, own in zip(decisions, tickets, strict=True))

    assert right(folder) > right(bare) and right(folder) > 0.8 * len(tickets)
    said = likewise.load(folder).explain("I cannot log in").explanation.text
    assert re.search("is account since it is similar to the label's (name|description) ", said)


@pytest.mark.slow
def test_the_guides_commands_do_what_it_says(tmp_path, monkeypatch):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guide/no-labels.md").read_text("utf-8"), re.S)
    (tmp_path / "examples").symlink_to(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    printed = []
    for command in "".join(blocks).splitlines():
        done = run(*shlex.split(command)[1:])
        assert done.returncode == 0, done.stderr
        printed.append(done.stdout)
        if " suggest " in command:  # the first model stands in for the person
            asked, model = rows(tmp_path / "to-label.csv"), likewise.load("models/day-one")
            with (tmp_path / "to-label.csv").open("w", encoding="utf-8") as file:
                answers = ([one["text"], model.explain(one["text"]).label, one["id"]] for one in asked[:16])
                csv.writer(file).writerows([["text", "label", "id"], *answers, [asked[16]["text"], "", "x"]])
    first, _, _, second, _, groups, again = printed
    assert "accuracy is not known yet" in first and "24 landmarks" in second
    day_one = run("discover", "--input", "examples/inbox.csv", "--model", "models/day-one").stdout
    assert day_one.count("nearest to") < 3  # its own four queues are not new
    assert re.search(r"gift wrapping: 1\d texts, rising", groups) and "It answers now" in again
    assert [one.kind for one in Store(tmp_path / "store").current("shop").landmarks].count("name") == 4


def test_retraining_keeps_the_lessons_and_the_examples(tmp_path):
    examples = [(one.text, one.label) for one in read_examples(EXAMPLES / "held-out.csv")]
    folder = likewise.train(examples, tmp_path / "tickets", config=QUICK, progress=False)
    where = "--model", "tickets", "--store", tmp_path / "store"
    run("models", "add", folder, *where[2:])
    (tmp_path / "fix.json").write_text(
        json.dumps([("Do you wrap gifts?", "gifts"), (examples[0][0], "billing")])
    )
    run("teach", tmp_path / "fix.json", *where)
    run("withdraw", "--text", examples[1][0], *where)
    taught = Store(tmp_path / "store").current("tickets")
    assert run("retrain", *where).returncode == 0
    new = Store(tmp_path / "store").current("tickets")
    assert new.manifest.checksums["word_vectors.onnx"] != taught.manifest.checksums["word_vectors.onnx"]
    assert set(new.landmarks) == set(taught.landmarks) and len(new.landmarks) == len(examples)
    for text, _ in examples[2:4]:
        assert run("forget", "--text", text, *where[2:], "--yes").returncode == 0
    more = [("Is wrapping paper free?", "gifts"), (examples[4][0], "gifts")]
    (tmp_path / "more.json").write_text(json.dumps(more))
    assert run("retrain", tmp_path / "more.json", *where).returncode == 0
    last = {one.text: one.label for one in Store(tmp_path / "store").current("tickets").landmarks}
    assert last.items() > dict(more).items() and len(last) == len(examples) - 1


def test_retraining_asks_for_what_the_model_does_not_hold(trained, tmp_path):
    folder = trained("guide-whole", EXAMPLES / "tickets.csv")
    assert Model(folder).manifest.training.examples > len(Model(folder).landmarks)
    assert "Give the training data" in run("retrain", "--model", folder, "--out", tmp_path / "m").stderr
    assert (
        "data too"
        in run("retrain", EXAMPLES / "held-out.csv", "--model", folder, "--out", tmp_path / "m").stderr
    )
