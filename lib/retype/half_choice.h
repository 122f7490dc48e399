#pragma once

#include <map>
#include <string>
#include <vector>

#include <functional>
#include "ir/datum.h"
#include "ir/graph.h"

namespace onnxfix {

constexpr double largest_half = 65504;

inline bool is_float32(const Datum& datum) { return datum.is_tensor() && datum.tensor().type() == DataType::float32; }

/// What is to become float16. It starts out as all that might, and each stage takes something out.
struct HalfChoice {
  /// Those that are to compute in float16, in the order that Retyping takes.
  std::vector<Node*> nodes;
  /// Those that are to be stored in float16, even if their readers compute in float32.
  std::vector<Value*> weights;

  /// What has been taken out, by the reason.
  std::map<std::string, std::vector<const Node*>> kept_nodes;
  std::map<std::string, std::vector<const Value*>> kept_weights;
  /// Why the model could not be run, if so.
  std::string failure;

  bool empty() const { return nodes.empty() && weights.empty(); }

  /// These take out what `stays` holds for, and say whether there was any.
  bool keep_nodes(const std::string& reason, const std::function<bool(const Node*)>& stays);
  bool keep_weights(const std::string& reason, const std::function<bool(const Value*)>& stays);
};

}  // namespace onnxfix
