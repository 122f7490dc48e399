#include "simplify/reshape_target.h"

#include "analysis/symbolic_sizes.h"

namespace onnxfix {
namespace {

/// Whether the node is a Reshape that has a -1 on this axis.
bool leaves_open(const Node& node, int64_t axis, SymbolicSizes& sizes) {
  const PartialSizes target = node.is("Reshape") && node.input(1) ? sizes.elements(*node.input(1)) : PartialSizes{};
  return axis < std::ssize(target) && target[static_cast<size_t>(axis)] == -1;
}

std::optional<Ints> find_target(const Value* source, const Node& node, Rewriter& rewriter) {
  const Value& result = *node.output();
  if (const std::optional<Shape> shape = rewriter.analysis.type(result).static_shape()) {
    // A 0 in a target would copy a dim.
    return std::ranges::contains(*shape, 0) ? std::nullopt : shape;
  }

  SymbolicSizes& sizes = rewriter.sizes();
  Ints target;
  bool was_open = false;
  for (int64_t axis = 0; const std::optional<Size> size = sizes.size(result, axis); ++axis) {
    if (size->number() > 0) {
      target.push_back(*size->number());
    } else if (source && size == sizes.size(*source, axis)) {
      target.push_back(0);
    } else {
      target.push_back(-1);
      was_open = leaves_open(node, axis, sizes);
    }
  }
  const auto open = std::ranges::count(target, -1);
  // Beside a dim that may be empty, nothing says what -1 stands for. The model must not start to fail on such inputs.
  const bool is_ambiguous = open == 1 && std::ranges::contains(target, 0) && !was_open;
  if (target.empty() || open > 1 || is_ambiguous) return std::nullopt;
  return target;
}

}  // namespace

std::optional<Ints> constant_target(const Value& source, const Node& node, Rewriter& rewriter) {
  return find_target(&source, node, rewriter);
}

std::optional<Ints> numeric_target(const Node& node, Rewriter& rewriter) {
  return find_target(nullptr, node, rewriter);
}

}  // namespace onnxfix
