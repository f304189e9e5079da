"""What the kernels see of a text: its parse and its vectors."""

from dataclasses import dataclass

from likewise.core.arrays import Arrays
from likewise.text.parse import Parse


@dataclass
class Instance:
    parse: Parse
    # float16: "static", "contextual" and the sparse network's "words" [words, d], and "sentence" and
    # "profile" [1, d].
    # int32: "pieces" [words, 4], the ids of each word's first pieces, then −1.
    # uint32: "fields" [1, features], as in sparse/fields.py.
    vectors: Arrays
    cut: bool = False  # the encoder saw only the beginnings of its longest words
