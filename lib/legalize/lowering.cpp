#include "legalize/lowering.h"

#include <map>
#include <ranges>

#include "ir/cast.h"
#include "legalize/difference_guard.h"
#include "legalize/forms.h"
#include "legalize/restate.h"
#include "legalize/sketch.h"
#include "legalize/standard_body.h"
#include "rewrite/inlining.h"
#include "schema/schema.h"

namespace onnxfix {

// One line for each file of lowerings.
// clang-format off
#define ONNXFIX_LOWERING_FAMILIES(FAMILY) \
  FAMILY(convolution) \
  FAMILY(einsum) \
  FAMILY(elementary) \
  FAMILY(experimental) \
  FAMILY(integer_products) \
  FAMILY(logic) \
  FAMILY(microsoft_attention) \
  FAMILY(microsoft_fusions) \
  FAMILY(microsoft_quantization) \
  FAMILY(ml_linear) \
  FAMILY(recurrent) \
  FAMILY(reductions) \
  FAMILY(sound_bodies) \
  FAMILY(standard_arithmetic) \
  FAMILY(standard_indexing) \
  FAMILY(standard_layers) \
  FAMILY(standard_sampling) \
  FAMILY(standard_signal)
// clang-format on

#define ONNXFIX_DECLARE(family) Lowerings family##_lowerings();
ONNXFIX_LOWERING_FAMILIES(ONNXFIX_DECLARE)

namespace {

using Draw = Operands (*)(Sketch&);

Operands cast_like(Sketch& s) {
  const DataType type = s.element(s.input(1));
  const bool saturate = s.attributes.flag("saturate", true);
  if (const LiteralRef& literal = s.input(0).initializer()) return {s.constant(cast(literal->load(), type, saturate))};
  if (s.attributes.size() == 0) return {s.cast(s.input(0), type)};
  Attributes attributes = s.attributes;
  attributes.set({"to", static_cast<int64_t>(type)});
  return {s("Cast", {s.input(0)}, attributes)};
}

Operands body_as_it_is(Sketch& s) { return standard_body(s, s.inputs()); }

Draw find_lowering(const OpName& op) {
  static const auto table = [] {
    Lowerings all{{"CastLike", cast_like}};
#define ONNXFIX_APPEND(family) all.append_range(family##_lowerings());
    ONNXFIX_LOWERING_FAMILIES(ONNXFIX_APPEND)
    std::map<std::string_view, Draw> by_op;
    for (const Lowering& lowering : all) by_op.emplace(lowering.op, lowering.draw);
    return by_op;
  }();
  if (const auto found = table.find(format_as(op)); found != table.end()) return found->second;
  return has_standard_body(op) ? body_as_it_is : nullptr;
}

/// The model in which a lowering is drawn and checked.
class Draft {
 public:
  Draft(const Opsets& opsets, const DifferenceGuard& guard) : guard_(guard), names_(*model_) {
    model_->ir_version = newest_ir_version();
    model_->opsets = opsets;
  }

  Lowered lower(const Node& node, Analysis& known, const Drawing& drawing) {
    Graph& graph = model_->graph();
    std::vector<Value*> inputs;
    for (const Value* input : node.inputs()) inputs.push_back(stand_in(input, known));
    Sketch sketch({graph, nullptr, "part", names_, analysis_}, node, std::move(inputs));
    const Operands results = drawing(sketch);

    std::vector<size_t> outputs;
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      if (!node.output(i) || node.output(i)->uses().empty()) continue;
      if (i >= results.size() || !results[i].value) throw Unsupported("its output {} has no lowering", i);
      graph.add_output(*results[i].value);
      outputs.push_back(i);
    }
    fit_to_opset(0, sketch.written_for, 0);
    erase_dead(nodes_since(0));
    check();
    // A constant input goes back to being the node's own input.
    for (const auto& [constant, input] : constants_) constant->replace_uses_with(*input);
    return {model_, std::move(outputs)};
  }

 private:
  Value* stand_in(const Value* input, Analysis& known) {
    Graph& graph = model_->graph();
    Value& value = graph.new_value(input ? input->name : "");
    graph.add_input(value);
    if (!input) return nullptr;
    const Facts& facts = known.facts(*input);
    value.annotation = {facts.type};
    if (!facts.constant) return &value;
    return constants_.emplace_back(&graph.add_initializer(input->name, facts.constant), &value).first;
  }

  /// In the order in which they were made, which is one in which they can run.
  std::vector<Node*> nodes_since(size_t first_id) const {
    std::vector<Node*> nodes;
    for (Node& node : model_->graph().nodes()) {
      if (node.id() >= first_id) nodes.push_back(&node);
    }
    return nodes;
  }

  static void erase_dead(const std::vector<Node*>& nodes) {
    const auto is_unused = [](const Value* value) { return !value || value->uses().empty(); };
    for (Node* node : nodes | std::views::reverse) {
      if (std::ranges::all_of(node->outputs(), is_unused)) node->erase();
    }
  }

