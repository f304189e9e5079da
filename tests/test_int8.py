"""The encoder in 8-bit integers, which `sparse` uses."""

import shutil

import numpy as np
import onnx
import pytest

from likewise.core.downloads import derived
from likewise.core.settings import Settings
from likewise.model.folder import STARTER, Model
from likewise.text.downloads import encoder_files
from likewise.text.encoder import int8_checksums, load_int8_encoder
from likewise.text.language import Language
from tests.support import ENGLISH

TEXTS = [
    "Why was I charged twice for one transfer?",
    "Why is my card still not working abroad?",
    "東京はどこですか 😀",
    "x",
    "The parcel never came, and nobody answers the phone. " * 40,
]
INT8 = Language.default(None, Settings().cores, int8=True)


@pytest.fixture(scope="module")
def parses():
    return ENGLISH.parser.parse([(text, None) for text in TEXTS])


def test_its_vectors_are_close_to_those_in_floating_point(parses):
    for rounded, exact in zip(*(one.encode(parses, {"sentence"}) for one in (INT8, ENGLISH)), strict=True):
        a, b = (one.vectors["sentence"][0].astype(float) for one in (rounded, exact))
        assert a @ b > 0.98
        assert not np.array_equal(a, b)


def test_a_text_has_the_same_bits_alone_and_in_a_batch(parses):
    for parse, together in zip(2 * parses, INT8.encode(2 * parses, {"contextual"}), strict=True):
        (alone,) = INT8.encode([parse], {"contextual"})
        np.testing.assert_array_equal(alone.vectors["contextual"], together.vectors["contextual"])


@pytest.mark.parametrize("int8", [True, False])
def test_the_number_of_threads_changes_no_bit(parses, int8):
    one, three = (Language.default(None, threads, int8).encode(parses, {"contextual"}) for threads in (1, 3))
    for a, b in zip(one, three, strict=True):
        np.testing.assert_array_equal(a.vectors["contextual"], b.vectors["contextual"])


def test_no_sum_of_two_products_can_saturate_on_a_processor_without_vnni():
    graph = onnx.load(INT8.encoder.network).graph
    weights = [
        onnx.numpy_helper.to_array(one) for one in graph.initializer if one.data_type == onnx.TensorProto.INT8
    ]
    assert len(weights) == 6 * 6
    assert 2 * 255 * max(np.abs(one.astype(int)).max() for one in weights) < 2**15


def test_a_copy_of_the_default_encoder_is_quantised_and_another_is_not(tmp_path):
    for name, ending in (("copy", b""), ("other", b"\n")):
        (folder := tmp_path / name).mkdir()
        network, tokenizer = encoder_files()
        shutil.copy(network, folder)
        (folder / tokenizer.name).write_bytes(tokenizer.read_bytes() + ending)
    assert (
        load_int8_encoder(tmp_path / "copy", 1).checksums
        == Model(STARTER).manifest.encoder.checksums
        == int8_checksums()
    )
    assert load_int8_encoder(tmp_path / "other", 1).name == "custom"


def test_it_is_made_once_or_kept_in_memory_if_the_cache_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.setenv("LIKEWISE_CACHE_DIR", str(tmp_path))
    assert (
        derived("made", lambda: b"first").read_bytes()
        == derived("made", pytest.fail).read_bytes()
        == b"first"
    )
    monkeypatch.setenv("LIKEWISE_CACHE_DIR", str(tmp_path / "made" / "below a file"))
    assert derived("made", lambda: b"second") == b"second"
