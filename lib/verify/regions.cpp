#include "verify/regions.h"

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "ir/walk.h"
#include "verify/same_op.h"

namespace onnxfix {
namespace {

/// The nodes and values on one side of a region, with everything in their subgraphs.
struct Cone {
  std::vector<const Node*> nodes;
  std::vector<const Value*> values;
  std::vector<const Value*> starts;

  /// Walks back from `ends` until `is_start` holds. `from_producers` passes the ends themselves in any case.
  Cone(const std::vector<const Value*>& ends, bool from_producers, const std::function<bool(const Value&)>& is_start) {
    std::unordered_set<const void*> seen;
    std::vector<const Value*> queue = ends;
    for (size_t next = 0; next < queue.size(); ++next) {
      const Value* value = queue[next];
      if (!seen.insert(value).second) continue;
      if (!(from_producers && next < ends.size()) && is_start(*value)) {
        starts.push_back(value);
        continue;
      }
      values.push_back(value);
      if (const Node* node = value->producer(); node && seen.insert(node).second) {
        nodes.push_back(node);
        queue.append_range(dependencies(*node));
      }
    }
    std::unordered_set<const Graph*> entered;
    for (size_t next = 0; next < nodes.size(); ++next) {
      std::vector<Graph*> inner = nodes[next]->subgraphs();
      if (const Function* called = nodes[next]->graph().model().find_function(nodes[next]->op()))
        inner.push_back(called->body);
      for (const Graph* graph : inner) {
        if (!entered.insert(graph).second) continue;
        for (const Node& node : graph->nodes()) nodes.push_back(&node);
        values.append_range(defined_values(*graph));
      }
    }
  }
};

class RegionFinder {
 public:
  RegionFinder(const Lineage& lineage, std::span<const Finding> findings,
               const std::function<DataType(const Value&, const Value&)>& original_type)
      : lineage_(lineage), findings_(findings), original_type_(original_type) {
    for (size_t index = 0; index < findings.size(); ++index) {
      const Footprint& footprint = findings[index].footprint;
      for (const size_t id : footprint.nodes) node_editors_[id].push_back(index);
      for (const size_t id : footprint.values) value_editors_[id].push_back(index);
      for (const size_t id : footprint.supplied) {
        supplied_.insert(id);
        value_editors_[id].push_back(index);
        if (id >= lineage.original.value_ids()) supplied_in_result_.insert(lineage.in_result(lineage.edited.value(id)));
      }
      if (footprint.changes_opsets) opset_editors_.push_back(index);
    }
  }

  std::vector<Region> find() {
    pair_graphs(lineage_.original.graph(), lineage_.result.graph());
    for (const Function* function : lineage_.original.functions()) {
      const Function* counterpart = lineage_.result.find_function(function->name);
      if (counterpart && pairable(*function->body, *counterpart->body))
        pair_graphs(*function->body, *counterpart->body);
    }
    return std::move(regions_);
  }

 private:
  const Value* counterpart(const Value& value) const {
    const auto paired = inputs_.find(&value);
    return paired != inputs_.end() ? paired->second : lineage_.in_result(value);
  }

  ValuePair pair(const Value& original, const Value& result) const {
    return {&original, &result, original_type_(original, result)};
  }

  bool corresponds(const Value* original, const Value* result) const {
    if (!original || !result) return !original && !result;
    return counterpart(*original) == result && pair(*original, *result).original_type == DataType::undefined;
  }

  static bool pairable(const Graph& original, const Graph& result) {
    return required_inputs(original).size() == required_inputs(result).size() &&
           original.outputs().size() == result.outputs().size();
  }

