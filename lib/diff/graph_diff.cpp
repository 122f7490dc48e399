#include "diff/graph_diff.h"

#include <cmath>
#include <ranges>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/budget.h"
#include "diff/summary_lines.h"
#include "exec/same_op.h"
#include "io/onnx_text.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

constexpr size_t most_lines = 20'000;
constexpr size_t context_nodes = 2;
constexpr size_t most_drawn = 12;

/// A line of a graph's listing. A node that was added or removed has only one side.
struct Row {
  const Node* before;
  const Node* after;
  bool changed;
};

/// The nodes, with their direct neighbours.
Picture draw(std::span<const Node* const> nodes) {
  Picture picture;
  std::unordered_map<const void*, size_t> positions;
  const auto box = [&](const void* key, std::string label, bool changed) {
    const auto [entry, is_new] = positions.try_emplace(key, picture.boxes.size());
    if (is_new) picture.boxes.push_back({std::move(label), changed});
    return entry->second;
  };
  const auto node_box = [&](const Node& node, bool changed) { return box(&node, format_as(node.op()), changed); };
  for (const Node* node : nodes) node_box(*node, true);
  std::set<std::array<size_t, 2>> arrows;
  for (const Node* node : nodes) {
    const size_t self = positions[node];
    for (const Value* input : node->inputs() | std::views::take(6)) {
      if (input)
        arrows.insert({input->producer() ? node_box(*input->producer(), false) : box(input, input->name, false), self});
    }
    for (const Value* output : node->outputs() | std::views::take(3)) {
      for (const Use& use : (output ? output->uses() : std::span<const Use>{}) | std::views::take(3)) {
        arrows.insert({self, use.is_graph_output() ? box(output, output->name, false) : node_box(*use.node, false)});
      }
    }
  }
  picture.arrows.assign_range(arrows);
  return picture;
}

/// Nothing unless both are numbers of one shape.
std::optional<WeightChange> measure(const Literal& a, const Literal& b) {
  const auto is_numeric = [](const Literal& one) {
    return (is_float(one.type) || is_integer(one.type)) && !one.defect();
  };
  if (a.shape() != b.shape() || !is_numeric(a) || !is_numeric(b)) return std::nullopt;
  const Tensor ours = a.load();
  const Tensor theirs = b.load();
  WeightChange change{.type = a.type == b.type ? format_as(ours) : fmt::format("{} -> {}", ours, theirs),
                      .elements = static_cast<size_t>(ours.size())};
  // Piece by piece, since a whole weight in doubles may not fit in memory.
  constexpr size_t piece = 1 << 16;
  for (size_t start = 0; start < change.elements; start += piece) {
    const size_t count = std::min(piece, change.elements - start);
    const auto part = [&](const Tensor& tensor) {
      const size_t width = element_size(tensor.type());
      return Tensor::view(tensor.type(), {static_cast<int64_t>(count)},
                          tensor.bytes().slice(start * width, count * width))
          .doubles();
    };
    for (const auto [x, y] : std::views::zip(part(ours), part(theirs))) {
      if (x == y || (std::isnan(x) && std::isnan(y))) continue;
      ++change.differing;
      if (std::isfinite(x - y)) change.max_abs_diff = std::max(change.max_abs_diff, std::abs(x - y));
    }
  }
  return change;
}

class Differ {
 public:
  explicit Differ(const Matching& matching) : matching_(matching) {}

  Diff run() {
    compare_lines("model", header_lines(matching_.before), header_lines(matching_.after));
    for (const auto& [a, b] : matching_.graphs) {
      compare_interface(a, b);
      compare_nodes(a, b);
    }
    // Last, since most new weights have been shown by now, above a node that reads them.
    for (const auto& [a, b] : matching_.graphs) compare_values(a, b);
    return std::move(diff_);
  }

 private:
  void add(char sign, const auto& text) {
    if (lines_++ < most_lines) return hunk_.lines.push_back(fmt::format("{} {}", sign, text()));
    if (sign != ' ') ++diff_.omitted_lines;
  }

  void close_hunk(const auto& place) {
    if (!hunk_.lines.empty()) diff_.hunks.emplace_back(std::move(hunk_)).location = place();
    hunk_ = {};
  }