  /// Redraws those of the new nodes that the opset lacks or spells otherwise. Each is done with before the next,
  /// which may need to know what comes out of it.
  void fit_to_opset(size_t first_id, std::optional<int64_t> written_for, int depth) {
    constexpr int max_depth = 12;
    if (depth == max_depth) throw Unsupported("its parts need each other at opset {}", *model_->opset());
    const std::vector<Node*> nodes = nodes_since(first_id);
    erase_dead(nodes);
    for (Node* node : nodes) {
      if (node->is_erased()) continue;
      const size_t first_part = model_->node_ids();
      Sketch sketch({model_->graph(), node, "part", names_, analysis_}, *node, {std::from_range, node->inputs()});
      const auto results = redraw(sketch, written_for).or_else([&] { return guard_.way_around(sketch); });
      if (!results) continue;
      for (const auto& [output, result] : std::views::zip(node->outputs(), *results)) {
        if (output && result.value) output->replace_uses_with(*result.value);
      }
      node->erase();
      fit_to_opset(first_part, sketch.written_for, depth + 1);
    }
  }

  /// Nothing if the node can stay. This also tidies what the standard's bodies are full of.
  std::optional<Operands> redraw(Sketch& s, std::optional<int64_t> written_for) {
    const Node& node = s.original;
    analysis_.refresh(node);
    if (node.is("CastLike") && is_known(analysis_.element(s.input(1)))) return cast_like(s);
    if (!canonical_domain(node.op().domain).empty()) {
      return node.opset() ? std::nullopt : std::optional(draw_lowering(s));
    }
    const int64_t from = written_opset(node, written_for.value_or(s.opset()));
    const bool fits = is_in_force(find_schema(node)) && keeps_form(node, from, s.opset()) && !analysis_.conflict(node);
    if (fits && !node.is("Constant")) return std::nullopt;
    try {
      Restated restated = restate(s, from, s.opset());
      if (!restated.changed) return std::nullopt;
      return std::move(restated.outputs);
    } catch (const Unsupported& refusal) {
      throw Unsupported("it takes a {}, but {}", node.op(), refusal.what());
    }
  }

  void check() {
    analysis_.refresh(*model_);
    for (const Node& node : model_->graph().nodes()) {
      const Schema* schema = find_schema(node);
      if (!schema || !schema->standard || schema->deprecated)
        throw Unsupported("it takes {}, which opset {} lacks", node.op(), *model_->opset());
      if (const auto& conflict = analysis_.conflict(node))
        throw Unsupported("it takes a {} that is invalid at opset {}: {}", node.op(), *model_->opset(), *conflict);
    }
  }

  const DifferenceGuard& guard_;
  std::shared_ptr<Model> model_ = std::make_shared<Model>();
  FreshNames names_;
  Analysis analysis_;
  std::vector<std::pair<Value*, Value*>> constants_;
};

}  // namespace

Operands Lowered::draw(const Node& node, Emitter& emit) const {
  const Operands results = inline_graph(graph(), node.inputs(), nullptr, emit);
  Operands replacements(node.outputs().size(), nullptr);
  for (const auto& [index, result] : std::views::zip(outputs_, results)) replacements[index] = result;
  return replacements;
}

void Lowered::replace(Node& node, Rewriter& rewriter) const {
  for (const Value* output : node.outputs()) {
    if (output && follows_onnxruntime) rewriter.supply(*output);
  }
  Emitter emit = rewriter.before(node);
  rewriter.replace(node, draw(node, emit));
}

bool has_lowering(const OpName& op) { return find_lowering(op) != nullptr; }

Operands draw_lowering(Sketch& s) {
  const Draw lowering = find_lowering(s.original.op());
  if (!lowering) s.decline("onnxfix can't write {} in other ops", s.original.op());
  // Lowerings count on Max, Min and Sum to broadcast.
  s.written_for = std::max<int64_t>(s.opset(), 8);
  return lowering(s);
}

std::expected<Lowered, std::string> draft(const Node& node, Analysis& analysis, const Opsets& opsets,
                                          const Drawing& drawing, OnDifference on_difference) {
  if (node.attributes().has_references()) return std::unexpected("its attributes vary with each call of the function");
  try {
    const DifferenceGuard guard(node, analysis, on_difference);
    return guard.keeping_readings(drawing,
                                  [&](const Drawing& way) { return Draft(opsets, guard).lower(node, analysis, way); });
  } catch (const Unsupported& error) {
    return std::unexpected(error.what());
  } catch (const Invalid& error) {
    return std::unexpected(error.what());
  }
}

std::expected<Lowered, std::string> lower(const Node& node, Analysis& analysis, std::optional<int64_t> opset) {
  return redraw(node, analysis, draw_lowering, opset);
}

std::expected<Lowered, std::string> redraw(const Node& node, Analysis& analysis, const Drawing& drawing,
                                           std::optional<int64_t> opset, OnDifference on_difference) {
  if (!opset) opset = node.graph().opset();
  if (!opset) return std::unexpected("the default domain is not imported");
  Opsets opsets{{{"", *opset}}};
  if (const auto ml = node.graph().opset("ai.onnx.ml")) opsets.set("ai.onnx.ml", *ml);
  return draft(node, analysis, opsets, drawing, on_difference);
}

}  // namespace onnxfix
