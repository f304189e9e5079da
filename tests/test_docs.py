import re
import tomllib

import pytest

from likewise.core.settings import Settings
from likewise.model.presets import read_config
from tests.support import ROOT

SOURCE = ROOT / "shared/likewise"


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    found = re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)
    assert found
    return found


def test_the_python_examples_run(capsys):
    for code in blocks("reference/python.md", "python") + blocks("paper/kernels.md", "python"):
        exec(code, {})
    assert "empty_text" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["reference/training.md", "reference/wording.md", "paper/dense-network.md"])
def test_the_configuration_examples_are_valid(name):
    for text in blocks(name, "toml"):
        assert read_config(config=tomllib.loads(text)) != read_config()


def test_the_papers_map_leads_to_code():
    places = re.findall(
        r"`([\w/]+\.py)`: ((?:`\w+`(?:, )?)+)", page("paper/README.md") + page("paper/sparse-network.md")
    )
    assert len(places) > 15
    for file, names in places:
        for name in re.findall(r"\w+", names):
            assert re.search(rf"^(def|class) {name}\b", (SOURCE / file).read_text(encoding="utf-8"), re.M), (
                name
            )


def test_every_setting_and_rejection_code_is_described():
    assert not [
        name for name in Settings.model_fields if f"`{name.upper()}`" not in page("reference/settings.md")
    ]
    source = "".join(file.read_text(encoding="utf-8") for file in SOURCE.rglob("*.py"))
    codes = set(re.findall(r'Refusal\(\s*"(\w+)"', source))
    assert len(codes) > 10
    assert not [code for code in codes if f"`{code}`" not in page("reference/messages.md")]


def test_every_alert_and_metric_is_described():
    alerts = re.findall(r"alert: Likewise(\w+)", (ROOT / "deploy/alerts.yml").read_text())
    metrics = re.findall(r'"likewise_(\w+)"', (SOURCE / "streaming/service/metrics.py").read_text())
    assert min(len(alerts), len(metrics)) > 5
    assert not [name for name in alerts + metrics if f"`{name}" not in page("reference/operations.md")]


def test_links_lead_somewhere():
    for file in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", file.read_text(encoding="utf-8")):
            target = file.parent / path if path else file
            assert target.exists(), (file, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (file, anchor)


def test_nothing_tells_users_to_install_likewise_by_name():
    """It is on no package index, so a stranger could take the name."""
    files = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("s[eh]*/**/*.py")]
    by_name = re.compile(r"likewise\[|pip install ['\"]?likewise")
    assert files and not [file for file in files if by_name.search(file.read_text(encoding="utf-8"))]
