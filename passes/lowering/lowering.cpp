#include "passes/lowering/lowering.h"

#include <map>
#include <ranges>

#include "exec/kernel_table.h"
#include "ir/cast.h"
#include "passes/lowering/inlining.h"
#include "passes/lowering/sketch.h"
#include "schema/function_body.h"

namespace onnxfix {

// One line for each file of lowerings.
#define ONNXFIX_LOWERING_FAMILIES(FAMILY) FAMILY(experimental)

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

/// Without a kernel of its own, the executor would run the same body, and verification would prove nothing.
bool has_checkable_body(const Schema& schema) {
  return schema.standard && has_function_body(schema) && find_kernel(schema.op, schema.since);
}

/// The op's meaning at the node's opset, or its first one if it is used before it existed.
const Schema* standard_schema(const Node& node) {
  const Schema* first = nullptr;
  for (const Schema& schema : schema_versions(node.op())) {
    if (schema.standard && (!first || schema.since <= node.opset().value_or(0))) first = &schema;
  }
  return first;
}

Operands standard_body(Sketch& s) {
  const Schema& schema = *standard_schema(s.original);
  std::vector<Type> types;
  for (const Value* input : s.inputs()) types.push_back(input ? s.analysis().type(*input) : Type{});
  const auto model = function_body(schema, s.opset(), s.original, s.attributes, types);
  if (!model) s.decline("the standard gives no definition for this form of it");
  const Function& function = *model->functions().front();

  // The one change of meaning that the form of a body's node doesn't give away.
  const bool crosses_13 = (function.opsets.find("") >= 13) != (s.opset() >= 13);
  for (const Node& node : function.body->nodes()) {
    if (crosses_13 && (node.is("Softmax") || node.is("LogSoftmax")))
      s.decline("its definition needs the {} of opset 13", node.op());
  }
  const Attributes arguments = function.arguments(s.attributes);
  return inline_graph(*function.body, s.inputs(), &arguments, s);
}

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
  return std::ranges::any_of(schema_versions(op), has_checkable_body) ? standard_body : nullptr;
}

/// The model in which a lowering is drawn and checked.
class Draft {
 public:
  explicit Draft(int64_t opset) : names_(*model_) {
    model_->ir_version = newest_ir_version();
    model_->opsets.set("", opset);
  }

  Lowered lower(const Node& node, Analysis& known) {
    Graph& graph = model_->graph();
    std::vector<Value*> inputs;
    for (const Value* input : node.inputs()) inputs.push_back(stand_in(input, known));
    const Operands results = draw(node, std::move(inputs), nullptr);

    std::vector<size_t> outputs;
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      if (!node.output(i) || node.output(i)->uses().empty()) continue;
      if (i >= results.size() || !results[i].value) throw Unsupported("its output {} has no lowering", i);
      graph.add_output(*results[i].value);
      outputs.push_back(i);
    }
    constexpr int max_depth = 8;
    for (int depth = 0; erase_dead_nodes(), lower_further(node.op()); ++depth) {
      if (depth == max_depth) throw Unsupported("its parts need each other at opset {}", *model_->opset());
    }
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

  Operands draw(const Node& node, std::vector<Value*> inputs, Node* position) {
    const Draw lowering = find_lowering(node.op());
    if (!lowering) throw Unsupported("onnxfix can't write {} in other ops", node.op());
    Sketch sketch({model_->graph(), position, "part", names_, analysis_}, node, std::move(inputs));
    return lowering(sketch);
  }

  /// Lowers the ops that the opset lacks, and tidies what the standard's bodies are full of. False if there are none.
  bool lower_further(const OpName& lowered) {
    bool changed = false;
    for (Node& node : model_->graph().nodes()) {
      analysis_.refresh(node);
      const Schema* schema = find_schema(node);
      const bool exists = schema && schema->standard && !schema->deprecated;
      Operands results;
      if (node.is("Constant")) {
        results = {model_->graph().add_initializer(names_("constant"), analysis_.facts(*node.output()).constant)};
      } else if (exists ? node.is("CastLike") && is_known(analysis_.element(*node.input(1)))
                        : node.op() != lowered && has_lowering(node.op())) {
        results = draw(node, {std::from_range, node.inputs()}, &node);
      } else {
        continue;
      }
      for (const auto& [output, result] : std::views::zip(node.outputs(), results)) {
        if (output && result.value) output->replace_uses_with(*result.value);
      }
      node.erase();
      changed = true;
    }
    return changed;
  }

  void erase_dead_nodes() {
    std::vector<Node*> nodes;
    for (Node& node : model_->graph().nodes()) nodes.push_back(&node);
    const auto is_unused = [](const Value* value) { return !value || value->uses().empty(); };
    for (Node* node : nodes | std::views::reverse) {
      if (std::ranges::all_of(node->outputs(), is_unused)) node->erase();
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

  std::shared_ptr<Model> model_ = std::make_shared<Model>();
  FreshNames names_;
  Analysis analysis_;
  std::vector<std::pair<Value*, Value*>> constants_;
};

}  // namespace

void Lowered::replace(Node& node, Rewriter& rewriter) const {
  Emitter emit = rewriter.before(node);
  const Operands results = inline_graph(graph(), node.inputs(), nullptr, emit);
  Operands replacements(node.outputs().size(), nullptr);
  for (const auto& [index, result] : std::views::zip(outputs_, results)) replacements[index] = result;
  rewriter.replace(node, replacements);
}

bool has_lowering(const OpName& op) { return find_lowering(op) != nullptr; }

std::expected<Lowered, std::string> lower(const Node& node, Analysis& analysis, std::optional<int64_t> opset) {
  if (node.attributes().has_references()) return std::unexpected("its attributes vary with each call of the function");
  if (!opset) opset = node.graph().opset();
  if (!opset) return std::unexpected("the default domain is not imported");
  try {
    return Draft(*opset).lower(node, analysis);
  } catch (const Unsupported& error) {
    return std::unexpected(error.what());
  } catch (const Invalid& error) {
    return std::unexpected(error.what());
  }
}

}  // namespace onnxfix