  /// For short lists whose order counts.
  void compare_lines(const std::string& place, const Strings& ours, const Strings& theirs) {
    if (ours == theirs) return;
    const auto without = [](const Strings& lines, const Strings& others, bool common) {
      const std::unordered_set<std::string_view> known(others.begin(), others.end());
      return Strings(std::from_range,
                     lines | std::views::filter([&](const auto& line) { return known.contains(line) == common; }));
    };
    const bool reordered = without(ours, theirs, true) != without(theirs, ours, true);
    for (const std::string& line : reordered ? ours : without(ours, theirs, false)) add('-', [&] { return line; });
    for (const std::string& line : reordered ? theirs : without(theirs, ours, false)) add('+', [&] { return line; });
    close_hunk([&] { return place; });
  }

  bool same_values(std::span<Value* const> ours, std::span<Value* const> theirs) const {
    return std::ranges::equal(
        ours, theirs, [&](const Value* a, const Value* b) { return a && b ? matching_.partner(*a) == b : a == b; });
  }

  void compare_interface(const Graph* a, const Graph* b) {
    const Graph& either = b ? *b : *a;
    const auto header = [](const Graph* graph) {
      return graph && !graph->owner() && graph->function() ? header_lines(*graph->function()) : Strings{};
    };
    if (header(a) != header(b)) compare_lines(location(either), header(a), header(b));
    const auto types = [](const Graph& graph) {
      std::vector<Type> list;
      for (const Value* input : graph.inputs()) list.push_back(input->annotation.value_or(Annotation{}).type);
      for (size_t i = 0; i < graph.outputs().size(); ++i) list.push_back(graph.output_annotation(i).type);
      return list;
    };
    // Only the main graph's names mean something to a caller.
    const bool same = a && b && same_values(a->inputs(), b->inputs()) && same_values(a->outputs(), b->outputs()) &&
                      types(*a) == types(*b);
    if (same && !either.is_main()) return;
    const Strings ours = a ? interface_lines(*a) : Strings{};
    const Strings theirs = b ? interface_lines(*b) : Strings{};
    compare_lines(location(either) + " interface", ours, theirs);
    if (same || ours != theirs || !a || !b) return;
    // The names are as they were, but another value bears one of them.
    for (const auto [from, to] : std::views::zip(a->outputs(), b->outputs())) {
      if (matching_.partner(*from) == to) continue;
      add('-', [&] { return fmt::format("output {} from {}", brief_text.name(from->name), location(*from)); });
      add('+', [&] { return fmt::format("output {} from {}", brief_text.name(to->name), location(*to)); });
    }
    close_hunk([&] { return location(either) + " interface"; });
  }

  bool same_node(const Node& a, const Node& b) const {
    const auto same_kind = [&](const Attribute& one) {
      return b.attributes().find(one.name)->declared_kind == a.attributes().find(one.name)->declared_kind;
    };
    return a.op() == b.op() && same_values(a.inputs(), b.inputs()) && same_values(a.outputs(), b.outputs()) &&
           a.attributes().size() == b.attributes().size() && same_attributes(a.attributes(), b.attributes()) &&
           std::ranges::all_of(a.attributes(), same_kind);
  }

  /// In the new order. A removed node stands after the one that it followed.
  std::vector<Row> align(const Graph* a, const Graph* b) {
    std::unordered_map<const Node*, std::vector<Row>> removed_after;
    std::unordered_map<const Node*, const Node*> follows;
    const Node* last = nullptr;
    for (const Node& node : a ? a->nodes() : NodeRange(nullptr)) {
      if (const Node* partner = matching_.partner(node)) {
        follows[partner] = std::exchange(last, partner);
      } else {
        removed_after[last].push_back({&node, nullptr, true});
        ++diff_.nodes_removed;
      }
    }
    std::vector<Row> rows = removed_after[nullptr];
    last = nullptr;
    for (const Node& node : b ? b->nodes() : NodeRange(nullptr)) {
      check_deadline();
      const Node* partner = matching_.partner(node);
      rows.push_back({partner, &node, !partner || !same_node(*partner, node)});
      if (rows.back().changed) ++(partner ? diff_.nodes_changed : diff_.nodes_added);
      if (partner && follows[&node] != std::exchange(last, &node)) ++diff_.nodes_moved;
      if (const auto removed = removed_after.find(&node); removed != removed_after.end())
        rows.append_range(removed->second);
    }
    return rows;
  }

  void add_node(char sign, const Node& node) {
    for (const Value* input : node.inputs()) {
      if (input && input->initializer() && !matching_.partner(*input) && shown_.insert(input).second) {
        add(sign, [&] { return brief_text.weight(*input); });
      }
    }
    add(sign, [&] { return brief_text.node(node); });
  }

