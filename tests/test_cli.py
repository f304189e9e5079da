import itertools
import json
import os
import select
import signal
import subprocess
import time
from concurrent.futures import Future
from contextlib import closing, suppress
from subprocess import PIPE

import psutil
import pytest

from likewise.cli.every_core import _in_order, explain_all
from likewise.core.payloads import BATCH
from likewise.model.folder import STARTER, Model
from tests.streaming.stack import wait_for
from tests.support import LIKEWISE, assert_same_decision, questions, run, spawn


def test_explain_prints_one_json_line_a_request_in_order():
    lines = (
        b'Where is Oslo?\n\n\xff\n{"text": "Who?", "id": "x", "style": "basic"}\n' + "a\u2028\x9bb\n".encode()
    )
    done = spawn("explain", "--input", "-", "--json", "--style", "multiplicative", stdin=lines)
    oslo, blank, binary, who, odd = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 0
    assert (oslo["id"], oslo["label"], oslo["explanation"]["style"]) == ("1", "LOC", "multiplicative")
    assert (blank["code"], binary["code"]) == ("empty_text", "invalid_utf8")
    assert (who["id"], who["explanation"]["style"], odd["text"]) == ("x", "basic", "a\u2028\x9bb")


@pytest.mark.slow
def test_a_piped_line_is_answered_before_the_next_one_comes():
    with subprocess.Popen(
        [*LIKEWISE, "explain", "--input=-", "--json"], stdin=PIPE, stdout=PIPE, bufsize=0
    ) as process:
        for number in "12":
            process.stdin.write(b"Where is Oslo?\n")
            assert select.select([process.stdout], [], [], 200)[0]
            assert json.loads(process.stdout.readline())["id"] == number
    assert process.returncode == 0


@pytest.mark.slow
def test_ctrl_c_while_helpers_start_is_quiet(tmp_path):
    (lines := tmp_path / "lines.txt").write_text("Why?\n" * 200 * BATCH)
    command, env = [*LIKEWISE, "explain", "--input", lines], os.environ | {"LIKEWISE_THREADS": "2"}
    with subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=PIPE,
        env=env,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        while not any(sum(one.cpu_times()[:2]) > 0.2 for one in psutil.Process(process.pid).children()):
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 130


def with_process(result):
    return os.getpid(), result


@pytest.mark.slow
def test_a_long_input_is_shared_among_helpers(starter, monkeypatch):
    monkeypatch.setenv("LIKEWISE_THREADS", "2")
    texts = [text for text, _ in questions(BATCH)]
    expected, helped = itertools.cycle(starter.explain(texts)), 0
    endless = itertools.repeat([text.encode() for text in texts])
    with closing(explain_all(Model(STARTER), endless, with_process)) as results:
        for number, (process, result) in enumerate(results, start=1):
            assert result.id == str(number)
            assert_same_decision(result, next(expected))
            if (helped := helped + (process != os.getpid())) > 3 * BATCH:
                break
            assert number < 1_000 * BATCH, "the helpers never took over"


@pytest.mark.slow
def test_helpers_end_with_the_command(tmp_path):
    (lines := tmp_path / "lines.txt").write_text("Why?\n" * 1_000 * BATCH)
    command, env = [*LIKEWISE, "explain", "--input", lines], os.environ | {"LIKEWISE_THREADS": "2"}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=env) as process:
        children = psutil.Process(process.pid).children
        wait_for(lambda: sum("spawn_main" in "".join(one.cmdline()) for one in children()) == 2)
        helpers = children()
        process.kill()
    wait_for(lambda: not any(map(is_alive, helpers)))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_fault_in_the_input_holds_back_no_earlier_result():
    def tasks():
        yield (slow := Future())
        slow.set_result([1, 2])
        raise OSError

    results = _in_order(tasks(), ahead=4)
    assert (next(results), next(results)) == (1, 2)
    with pytest.raises(OSError):
        next(results)


def test_text_stays_text_in_a_terminal():
    done = spawn(
        "explain",
        "Where is [bold]Oslo[/x] :smile: \x1b]0;title\x07? Где",
        "",
        env={"PYTHONIOENCODING": "ascii"},
    )
    assert r"Where is [bold]Oslo[/x] :smile: \u001b]0;title\u0007?" in done.stdout
    assert "\x1b" not in done.stdout
    assert (done.returncode, "The text is empty." in done.stdout) == (2, True)


@pytest.mark.slow
def test_train_and_evaluate(tmp_path):
    rows = [f"{label}\t{text}\n" for text, label in questions(330)]
    (tmp_path / "train.tsv").write_text("".join(["label\ttext\n", *rows[:300]]))
    (tmp_path / "test.tsv").write_text("".join(["label\ttext\n", *rows[300:], "NEW\tWhat?\n", "LOC\t?\n"]))
    trained = run("train", tmp_path / "train.tsv", "--out", tmp_path / "m", "--landmarks", 99, "--folds", 2)
    assert "99 landmarks" in trained.stdout
    assert "Accuracy over 2 folds" in trained.stdout
    assert "Word vectors" in trained.stderr
    assert "drop" in run("evaluate", tmp_path / "test.tsv", "--model", tmp_path / "m").stdout
    figures = json.loads(run("evaluate", tmp_path / "test.tsv", "--model", tmp_path / "m", "--json").stdout)
    assert (figures["examples"], figures["rejected"], figures["unknown_labels"]) == (32, 1, ["NEW"])
    assert 0.5 < figures["accuracy"] <= 30 / 32
    recalled = sum(row["recall"] * row["examples"] for row in figures["classes"].values())
    assert recalled == pytest.approx(32 * figures["accuracy"])


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["explain"], {}, "Give a text"),
        (["explain", "--input", "nothing.txt"], {}, "nothing.txt"),
        (["explain", "a", "--model", "nowhere"], {}, "nowhere is not a model"),
        (["explain", "a", "--about", "X"], {}, "Its labels are: ABBR"),
        (["explain", "a"], {"LIKEWISE_THREADS": "none"}, "LIKEWISE_THREADS"),
        (["explain", "a"], {"LIKEWISE_ENCODER_DIR": "nowhere"}, "tokenizer.json"),
        (["train", "nothing.csv"], {}, "--out"),
        (["evaluate", "nothing.csv"], {}, "no file nothing.csv"),
        (["watch", "--bootstrap", "no port"], {}, "host:port"),
    ],
)
def test_a_mistake_exits_with_2_and_names_its_cause(arguments, env, cause):
    done = run(*arguments, env=env)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
