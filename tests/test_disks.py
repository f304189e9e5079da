"""Volumes, mounts and power losses."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from likewise.core.files import atomic_file, atomic_folder
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import DENSE_STARTER, STARTER, Model
from likewise.model.store import Store
from likewise.pipeline.inference import InferenceStage


@pytest.mark.parametrize("atomic", [atomic_file, atomic_folder])
def test_a_draft_is_on_the_disk_before_it_takes_its_place(atomic, tmp_path, monkeypatch):
    synced, target = [], tmp_path / "target"
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_ino, target.exists())))
    with atomic(target) as draft:
        (file := draft / "part" if draft.is_dir() else draft).write_text("whole")
        drafts = {(path.stat().st_ino, False) for path in (file, draft)}
    assert set(synced) == drafts | {(tmp_path.stat().st_ino, True)}


def test_a_new_volume_may_become_a_store(tmp_path):
    (tmp_path / "lost+found").mkdir(0o000)
    assert Store(tmp_path).add(Model(STARTER), "m")


def test_a_stage_waits_for_a_new_version_that_its_mount_does_not_show_yet(tmp_path, monkeypatch):
    (store := Store(tmp_path)).add(Model(STARTER), "m")
    stage, new = InferenceStage(Catalogue([], [store]), Settings()), Model(DENSE_STARTER, name="m")
    naps = []

    def nap(_):
        naps.append(None)
        if len(naps) == 3:
            store.add(new, "m")

    monkeypatch.setattr(time, "sleep", nap)
    stage.wait_until_listed(new.ref, time.time() - 3_600)  # so it has been pruned
    assert not naps
    stage.wait_until_listed(new.ref, time.time())
    assert (len(naps), stage.catalogue.open(new.ref).ref) == (3, new.ref)


def test_erasing_needs_no_room_in_the_temporary_folder(tmp_path):
    (trails := tmp_path / "Jo's").mkdir()
    (temporary := tmp_path / "tmp").mkdir()
    with closing(sqlite3.connect(trails / "audit")) as database, database:
        database.execute("CREATE TABLE large AS SELECT randomblob(9000000)")  # more than SQLite's cache holds
    os.utime(temporary, (0, 0))  # which changes even if a file is deleted at once
    program = "import sqlite3, sys, likewise.audit.erasing as e; e._vacuum(sqlite3.connect(sys.argv[1]))"
    env = os.environ | {"SQLITE_TMPDIR": str(temporary)}
    subprocess.run([sys.executable, "-c", program, trails / "audit"], env=env, check=True)
    assert temporary.stat().st_mtime == 0