  void add_hunk(std::span<const Row> rows) {
    std::vector<const Node*> old_nodes;
    std::vector<const Node*> new_nodes;
    for (const auto run :
         rows | std::views::chunk_by([](const Row& x, const Row& y) { return x.changed && y.changed; })) {
      if (!run.front().changed) {
        add(' ', [&] { return brief_text.node(*run.front().after); });
        continue;
      }
      for (const Row& row : run) {
        if (row.before) add_node('-', *old_nodes.emplace_back(row.before));
      }
      for (const Row& row : run) {
        if (row.after) add_node('+', *new_nodes.emplace_back(row.after));
        if (row.before && row.after) compare_tensor_attributes(*row.before, *row.after);
      }
    }
    if (!hunk_.lines.empty() && std::max(old_nodes.size(), new_nodes.size()) <= most_drawn) {
      hunk_.before = draw(old_nodes);
      hunk_.after = draw(new_nodes);
    }
    close_hunk([&] { return location(old_nodes.empty() ? *new_nodes.front() : *old_nodes.front()); });
  }

  void compare_nodes(const Graph* a, const Graph* b) {
    const std::vector<Row> rows = align(a, b);
    for (size_t first = 0; first < rows.size(); ++first) {
      if (!rows[first].changed) continue;
      size_t last = first;
      for (size_t i = first; i < rows.size() && i <= last + 2 * context_nodes; ++i) last = rows[i].changed ? i : last;
      const size_t start = first - std::min(first, context_nodes);
      add_hunk(std::span(rows).subspan(start, std::min(last + context_nodes + 1, rows.size()) - start));
      first = last;
    }
  }

  /// Whether it could say by how much they differ.
  bool add_weight_change(const Literal& a, const Literal& b, const std::string& place) {
    const std::optional<WeightChange> change = measure(a, b);
    if (!change || change->differing == 0) return false;
    diff_.weights.emplace_back(*change).location = place;
    return true;
  }

  void compare_tensor_attributes(const Node& a, const Node& b) {
    for (const Attribute& ours : a.attributes()) {
      const Attribute* theirs = b.attributes().find(ours.name);
      const auto* from = std::get_if<LiteralRef>(&ours.value);
      const auto* to = theirs ? std::get_if<LiteralRef>(&theirs->value) : nullptr;
      if (from && to) add_weight_change(**from, **to, location(b));
    }
  }

  void compare_weights(const Value* a, const Value* b) {
    const Literal* ours = a ? a->initializer().get() : nullptr;
    const Literal* theirs = b ? b->initializer().get() : nullptr;
    if (ours && theirs) {
      if (same_content(*ours, *theirs) && ours->sparse.has_value() == theirs->sparse.has_value()) return;
      constexpr size_t worth_reading = 64;
      if (add_weight_change(*ours, *theirs, location(*b)) && theirs->stored_size() > worth_reading) return;
    }
    if (ours && !shown_.contains(a)) add('-', [&] { return brief_text.weight(*a); });
    if (theirs && !shown_.contains(b)) add('+', [&] { return brief_text.weight(*b); });
  }

  void compare_annotations(const Value& a, const Value& b) {
    const auto declared = [](const Value& value) {
      return value.annotation && !value.is_input() ? std::optional(value.annotation->type) : std::nullopt;
    };
    if (declared(a) == declared(b)) return;
    if (declared(a)) add('-', [&] { return "value_info " + brief_text.declaration(a.name, *declared(a)); });
    if (declared(b)) add('+', [&] { return "value_info " + brief_text.declaration(b.name, *declared(b)); });
  }

  void compare_values(const Graph* a, const Graph* b) {
    for (const Value* value : a ? defined_values(*a) : std::vector<Value*>{}) {
      const Value* partner = matching_.partner(*value);
      compare_weights(value, partner);
      if (!partner) continue;
      compare_annotations(*value, *partner);
      if (value->name != partner->name) ++diff_.values_renamed;
    }
    for (const Value* weight : b ? b->initializers() : std::vector<Value*>{}) {
      const Value* partner = matching_.partner(*weight);
      if (!partner || !partner->is_defined()) compare_weights(nullptr, weight);
    }
    close_hunk([&] { return location(b ? *b : *a) + " values"; });
  }

  const Matching& matching_;
  Diff diff_;
  Hunk hunk_;
  size_t lines_ = 0;
  std::unordered_set<const Value*> shown_;
};

}  // namespace

Diff graph_diff(const Matching& matching) { return Differ(matching).run(); }

}  // namespace onnxfix
