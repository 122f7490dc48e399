// A value was renamed where it is defined, but not where it is read:
//
//   encoder/h = Relu(x)             encoder/h = Relu(x)
//   y = Neg(h)               ->     y = Neg(encoder/h)
//
// The candidates are the values that would make no cycle and have a fitting type. A related name, and being unread,
// narrow them down.

#include "analysis/claims.h"
#include "base/text.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

using Values = std::vector<Value*>;

/// One name is the other with a prefix or a suffix: "encoder/x" or "x:0", and "x".
bool is_affixed(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  if (b.empty() || a.size() == b.size()) return false;
  constexpr std::string_view separators = "_/.:-";
  return (a.starts_with(b) && separators.contains(a[b.size()])) ||
         (a.ends_with(b) && separators.contains(a[a.size() - b.size() - 1]));
}

/// The nodes that need the value, directly or not.
std::unordered_set<const Node*> dependents(const Value& value) {
  std::unordered_set<const Node*> reached;
  std::vector<const Value*> queue{&value};
  while (!queue.empty()) {
    const Value* next = queue.back();
    queue.pop_back();
    for (const Use& use : next->uses()) {
      for (const Node* node = use.node; node && reached.insert(node).second; node = node->graph().owner()) {
        std::ranges::remove_copy(node->outputs(), std::back_inserter(queue), nullptr);
      }
    }
  }
  return reached;
}

bool fits_declarations(const Value& missing, const Type& type) {
  const auto rejects = [&](const Use& use) {
    if (use.is_graph_output()) return contradicts(use.node->graph().output_annotation(use.index).type, type);
    const Schema* schema = find_schema(*use.node);
    return schema && schema->input(use.index) && type.is_complete() && !schema->input(use.index)->allows(type);
  };
  return std::ranges::none_of(missing.uses(), rejects);
}

/// The values that all readers of the missing one could read in its place.
Values possible_stand_ins(const Value& missing, Analysis& analysis) {
  const auto downstream = dependents(missing);
  Values possible;
  for (const Graph* graph = &missing.uses().front().node->graph(); graph; graph = graph->parent()) {
    const auto is_within = [&](const Use& use) { return graph->encloses(use.node->graph()); };
    if (!std::ranges::all_of(missing.uses(), is_within)) continue;
    std::ranges::copy_if(defined_values(*graph), std::back_inserter(possible), [&](const Value* value) {
      return !downstream.contains(value->producer()) && fits_declarations(missing, analysis.type(*value));
    });
  }
  return possible;
}

/// Those that fit equally well, by the strongest evidence that any has.
Values likeliest(const Value& missing, const Values& possible) {
  const auto is_unread = [](const Value* value) { return value->uses().empty(); };
  const auto is_related = [&](const Value* value) { return is_affixed(value->name, missing.name); };
  const auto is_misspelled = [&](const Value* value) { return nearest(missing.name, {&value->name, 1}).has_value(); };
  const std::initializer_list<std::function<bool(const Value*)>> tests{
      [&](const Value* value) { return is_unread(value) && is_related(value); }, is_related,
      [&](const Value* value) { return is_unread(value) && is_misspelled(value); }, is_unread};
  Values best;
  for (const auto& test : tests) {
    if (best.empty()) std::ranges::copy_if(possible, std::back_inserter(best), test);
  }
  return best;
}

void link(Value& missing, Value& meant, Rewriter& rewriter) {
  // An output of the model keeps its name.
  const auto is_model_output = [&](const Use& use) { return use.node == &rewriter.model.graph().sink(); };
  if (std::ranges::any_of(missing.uses(), is_model_output)) return rewriter.replace(missing, meant);
  missing.replace_uses_with(meant);
  missing.hand_over_to(meant);
}

Values undefined_values(const Model& model) {
  Values missing;
  std::unordered_set<const Value*> seen;
  const auto collect = [&](const Node& reader) {
    std::ranges::copy_if(reader.inputs(), std::back_inserter(missing), [&](const Value* input) {
      return input && !input->is_defined() && seen.insert(input).second;
    });
  };
  for (const Graph* graph : all_graphs(model)) {
    std::ranges::for_each(graph->nodes(), collect);
    collect(graph->sink());
  }
  return missing;
}

void offer_links(Model& model, Rewriter& rewriter) {
  // Each search takes a pass over the graph. After fixes, the next sweep goes on with the rest.
  int searches_left = 200;
  for (Value* missing : undefined_values(model)) {
    if (missing->uses().empty()) continue;
    const Values best =
        searches_left-- > 0 ? likeliest(*missing, possible_stand_ins(*missing, rewriter.analysis)) : Values{};
    Strings names;
    for (const Value* value : best) names.push_back(value->name);
    Place place(*missing);
    place.location = location(*missing->uses().front().node);
    Report report = rewriter.report(place, "no input, initializer or node defines '{}'{}", missing->name,
                                    best.size() == 1 ? fmt::format("; it is probably '{}'", names[0]) : "");
    if (best.size() == 1) {
      report.fix([&] { link(*missing, *best[0], rewriter); });
    } else {
      report.help("{}", best.empty() ? "its definition was removed or renamed; export the model again"
                                     : "correct the name; it may be one of " + quoted_list(names));
    }
  }
}

}  // namespace

extern const Rule dangling_reference{
    .name = "dangling-reference",
    .summary = "A node or an output names a value that nothing defines, as after a rename in one place only.",
    .symptom =
        "Node input 'x' is not a graph input, initializer, or output of a previous node.\n"
        "Graph output (x) does not exist in the graph.\n"
        "Graph output 'x' is not an output of any node in graph.",
    .remedy =
        "If exactly one value fits, by a related name or by being unread, and by its type, link to it. Otherwise the "
        "finding lists the candidates.",
    .phase = Phase::order,
    .safety = Safety::unsafe,
    .meaning = Meaning::supplied,
    .on_model = offer_links};

}  // namespace onnxfix
