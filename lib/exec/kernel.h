#pragma once

// What it takes to write a kernel. A kernel gets untrusted inputs: whatever is wrong with them, it throws
// Invalid with a short reason (or Unsupported, if they are valid), and the executor adds node and shapes.

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "ir/datum.h"
#include "ir/graph.h"

namespace onnxfix {

/// The numbers that a random op draws.
struct Stream {
  /// Unless the node has one of its own.
  uint64_t seed = 0;
  /// Counts the node's runs, so that each turn of a loop draws others.
  uint64_t turn = 0;
};

/// One application of an op. It doesn't tell the opset: a version with another meaning gets another kernel,
/// which is how verification knows when a restamped node is still the same node.
struct Call {
  const Node& node;
  /// With references to a function's attributes resolved.
  const Attributes& attributes;
  /// An omitted input is none.
  std::span<const Datum> inputs;
  Stream stream;
  /// Whether to reject what only a broken model has, such as inputs of Concat that differ in rank.
  bool is_strict = false;
  /// Runs one of the node's subgraphs.
  std::function<std::vector<Datum>(const Graph&, std::span<const Datum>)> run;

  bool has(size_t index) const { return index < inputs.size() && !inputs[index].is_none(); }
  /// A required input, of any kind or a tensor.
  const Datum& datum(size_t index) const;
  const Tensor& operator[](size_t index) const { return datum(index).tensor(); }
  /// Null if it is omitted.
  const Tensor* optional(size_t index) const { return has(index) ? &(*this)[index] : nullptr; }
  /// A list of integers that older versions of the op took as an attribute, and newer ones take as an input.
  std::optional<Ints> ints(size_t index, std::string_view attribute) const;

  size_t output_count() const { return node.outputs().size(); }
  bool wants(size_t index) const { return node.output(index) != nullptr; }
};

/// What a kernel returns. It may give more outputs than the node wants.
struct Outputs : std::vector<Datum> {
  Outputs() = default;
  Outputs(std::vector<Datum> data) : vector(std::move(data)) {}
  Outputs(std::initializer_list<Datum> data) : vector(data) {}
  Outputs(Tensor tensor) { emplace_back(std::move(tensor)); }
};

using Kernel = Outputs (*)(const Call&);

/// An op's meaning from one opset on, until the next entry for that op.
struct KernelEntry {
  /// "Relu", or with its domain: "com.microsoft.Gelu".
  std::string_view op;
  int64_t since;
  Kernel kernel;
};

using KernelTable = std::vector<KernelEntry>;

/// Runs `kernel` with narrow float inputs widened to float32, and rounds its float32 outputs to the type of
/// the first input that was widened.
Outputs call_in_float32(Kernel kernel, const Call& call);

template <Kernel kernel>
Outputs in_float32(const Call& call) {
  return call_in_float32(kernel, call);
}

/// An axis in [0, rank), from one that may count from the end.
size_t normalize_axis(int64_t axis, int64_t rank);

}  // namespace onnxfix
