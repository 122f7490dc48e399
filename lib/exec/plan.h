#pragma once

#include <functional>
#include <limits>
#include <span>
#include <unordered_map>
#include <vector>

#include "exec/kernel.h"

namespace onnxfix {

/// Looks at some values each time that a graph runs, as soon as all of them are there.
struct Probe {
  const Graph* graph;
  /// Of this graph or an enclosing one. They are computed even if no output needs them.
  std::vector<const Value*> watched;
  /// Gets their data, and the attributes of the enclosing function call.
  std::function<void(std::span<const Datum>, const Attributes& arguments)> fire;
};

/// The steps that compute some values, in an order that follows the data and not the file.
struct Plan {
  /// An index into the data of one run.
  using Slot = size_t;
  static constexpr Slot omitted = std::numeric_limits<Slot>::max();

  /// Either a node or a probe.
  struct Step {
    const Node* node = nullptr;
    const KernelEntry* kernel = nullptr;
    const Probe* probe = nullptr;
    /// The node's inputs, then the outer values that its subgraphs read.
    std::vector<Slot> reads;
    std::vector<Slot> writes;
    /// What no later step needs.
    std::vector<Slot> releases;
  };

  struct Request {
    std::span<const Value* const> targets;
    std::span<const Probe* const> probes;
    /// Whether the caller supplies a value. Its producer doesn't run then.
    std::function<bool(const Value&)> is_given;
    /// The outer values that a subgraph reads.
    std::function<std::vector<const Value*>(const Graph&)> captures;
  };

  /// Throws Invalid on a cycle.
  explicit Plan(const Request& request);

  std::vector<Step> steps;
  std::vector<Slot> targets;
  std::vector<Slot> given;
  std::vector<const Value*> values;
  std::unordered_map<const Value*, Slot> slots;
};

}  // namespace onnxfix
