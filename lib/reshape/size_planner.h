#pragma once

// Goes through a model once, and plans how each node is to follow the freed dims. It edits nothing.
//
// Each `plan_` function below sees to one kind of node. It can add an edit and say what shape the node will then give,
// report that the node can't follow, or ask which of several readings of a constant to take. It returns false if it
// has nothing to say, and then the node must work at the new sizes as it is.

#include <expected>

#include "reshape/size_emitter.h"

namespace onnxfix {

/// A node that works at the old sizes only.
struct Blocker {
  const Node* node;
  std::string reason;
  /// How many nodes come before it.
  size_t position;
  /// Whether it shows that the readings which led here are not what the model's author meant.
  bool rules_out_readings = true;
};

/// One thing that a constant may mean.
struct Reading {
  /// Completes "it may ...".
  std::string text;
  /// A guess remains one even if all other readings fail, since the true one may not be among them.
  bool is_guess = false;
};

/// A node with a constant that may stand for a size, or may equal it by coincidence.
struct Question {
  const Node* node;
  /// What was seen: "it divides by 64".
  std::string observation;
  /// The likeliest comes first.
  std::vector<Reading> readings;
  size_t taken;
  /// How many nodes come before it.
  size_t position;
};

/// The reading to take at each node, where that is not the first.
using Answers = std::map<const Node*, size_t>;

using SizeEdit = std::function<void(SizeEmitter&)>;
/// Emits a value.
using Builder = std::function<Value&(SizeEmitter&)>;

class SizePlanner {
 public:
  SizePlanner(Model& model, std::span<const FreedDim> dims, Answers answers);

  TrackedSizes sizes;

  struct PlannedEdit {
    Node* node;
    /// How many of `sizes.sources()` come before the node.
    size_t source_count;
    SizeEdit apply;
  };
  /// All three are in the order of the nodes.
  std::vector<PlannedEdit> edits;
  std::vector<Blocker> blockers;
  std::vector<Question> questions;

  // What the `plan_` functions work with.

  void edit(Node& node, SizeEdit apply);
  /// Replaces entries of an operand that is a list of integers, or of the attribute that older opsets have for it.
  void edit_list(Node& node, size_t operand, const std::map<size_t, Size>& changes, const std::string& attribute = {});
  /// Returns true, so that a `plan_` function can end with it.
  template <class... Args>
  bool block(const Node& node, fmt::format_string<Args...> format, Args&&... args) {
    blockers.push_back({&node, fmt::format(format, std::forward<Args>(args)...), position_});
    return true;
  }
  /// These two block a node as well, but rule out no reading. The first is for a node that would work at other new
  /// sizes: windows of 7 are no less likely for an axis that is to be 24, which the source may pad.
  bool block_at_this_size(const Node& node, std::string reason);
  /// For a node whose sizes can't be worked out.
  bool give_up(const Node& node, std::string_view reason);
  /// Has an operand made again in this shape (regrow.h). If that can't be done, it blocks the node and returns false.
  bool regrow_operand(Node& node, size_t operand, const Sizes& shape);
  /// The index of the reading to take. A node can ask only once.
  size_t ask(const Node& node, std::string observation, std::vector<Reading> readings);
  /// For a constant that may well stand for a size, where all that can be offered is to leave it as it is.
  void suspect(const Node& node, std::string observation);

  /// The sizes other than a batch that have been seen so far and had this old size, the earliest first.
  std::vector<SizeSource> sources_with_old_size(int64_t size) const;

  /// The one of them that an axis most likely has: one that stood in the same place, or else the earliest.
  std::optional<Size> likeliest_source(int64_t size, size_t axis, size_t rank) const;

  /// Whether it is computed from an input with a freed dim other than a batch.
  bool is_resized(const Value& value) const { return resized_.contains(&value); }
  /// From now on, so is all that is computed from this value.
  void mark_resized(const Value& value);
  /// Whether it is the same on every run at any size, and its content if so.
  bool is_constant(const Value& value);
  std::optional<Tensor> content(const Value& value);

  /// For each value that was computed from a sum or from an index: the sizes that it may be scaled by.
  std::unordered_map<const Value*, Sizes> counts;
  /// The numbers of elements in all sums so far.
  Sizes summed;
  /// By node and index, the operands that are made again. The old ones are no longer read there.
  std::set<std::pair<const Node*, size_t>> replaced_operands;
  /// What `regrow` has found for a value and a shape.
  std::map<std::string, std::expected<Builder, std::string>> regrown;

 private:
  void plan_graph(Graph& graph);
  void plan_subgraph(Graph& graph);
  void plan_node(Node& node);
  void check_unedited(const Node& node);
  void check_samples_stay_apart(const Node& node);

  Answers answers_;
  size_t position_ = 0;
  /// The results of blockers, and all that is computed from them.
  std::unordered_set<const Value*> blocked_;
  std::unordered_set<const Value*> resized_;
  std::unordered_set<const Value*> computed_from_inputs_;
};

// plan_reshape.cpp
bool plan_reshape(Node& node, SizePlanner& planner);
bool plan_flatten(Node& node, SizePlanner& planner);
bool plan_squeeze(Node& node, SizePlanner& planner);

// plan_operands.cpp
bool plan_broadcast(Node& node, SizePlanner& planner);
bool plan_concat(Node& node, SizePlanner& planner);
bool plan_expand(Node& node, SizePlanner& planner);
bool plan_matrix_product(Node& node, SizePlanner& planner);
bool plan_recurrent(Node& node, SizePlanner& planner);

// plan_made_axes.cpp
/// For any node, after its other plan.
void plan_made_axes(Node& node, SizePlanner& planner);
/// These two come after all nodes.
void plan_outputs(Graph& graph, SizePlanner& planner);
void drop_questions_on_unread_axes(const Graph& graph, SizePlanner& planner);

// plan_slice.cpp
bool plan_slice(Node& node, SizePlanner& planner);

// plan_positions.cpp
bool plan_split(Node& node, SizePlanner& planner);
bool plan_gather(Node& node, SizePlanner& planner);
bool plan_top_k(Node& node, SizePlanner& planner);

// plan_windows.cpp
bool plan_pool(Node& node, SizePlanner& planner);
bool plan_convolution(Node& node, SizePlanner& planner);
bool plan_transposed_convolution(Node& node, SizePlanner& planner);

// plan_pad.cpp
bool plan_pad(Node& node, SizePlanner& planner);
/// The pads of a Pad for all axes, if they are constant.
std::optional<Ints> baked_pads(const Node& node, TrackedSizes& sizes);

// plan_scatter.cpp
bool plan_scatter(Node& node, SizePlanner& planner);

// plan_resize.cpp
bool plan_resize(Node& node, SizePlanner& planner);

// plan_scalars.cpp
/// For any node, before its other plan.
void plan_scalars(Node& node, SizePlanner& planner);

// plan_others.cpp
bool plan_if(Node& node, SizePlanner& planner);
bool plan_loop(Node& node, SizePlanner& planner);
bool plan_unknown_op(Node& node, SizePlanner& planner);
/// For a node that has no plan of its own, and for one whose data has a shape that can't be inferred.
void look_for_old_sizes(const Node& node, SizePlanner& planner);
void look_for_any_old_size(const Node& node, SizePlanner& planner);

}  // namespace onnxfix
