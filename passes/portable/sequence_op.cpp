// Small runtimes have no sequences. Where the length of one is known, its items can be plain values:
//
//   s = SplitToSequence(x)           a, b = Split(x)
//   y = SequenceAt(s, 1)      ->     y = b

#include <numeric>
#include <unordered_map>

#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// More than this many tensors are better off in a sequence.
constexpr int64_t max_items = 1024;

/// The sizes of the parts, and whether each loses the axis. A `split` of 1 loses it too: see schema/unbind.h.
std::optional<std::pair<Ints, bool>> split_sizes(const Node& node, Analysis& analysis) {
  const auto given = node.input(1) ? analysis.constant(*node.input(1)) : Tensor::scalar(int64_t{1});
  if (!given || given->size() > max_items) return std::nullopt;
  if (given->rank() > 0) return std::pair(given->ints(), false);
  const auto length = analysis.type(*node.input(0)).size(node.attributes().get<int64_t>("axis", 0));
  const int64_t chunk = given->only_int();
  if (!length || chunk <= 0 || *length / chunk > max_items) return std::nullopt;
  Ints sizes(static_cast<size_t>(*length / chunk), chunk);
  if (*length % chunk != 0) sizes.push_back(*length % chunk);
  return std::pair(sizes, chunk == 1 && !node.attributes().flag("keepdims", true));
}

/// Follows the sequences of a graph from where they are made to where they are read.
class Unroller {
 public:
  explicit Unroller(Rewriter& rewriter) : rewriter_(rewriter), analysis_(rewriter.analysis) {}

  void visit(Graph& graph) {
    for (Node& node : graph.nodes()) {
      if (node.op().type.contains("Sequence") && node.output() && !analysis_.conflict(node)) visit(node);
      for (Graph* subgraph : node.subgraphs()) visit(*subgraph);
    }
  }

 private:
  /// An input of the node that put it in, or a part of what a SplitToSequence splits.
  struct Item {
    Node* source;
    size_t index;
  };

  void visit(Node& node) {
    std::vector<Item> items;
    if (node.is("SequenceConstruct")) {
      for (size_t i = 0; i < node.inputs().size(); ++i) items.push_back({&node, i});
    } else if (node.is("SplitToSequence")) {
      const auto sizes = split_sizes(node, analysis_);
      if (!sizes) return;
      for (size_t part = 0; part < sizes->first.size(); ++part) items.push_back({&node, part});
    } else if (!node.is("SequenceEmpty")) {
      if (const auto known = sequences_.find(node.input(0)); known != sequences_.end()) follow(node, known->second);
      return;
    }
    sequences_[node.output()] = std::move(items);
  }

  /// The position that an input gives, counted from the front, if it is constant and below `end`.
  std::optional<int64_t> position(const Value* input, int64_t fallback, int64_t length, int64_t end) const {
    const auto numbers = input ? analysis_.ints(input) : Ints{fallback};
    if (!numbers || numbers->size() != 1) return std::nullopt;
    const int64_t index = numbers->front() + (numbers->front() < 0 ? length : 0);
    return index >= 0 && index < end ? std::optional(index) : std::nullopt;
  }

  void follow(Node& node, const std::vector<Item>& items) {
    const int64_t length = std::ssize(items);
    const auto replace = [&](const std::function<Value&(Emitter&)>& make) {
      rewriter_.report(node, "it reads a sequence that always has {} tensors", length).fix([&] {
        Emitter emit = rewriter_.before(node);
        rewriter_.replace(node, {make(emit)});
      });
    };
    if (node.is("SequenceInsert") && length < max_items) {
      const auto index = position(node.input(2), length, length, length + 1);
      if (!index) return;
      std::vector<Item>& longer = sequences_[node.output()] = items;
      longer.insert(longer.begin() + *index, {&node, 1});
    } else if (node.is("SequenceErase")) {
      const auto index = position(node.input(1), -1, length, length);
      if (!index) return;
      std::vector<Item>& shorter = sequences_[node.output()] = items;
      shorter.erase(shorter.begin() + *index);
    } else if (node.is("SequenceLength")) {
      replace([&](Emitter& emit) -> Value& { return emit.constant(Tensor::scalar(length)); });
    } else if (node.is("SequenceAt")) {
      const auto index = position(node.input(1), 0, length, length);
      if (index) replace([&](Emitter& emit) -> Value& { return tensor_of(items[static_cast<size_t>(*index)], emit); });
    } else if (node.is("ConcatFromSequence") && length > 0) {
      const auto axis = node.attributes().get<int64_t>("axis");
      const bool stacks = node.attributes().flag("new_axis");
      replace([&](Emitter& emit) -> Value& {
        Operands parts;
        for (const Item& item : items) {
          parts.emplace_back(tensor_of(item, emit));
          if (stacks) parts.back() = emit("Unsqueeze", {parts.back()}, {{"axes", Ints{axis}}});
        }
        return emit("Concat", parts, {{"axis", axis}});
      });
    }
  }

  Value& tensor_of(const Item& item, Emitter& emit) {
    if (!item.source->is("SplitToSequence")) return *item.source->input(item.index);
    const auto [sizes, drops_axis] = *split_sizes(*item.source, analysis_);
    const auto axis = item.source->attributes().get<int64_t>("axis", 0);
    Value* whole = item.source->input(0);
    const auto start = std::accumulate(sizes.begin(), sizes.begin() + static_cast<int64_t>(item.index), int64_t{0});
    // onnxruntime's Gather copies only one string of each slice.
    const bool gathers = drops_axis && analysis_.element(*whole) != DataType::string;
    if (gathers) return emit("Gather", {whole, emit.constant(Tensor::scalar(start))}, {{"axis", axis}});
    Value& part = emit("Slice", {whole},
                       {{"starts", Ints{start}}, {"ends", Ints{start + sizes[item.index]}}, {"axes", Ints{axis}}});
    if (!drops_axis) return part;
    return emit("Squeeze", {part}, {{"axes", Ints{axis}}});
  }

  Rewriter& rewriter_;
  Analysis& analysis_;
  std::unordered_map<const Value*, std::vector<Item>> sequences_;
};

void unroll(Graph& graph, Rewriter& rewriter) {
  if (!graph.owner()) Unroller(rewriter).visit(graph);
}

}  // namespace

extern const Rule sequence_op{
    .name = "sequence-op",
    .summary =
        "The model keeps tensors in a sequence whose length is always the same, as PyTorch does for unbind, chunk and "
        "lists. Many runtimes have no sequences.",
    .symptom = "SequenceEmpty (checkSequenceEmpty): UNSUPPORTED_NODE\nUnknown operator: SplitToSequence",
    .remedy = "Read the tensors themselves, with Gather, Slice and Concat.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .wanted = wants_simplifying,
    .opt_in = OptIn::by_target,
    .on_graph = unroll};

}  // namespace onnxfix
