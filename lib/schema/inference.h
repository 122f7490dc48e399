#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "schema/schema.h"

namespace onnxfix {

/// What is known of a value without running the model.
struct Facts {
  Type type;
  /// Its content, if that is the same on every run. Of computed values, only small ones are worked out.
  LiteralRef constant;
  /// For a shape that is known in part, such as [batch, 12, 64]: its elements.
  std::optional<Dims> elements;
};

/// Gives a subgraph's output types for these input types.
using SubgraphInference = std::function<std::vector<Type>(const Graph&, std::span<const Type>)>;

/// The output types of one node that has the schema's form. An omitted input is null. Throws Invalid with
/// the reason if the inputs and attributes contradict each other.
std::vector<Type> infer_outputs(const Schema& schema, const Attributes& attributes,
                                std::span<const Facts* const> inputs, size_t output_count,
                                const SubgraphInference& infer_subgraph);

}  // namespace onnxfix
