#pragma once

// The shapes of a model whose dims are being freed, inferred three times over:
//
//                                      as expressions     at the old size    at the new size
//   x                                  [1, 8, h]          [1, 8, 224]        [1, 8, 448]
//   p = MaxPool<strides = [2]>(x)      [1, 8, h // 2]     [1, 8, 112]        [1, 8, 224]
//
// The expressions are what a constant is replaced with. The old sizes show which constant may stand for which
// expression: here, 112 for `h // 2`. The new sizes show where the graph stops working. For a dim that stays dynamic
// they are made up, so no message may quote them.

#include "analysis/symbolic_sizes.h"
#include "reshape/freed_dim.h"

namespace onnxfix {

using Sizes = std::vector<Size>;

Size product_of_sizes(std::span<const Size> sizes);

/// An axis of a value, from whose shape a size can be read at run time.
struct SizeSource {
  const Value* value;
  size_t axis;
  size_t rank;
  Size size;
};

class TrackedSizes {
 public:
  /// The model's other dynamic dims get the first sizes that suit it, and keep them.
  TrackedSizes(const Model& model, std::span<const FreedDim> dims);

  /// The nodes are taken in order. `enter` infers one as it stands, `assume` then gives a result the shape that an edit
  /// will give it, and `leave` takes note of the results.
  void enter(const Node& node);
  void assume(const Value& value, const Sizes& shape);
  void leave(const Node& node);

  /// Nothing for null, and unless all dims are known at both sizes.
  std::optional<Sizes> shape(const Value* value);
  int64_t old_size(const Size& size) const;
  int64_t new_size(const Size& size) const;
  bool varies(const Size& size) const;
  /// Whether it has a dim that does.
  bool varies(const Value* value);

  /// Whether it is known at the old sizes and at the new ones.
  bool has_numbers(const Size& size) const;
  /// Whether all that it is made of can be read in this graph.
  bool can_compute(const Size& size, const Graph& graph) const;

  /// The size as the name of a dim. Nothing unless it is an expression of the names that the inputs' dims have.
  std::optional<std::string> spelling(const Size& size) const;

  /// The dims of the inputs that a size follows from.
  std::set<std::string> origins(const Size& size) const;
  /// Whether it varies with a batch, and with a freed dim of any other kind.
  bool follows_batch(const Size& size) const;
  bool follows_extent(const Size& size) const;
  /// Whether it is one of the freed dims itself.
  bool is_freed_dim(const Size& size) const;
  /// Whether the user has chosen all of the new sizes.
  bool has_chosen_sizes() const;
  /// Whether they are numbers that the user has chosen, as far as this size depends on them.
  bool is_chosen(const Size& size) const;

  /// The entries of a list of integers that are the same on every run. The others are computed from shapes or data.
  std::vector<std::optional<int64_t>> baked_entries(const Value* list);
  /// The same for a list in which all are.
  std::optional<Ints> baked_list(const Value* list);

  /// The sizes that were merged into an axis, from the outside in: {h, w} after [h, w] was flattened.
  Sizes factors(const Value& value, size_t axis);
  void set_factors(const Value& value, size_t axis, Sizes factors);

  /// The first place in each graph at which each size has been seen so far, by rank and axis. Numbers have none.
  const std::vector<SizeSource>& sources() const { return sources_; }

  Analysis at_old;
  Analysis at_new;
  SymbolicSizes symbolic;

 private:
  struct Variable {
    int64_t old_size;
    int64_t new_size;
    std::set<std::string> origins;
  };

  void choose_input_shapes(const Model& model);
  bool try_input_shapes(const Model& model, int64_t extent);
  void note_variables(const Value& input);
  void note_input(const Value& input);
  void complete_shape(const Node& node, const Value& value);
  std::set<std::string> origins_of_axis(const Node& node, size_t axis, size_t rank);
  void inherit_factors(const Node& node, const Value& value, const Sizes& shape);
  void note_sources(const Value& value, const Sizes& shape);
  bool has_origin(const Size& size, const std::function<bool(const FreedDim&)>& is_wanted) const;

  std::span<const FreedDim> dims_;
  std::map<std::string, Variable> variables_;
  std::unordered_map<const Value*, Sizes> shapes_;
  std::map<std::pair<const Value*, size_t>, Sizes> factors_;
  /// By the text of a product of several varying sizes: the orders in which they have been merged.
  std::map<std::string, std::vector<Sizes>> merges_;
  std::vector<SizeSource> sources_;
  std::set<std::tuple<std::string, const Graph*, size_t, size_t>> noted_sources_;
};

}  // namespace onnxfix
