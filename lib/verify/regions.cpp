#include "verify/regions.h"

#include <ranges>

#include "exec/same_op.h"
#include "ir/cast.h"
#include "ir/constant.h"
#include "ir/walk.h"
#include "verify/attribution.h"

namespace onnxfix {
namespace {

/// Whether two graphs can be compared input by input and output by output.
bool have_same_arity(const Graph& original, const Graph& result) {
  return required_inputs(original).size() == required_inputs(result).size() &&
         original.outputs().size() == result.outputs().size();
}

std::vector<Graph*> graphs_in(const Attribute* attribute) {
  if (!attribute) return {};
  if (const auto* one = std::get_if<Graph*>(&attribute->value)) return {*one};
  const auto* many = std::get_if<std::vector<Graph*>>(&attribute->value);
  return many ? *many : std::vector<Graph*>{};
}

/// Whether the value is only computed once `graph` has run: by the node around it, or straight from that node's result.
bool comes_after(const Value& value, const Graph& graph) {
  const Node* producer = value.producer();
  if (!producer) return false;
  const auto is_result_of_graph = [&](const Value* input) { return input && input->producer() == graph.owner(); };
  if (graph.owner() && std::ranges::any_of(producer->inputs(), is_result_of_graph)) return true;
  return std::ranges::any_of(producer->subgraphs(), [&](const Graph* inner) { return inner->encloses(graph); });
}

/// Whether the node is a Constant, and the value an initializer with its content that no caller can override.
bool is_same_constant(const Node& node, const Value& value) {
  if (!node.is("Constant") || node.attributes().has_references() || !value.initializer() || !value.is_stored())
    return false;
  const LiteralRef content = constant_attribute(node.attributes());
  return content && same_content(*content, *value.initializer());
}

/// Goes through the original, and looks in the result for the counterpart of each weight, node and output.
class RegionFinder {
 public:
  RegionFinder(const Lineage& lineage, std::span<const Finding> findings, const OriginalType& original_type)
      : lineage_(lineage), attribution_(lineage, findings), original_type_(original_type) {}

  std::vector<Region> find() && {
    compare_graphs(lineage_.original.graph(), lineage_.result.graph());
    for (const Function* function : lineage_.original.functions()) {
      const Function* twin = lineage_.result.find_function(function->name);
      if (twin && have_same_arity(*function->body, *twin->body)) compare_graphs(*function->body, *twin->body);
    }
    return std::move(regions_);
  }

 private:
  /// The value of the result that stands for one of the original. Null if there is none.
  const Value* counterpart(const Value& value) const {
    const auto paired = paired_inputs_.find(&value);
    return paired != paired_inputs_.end() ? paired->second : lineage_.in_result(value);
  }

  /// The same, if that graph of the result can read it.
  const Value* visible_counterpart(const Value* value, const Graph& from) const {
    const Value* theirs = value ? counterpart(*value) : nullptr;
    return theirs && theirs->graph().encloses(from) ? theirs : nullptr;
  }

  ValuePair pair(const Value& original, const Value& result) const {
    return {&original, &result, original_type_(original, result)};
  }

  /// Whether two operands are the same value in the same type, or are both omitted.
  bool are_same(const Value* original, const Value* result) const {
    if (!original || !result) return !original && !result;
    return counterpart(*original) == result && original_type_(*original, *result) == DataType::undefined;
  }

  void compare_graphs(const Graph& original, const Graph& result) {
    pair_inputs(original, result);
    for (const Value* value : defined_values(original)) {
      if (const Value* theirs = counterpart(*value)) counterparts_.insert(theirs);
    }
    for (const Value* weight : original.initializers()) compare_weight(*weight, result);
    for (const Node& node : original.nodes()) compare_node(node, result);
    for (size_t i = 0; i < original.outputs().size(); ++i) compare_output(original, i, result);
  }

  /// Inputs correspond whatever the rules did: by position, or by name where callers feed them by name.
  void pair_inputs(const Graph& original, const Graph& result) {
    if (!original.is_main()) {
      for (const auto [ours, theirs] : std::views::zip(required_inputs(original), required_inputs(result))) {
        paired_inputs_[ours] = theirs;
      }
      return;
    }
    std::unordered_map<std::string_view, const Value*> by_name;
    for (const Value* input : required_inputs(result)) by_name[input->name] = input;
    // The name of an input that is listed twice reaches both.
    for (const Value* input : original.inputs()) {
      if (!input->initializer() && by_name.contains(input->name)) paired_inputs_[input] = by_name[input->name];
    }
  }

  void compare_weight(const Value& weight, const Graph& result) {
    const Value* theirs = visible_counterpart(&weight, result);
    if (!theirs) return;
    const bool is_same = theirs->initializer() && same_content(*weight.initializer(), *theirs->initializer());
    if (!is_same) add_region(result, {pair(weight, *theirs)});
  }

