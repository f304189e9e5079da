"""The language that a model's manifest names."""

import logging
import weakref

from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings
from likewise.model.files import ENCODER, PARSING_HEAD, TOKENIZER
from likewise.model.folder import Model
from likewise.model.manifest import Manifest
from likewise.text import multilingual
from likewise.text.downloads import ENCODER_SHA256, FLAT, parser_folder
from likewise.text.encoder import (
    Encoder,
    int8_checksums,
    load_encoder,
    load_int8_encoder,
    load_multilingual_encoder,
)
from likewise.text.language import Language

log = logging.getLogger(__name__)

_own_encoders = weakref.WeakValueDictionary[tuple[str, str, int], Encoder]()  # a model's versions share one


def language_of(model: Model, settings: Settings) -> Language:
    """Models that name the same parser or encoder share it."""
    head = model.read(PARSING_HEAD) if model.config.student else None
    return Language(
        model.manifest.parser,
        lambda: _encoder_of(model, settings),
        head,
        model.config.scope,
    )


def download(manifest: Manifest) -> None:
    """Fetch the parser, and the multilingual encoder, if the model needs them."""
    if manifest.parser != FLAT:
        parser_folder(manifest.parser)
    if manifest.encoder and manifest.encoder.checksums == multilingual.SHA256:
        multilingual.encoder_files()


def _encoder_of(model: Model, settings: Settings) -> Encoder:
    """The model's own, or else the one with its checksums: in LIKEWISE_ENCODER_DIR, or the default."""
    wanted, folder = model.manifest.encoder, settings.encoder_dir
    assert wanted, "only kernels that need no vectors have no encoder"
    if ENCODER in (files := model.manifest.checksums):
        network, tokenizer = model.read(ENCODER), model.read(TOKENIZER)  # so that damage is always noticed
        key = files[ENCODER], files[TOKENIZER], settings.cores
        if not (encoder := _own_encoders.get(key)):
            encoder = Encoder(wanted.name, network, tokenizer, settings.cores, wanted.checksums)
        return _own_encoders.setdefault(key, encoder)
    if wanted.checksums == multilingual.SHA256:
        return load_multilingual_encoder(settings.cores)
    int8 = wanted.checksums == int8_checksums()
    load = load_int8_encoder if int8 else load_encoder
    if folder and (given := load(folder, settings.cores)).checksums == wanted.checksums:
        return given
    if not int8 and set(wanted.checksums.values()) != set(ENCODER_SHA256.values()):
        raise LikewiseError(
            f"The model in {model.folder} was trained with another encoder ({wanted.name}). "
            "Point LIKEWISE_ENCODER_DIR at an exact copy of its files."
        )
    if folder:
        log.warning(
            "The model %s needs %s, which is not the encoder in %s. Using the default encoder for it.",
            model.ref.name,
            wanted.name,
            folder,
        )
    return load(None, settings.cores)
