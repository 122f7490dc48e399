// All nodes on the type move to a substitute, and so do the model's inputs and outputs (retype/retyping.h). A wider
// integer no longer wraps around by itself, so that is spelled out:
//
//   y = Add(a, b) on uint8      becomes      y = Mod(Add(a, b), 256) on int32

#include <map>
#include <ranges>

#include "base/text.h"
#include "legalize/difference_guard.h"
#include "legalize/lowering.h"
#include "legalize/sketch.h"
#include "retype/retyping.h"
#include "rewrite/calls.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

using enum DataType;

const std::map<DataType, DataType> substitutes{{uint8, int32},     {int8, int32},       {uint16, int32},
                                               {int16, int32},     {uint32, int64},     {int64, int32},
                                               {float16, float32}, {bfloat16, float32}, {float64, float32}};

/// Gets rid of one element type.
class Removal {
 public:
  Removal(Rewriter& rewriter, DataType type, std::string who)
      : rewriter_(rewriter), analysis_(rewriter.analysis), type_(type), who_(std::move(who)) {}

  void run() {
    if (inline_calls_with(type_, rewriter_)) return;
    const auto substitute = substitutes.find(type_);
    const bool has_substitute = substitute != substitutes.end() && !rewriter_.target.who_lacks(substitute->second);
    if (has_substitute && (!constants_fit(substitute->second) || retype(substitute->second))) return;
    // The standard fixes int64 for shapes and for some indices.
    if (type_ != int64 || !has_substitute) report_rest();
  }

 private:
  bool has_type(const Value* value) const { return value && analysis_.type(*value).has_element(type_); }

  /// All nodes but those that only carry shapes to where the standard wants int64.
  std::vector<Node*> chosen_nodes() const {
    std::vector<Node*> nodes = nodes_within(rewriter_.model.graph());
    if (type_ != int64) return nodes;
    std::unordered_set<const Node*> shape_math;
    const auto wants_int64 = [&](const Use& use) {
      const Schema* schema = use.is_graph_output() ? nullptr : find_schema(*use.node);
      const Parameter* formal = schema ? schema->input(use.index) : nullptr;
      return shape_math.contains(use.node) || (formal && !formal->allows(int32));
    };
    const auto only_feeds_shapes = [&](const Value* output) {
      return has_type(output) && std::ranges::all_of(output->uses(), wants_int64);
    };
    for (const Node* node : nodes | std::views::reverse) {
      if (node->subgraphs().empty() && std::ranges::all_of(node->outputs(), only_feeds_shapes)) shape_math.insert(node);
    }
    std::erase_if(nodes, [&](const Node* node) { return shape_math.contains(node); });
    return nodes;
  }

  bool constants_fit(DataType substitute) {
    bool all_fit = true;
    for (Node* node : chosen_nodes()) {
      for (size_t i = 0; i < node->inputs().size(); ++i) {
        // A bound that is out of range means "no bound" in any type.
        const bool saturates = role_of({node, i}) == Role::bound;
        const auto constant =
            has_type(node->input(i)) && !saturates ? analysis_.constant(*node->input(i)) : std::nullopt;
        if (!constant || survives(*constant, substitute)) continue;
        rewriter_
            .report(*node, "{} rules out {}, but {} can't hold '{}'", who_, type_, substitute, node->input(i)->name)
            .help("keep {} for this model, or export it with smaller numbers there", type_);
        all_fit = false;
      }
    }
    return all_fit;
  }

  bool may_wrap(const Node& node) const {
    if (!has_type(node.output()) || !node.input(0)) return false;
    if (node.is("Cast") || node.is("CastLike")) return !holds_all(type_, analysis_.element(*node.input(0)));
    if (node.is_any_of({"ScatterElements", "ScatterND"})) {
      const auto reduction = node.attributes().get<std::string>("reduction", "none");
      return reduction == "add" || reduction == "mul";
    }
    return has_trait(node, Trait::wraps);
  }

  /// The node in the wider type, with the wrap-around that it had spelled out.
  Operands wrapping(Sketch& s, DataType wide) const {
    Operands inputs;
    for (Value* input : s.inputs())
      inputs.emplace_back(input && s.element(*input) == type_ ? &s.cast(*input, wide) : input);
    const bool casts = s.original.is("Cast") || s.original.is("CastLike");
    Value& exact = casts ? s.cast(s.input(0), wide) : s(s.original.op(), inputs, s.attributes);
    const auto modulus = static_cast<double>(int64_t{1} << bit_width(type_));
    if (is_unsigned(type_)) return {s.cast(s("Mod", {exact, s.like(exact, modulus)}), type_)};
    Value& half = s.like(exact, modulus / 2);
    return {s.cast(s("Sub", {s("Mod", {s("Add", {exact, half}), s.like(exact, modulus)}), half}), type_)};
  }

