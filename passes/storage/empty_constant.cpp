#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// The shape that a stored tensor should have, if it is evidently an empty one that was written wrongly.
std::optional<Shape> intended_empty_shape(const Literal& literal, const Value& value) {
  if (literal.sparse || literal.external || literal.stored_size() == 0) return std::nullopt;
  if (std::ranges::contains(literal.dims, 0)) return literal.dims;

  // The exporter wrote one zero, and only the declaration remembers that there should be none.
  const auto declared = value.annotation ? value.annotation->type.static_shape() : std::nullopt;
  if (!declared || !std::ranges::contains(*declared, 0) || literal.dims != Shape{1} || literal.defect())
    return std::nullopt;
  return literal.load() == Tensor(literal.type, {1}) ? declared : std::nullopt;
}

bool holds_only_zeros(const Literal& literal) {
  const auto is_zero = [](const Literal::Payload& payload) {
    return payload.bytes.view().find_first_not_of('\0') == std::string_view::npos;
  };
  return std::ranges::all_of(literal.payloads, is_zero) && std::ranges::all_of(literal.strings, &std::string::empty);
}

void restore(const Literal& literal, const Value& value, Rewriter& rewriter,
             const std::function<void(LiteralRef)>& store) {
  const auto shape = intended_empty_shape(literal, value);
  if (!shape) return;
  Report report = rewriter.report(value, "'{}' is declared as {}, but holds data", value.name, to_string(*shape));
  if (!holds_only_zeros(literal)) report.unsafe().help("the data may be right, and the shape wrong");
  report.fix([&] {
    store(std::make_shared<Literal>(
        Literal{.name = literal.name, .type = literal.type, .dims = *shape, .extra = literal.extra}));
  });
}

}  // namespace

extern const Rule empty_constant{
    .name = "empty-constant",
    .summary =
        "An empty constant has a stray payload, or was written as one zero while it is declared as empty. "
        "Trusting the tensor would give a model that loads and is wrong.",
    .symptom = "TensorProto (tensor name: x) is 0-element but contains data!",
    .remedy = "Make the tensor empty again. That is unsafe if it holds anything but zeros.",
    .phase = Phase::header,
    .meaning = Meaning::supplied,
    .ops = {"Constant"},
    .on_graph =
        [](Graph& graph, Rewriter& rewriter) {
          for (Value* weight : graph.initializers()) {
            restore(*weight->initializer(), *weight, rewriter,
                    [&](LiteralRef empty) { weight->set_initializer(std::move(empty)); });
          }
        },
    .on_node =
        [](Node& node, Rewriter& rewriter) {
          const auto literal = node.attributes().optional<LiteralRef>("value");
          if (!literal || !node.output()) return;
          restore(**literal, *node.output(), rewriter,
                  [&](LiteralRef empty) { node.set_attribute("value", std::move(empty)); });
        }};

}  // namespace onnxfix
