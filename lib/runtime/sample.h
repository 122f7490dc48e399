#pragma once

// A model together with one run of it in our executor. Any part of it can be cut out, and is fed what it got there.

#include <memory>
#include <unordered_map>

#include "legalize/lowering.h"
#include "trial/test_inputs.h"

namespace onnxfix {

class Sample {
 public:
  /// Runs a copy of the model. Nodes and values keep their ids in it, and in all that is cut from it.
  Sample(std::unique_ptr<Model> model, TestInputs inputs);

  const Model& model() const { return *model_; }
  Analysis& analysis() const { return *analysis_; }
  const TestInputs inputs;
  /// Empty if the executor can't run the model.
  std::vector<Datum> outputs;

  /// Null if the run didn't get there, or if it isn't a tensor.
  const Tensor* data(const Value& value) const;

  /// The nodes of the main graph that work on something other than small constants, in their order.
  std::vector<const Node*> working_nodes() const;

  /// The nodes as a model of their own, which gives these values. What they read from other nodes becomes an input of
  /// that size, or an initializer if it is a small constant. Nothing if the run didn't give all that.
  std::optional<Sample> cut(std::span<const Node* const> nodes, std::span<const Value* const> results) const;
  /// The same for one node, with those of its results that are read.
  std::optional<Sample> cut(const Node& node) const;

  /// With other nodes in the place of the one that has this id.
  Sample respelled(size_t node_id, const Lowered& lowered) const;

 private:
  bool is_small_constant(const Value& value) const;

  std::unique_ptr<Model> model_;
  std::unique_ptr<Analysis> analysis_ = std::make_unique<Analysis>();
  std::unordered_map<const Value*, Tensor> data_;
};

/// The model on the first inputs that it runs on, of each of the first `rounds` sets of sizes. If it runs on none,
/// there is one sample without outputs. Throws Unsupported if no inputs can be made.
std::vector<Sample> samples_of(const Model& model, const InputOptions& options, size_t rounds);

}  // namespace onnxfix
