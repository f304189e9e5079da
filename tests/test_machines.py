"""Other people's machines: no telemetry, a clone on Windows, containers, and platforms without wheels."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from likewise import LikewiseError
from likewise.core.settings import Settings, read_settings
from likewise.model.files import LANDMARKS
from likewise.model.folder import STARTER, Model
from likewise.model.store import Store
from tests.support import LIKEWISE, ROOT, missing

SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")


def isolated(command, home, set_up="true"):
    """What `command` prints without a network, with mounts of its own, and with next to no variables."""
    unshare = ["unshare", "--net", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        missing("needs `unshare`, and the permission to create namespaces")
    env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    env |= {"HOME": str(home), "LIKEWISE_CACHE_DIR": str(read_settings().cache_dir.absolute())}
    script = ["sh", "-c", f'{set_up} && exec "$@"', "sh", *command]
    return subprocess.check_output([*unshare, *script], env=env, cwd=ROOT, text=True)


def python(code):
    return [sys.executable, "-c", code]


@pytest.mark.parametrize(
    "command",
    [[*LIKEWISE, "explain", "Where is Oslo?"], python("import likewise_inference.__main__")],
    ids=["command", "service"],
)
def test_onnxruntime_keeps_no_device_id_and_no_events(starter, tmp_path, command):
    starter.explain("Is all downloaded and compiled?")
    isolated(command, tmp_path)
    assert not list(tmp_path.rglob("*"))


def test_hugging_face_is_told_nothing_about_the_machine(tmp_path):
    code = "import likewise, huggingface_hub.utils as u; print(u.build_hf_headers()['user-agent'])"
    assert "torch" not in isolated(python(code), tmp_path)


def test_the_public_names_and_the_help_load_nothing_heavy():
    code = """
import sys, likewise, likewise.kernels
from likewise.cli import main
sys.argv[1:] = ["--help"]
try:
    main()
finally:
    print({"numba", "onnxruntime", "spacy", "torch"} & sys.modules.keys(), *likewise.__all__)
"""
    last = subprocess.check_output(python(code), text=True).splitlines()[-1]
    assert last == "set() Client Decision LikewiseError Rejection Request load teach train withdraw"


@pytest.mark.parametrize(("pipeline", "is_loaded"), [("en_core_web_sm", False), ("eo_core_news_trf", True)])
def test_explaining_loads_torch_only_if_an_installed_pipeline_may_need_it(tmp_path, pipeline, is_loaded):
    (found := tmp_path / f"{pipeline}-3.8.0.dist-info").mkdir()
    (found / "METADATA").write_text(f"Name: {pipeline}\nVersion: 3.8.0\n")
    (found / "entry_points.txt").write_text(f"[spacy_models]\n{pipeline} = {pipeline}\n")
    code = """
import sys
from likewise.cli import main
sys.path.append(sys.argv[1])
sys.argv[1:] = ["explain", "Where is Oslo?"]
try:
    main()
finally:
    print("spacy" in sys.modules, "torch" in sys.modules)
    import torch
"""
    printed = subprocess.check_output([*python(code), tmp_path], text=True)
    assert printed.splitlines()[-1] == f"True {is_loaded}"


def test_the_image_has_no_telemetry_and_a_numeric_user():
    image = (ROOT / "deploy/Dockerfile").read_text()
    assert all(f" {name}=1" in image.partition("\nRUN ")[0] for name in SWITCHES)
    assert re.findall(r"^USER (.*)", image, re.M) == re.findall(r"--uid (\d+)", image) * 2 == ["10001"] * 2


def test_the_kernels_run_on_a_read_only_file_system(tmp_path):
    code = """
