"""Many files as one table, and files that are not what their names say."""

import json
import mailbox
import shutil
from email.message import EmailMessage

import pyarrow
import pytest
from pyarrow import ipc, parquet

from likewise import LikewiseError
from likewise.data.labelled import read_examples
from likewise.data.reading import Reading
from tests.support import run

ROWS = [
    ("Why is the fee so high?", "billing"),
    ("You charged me twice.", "billing"),
    ("The box never came.", "delivery"),
    ("Wo bleibt das Päckchen?", "delivery"),
]
TEXTS = {label: [text for text, own in ROWS if own == label] for _, label in ROWS}


def read(path, **options):
    return sorted((one.text, one.label) for one in read_examples(path, Reading(**options)))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return folder


def mail(text, **headers):
    message = EmailMessage()
    for name, value in {"From": "a@example.org", **headers}.items():
        message[name] = value
    message.set_content(text, cte="base64")
    return message


def pieces(text):
    first, space, rest = text.partition(" ")
    return {"data": [{"text": first + space, "userDefined": False}, {"text": rest, "alias": "x"}]}


LAYOUTS = {
    "a folder a label": {f"{label}/{n}.txt": text for n, (text, label) in enumerate(ROWS)},
    "no endings": {f"data/{label}/{n}": text for n, (text, label) in enumerate(ROWS)},
    "a file a label": {f"{label}.txt": "\n".join(own) for label, own in TEXTS.items()},
    "a table a label": {f"{label}.csv": "\n".join(["text", *own]) for label, own in TEXTS.items()},
    "shards": {f"train-0{n}.jsonl": {"text": text, "label": label} for n, (text, label) in enumerate(ROWS)},
    "mails": {f"{label}/{n}.eml": mail(text).as_string() for n, (text, label) in enumerate(ROWS)},
    "a Maildir": {f".{label}/cur/{n}.M1:2,S": mail(text).as_string() for n, (text, label) in enumerate(ROWS)},
    "Lex": {"Manifest.json": {"metaData": {"fileFormat": "LexJson"}}}
    | {
        f"Bot/Intents/{label}/Intent.json": {
            "name": label,
            "sampleUtterances": [{"utterance": t} for t in own],
        }
        for label, own in TEXTS.items()
    },
    "Dialogflow": {f"intents/{label}_usersays_en.json": [*map(pieces, own)] for label, own in TEXTS.items()}
    | {f"intents/{label}.json": {"responses": [{"messages": [{"speech": ["Wait."]}]}]} for label in TEXTS},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_folder_and_its_zip_give_the_examples(tmp_path, layout):
    folder = write(tmp_path / "data", LAYOUTS[layout] | {"README.md": "About it", ".DS_Store": "\0\1\2"})
    assert read(folder) == read(shutil.make_archive(tmp_path / "a", "zip", folder)) == sorted(ROWS)


def test_no_name_of_a_label_loses_its_files(tmp_path):
    labels = ["dev", "licence", "load-test", "tier1", "tier2"]
    folders = write(tmp_path / "a", {f"{one}/{name}": one for one in labels for name in ("1.md", "2.txt")})
    (folders / "dev/shot.png").write_bytes(b"\x89PNG\0\0")
    assert read(folders) == [(one, one) for one in labels for _ in range(2)]
    assert read(write(tmp_path / "b", {f"{one}.txt": one for one in labels})) == [
        (one, one) for one in labels
    ]


def test_a_column_of_labels_outranks_the_files_names(tmp_path):
    months = {"january.csv": ROWS[::2], "february.csv": ROWS[1::2]}
    write(
        tmp_path,
        {name: "\n".join(["Message,Routed to", *map(",".join, own)]) for name, own in months.items()},
    )
    assert read(tmp_path) == sorted(ROWS)


def test_a_folder_of_letters_gives_a_result_for_each_file(tmp_path):
    write(tmp_path, {f"{name}.txt": f"Hello,\nWhere is it?\n{name}" for name in ("ann", "bob")})
    lines = run("explain", "--input", tmp_path, "--json").stdout.splitlines()
    assert [json.loads(line)["meta"]["file"] for line in lines] == ["ann.txt", "bob.txt"]


def test_splits_are_never_mixed(tmp_path):
    for split, rows in ("train", ROWS[::2]), ("test", ROWS[1::2]):
        write(tmp_path, {f"{split}/{label}/1.txt": text for text, label in rows})
    with pytest.raises(LikewiseError, match="the splits test, train"):
        read(tmp_path)
    assert read(tmp_path, records="test") == sorted(ROWS[1::2])


def test_an_mbox_gives_a_row_for_each_mail(tmp_path):
    box = mailbox.mbox(tmp_path / "Inbox")
    for text, label in ROWS:
        box.add(mail(text, **{"X-Gmail-Labels": f"Inbox,{label},Category Updates"}))
    box.close()
    assert read(tmp_path / "Inbox") == sorted(ROWS)
    lines = run("explain", "--input", tmp_path / "Inbox", "--json").stdout.splitlines()
    assert [json.loads(line)["text"] for line in lines] == [text for text, _ in ROWS]


@pytest.mark.parametrize("kind", ["parquet", "arrow"])
def test_a_hugging_face_folder_gives_the_names_of_several_labels(tmp_path, kind):
    features = {"labels": {"feature": {"names": ["billing", "delivery"], "_type": "ClassLabel"}}}
    times = pyarrow.array([1, 2], pyarrow.timestamp("ns"))
    columns = {"text": ["Late and dear", "Late"], "labels": [[0, 1], [1]], "time": times}
    table = pyarrow.table(columns, metadata={"huggingface": json.dumps({"info": {"features": features}})})
    write(tmp_path, {"dataset_info.json": {"description": "Tickets"}, "train/state.json": {}})
    if kind == "parquet":
        parquet.write_table(table, tmp_path / "train/data-00000-of-00001.parquet")
    else:
        with ipc.new_stream(tmp_path / "train/data-00000-of-00001.arrow", table.schema) as file:
            file.write_table(table)
    assert read(tmp_path, several_labels="keep") == [
        ("Late", "delivery"),
        ("Late and dear", "billing + delivery"),
    ]


def test_text_that_is_named_xls_is_read_and_excels_errors_are_no_values(tmp_path):
    rows = [("text", "label"), *ROWS, ("#NAME?", "billing"), ("Is it lost?", "#N/A")]
    write(tmp_path, {"a.xls": "\n".join(map("\t".join, rows))})
    assert read(tmp_path / "a.xls") == sorted(ROWS)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xls", "<table><tr><td>text</td></tr></table>", "XML or HTML"),
        ("a.csv", '"text,label"\n"The box never came.,delivery"', "one quoted cell"),
        ("billing.txt", "\n".join(TEXTS["billing"]), "name the folder"),
    ],
)
def test_a_refusal_names_its_remedy(tmp_path, name, content, cause):
    with pytest.raises(LikewiseError, match=cause):
        read(write(tmp_path, {name: content}) / name)
