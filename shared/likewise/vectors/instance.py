"""What the kernels see of a text: its parse and its vectors."""

from dataclasses import dataclass

from likewise.arrays import Floats
from likewise.syntax.parse import Parse


@dataclass(frozen=True)
class Instance:
    parse: Parse
    vectors: dict[str, Floats]  # float16: "static" and "contextual" [words, d], "sentence" [1, d]
