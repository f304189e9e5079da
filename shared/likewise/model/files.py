"""The files in a model folder, beside its manifest."""

NETWORK, WEIGHTS = "network.onnx", "weights.safetensors"
LANDMARKS, VECTORS = "landmarks.json", "vectors.safetensors"
WORD_VECTORS, LEXICON = "word_vectors.onnx", "lexicon.safetensors"  # of a sparse model
ENCODER, TOKENIZER = "encoder.onnx", "tokenizer.json"  # only where the encoder was fine-tuned
PARSING_HEAD = "parser.onnx"  # only where it is a student
LESSONS = "lessons.json"  # only where it has some
PARTS = (
    NETWORK,
    WEIGHTS,
    LANDMARKS,
    VECTORS,
    WORD_VECTORS,
    LEXICON,
    ENCODER,
    TOKENIZER,
    PARSING_HEAD,
    LESSONS,
)

INHERITED = "inherited.json"  # lessons that a store has added, which are no part of the id
