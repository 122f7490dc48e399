#include "runtime/sample.h"

#include <ranges>
#include <unordered_set>

#include "exec/executor.h"
#include "ir/clone.h"
#include "rewrite/extract.h"

namespace onnxfix {
namespace {

/// A runtime's trouble with the file's header is looked into apart, so a piece has as plain a one as it can.
void drop_what_a_piece_doesnt_need(Model& piece) {
  std::unordered_set<std::string> domains{""};
  for (const Graph* graph : all_graphs(piece)) {
    for (const Node& node : graph->nodes()) domains.emplace(canonical_domain(node.op().domain));
  }
  std::erase_if(piece.opsets.imports, [&](const OpsetImport& entry) {
    return !domains.contains(std::string(canonical_domain(entry.domain)));
  });
  for (const Node& node : piece.graph().nodes()) {
    for (Value* output : node.outputs()) {
      if (output) output->annotation.reset();
    }
  }
  rewrite_literals(piece, [](const Literal& literal, const std::string&) {
    constexpr size_t largest_embedded = size_t{256} << 20;
    return literal.external && literal.stored_size() <= largest_embedded ? Literal::of(literal.load()) : nullptr;
  });
}

}  // namespace

Sample::Sample(std::unique_ptr<Model> model, TestInputs given) : inputs(std::move(given)), model_(std::move(model)) {
  Executor executor;
  executor.on_value = [&](const Value& value, const Datum& datum) {
    if (&value.graph() == &model_->graph() && datum.is_tensor()) data_.insert_or_assign(&value, datum.tensor());
  };
  try {
    outputs = executor.run(model_->graph(), inputs.feed);
  } catch (const LimitExceeded&) {
    throw;
  } catch (const Error&) {
    outputs.clear();
  }
}

const Tensor* Sample::data(const Value& value) const {
  const auto found = data_.find(&value);
  return found == data_.end() ? nullptr : &found->second;
}

/// A quantized runtime looks for the DequantizeLinear, so that is never taken for folded.
bool Sample::is_small_constant(const Value& value) const {
  return analysis_->facts(value).constant && !(value.producer() && has_trait(*value.producer(), Trait::quantized));
}

std::vector<const Node*> Sample::working_nodes() const {
  std::vector<const Node*> nodes;
  for (const Node& node : model_->graph().nodes()) {
    const auto varies = [&](const Value* output) {
      return output && !output->uses().empty() && !is_small_constant(*output);
    };
    if (std::ranges::any_of(node.outputs(), varies)) nodes.push_back(&node);
  }
  return nodes;
}

std::optional<Sample> Sample::cut(std::span<const Node* const> nodes, std::span<const Value* const> results) const {
  const std::unordered_set<const Node*> within(std::from_range, nodes);
  std::vector<const Value*> borders;
  for (const Node* node : nodes) {
    for (const Value* value : dependencies(*node)) {
      const bool comes_from_outside = value->producer() && !value->is_stored() && !within.contains(value->producer());
      if (comes_from_outside && !std::ranges::contains(borders, value)) borders.push_back(value);
    }
  }
  if (!std::ranges::all_of(borders, [&](const Value* value) { return data(*value); })) return std::nullopt;

  std::unique_ptr<Model> piece = extract(*model_, borders, results);
  Graph& graph = piece->graph();
  TestInputs fed{.description = inputs.description};
  std::vector<Value*> listed;
  for (Value* input : graph.inputs()) {
    if (input->uses().empty()) continue;
    const Value& whole = model_->value(input->id());
    const bool is_constant = whole.producer() && is_small_constant(whole);
    if (whole.producer()) input->annotation = {type_of(*data(whole))};
    if (is_constant) input->set_initializer(Literal::of(*data(whole)));
    // Before IR 4, initializers are listed as inputs.
    if (!is_constant || piece->ir_version < 4) listed.push_back(input);
    if (inputs.feed.contains(input->name)) fed.feed[input->name] = inputs.feed.at(input->name);
    if (whole.producer() && !is_constant) fed.feed[input->name] = *data(whole);
  }
  graph.set_inputs(listed);
  for (const auto [index, result] : std::views::enumerate(results)) {
    Type& declared = graph.output_annotation(index).type;
    if (data(*result) && !declared.dims)
      declared = Type::tensor(data(*result)->type(), Dims(data(*result)->shape().size()));
  }
  drop_what_a_piece_doesnt_need(*piece);
  return Sample(std::move(piece), std::move(fed));
}

std::optional<Sample> Sample::cut(const Node& node) const {
  std::vector<const Value*> results;
  std::ranges::copy_if(node.outputs(), std::back_inserter(results),
                       [](const Value* output) { return output && !output->uses().empty(); });
  return cut(std::array{&node}, results);
}

Sample Sample::respelled(size_t node_id, const Lowered& lowered) const {
  std::unique_ptr<Model> copy = clone(*model_);
  Node& node = copy->node(node_id);
  Analysis analysis;
  FreshNames names(*copy);
  Emitter emit(copy->graph(), &node, "part", names, analysis);
  for (const auto [output, result] : std::views::zip(node.outputs(), lowered.draw(node, emit))) {
    if (output && result.value) output->replace_uses_with(*result.value);
  }
  node.erase();
  return {std::move(copy), inputs};
}

std::vector<Sample> samples_of(const Model& model, const InputOptions& options, size_t rounds) {
  std::vector<Sample> samples;
  std::vector<Sample> failed;
  Analysis analysis;
  try_test_inputs(model.graph(), analysis, options, rounds, [&](const TestInputs& inputs) {
    Sample sample(clone(model), inputs);
    const bool has_run = !sample.outputs.empty();
    if (has_run) {
      samples.push_back(std::move(sample));
    } else if (failed.empty()) {
      failed.push_back(std::move(sample));
    }
    return has_run;
  });
  // Other values at the same sizes tell little more about a runtime.
  if (samples.size() == 2 && samples[0].inputs.description == samples[1].inputs.description) samples.pop_back();
  return samples.empty() ? std::move(failed) : std::move(samples);
}

}  // namespace onnxfix