  void pair_graphs(const Graph& original, const Graph& result) {
    if (!original.is_main()) {
      const auto theirs = required_inputs(result);
      for (size_t i = 0; const Value* input : required_inputs(original)) inputs_[input] = theirs[i++];
    } else {
      // Callers feed these by name, and the name of one that is listed twice reaches both.
      std::unordered_map<std::string_view, const Value*> by_name;
      for (const Value* input : required_inputs(result)) by_name[input->name] = input;
      for (const Value* input : original.inputs()) {
        if (!input->initializer() && by_name.contains(input->name)) inputs_[input] = by_name[input->name];
      }
    }
    for (const Value* value : defined_values(original)) {
      if (const Value* theirs = counterpart(*value)) known_.insert(theirs);
    }
    for (const Value* weight : original.initializers()) {
      const Value* theirs = visible_counterpart(*weight, result);
      if (!theirs || (theirs->initializer() && same_content(*weight->initializer(), *theirs->initializer()))) continue;
      add_region(result, {pair(*weight, *theirs)}, true);
    }
    for (const Node& node : original.nodes()) pair_node(node, result);
    pair_outputs(original, result);
  }

  void pair_outputs(const Graph& original, const Graph& result) {
    for (size_t i = 0; i < original.outputs().size(); ++i) {
      const Value* ours = original.outputs()[i];
      const Value* theirs = i < result.outputs().size() ? result.outputs()[i] : nullptr;
      if (original.is_main() && (!theirs || theirs->name != ours->name)) {
        const auto named = std::ranges::find(result.outputs(), ours->name, &Value::name);
        if (named != result.outputs().end()) theirs = *named;
        if (named == result.outputs().end() && original.outputs().size() != result.outputs().size()) continue;
      }
      if (theirs && counterpart(*ours) != theirs) add_region(result, {pair(*ours, *theirs)}, false, &original.sink());
    }
  }

  void pair_node(const Node& node, const Graph& result) {
    std::vector<ValuePair> ends;
    for (const Value* output : node.outputs()) {
      if (const Value* theirs = output ? visible_counterpart(*output, result) : nullptr)
        ends.push_back(pair(*output, *theirs));
    }
    for (const Value* input : node.inputs()) {
      // A name that nobody defined, and that a fix has linked to something.
      const Value* theirs = input && !input->is_defined() ? visible_counterpart(*input, result) : nullptr;
      if (theirs && theirs->is_defined()) add_region(result, {pair(*input, *theirs)}, true);
    }
    if (ends.empty()) return;
    const Node* twin = ends.front().result->producer();
    bool same = twin && twin->op() == node.op() && pair_subgraphs(node, *twin) && same_op(node, *twin);
    for (size_t i = 0; same && i < std::max(node.inputs().size(), twin->inputs().size()); ++i) {
      same = corresponds(node.input(i), twin->input(i));
    }
    for (const ValuePair& end : ends) same = same && corresponds(end.original, twin->output(end.original->index()));
    if (const Function* called = same ? lineage_.original.find_function(node.op()) : nullptr) {
      same = pairable(*called->body, *lineage_.result.find_function(node.op())->body);
    }
    if (!same) add_region(result, std::move(ends), true);
  }

  /// Also for nodes that differ otherwise: a change in a branch needs its own region, or it might never run.
  bool pair_subgraphs(const Node& node, const Node& twin) {
    const auto graphs_in = [](const Attribute* attribute) {
      if (const auto* one = attribute ? std::get_if<Graph*>(&attribute->value) : nullptr) return std::vector{*one};
      const auto* many = attribute ? std::get_if<std::vector<Graph*>>(&attribute->value) : nullptr;
      return many ? *many : std::vector<Graph*>{};
    };
    bool all_paired = true;
    for (const Attribute& attribute : node.attributes()) {
      const auto ours = graphs_in(&attribute);
      const auto theirs = graphs_in(ours.empty() ? nullptr : twin.attributes().find(attribute.name));
      for (size_t i = 0; i < ours.size(); ++i) {
        const bool paired = i < theirs.size() && pairable(*ours[i], *theirs[i]);
        if (paired) pair_graphs(*ours[i], *theirs[i]);
        all_paired &= paired;
      }
    }
    return all_paired;
  }

  const Value* visible_counterpart(const Value& value, const Graph& from) const {
    const Value* theirs = counterpart(value);
    return theirs && theirs->graph().encloses(from) ? theirs : nullptr;
  }

