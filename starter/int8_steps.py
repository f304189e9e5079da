"""How the steps of the default encoder's int8 form were measured: python starter/int8_steps.py FILE

Models name the shipped file by its checksum, so it is never replaced.
"""

import sys
from pathlib import Path

import numpy as np
import safetensors.numpy
from tokenizers import Tokenizer

from likewise.data.labelled import read_examples
from likewise.text.downloads import encoder_files
from likewise.text.encoder import WINDOW
from likewise.text.int8 import measure_steps

HERE = Path(__file__).parent
FIRST_WORD = 1_000  # the ids before it are markers, or unused

if __name__ == "__main__":
    network, vocabulary = encoder_files()
    tokenizer, rng = Tokenizer.from_file(str(vocabulary)), np.random.default_rng(0)
    tokenizer.no_padding()
    tokenizer.enable_truncation(WINDOW)
    files = HERE / "questions.tsv", HERE.parent / "examples/tickets.csv"
    texts = [example.text for file in files for example in read_examples(file)]
    # Long texts and random pieces too, so that no kind of input falls far outside the range.
    texts += [" ".join(rng.choice(texts, count)) for count in range(2, 30)]
    pieces = (rng.integers(FIRST_WORD, tokenizer.get_vocab_size(), 1 + i % 30) for i in range(150))
    texts += [tokenizer.decode(ids.tolist()) for ids in pieces]
    steps = measure_steps(network.read_bytes(), (np.array(tokenizer.encode(text).ids) for text in texts))
    safetensors.numpy.save_file(steps, sys.argv[1])