  Retyping plan(DataType substitute) const {
    Retyping retyping(rewriter_, type_, substitute, chosen_nodes());
    retyping.include_interface();
    return retyping;
  }

  bool retype(DataType substitute) {
    const bool widens_integers = is_integer(type_) && holds_all(substitute, type_);
    if (widens_integers && report_blockers(substitute)) return true;
    if (plan(substitute).empty()) return false;
    std::vector<std::pair<Node*, Lowered>> wraps;
    for (Node* node : widens_integers ? chosen_nodes() : std::vector<Node*>{}) {
      if (!may_wrap(*node)) continue;
      const auto drawn = redraw(*node, analysis_, [&](Sketch& s) { return wrapping(s, substitute); });
      if (!drawn) {
        rewriter_.report(*node, "{} rules out {}, but this node wraps around in it", who_, type_)
            .help("{}", drawn.error());
        return true;
      }
      wraps.emplace_back(node, *drawn);
    }
    const Graph& graph = rewriter_.model.graph();
    Strings interface;
    for (const auto values : {graph.inputs(), graph.outputs()}) {
      for (const Value* value : values) {
        if (has_type(value) && !value->initializer()) interface.push_back(value->name);
      }
    }
    Report report = rewriter_.report(rewriter_.model, "{} rules out {}, so it becomes {}{}", who_, type_, substitute,
                                     interface.empty() ? "" : ", also in " + quoted_list(interface));
    fix_by_retyping(report, plan(substitute).nodes(), substitute, rewriter_, [&] {
      for (const auto& [node, parts] : wraps) {
        parts.replace(*node, rewriter_);
        rewriter_.begin_next_edit();
      }
      analysis_.refresh(rewriter_.model);
      plan(substitute).apply();
    });
    return true;
  }

  /// Where the type is part of what the op means, as in quantization, a wider one would compute something else.
  bool report_blockers(DataType substitute) {
    bool found = false;
    for (const Node* node : chosen_nodes()) {
      const Schema* schema = find_schema(*node);
      const auto is_fixed = [&](const Parameter* formal, const Value* value) {
        return has_type(value) && (!formal || !formal->allows(substitute) || has_trait(*node, Trait::quantized));
      };
      bool blocks = false;
      for (size_t i = 0; i < std::max(node->inputs().size(), node->outputs().size()); ++i) {
        blocks |= is_fixed(schema ? schema->input(i) : nullptr, node->input(i));
        blocks |= is_fixed(schema ? schema->output(i) : nullptr, node->output(i));
      }
      if (blocks) report_node(*node);
      found |= blocks;
    }
    return found;
  }

  void report_node(const Node& node) {
    rewriter_.report(node, "{} rules out {}, and this {} can't do without it", who_, type_, node.op())
        .help("export the model with another type there");
  }

  void report_rest() {
    const auto has = [&](const Value* value) { return has_type(value); };
    std::vector<Node*> rest = nodes_within(rewriter_.model.graph());
    std::erase_if(rest, [&](const Node* node) {
      return std::ranges::none_of(node->inputs(), has) && std::ranges::none_of(node->outputs(), has);
    });
    // The Casts around a node are there because of it.
    const auto is_cast = [](const Node* node) { return node->is("Cast"); };
    if (!std::ranges::all_of(rest, is_cast)) std::erase_if(rest, is_cast);
    for (const Node* node : rest) report_node(*node);
  }

  Rewriter& rewriter_;
  Analysis& analysis_;
  DataType type_;
  std::string who_;
};

void remove_types(Model& model, Rewriter& rewriter) {
  for (const DataType type : rewriter.target.lacked_types()) {
    rewriter.analysis.refresh(model);
    Removal(rewriter, type, *rewriter.target.who_lacks(type)).run();
  }
}

}  // namespace

extern const Rule unwanted_type{
    .name = "unwanted-type",
    .summary = "--without or the target rules out an element type that the model uses.",
    .symptom =
        "Unsupported ONNX data type: UINT8 (2)\n"
        "int64 is not supported\n"
        "Your ONNX model has been generated with INT64 weights, while TensorRT does not natively support INT64",
    .remedy =
        "Use int32 for other integers and float32 for other floats, in the model's inputs and outputs too. Narrow "
        "integers still wrap around. Shapes and the other operands that the standard fixes as int64 stay so.",
    .phase = Phase::conversions,
    .meaning = Meaning::converted,
    .wanted = [](const Conversions& conversions) { return !conversions.target().lacked_types().empty(); },
    .on_model = remove_types};

}  // namespace onnxfix
