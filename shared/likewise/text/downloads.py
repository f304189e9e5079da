"""The parser's pipeline and the encoder's files."""

import importlib.metadata
import importlib.util
import re
import shutil
from pathlib import Path

import safetensors.numpy

from likewise.core import conda
from likewise.core.downloads import cached, derived
from likewise.core.errors import LikewiseError
from likewise.core.files import sha256

PARSER = "en_core_web_sm-3.8.0"
PARSER_SHA256 = {  # of the packages of the pipelines that are downloaded
    PARSER: "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
    "de_core_news_sm-3.8.0": "5b21a34874c4b6c77b34f3df43e5c95c6215551d92961ddaaf208f4887ab9dfc",
    "zh_core_web_sm-3.8.0": "d206b612314bb9d67e0e8a9ce616086f8a34a093979c7ac534b3fa55a8d1d282",
}
FLAT = "flat"  # stands for a pipeline where there is none

ENCODER = "Xenova/all-MiniLM-L6-v2"
ENCODER_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# Not the published quantised file: its vectors for a text depend on the text's batch mates.
ENCODER_SHA256 = {
    "onnx/model.onnx": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}
INT8_STEPS = Path(__file__).with_name("int8-steps.safetensors")  # see starter/int8_steps.py


def parser_for(language: str) -> str:
    """The pipeline that a new model of this language gets: ours, or else one that is installed."""
    if ours := [name for name in PARSER_SHA256 if name.startswith(f"{language}_")]:
        return ours[0]
    installed = importlib.metadata.entry_points(group="spacy_models")
    own = [
        f"{one.name}-{one.dist.version}"
        for one in installed
        if one.dist and one.name.startswith(f"{language}_")
    ]
    return min(own, key=lambda name: ("_sm-" not in name, name), default=FLAT)


def parser_folder(name: str = PARSER) -> Path:
    """The installed spaCy pipeline of this package and version. Ours are downloaded if need be."""
    package = name.partition("-")[0]
    installed = importlib.util.find_spec(package) if re.fullmatch(r"\w+-[\w.]+", name) else None
    if installed and installed.origin and (folder := Path(installed.origin).with_name(name)).is_dir():
        return folder
    if name not in PARSER_SHA256:
        raise LikewiseError(f"The model needs the parser {name}. Install that spaCy package, or retrain.")

    def fetch(draft: Path, _: Path) -> None:
        conda.unpack(f"spacy-model-{package}", PARSER_SHA256[name], f"site-packages/{package}/{name}", draft)

    return cached(name, fetch, f"Check the network, or install spaCy's {name} package.")


def encoder_files(folder: Path | None = None) -> tuple[Path, Path]:
    """The ONNX network and the tokenizer in `folder`, or those of the default encoder."""
    remedy = f"Check the network, or set LIKEWISE_ENCODER_DIR to a folder with {ENCODER}'s files."
    folder = folder or cached(ENCODER.partition("/")[2], _fetch_encoder, remedy)
    network = folder / "model.onnx" if (folder / "model.onnx").is_file() else folder / "onnx" / "model.onnx"
    tokenizer = folder / "tokenizer.json"
    if not (network.is_file() and tokenizer.is_file()):
        raise LikewiseError(
            f"The encoder folder {folder} needs tokenizer.json, and either model.onnx or onnx/model.onnx."
        )
    return network, tokenizer


def is_default_encoder(folder: Path) -> bool:
    return list(map(sha256, encoder_files(folder))) == list(ENCODER_SHA256.values())


def in_int8(network: Path) -> Path | bytes:
    """The default encoder's network, quantised."""

    def make() -> bytes:
        from likewise.text.int8 import quantise  # only now, since onnx is slow to import

        return quantise(network.read_bytes(), safetensors.numpy.load_file(INT8_STEPS))

    return derived(f"{ENCODER.partition('/')[2]}-int8-2.onnx", make)


def _fetch_encoder(draft: Path, _: Path) -> None:
    from_hub(ENCODER, ENCODER_REVISION, ENCODER_SHA256, draft)


def from_hub(repository: str, revision: str, checksums: dict[str, str], draft: Path) -> None:
    from huggingface_hub import hf_hub_download

    for name, checksum in checksums.items():
        path = hf_hub_download(repository, name, revision=revision, local_dir=draft)
        if sha256(Path(path)) != checksum:
            raise ValueError(f"{name} does not have the expected checksum")
    shutil.rmtree(draft / ".cache", ignore_errors=True)
