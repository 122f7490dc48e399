// Old versions of PyTorch write the arguments that aren't tensors as attributes, and new ones as constant inputs.
// Either way they come in the order of the op's signature.

#include <array>
#include <limits>
#include <map>

#include "legalize/frameworks/arguments.h"
#include "legalize/frameworks/framework_ops.h"
#include "legalize/idioms.h"
#include "legalize/shorthand.h"

namespace onnxfix {
namespace {

using enum DataType;

/// The tensor in the type that the argument `dtype` names, if it is given.
Value& with_dtype(Sketch& s, Arguments& arguments, Value& x) {
  constexpr std::array scalar_types{uint8, int8, int16, int32, int64, float16, float32, float64};
  const int64_t type = arguments.integer("dtype", -1);
  if (type >= std::ssize(scalar_types)) s.decline("its dtype is {}", type);
  return type < 0 ? x : s.cast(x, scalar_types[static_cast<size_t>(type)]);
}

Value& cumsum(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  Value& axis = s.constant(Tensor::scalar(arguments.integer("dim")));
  // PyTorch sums all integers and booleans in int64.
  Value& summed = with_dtype(s, arguments, is_float(s.element(x)) ? x : s.cast(x, int64));
  return narrowed_like(s, s("CumSum", {widened(s, summed), axis}), summed);
}

Value& layer_norm(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  const auto shape = arguments.integers("normalized_shape");
  require(shape && !shape->empty(), "it has no normalized_shape");
  Value* weight = arguments.optional_tensor();
  Operands inputs{x, weight ? *weight : s("Expand", {s.like(x, 1), s.ints(*shape)})};
  if (Value* bias = arguments.optional_tensor()) inputs.emplace_back(bias);
  const float epsilon = arguments.real("eps", 1e-5F);
  arguments.integer("cudnn_enable", 0);
  return s("LayerNormalization", inputs, {{"axis", -std::ssize(*shape)}, {"epsilon", epsilon}});
}

Value& group_norm(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  const int64_t groups = arguments.integer("num_groups");
  Value* weight = arguments.optional_tensor();
  Value* bias = arguments.optional_tensor();
  const float epsilon = arguments.real("eps", 1e-5F);
  arguments.integer("cudnn_enabled", 0);
  const auto per_channel = [&](Value* given, double fallback) {
    return given ? given : &s("Expand", {s.like(x, fallback), unsqueezed(s, length_of(s, x, 1), {0})});
  };
  const auto per_group = [&](double number) { return &s("Expand", {s.like(x, number), s.ints({groups})}); };
  Value& grouped = reshaped(s, x, {0, groups, -1});
  Value& normal = s("InstanceNormalization", {grouped, per_group(1), per_group(0)}, {{"epsilon", epsilon}});
  Value& channels = reshaped(s, reshaped_like(s, normal, x), {0, 0, -1});
  Value& scaled = s("Mul", {channels, unsqueezed(s, *per_channel(weight, 1), {1})});
  return reshaped_like(s, plus(s, scaled, &unsqueezed(s, *per_channel(bias, 0), {1})), x);
}

Translation triangle(int64_t upper) {
  return [=](Sketch& s, Arguments& arguments) -> Value& {
    Value& x = arguments.tensor();
    return s("Trilu", {x, s.constant(Tensor::scalar(arguments.integer("diagonal", 0)))}, {{"upper", upper}});
  };
}

Value& gelu(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  return s("Gelu", {x}, {{"approximate", arguments.text("approximate", "none")}});
}

Value& silu(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  return s("Mul", {x, s("Sigmoid", {x})});
}

Value& embedding(Sketch& s, Arguments& arguments) {
  Value& y = s("Gather", {arguments.tensor(), arguments.tensor()});
  for (const char* for_training : {"padding_idx", "scale_grad_by_freq", "sparse"}) arguments.integer(for_training, 0);
  return y;
}

Value& aten_gather(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  const int64_t axis = s.axis(x, arguments.integer("dim"));
  Value& index = arguments.tensor();
  arguments.integer("sparse_grad", 0);
  return s("GatherElements", {x, index}, {{"axis", axis}});
}

/// The axis stays even for a scalar index, where Gather would drop it.
Value& index_select(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  const int64_t axis = s.axis(x, arguments.integer("dim"));
  Value& index = arguments.tensor();
  return s("Gather", {x, s.analysis().type(index).rank() == 1 ? index : reshaped(s, index, {-1})}, {{"axis", axis}});
}

Value& flip(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  Ints axes = arguments.integers("dims").value_or(Ints{});
  require(!axes.empty(), "it has no dims");
  for (int64_t& axis : axes) axis = s.axis(x, axis);
  const Ints back(axes.size(), -1), ends(axes.size(), std::numeric_limits<int32_t>::min());
  return s("Slice", {x, s.ints(back), s.ints(ends), s.ints(axes), s.ints(back)});
}

Value& pixel_shuffle(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  return s("DepthToSpace", {x}, {{"blocksize", arguments.integer("upscale_factor")}, {"mode", "CRD"}});
}

Value& grid_sampler(Sketch& s, Arguments& arguments) {
  const Operands inputs{arguments.tensor(), arguments.tensor()};
  const auto choice = [&](const char* name, const Strings& options) {
    const int64_t number = arguments.integer(name);
    require(number >= 0 && number < std::ssize(options), "its {} is {}", name, number);
    return options[static_cast<size_t>(number)];
  };
  if (s.opset() < 16) s.decline("it takes opset 16");
  const Strings modes =
      s.opset() < 20 ? Strings{"bilinear", "nearest", "bicubic"} : Strings{"linear", "nearest", "cubic"};
  return s("GridSample", inputs,
           {{"mode", choice("interpolation_mode", modes)},
            {"padding_mode", choice("padding_mode", {"zeros", "border", "reflection"})},
            {"align_corners", arguments.integer("align_corners")}});
}

Value& type_as(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  return s.cast(x, s.element(arguments.tensor()));
}

Value& fmod(Sketch& s, Arguments& arguments) {
  return s("Mod", {arguments.tensor(), arguments.tensor()}, {{"fmod", int64_t{1}}});
}

}  // namespace

std::optional<std::string> aten_name(const Node& node) {
  const auto& [type, domain, overload] = node.op();
  const bool own_domain = domain == "org.pytorch.aten" || domain == "aten";
  if (!own_domain && !canonical_domain(domain).empty()) return std::nullopt;
  const std::string name = type == "ATen" ? node.attributes().get<std::string>("operator", "") : type;
  constexpr std::string_view prefix = "aten::";
  if (name.starts_with(prefix)) return name.substr(prefix.size());
  return type == "ATen" || own_domain ? std::optional(name) : std::nullopt;
}

Drawing aten_lowering(std::string_view name) {
  static const std::map<std::string_view, Translation> table{
      {"_s_where", same_as("Where", 3)},
      {"acosh", same_as("Acosh", 1)},
      {"asinh", same_as("Asinh", 1)},
      {"atanh", same_as("Atanh", 1)},
      {"cumsum", cumsum},
      {"embedding", embedding},
      {"erf", same_as("Erf", 1)},
      {"erfc", tensorflow_translation("Erfc")},
      {"expm1", tensorflow_translation("Expm1")},
      {"flip", flip},
      {"fmod", fmod},
      {"gather", aten_gather},
      {"gelu", gelu},
      {"grid_sampler", grid_sampler},
      {"group_norm", group_norm},
      {"hardswish", same_as("HardSwish", 1)},
      {"index_select", index_select},
      {"layer_norm", layer_norm},
      {"log1p", tensorflow_translation("Log1p")},
      {"matmul", same_as("MatMul", 2)},
      {"maximum", same_as("Max", 2)},
      {"minimum", same_as("Min", 2)},
      {"mish", same_as("Mish", 1)},
      {"pixel_shuffle", pixel_shuffle},
      {"relu6", tensorflow_translation("Relu6")},
      {"round", same_as("Round", 1)},
      {"rsqrt", tensorflow_translation("Rsqrt")},
      {"sign", same_as("Sign", 1)},
      {"silu", silu},
      {"square", tensorflow_translation("Square")},
      {"tril", triangle(0)},
      {"triu", triangle(1)},
      {"type_as", type_as},
      {"where", same_as("Where", 3)},
  };
  const auto found = table.find(name);
  // An overload differs in its arguments, and those are checked.
  static constexpr std::array<std::string_view, 2> irrelevant{"operator", "overload_name"};
  return found == table.end() ? Drawing{} : strictly(found->second, irrelevant);
}

}  // namespace onnxfix
