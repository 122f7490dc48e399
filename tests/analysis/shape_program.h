#pragma once

// Random chains of the ops that change or compute sizes, over inputs with dynamic dims.

#include "exec/executor.h"
#include "rewrite/emitter.h"
#include "support/property.h"

namespace onnxfix {

/// Each step is run as it is drawn, and is kept only if it works and leaves no tensor empty.
class ShapeProgram {
 public:
  Model model;
  /// The sizes of the inputs' dims.
  std::map<std::string, int64_t> dims{
      {"n", draw_between(1, 3)}, {"h", draw_between(3, 14)}, {"w", draw_between(3, 14)}};
  /// Every value that was kept, with what it holds.
  Bindings values;

  ShapeProgram() {
    model.ir_version = 9;
    model.opsets.set("", draw_from<int64_t>({11, 13, 18, 22}));
    add_input("x", Dim::named("h"), dims["h"]);
    add_input("z", Dim::named("2*h + 1"), 2 * dims["h"] + 1);
    for (int64_t left = draw_between(1, 8); left > 0; --left) keep_if_it_runs(draw_step());
  }

 private:
  void add_input(const std::string& name, const Dim& height, int64_t size) {
    Value& input = model.graph().new_value(name);
    input.annotation = {Type::tensor(DataType::float32, Dims{Dim::named("n"), 4, height, Dim::named("w")})};
    model.graph().add_input(input);
    values[&input] = Tensor(DataType::float32, {dims["n"], 4, size, dims["w"]});
    images_.push_back(&input);
  }

  void keep_if_it_runs(Value& result) {
    Bindings computed;
    Executor executor;
    executor.observer = [&](const Node& node, std::span<const Datum> outputs, double) {
      for (size_t i = 0; i < node.outputs().size(); ++i) computed[node.output(i)] = outputs[i];
    };
    try {
      executor.evaluate(std::array<const Value*, 1>{&result}, values);
    } catch (const Invalid&) {
      computed.clear();
    }
    const auto is_unfit = [](const auto& entry) {
      return entry.second.tensor().size() == 0 || entry.second.tensor().size() > 20'000;
    };
    if (std::ranges::none_of(computed, is_unfit)) values.merge(computed);
    for (Node& node : model.graph().nodes()) {
      if (!values.contains(node.output())) node.erase();
    }
    if (values.contains(&result) && shape_of(result).size() == 4) images_.push_back(&result);
  }

  const Shape& shape_of(const Value& value) const { return values.at(&value).tensor().shape(); }
  Value& number(int64_t n) { return emit_.ints({n}); }
  Value& joined(const Operands& parts) { return emit_("Concat", parts, {{"axis", int64_t{0}}}); }
  Value& size_of(Value& x, int64_t axis) { return emit_("Gather", {emit_("Shape", {x}), number(axis)}); }

  /// A list of one size, computed as exporters do. It may well be 0 or negative.
  Value& draw_size(int depth = 2) {
    if (depth == 0 || draw(3) == 0) {
      return draw(3) == 0 ? number(draw_between(-3, 4)) : size_of(*draw_from(images_), draw_between(-4, 3));
    }
    const char* op = draw_from<const char*>({"Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"});
    return emit_(op, {draw_size(depth - 1), draw_size(depth - 1)});
  }

  Attributes draw_window(Value& x) {
    const int64_t stride = draw_between(1, 3);
    const int64_t kernel = draw_between(1, std::min<int64_t>(3, std::min(shape_of(x)[2], shape_of(x)[3])));
    Attributes window{{"kernel_shape", Ints{kernel, kernel}}, {"strides", Ints{stride, draw_between(1, 2)}}};
    if (draw(4) == 0) {
      window.set({"auto_pad", draw_from<std::string>({"SAME_UPPER", "SAME_LOWER", "VALID"})});
    } else {
      window.set({"pads", Ints{draw_between(0, kernel - 1), 0, draw_between(0, kernel - 1), kernel / 2}});
    }
    return window;
  }

  Value& draw_windowed(Value& x) {
    Attributes window = draw_window(x);
    const int64_t kernel = window.get<Ints>("kernel_shape")[0];
    const int64_t channels = std::min<int64_t>(shape_of(x)[1], 16);
    Value& weights = emit_.constant(Tensor(DataType::float32, {channels, channels, kernel, kernel}));
    if (draw(2) == 0) return emit_(draw_from<const char*>({"Conv", "ConvTranspose"}), {x, weights}, window);
    if (window.has("pads")) window.set({"ceil_mode", draw_between(0, 1)});
    return emit_(draw_from<const char*>({"MaxPool", "AveragePool"}), {x}, window);
  }

  Value& draw_reshape(Value& x) {
    Value& area = emit_("Mul", {size_of(x, 2), size_of(x, 3)});
    switch (draw(4)) {
      case 0: return emit_("Reshape", {x, joined({size_of(x, 0), number(-1), area, number(1)})});
      case 1: return emit_("Reshape", {x, emit_.ints({0, 2, -1, 0})});
      case 2: return emit_("Reshape", {x, joined({number(1), draw_size(), number(-1), size_of(x, 3)})});
      default: return emit_("Flatten", {x}, {{"axis", draw_between(-2, 4)}});
    }
  }

  Value& draw_step() {
    Value& x = *draw_from(images_);
    const int64_t axis = draw_between(-2, 3);
    const auto scalar = [&](Value& list) -> Value& { return emit_("Squeeze", {list}, {{"axes", Ints{0}}}); };
    switch (draw(15)) {
      case 0: return emit_("Concat", {x, draw_from(images_)}, {{"axis", axis}});
      case 1: return emit_("Slice", {x, draw_size(1), draw_size(), number(axis), number(draw_between(-1, 3))});
      case 2: return emit_("Slice", {x, draw_size(1), number(std::numeric_limits<int64_t>::max()), number(axis)});
      case 3:
        return emit_("Pad",
                     {x, joined({emit_.ints({0, 0, 1}), draw_size(), emit_.ints({0, 0}), draw_size(), number(0)})});
      case 4: return emit_("Tile", {x, joined({emit_.ints({1, 2, 1}), draw_size(1)})});
      case 5: return emit_("Range", {scalar(draw_size(1)), scalar(draw_size()), scalar(number(draw_between(-2, 3)))});
      case 6: return emit_("Add", {x, draw_from(images_)});
      case 7: return emit_("Expand", {x, joined({draw_size(1), emit_.ints({1, 1, 1})})});
      case 8: {
        Value& scales = emit_.constant(Tensor::list(Floats{1, 1, draw_from(Floats{0.5, 1.5, 2, 0.3F}), 2}));
        return emit_("Resize", {x, emit_.constant(Tensor::list(Floats{})), scales});
      }
      case 9: return emit_(draw_from<const char*>({"DepthToSpace", "SpaceToDepth"}), {x}, {{"blocksize", int64_t{2}}});
      case 10: {
        Attributes split{{"axis", axis}};
        if (emit_.opset() >= 18) split.set({"num_outputs", int64_t{2}});
        return *emit_.node("Split", {x}, split, 2).output(draw(2));
      }
      case 11: return *emit_.node("TopK", {x, draw_size(1)}, {{"axis", axis}}, 2).output();
      case 12:
      case 13: return draw_reshape(x);
      default: return draw_windowed(x);
    }
  }

  FreshNames names_{model};
  Analysis analysis_;
  Emitter emit_{model.graph(), nullptr, "v", names_, analysis_};
  /// The values of rank 4.
  std::vector<Value*> images_;
};

}  // namespace onnxfix
