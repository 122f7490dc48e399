#include "retype/retyping.h"

#include <cmath>
#include <limits>

#include "ir/cast.h"
#include "ir/magnitude.h"

namespace onnxfix {
namespace {

using enum DataType;

Tensor saturated(const Tensor& tensor, DataType type) {
  if (!is_integer(type) || !is_integer(tensor.type()) || bit_width(type) == 64) return cast(tensor, type);
  const int64_t highest = (int64_t{1} << (bit_width(type) - (is_unsigned(type) ? 0 : 1))) - 1;
  Ints numbers = tensor.ints();
  for (int64_t& number : numbers) number = std::clamp(number, is_unsigned(type) ? 0 : -highest - 1, highest);
  return cast(Tensor::of(tensor.shape(), numbers), type);
}

/// With the attributes that choose an output's type changed.
Attributes retyped_attributes(const Node& node, const Schema& schema, DataType from, DataType to) {
  Attributes attributes = node.attributes();
  for (const char* name : {"dtype", "output_dtype", "output_datatype"}) {
    const AttributeSpec* spec = schema.attribute(name);
    const auto fallback = spec ? value_as<int64_t>(spec->fallback) : std::nullopt;
    if (spec && attributes.get<int64_t>(name, fallback.value_or(0)) == std::to_underlying(from)) {
      attributes.set({name, int64_t{std::to_underlying(to)}});
    }
  }
  if (node.is("ConstantOfShape")) {
    const Tensor value = attributes.get<LiteralRef>("value", Literal::of(Tensor(float32, {1})))->load();
    if (value.type() == from) attributes.set({"value", Literal::of(saturated(value, to))});
  }
  return attributes;
}

void annotate(Annotation& annotation, DataType element) {
  if (annotation.type.is_tensor()) annotation.type.element = element;
}

Value& emit_cast(Emitter emit, Value& value, DataType type) {
  return emit("Cast", {value}, {{"to", int64_t{std::to_underlying(type)}}});
}

}  // namespace

Retyping::Retyping(Rewriter& rewriter, DataType from, DataType to, std::span<Node* const> chosen)
    : rewriter_(rewriter), from_(from), to_(to), chosen_(std::from_range, chosen) {
  std::vector<Move> sources;
  for (Node* node : chosen) {
    std::optional<Move> move = node->subgraphs().empty() ? plan_node(*node) : plan_control_flow(*node);
    if (move && move->reads.empty())
      sources.push_back(*std::move(move));
    else if (move)
      accept(*std::move(move));
  }
  // What makes the type out of nothing moves only for a reader that does.
  for (Move& source : sources) {
    const auto follows = [&](const Use& use) {
      return is_wanted(use) || (use.node->is("Cast") && chosen_.contains(use.node));
    };
    const auto is_followed = [&](const Value* result) { return std::ranges::any_of(result->uses(), follows); };
    if (std::ranges::any_of(source.results, is_followed)) accept(std::move(source));
  }
}

bool Retyping::has_old_type(const Value* value) const {
  return value && rewriter_.analysis.type(*value).is_tensor() && rewriter_.analysis.element(*value) == from_;
}

void Retyping::accept(Move move) {
  for (const Use& use : move.reads) wanted_set_.emplace(use.node, use.index);
  wanted_.append_range(move.reads);
  moved_.append_range(move.results);
  moves_.push_back(std::move(move));
}

/// Infers the node as it would be, and sees which outputs follow.
std::optional<Retyping::Move> Retyping::plan_node(Node& node) const {
  Analysis& analysis = rewriter_.analysis;
  const Schema* schema = find_schema(node);
  if (!schema || node.attributes().has_references() || schema->misfit(node)) return std::nullopt;
  if (node.is("Constant") || node.is("BitCast") || node.is_any_of({"Shape", "Size"})) return std::nullopt;
  if (node.is("Cast")) {
    const Value* source = node.input(0);
    if (!has_old_type(source)) return std::nullopt;
    const bool needs_no_cast = (source->is_stored() && analysis.facts(*source).constant) || is_skippable_cast(*source);
    return needs_no_cast ? std::optional(Move{&node, node.attributes(), {{&node, 0}}, {}}) : std::nullopt;
  }

  Move move{&node, retyped_attributes(node, *schema, from_, to_), {}, {}};
  std::vector<Facts> facts(node.inputs().size());
  std::vector<const Facts*> inputs(facts.size());
  Strings variables;
  for (size_t i = 0; i < facts.size(); ++i) {
    if (!node.input(i)) continue;
    inputs[i] = &(facts[i] = {analysis.type(*node.input(i))});
    if (!facts[i].type.is_tensor() && facts[i].type.has_element(from_)) return std::nullopt;
    if (!has_old_type(node.input(i)) || !schema->input(i)->allows(to_)) continue;
    if (node.is("Pad") && i == 3) continue;  // Its schema allows int32 axes, but its inference rejects them.
    facts[i].type.element = to_;
    move.reads.push_back({&node, i});
    variables.push_back(schema->input(i)->type_variable);
  }
  const Inferred trial = infer_outputs(*schema, move.attributes, inputs, node.outputs().size(), nullptr);
  if (type_misfit(*schema, inputs, trial.types)) return std::nullopt;
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (!node.output(i)) continue;
    const Type& old = analysis.type(*node.output(i));
    const bool bound = std::ranges::contains(variables, schema->output(i)->type_variable);
    if (!trial.types[i].is_complete() || (!old.is_tensor() && old.has_element(from_))) return std::nullopt;
    if (trial.types[i].element == to_ && (old.element == from_ || bound)) move.results.push_back(node.output(i));
  }
  return move.reads.empty() && move.results.empty() ? std::nullopt : std::optional(std::move(move));
}