import numpy as np
from likewise.kernels.delta import dot_products
a, out = np.ones((1, 3), np.float32), np.empty((1, 1), np.float32)
dot_products(a, a, out)
print(out.item(), dot_products.__wrapped__.stats.cache_path)
"""
    set_up = 'mount --bind -o ro "$PWD" "$PWD" && mount --bind -o ro "$HOME" "$HOME"'
    assert isolated(python(code), tmp_path, set_up) == "3.0 None\n"


@pytest.mark.parametrize(
    "quota",
    [
        "echo 50000 100000 >cpu.max",
        "mkdir cpu && echo 100000 | tee cpu/cpu.cfs_quota_us >cpu/cpu.cfs_period_us",
    ],
    ids=["cgroup-v2", "cgroup-v1"],
)
def test_the_threads_follow_a_cpu_quota(tmp_path, quota):
    if read_settings().cores == 1:
        missing("needs two CPU cores, to limit them to one")
    set_up = f"mount -t tmpfs none /sys/fs/cgroup && (cd /sys/fs/cgroup && {quota})"
    code = "from likewise.core.settings import Settings; print(Settings().cores, Settings(threads=3).cores)"
    assert isolated(python(code), tmp_path, set_up) == "1 3\n"


@pytest.mark.parametrize("protocol", ["tcp", "udp", "sctp"])
def test_the_variables_of_a_kubernetes_service_are_no_settings(monkeypatch, protocol):
    expected, address = read_settings(), f"{protocol}://10.0.0.1:80"
    # Any Service whose variables could fall on a setting: likewise, likewise-gateway, likewise-health...
    for service in {"", *(name.rpartition("_")[0].upper() + "_" for name in Settings.model_fields)}:
        link = {"PORT": address, "PORT_80_TCP": address, "SERVICE_HOST": "10.0.0.1", "SERVICE_PORT": "80"}
        for name, value in link.items():
            monkeypatch.setenv(f"LIKEWISE_{service}{name}", value)
    assert read_settings() == expected
    monkeypatch.setenv("LIKEWISE_GATEWAY_PORT", "http://localhost:80")
    with pytest.raises(LikewiseError, match="LIKEWISE_GATEWAY_PORT"):
        read_settings()


def cloned_on_windows(folder, scratch):
    """`folder` as it is now, committed and then cloned as Git for Windows does."""
    origin, clone = scratch / "origin", scratch / "clone"
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "core.autocrlf=false"]
    within = [f"--git-dir={origin}", f"--work-tree={folder}"]
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for arguments in (
        ["init", "--bare", origin],
        [*within, "add", "--all"],
        [*within, "commit", "--message=All"],
        ["-c", "core.autocrlf=true", "clone", origin, clone],
    ):
        subprocess.run([*git, *arguments], cwd=folder, env=env, check=True, capture_output=True)
    return clone


def test_a_clone_on_windows_changes_no_byte(tmp_path):
    clone = cloned_on_windows(ROOT, tmp_path)
    Model(clone / "shared/likewise/starters/questions").verify()
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=clone, text=True).split("\0")[:-1]
    assert {"Makefile", ".ci/run", "tests/fixtures/format-1/store/store.json"} <= set(names)
    assert not [name for name in names if (clone / name).read_bytes() != (ROOT / name).read_bytes()]


def test_changed_line_endings_are_named_and_the_remedy_works(tmp_path):
    store, model = Store(tmp_path / "store"), Model(STARTER)
    store.add(model, "mine")
    with pytest.raises(LikewiseError, match=r"landmarks.json .* core.autocrlf .* `\* -text`"):
        Store(cloned_on_windows(store.folder, tmp_path / "before")).promote("mine", model.ref.id)
    (store.folder / ".gitattributes").write_text("* -text\n")
    Store(cloned_on_windows(store.folder, tmp_path / "after")).promote("mine", model.ref.id)
    (store.path(model.ref.id) / LANDMARKS).write_bytes(b"[]\r\n")
    with pytest.raises(LikewiseError, match=r"its checksum\. Copy it again"):
        store.promote("mine", model.ref.id)


@pytest.mark.parametrize(
    ("version", "system", "machine", "release", "cause"),
    [
        ((3, 10), "Linux", "x86_64", "", "Python 3.11 to 3.14, and this is 3.10"),
        ((3, 15), "Linux", "x86_64", "", "Python 3.11 to 3.14, and this is 3.15"),
        ((3, 13), "Darwin", "x86_64", "15.1", "Apple silicon"),
        ((3, 13), "Darwin", "arm64", "13.7", "macOS 14 or later"),
        ((3, 14), "Darwin", "arm64", "14.0", None),
        ((3, 11), "Linux", "x86_64", "", None),
    ],
)
def test_make_names_a_platform_without_wheels(tmp_path, version, system, machine, release, cause):
    pretender = tmp_path / "pretender.py"
    pretender.write_text(f"""
import platform, runpy, sys
sys.version_info, platform.mac_ver = {version}, lambda: [{release!r}]
platform.system, platform.machine = lambda: {system!r}, lambda: {machine!r}
if sys.argv[1] != "-m":
    runpy.run_path(sys.argv[1])
""")
    command = ["make", f"PYTHON={sys.executable} {pretender}", f"VENV={tmp_path}", f"{tmp_path}/bin/python"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert ("-m venv" in done.stdout) == (cause is None)
    assert (cause or "") in done.stderr
