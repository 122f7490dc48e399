// The reader has bound each use to the latest definition before it, so only the labels are wrong.

#include "base/flat_map.h"
#include "renaming.h"

namespace onnxfix {
namespace {

using Values = std::vector<Value*>;

/// Callers feed it by its name.
bool is_fed(const Value* value) {
  return value->is_input() && value->graph().is_main() && (!value->initializer() || value->is_overridable());
}

void merge(Value& repeat, Value& kept) {
  repeat.replace_uses_with(kept);
  repeat.hand_over_to(kept);
  repeat.set_initializer(nullptr);
}

void merge_inputs(const Values& inputs, Rewriter& rewriter) {
  Value& last = *inputs.back();  // It has the initializer, if there is one.
  const auto declared = [](const Value* input) { return input->annotation.value_or(Annotation{}).type; };
  const bool alike =
      std::ranges::all_of(inputs, [&](const Value* input) { return declared(input) == declared(&last); });
  Report report = rewriter.report(last, "the input '{}' is listed {} times{}", last.name, inputs.size(),
                                  alike ? "" : ", with different types; its readers get the last");
  report.safety(alike ? Safety::safe : Safety::unsafe).fix([&] {
    if (!alike) {
      for (const auto kind : {PortChange::Kind::type, PortChange::Kind::shape}) rewriter.change_input(last.name, kind);
    }
    Values listed(std::from_range, last.graph().inputs());
    // It keeps the place of the first.
    bool seen = false;
    std::erase_if(listed, [&](const Value* input) { return input->name == last.name && std::exchange(seen, true); });
    std::ranges::replace(listed, inputs.front(), &last);
    for (Value* repeat : std::span(inputs).first(inputs.size() - 1)) merge(*repeat, last);
    last.graph().set_inputs(listed);
  });
}

void merge_initializers(const Values& weights, Rewriter& rewriter) {
  Value& first = *weights.front();  // It is the input, if there is one.
  const LiteralRef last = weights.back()->initializer();
  const auto is_alike = [&](const Value* weight) { return same_content(*weight->initializer(), *last); };
  const bool alike = std::ranges::all_of(weights, is_alike);
  Report report = rewriter.report(first, "there are {} {}initializers named '{}'", weights.size(),
                                  alike ? "" : "different ", first.name);
  if (!alike) report.unsafe().help("onnxruntime takes the last");
  report.fix([&] {
    for (Value* weight : weights) {
      if (!is_alike(weight)) rewriter.supply(*weight);
      if (weight == &first) continue;
      if (!first.annotation) first.annotation = weight->annotation;
      merge(*weight, first);
    }
    first.set_initializer(last);
  });
}

void rename_repeats(const Values& values, Rewriter& rewriter) {
  Value& last = *values.back();
  Value* keeper = is_fed(values.front()) ? values.front() : &last;
  const bool renames_output = keeper != &last && std::ranges::any_of(last.uses(), [&](const Use& use) {
                                return use.node == &last.graph().sink();
                              });
  Report report = rewriter.report(last, "'{}' is defined {} times", last.name, values.size());
  if (renames_output) report.unsafe().help("it is both an input and an output, so one needs a new name");
  report.fix([&] {
    for (Value* value : values) {
      if (value != keeper) rename_apart(*value, rewriter, value == &last);
    }
    if (renames_output) rewriter.change_output(keeper->name, PortChange::Kind::renamed, last.name);
  });
}

void separate_names(Graph& graph, Rewriter& rewriter) {
  const Values values = defined_values(graph);
  FlatMap<std::string_view, size_t> first_of;
  first_of.reserve(values.size());
  std::map<size_t, Values> repeats;
  for (size_t i = 0; i < values.size(); ++i) {
    const auto [first, is_new] = first_of.try_emplace(values[i]->name, i);
    if (!is_new) repeats.try_emplace(first->second, 1, values[first->second]).first->second.push_back(values[i]);
  }
  for (const auto& [position, group] : repeats) {
    Values inputs;
    Values weights;
    std::ranges::copy_if(group, std::back_inserter(inputs), &Value::is_input);
    std::ranges::copy_if(group, std::back_inserter(weights), [](const Value* value) { return !!value->initializer(); });
    if (inputs.size() > 1 && graph.is_main()) {
      merge_inputs(inputs, rewriter);
    } else if (weights.size() > 1) {
      merge_initializers(weights, rewriter);
    } else {
      rename_repeats(group, rewriter);
    }
  }
}

}  // namespace

extern const Rule duplicate_value_name{
    .name = "duplicate-value-name",
    .summary = "A graph defines one name twice: with in-place ops, or by repeating an input or an initializer.",
    .symptom =
        "Graph must be in single static assignment (SSA) form, however 'x' has been used as output names multiple "
        "times.\n"
        "This is an invalid model. Error: Duplicate definition of name (x).\n"
        "w initializer name is not unique",
    .remedy =
        "Rename, so that each reader gets the latest definition before it and an output the last. Identical repeats "
        "of an input or an initializer are dropped. Choosing between different ones is unsafe.",
    .phase = Phase::names,
    .on_graph = separate_names};

}  // namespace onnxfix
