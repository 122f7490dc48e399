#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "ir/datum.h"
#include "ir/graph.h"

namespace onnxfix {

/// Where the time of a run went, and where its numbers first went wrong.
struct Profile {
  struct Cost {
    double seconds = 0;
    size_t calls = 0;
  };

  /// Control flow and calls of the model's functions are left out: the nodes within them count.
  std::map<std::string, Cost> by_op;
  std::string slowest_node;
  double slowest_seconds = 0;
  std::optional<std::string> first_nan;
  std::optional<std::string> first_infinity;

  /// For `Executor::observer`.
  void record(const Node& node, std::span<const Datum> outputs, double seconds);
};

}  // namespace onnxfix
