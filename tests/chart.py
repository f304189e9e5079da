"""The Helm chart, as Helm renders it."""

import json
import subprocess

import yaml

from likewise import LikewiseError
from likewise.core import conda
from tests.support import ROOT, missing

LEAST = {"image": "likewise", "store": {"claim": "models"}, "settings": {"KAFKA_BOOTSTRAP": "kafka:19092"}}


def program(name, package):
    try:
        return conda.program(name, package)
    except LikewiseError as error:
        missing(f"{name} is not available: {error}")


def rendered(**values):
    command = [
        program("helm", "kubernetes-helm"),
        "template",
        "likewise",
        ROOT / "deploy/chart",
        "--values",
        "-",
    ]
    printed = subprocess.check_output(command, input=json.dumps(LEAST | values), text=True)
    return [one for one in yaml.safe_load_all(printed) if one]


def pods(objects):
    return {
        one["spec"]["template"]["spec"]["containers"][0]["name"]: one["spec"]["template"]["spec"]
        for one in objects
        if "template" in one.get("spec", ())
    }
