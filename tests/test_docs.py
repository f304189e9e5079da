import re
import tomllib

import pytest

from likewise.model.config import read_config
from likewise.settings import Settings
from tests.support import ROOT

SOURCE = ROOT / "shared/likewise"


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    found = re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)
    assert found
    return found


def test_the_python_examples_run(capsys):
    for code in blocks("python.md", "python"):
        exec(code, {})
    assert "empty_text" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["training.md", "explanations.md"])
def test_the_configuration_examples_are_valid(name):
    for text in blocks(name, "toml"):
        assert read_config(config=tomllib.loads(text)) != read_config()


def test_the_papers_map_leads_to_code():
    places = re.findall(r"`([\w/]+\.py)`: ((?:`\w+`(?:, )?)+)", page("paper.md"))
    assert len(places) > 15
    for file, names in places:
        for name in re.findall(r"\w+", names):
            assert re.search(rf"^(def|class) {name}\b", (SOURCE / file).read_text(encoding="utf-8"), re.M), (
                name
            )


def test_every_setting_and_rejection_code_is_described():
    assert not [name for name in Settings.model_fields if f"`{name.upper()}`" not in page("deployment.md")]
    source = "".join(file.read_text(encoding="utf-8") for file in SOURCE.rglob("*.py"))
    codes = set(re.findall(r'Refusal\(\s*"(\w+)"', source))
    assert len(codes) > 10
    assert not [code for code in codes if f"`{code}`" not in page("messages.md")]
