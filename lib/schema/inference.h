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

struct Inferred {
  /// As far as they could be worked out. After a conflict they have no shapes.
  std::vector<Type> types;
  /// How the inputs and attributes contradict each other, if they do.
  std::optional<std::string> conflict;
};

/// Without it, only the element types that follow from the constraints are inferred.
bool has_inference(const Schema& schema);

/// The output types of one node that has the schema's form. An omitted input is null.
Inferred infer_outputs(const Schema& schema, const Attributes& attributes, std::span<const Facts* const> inputs,
                       size_t output_count, const SubgraphInference& infer_subgraph);

/// How the types break the schema's constraints, if they do. Types that aren't known break none.
std::optional<std::string> type_misfit(const Schema& schema, std::span<const Facts* const> inputs,
                                       std::span<const Type> outputs);

}  // namespace onnxfix
