"""The ops that the differential test leaves out. For the forms that it leaves out, it asks onnxfix."""

NOT_COMPARED = {
    "random": "Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike",
    "onnxruntime has no kernel": "Adagrad Adam CausalConvWithState FlexAttention Gradient LinearAttention Momentum",
    "we have no kernel": "ImageDecoder",
    "its input is a map, which no initializer can be: see test_run.py": "CastMap DictVectorizer",
}
