import onnx
import pytest
from program import model_from, onnxfix


def test_quantization_annotations_follow_a_renamed_value(tmp_path):
    model = model_from("""g (bool c, float[4] x) => (float[4] y) {
      v = Exp(x)
      y = If(c) <then_branch = t () => (float[4] a) { v = Neg(x)  a = Relu(v) },
                 else_branch = e () => (float[4] b) { b = Relu(v) }>
    }""")
    for graph in (model.graph, model.graph.node[1].attribute[0].g):
        annotation = graph.quantization_annotation.add(tensor_name="v")
        annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="x")
    onnx.save(model, tmp_path / "in.onnx")
    assert onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx").rules == ["subgraph-shadowing"]

    outer = onnx.load(tmp_path / "out.onnx").graph
    inner = outer.node[1].attribute[0].g
    assert outer.quantization_annotation == model.graph.quantization_annotation
    assert inner.quantization_annotation[0].tensor_name == inner.node[0].output[0] != "v"
    assert inner.quantization_annotation[0].quant_parameter_tensor_names[0].value == "x"


def test_an_older_ir_version_loses_only_the_newer_metadata(tmp_path):
    model = model_from("g (float[4] x) => (float[4] y) { y = Relu(x) }", ir_version=10)
    node = model.graph.node[0]
    node.doc_string = "kept"
    for part in (model, model.graph, node, model.graph.input[0], model.graph.output[0]):
        part.metadata_props.add(key="k", value="v")
    onnx.save(model, tmp_path / "in.onnx")
    assert onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", "--ir-version", 9).code == 0

    model.ir_version = 9
    for part in (model.graph, node, model.graph.input[0], model.graph.output[0]):
        del part.metadata_props[:]
    assert onnx.printer.to_text(result := onnx.load(tmp_path / "out.onnx")) == onnx.printer.to_text(model)
    assert result.graph.node[0].doc_string == "kept"
    assert not any(part.metadata_props for part in (result.graph, *result.graph.node, *result.graph.input))
    assert result.metadata_props == model.metadata_props


@pytest.mark.parametrize("args", [("--target", "portable"), ("--precision", "fp16"), ("--without", "double")])
def test_weights_that_a_quantization_annotation_names_stay(tmp_path, args):
    model = model_from("""g (float[2] x) => (float[2] y) <float scale = {0.5}, int8 zero = {1}, float idle = {2}> {
      y = Mul(x, scale)
    }""")
    annotation = model.graph.quantization_annotation.add(tensor_name="y")
    annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="scale")
    annotation.quant_parameter_tensor_names.add(key="ZERO_POINT_TENSOR", value="zero")
    onnx.save(model, tmp_path / "in.onnx")
    assert onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", *args).code == 0
    kept = onnx.load(tmp_path / "out.onnx").graph.initializer
    assert all(weight in kept for weight in model.graph.initializer[:2])