  void add_region(const Graph& graph, std::vector<ValuePair> ends, bool from_producers, const Node* reader = nullptr) {
    std::vector<const Value*> old_ends;
    std::vector<const Value*> new_ends;
    for (const ValuePair& end : ends) {
      old_ends.push_back(end.original);
      new_ends.push_back(end.result);
    }
    // A value that an enclosing node is still to produce can't be watched from in here.
    const auto available = [&](const Value& value) {
      const Value* theirs = visible_counterpart(value, graph);
      if (!theirs) return false;
      const auto is_owners = [&](const Value* input) { return input && input->producer() == graph.owner(); };
      if (graph.owner() && theirs->producer() && std::ranges::any_of(theirs->producer()->inputs(), is_owners))
        return false;
      return std::ranges::none_of(theirs->producer() ? theirs->producer()->subgraphs() : std::vector<Graph*>{},
                                  [&](const Graph* inner) { return inner->encloses(graph); });
    };
    const Cone old_side(old_ends, from_producers, available);
    Region region{.graph = &graph, .ends = std::move(ends)};
    std::unordered_set<const Value*> shared;
    for (const Value* start : old_side.starts) {
      region.starts.push_back(pair(*start, *counterpart(*start)));
      shared.insert(counterpart(*start));
    }
    const Cone new_side(new_ends, false, [&](const Value& value) {
      return shared.contains(&value) || (known_.contains(&value) && !std::ranges::contains(new_ends, &value));
    });
    region.new_nodes = new_side.nodes;
    region.new_starts = new_side.starts;
    assign_blame(region, old_side, new_side, reader);
    regions_.push_back(std::move(region));
  }

  void assign_blame(Region& region, const Cone& old_side, const Cone& new_side, const Node* reader) const {
    std::set<size_t> blamed;
    const auto blame = [&](const auto& editors, size_t id) {
      if (const auto found = editors.find(id); found != editors.end()) blamed.insert_range(found->second);
    };
    for (const Node* node : old_side.nodes) blame(node_editors_, node->id());
    for (const Node* node : new_side.nodes) blame(node_editors_, lineage_.in_edited(*node).id());
    for (const Value* value : old_side.values) blame(value_editors_, value->id());
    if (blamed.empty() && reader) blame(node_editors_, reader->id());
    if (blamed.empty()) blamed.insert_range(opset_editors_);
    region.findings.assign_range(blamed);

    const auto is_supplied = [&](const Value* value) { return supplied_.contains(value->id()); };
    const auto is_heir = [&](const Value* value) { return supplied_in_result_.contains(value); };
    const bool output_supplied = reader && is_supplied(region.ends.front().original);
    if (output_supplied || std::ranges::any_of(old_side.values, is_supplied) ||
        std::ranges::any_of(new_side.values, is_heir)) {
      region.meaning = Meaning::supplied;
    } else if (std::ranges::any_of(blamed, [&](size_t i) { return findings_[i].meaning == Meaning::converted; })) {
      region.meaning = Meaning::converted;
    }
  }

  const Lineage& lineage_;
  std::span<const Finding> findings_;
  const std::function<DataType(const Value&, const Value&)>& original_type_;

  std::unordered_map<size_t, std::vector<size_t>> node_editors_;
  std::unordered_map<size_t, std::vector<size_t>> value_editors_;
  std::vector<size_t> opset_editors_;
  std::unordered_set<size_t> supplied_;
  std::unordered_set<const Value*> supplied_in_result_;

  /// The inputs of paired graphs, which correspond by position or name whatever the rules did.
  std::unordered_map<const Value*, const Value*> inputs_;
  /// The values of the result that stand for one of the original.
  std::unordered_set<const Value*> known_;
  std::vector<Region> regions_;
};

}  // namespace

std::vector<Region> find_regions(const Lineage& lineage, std::span<const Finding> findings,
                                 const std::function<DataType(const Value&, const Value&)>& original_type) {
  return RegionFinder(lineage, findings, original_type).find();
}

}  // namespace onnxfix