std::optional<Retyping::Move> Retyping::plan_control_flow(Node& node) const {
  const Schema* schema = find_schema(node);
  const bool known = node.is("If") || node.is("Loop") || node.is("Scan");
  if (!known || !schema || rewriter_.analysis.conflict(node) || !schema->outputs[0].allows(to_)) return std::nullopt;

  // A Loop's count and condition come first, and have their types for good.
  const size_t fixed_inputs = node.is("Loop") ? 2 : 0;
  Move move{&node, node.attributes(), {}, {}};
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (has_old_type(node.input(i)) && schema->input(i)->allows(to_)) move.reads.push_back({&node, i});
  }
  for (Graph* graph : node.subgraphs()) {
    for (size_t i = fixed_inputs; i < graph->inputs().size(); ++i) {
      Value* input = graph->inputs()[i];
      if (has_old_type(input) && !input->initializer()) move.results.push_back(input);
    }
    for (size_t i = fixed_inputs / 2; i < graph->outputs().size(); ++i) {
      if (has_old_type(graph->outputs()[i])) move.reads.push_back({&graph->sink(), i});
    }
  }
  for (Value* output : node.outputs()) {
    if (has_old_type(output)) move.results.push_back(output);
  }
  return move.reads.empty() ? std::nullopt : std::optional(std::move(move));
}

void Retyping::include_interface() {
  Graph& graph = rewriter_.model.graph();
  for (Value* input : required_inputs(graph)) {
    if (!has_old_type(input)) continue;
    moved_.push_back(input);
    retyped_inputs_.push_back(input->name);
  }
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    if (!has_old_type(graph.outputs()[i])) continue;
    retyped_outputs_.push_back(graph.outputs()[i]->name);
    wanted_.push_back({&graph.sink(), i});
    wanted_set_.emplace(&graph.sink(), i);
  }
}

std::vector<Node*> Retyping::nodes() const {
  std::vector<Node*> all;
  for (const Move& move : moves_) all.push_back(move.node);
  return all;
}

bool Retyping::takes_either(const Node& reader) const {
  // A widened integer may hold more than the old type did, and only a Cast back wraps it.
  const bool same_number = (is_float(from_) && is_float(to_)) || holds_all(from_, to_) || chosen_.contains(&reader);
  return reader.is_any_of({"Shape", "Size"}) || (reader.is("Cast") && same_number);
}

/// Whether the value comes from a Cast whose own input can be converted instead.
bool Retyping::is_skippable_cast(const Value& value) const {
  const Node* node = value.producer();
  if (!node || !node->is("Cast") || !node->input(0)) return false;
  return chosen_.contains(node) || holds_all(from_, rewriter_.analysis.element(*node->input(0)));
}

/// The value in the new type. Analysis still has the old types while this runs.
Value& Retyping::converted(Value& value) {
  Value* source = &value;
  std::unordered_set<const Value*> passed;  // In a broken model the Casts may form a cycle.
  while (!converted_.contains(source) && has_old_type(source) && is_skippable_cast(*source) &&
         passed.insert(source).second) {
    source = source->producer()->input(0);
  }
  if (!converted_.contains(source)) {
    const Facts& facts = rewriter_.analysis.facts(*source);
    if (facts.type.element == to_) {
      converted_[source] = source;
    } else if (source->is_stored() && facts.constant) {
      const Tensor old = facts.constant->load();
      converted_[source] = &rewriter_.after(*source).constant(saturated(old, to_));
      if (old.type() != string) old.bytes().evict();
    } else {
      converted_[source] = &emit_cast(rewriter_.after(*source), *source, to_);
    }
  }
  return *(converted_[&value] = converted_[source]);
}

