"""The size of each dynamic dim in the benchmarks, for onnxfix and its peers alike."""

SIZES = {
    "batch": 1,
    "sequence": 128,
    "batch_size": 1,
    "sequence_length": 128,
    "past_sequence_length": 0,
    "past_sequence_length + sequence_length": 128,
}