  void compare_node(const Node& node, const Graph& result) {
    for (const Value* input : node.inputs()) {
      // This finds a name that nobody defined, and that a fix has linked to something.
      const Value* theirs = input && !input->is_defined() ? visible_counterpart(input, result) : nullptr;
      if (theirs && theirs->is_defined()) add_region(result, {pair(*input, *theirs)});
    }
    std::vector<ValuePair> ends;
    for (const Value* output : node.outputs()) {
      if (const Value* theirs = visible_counterpart(output, result)) ends.push_back(pair(*output, *theirs));
    }
    // A node whose results are gone lies within the region of whichever node read them.
    if (ends.empty()) return;

    if (is_same_constant(node, *ends.front().result)) return;

    const Node* twin = ends.front().result->producer();
    const bool is_same = twin && twin->op() == node.op() && !is_other_if(node, *twin) &&
                         compare_subgraphs(node, *twin) && is_same_node(node, *twin, ends);
    if (!is_same) add_region(result, std::move(ends));
  }

  /// Once an If is inlined, its result may come from an If that stood in it or before it, with unrelated branches.
  bool is_other_if(const Node& node, const Node& twin) const {
    return node.is("If") && lineage_.in_edited(twin).id() != node.id() && !are_same(node.input(0), twin.input(0));
  }

  /// What differs within subgraphs and functions forms regions of its own, and doesn't count here.
  bool is_same_node(const Node& node, const Node& twin, std::span<const ValuePair> ends) const {
    if (!same_op(node, twin)) return false;
    for (size_t i = 0; i < std::max(node.inputs().size(), twin.inputs().size()); ++i) {
      if (!are_same(node.input(i), twin.input(i))) return false;
    }
    for (const ValuePair& end : ends) {
      if (!are_same(end.original, twin.output(end.original->index()))) return false;
    }
    const Function* called = lineage_.original.find_function(node.op());
    return !called || have_same_arity(*called->body, *lineage_.result.find_function(node.op())->body);
  }

  /// False if one has no counterpart. It comes first even for nodes that differ otherwise, since a change in a branch
  /// needs its own region, or it might never run.
  bool compare_subgraphs(const Node& node, const Node& twin) {
    bool all_paired = true;
    for (const Attribute& attribute : node.attributes()) {
      const std::vector<Graph*> ours = graphs_in(&attribute);
      if (ours.empty()) continue;
      const std::vector<Graph*> theirs = graphs_in(twin.attributes().find(attribute.name));
      for (size_t i = 0; i < ours.size(); ++i) {
        const bool is_paired = i < theirs.size() && have_same_arity(*ours[i], *theirs[i]);
        if (is_paired) compare_graphs(*ours[i], *theirs[i]);
        all_paired = all_paired && is_paired;
      }
    }
    return all_paired;
  }

  /// Outputs correspond by position, or in the main graph by name. Null for one that was dropped.
  static const Value* matching_output(const Graph& original, size_t index, const Graph& result) {
    const std::string& name = original.outputs()[index]->name;
    const Value* in_place = index < result.outputs().size() ? result.outputs()[index] : nullptr;
    if (!original.is_main() || (in_place && in_place->name == name)) return in_place;
    const auto named = std::ranges::find(result.outputs(), name, &Value::name);
    if (named != result.outputs().end()) return *named;
    return original.outputs().size() == result.outputs().size() ? in_place : nullptr;
  }

  void compare_output(const Graph& original, size_t index, const Graph& result) {
    const Value& ours = *original.outputs()[index];
    const Value* theirs = matching_output(original, index, result);
    if (theirs && counterpart(ours) != theirs) add_region(result, {pair(ours, *theirs)}, &original.sink());
  }

  /// The region reaches back from its ends to values that both models have. With `sink`, only the choice of a graph's
  /// output has changed, so the original's side may be empty.
  void add_region(const Graph& graph, std::vector<ValuePair> ends, const Node* sink = nullptr) {
    const std::vector<const Value*> old_ends(std::from_range, ends | std::views::transform(&ValuePair::original));
    const std::vector<const Value*> new_ends(std::from_range, ends | std::views::transform(&ValuePair::result));
    Region region{.graph = &graph, .ends = std::move(ends)};

    const Cone old_side = cone_of(old_ends, [&](const Value& value) {
      if (!sink && std::ranges::contains(old_ends, &value)) return false;
      const Value* theirs = visible_counterpart(&value, graph);
      return theirs && !comes_after(*theirs, graph);
    });
    std::unordered_set<const Value*> starts;
    for (const Value* start : old_side.starts) {
      region.starts.push_back(pair(*start, *counterpart(*start)));
      starts.insert(counterpart(*start));
    }

    const Cone new_side = cone_of(new_ends, [&](const Value& value) {
      return starts.contains(&value) || (counterparts_.contains(&value) && !std::ranges::contains(new_ends, &value));
    });
    region.old_nodes = old_side.nodes;
    region.new_nodes = new_side.nodes;
    region.new_starts = new_side.starts;
    attribution_.attribute(region, old_side, new_side, sink);
    regions_.push_back(std::move(region));
  }

  const Lineage& lineage_;
  Attribution attribution_;
  const OriginalType& original_type_;

  std::unordered_map<const Value*, const Value*> paired_inputs_;
  /// The values of the result that stand for one of the original.
  std::unordered_set<const Value*> counterparts_;
  std::vector<Region> regions_;
};

}  // namespace

Datum ValuePair::as_original(const Datum& datum) const {
  return is_known(original_type) && datum.is_tensor() ? cast(datum.tensor(), original_type) : datum;
}

std::vector<Region> find_regions(const Lineage& lineage, std::span<const Finding> findings,
                                 const OriginalType& original_type) {
  return RegionFinder(lineage, findings, original_type).find();
}

}  // namespace onnxfix