void Retyping::serve(const Use& use) {
  Value& old = *use.node->input(use.index);
  Value* value = converted_.at(&old);
  Graph& graph = use.node->graph();
  if (use.is_graph_output()) annotate(graph.output_annotation(use.index), to_);
  if (use.is_graph_output() && value != &old) {
    value = &rewriter_.at_end(graph)("Identity", {value});
    if (graph.is_main()) std::swap(value->name, old.name);
  }
  use.node->set_input(use.index, value);
  if (value == &old || !old.uses().empty()) return;

  if (old.is_stored()) {
    retire_constant(old, *value);
  } else if (!use.is_graph_output()) {
    old.hand_over_to(*value);
  }
}

/// The converted constant takes over the name.
void Retyping::retire_constant(Value& old, Value& successor) {
  if (rewriter_.outside.pins(old)) return;
  if (successor.initializer() || old.graph().function()) std::swap(successor.name, old.name);
  if (old.initializer() && !old.is_input()) old.set_initializer(nullptr);
}

/// For the readers of a weight that are left when those that move have been served.
void Retyping::serve_through_cast(Value& weight) {
  if (weight.uses().empty()) return;
  Value& stored = *converted_.at(&weight);
  weight.replace_uses_with(emit_cast(rewriter_.after(stored), stored, from_));
  retire_constant(weight, stored);
}

void Retyping::cast_back(Value& value) {
  if (value.annotation) annotate(*value.annotation, to_);
  Value* back = nullptr;
  for (const Use& use : std::vector(std::from_range, value.uses())) {
    if (is_wanted(use)) continue;
    if (takes_either(*use.node)) {
      use.node->set_input(use.index, &value);  // Which makes it part of the fix.
      continue;
    }
    if (!back) back = &emit_cast(rewriter_.after(value), value, from_);
    const bool first_output = use.is_graph_output() && !back->is_output();
    if (first_output && !value.is_input()) std::swap(value.name, back->name);
    use.node->set_input(use.index, back);
  }
  if (back && value.uses().size() == 1 && value.producer() && value.producer()->subgraphs().empty())
    value.hand_over_to(*back);
}

void Retyping::apply() {
  for (const std::string& name : retyped_inputs_) rewriter_.change_input(name, PortChange::Kind::type);
  for (const std::string& name : retyped_outputs_) rewriter_.change_output(name, PortChange::Kind::type);
  for (Value* value : moved_) converted_[value] = value;
  // First, since asking analysis about an edited node would infer it from inputs of both types.
  for (const Use& use : wanted_) converted(*use.node->input(use.index));
  for (Value* weight : weights_) converted(*weight);
  for (Value* value : moved_) cast_back(*value);
  for (const Use& use : wanted_) serve(use);
  for (Value* weight : weights_) serve_through_cast(*weight);

  std::vector<Node*> readers;
  for (Move& move : moves_) move.node->set_attributes(std::move(move.attributes));
  for (const Move& move : moves_) readers.push_back(move.node);
  for (const Value* value : moved_) {
    for (const Use& use : value->uses()) readers.push_back(use.node);
  }
  for (const Move& move : moves_) rewriter_.analysis.refresh(*move.node);
  for (Node* reader : readers) {
    const bool idle = !reader->is_erased() && reader->is("Cast") && reader->output() &&
                      reader->output() != reader->input(0) &&
                      reader->attributes().get<int64_t>("to", 0) == std::to_underlying(to_);
    if (idle) rewriter_.replace(*reader, {reader->input(0)});
  }
}

bool survives(const Tensor& constant, DataType type) {
  if (holds_all(type, constant.type())) return true;
  if (!is_float(type)) return cast(constant, type).doubles() == constant.doubles();
  // In a weight a tiny element is noise. In a short list it may be an epsilon.
  constexpr int64_t longest_list = 16;
  const auto zeros = [](const Tensor& tensor) { return std::ranges::count(tensor.doubles(), 0); };
  if (constant.size() <= longest_list && zeros(cast(constant, type)) != zeros(constant)) return false;
  const double largest = largest_magnitude(constant);
  const double smallest_normal = type == float16 ? 0x1p-14 : type == float64 ? 0 : std::numeric_limits<float>::min();
  return largest == 0 ||
         (largest >= smallest_normal && std::isfinite(cast(Tensor::scalar(largest), type).only_double()));
}

}  // namespace onnxfix
