"""A plain model folder is replaced while it is served."""

import json
import os
import shutil
from pathlib import Path

import pytest

import likewise
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import STARTER
from tests.streaming.stack import Stack, get, wait_for
from tests.support import spawn

LESSON = "Where can I buy a trombone?"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STARTER, tmp_path / "questions")


@pytest.mark.broker
@pytest.mark.xdist_group("replaced")
def test_the_stream_goes_on_when_a_stage_restarts_later(broker, folder, tmp_path):
    with Stack(tmp_path / "state", folder) as stack:

        def ask(text):
            return json.loads(get(stack.port, "/v1/explain", {"text": text})[1])

        ask("???")
        assert (
            "1 requests were rejected and 0 decided" in spawn("status", "--bootstrap", stack.bootstrap).stderr
        )
        change = likewise.teach([(LESSON, "SHOP")], folder, out=folder, force=True)
        (old := stack.child("likewise_inference")).kill()
        wait_for(lambda: not old.is_running())
        stack.wait_until_ready()
        decision = ask(LESSON)
        assert (decision["label"], decision["model"]["id"]) == ("SHOP", change.id)


def test_a_service_stops_if_its_mount_shows_a_deleted_folder(folder):
    mount = os.open(folder, os.O_RDONLY)  # which, like a mount, stays with the folder and not with its name
    if not Path(path := f"/proc/self/fd/{mount}").exists():
        pytest.skip("This system has no /proc.")
    catalogue = Catalogue.from_settings(Settings(models=path))
    likewise.teach([(LESSON, "SHOP")], folder, out=folder, force=True)
    with pytest.raises(OSError, match="must restart"):
        catalogue.refresh()
    os.close(mount)
