#pragma once

// Two fields that onnxfix carries along unread refer to values by name: a graph's `quantization_annotation`, and the
// model's `training_info`, whose graphs continue the main graph and share its imports. No edge of the IR shows that.

#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "analysis/analysis.h"

namespace onnxfix {

/// What those fields refer to, in the model as it was before any fix.
class OutsideReferences {
 public:
  explicit OutsideReferences(const Model& model);

  /// Whether the value is a weight that they name. It must stay under its name, even if no node reads it.
  bool pins(const Value& value) const { return value.initializer() && named_.contains(&value); }
  bool training_uses(const std::string& domain) const { return training_domains_.contains(domain); }

  /// How the model has changed since, so that its training graphs no longer fit it, if it has.
  std::optional<std::string> harm_to_training(const Model& model, Analysis& analysis) const;

 private:
  /// A value of the main graph that a training graph reads or updates.
  struct Shared {
    const Value* value;
    std::string name;
    DataType element;
    bool is_weight;
    bool was_read;
  };

  std::unordered_set<const Value*> named_;
  std::vector<Shared> shared_with_training_;
  std::set<std::string> training_domains_;
  Opsets opsets_;
};

/// Makes the graph's quantization annotations follow a value that has got another name.
void rename_in_quantization_annotations(Graph& graph, const std::string& from, const std::string& to);

}  // namespace onnxfix
