#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// Nobody defines it, or it is made from the very result that the branch is to give.
bool is_out_of_reach(const Value& value, const Value& result) {
  return !value.is_defined() || (value.producer() && std::ranges::contains(value.producer()->inputs(), &result));
}

void point_at_inner_values(Model& model, Rewriter& rewriter) {
  for (Graph* branch : all_graphs(model)) {
    if (!branch->owner() || !branch->owner()->is("If")) continue;
    std::unordered_map<std::string_view, Value*> inner;
    for (size_t i = 0; i < branch->outputs().size(); ++i) {
      const Value& stale = *branch->outputs()[i];
      const Value* result = branch->owner()->output(i);
      if (!result || &stale.graph() == branch || !is_out_of_reach(stale, *result)) continue;
      if (inner.empty()) {
        for (Value* value : defined_values(*branch)) inner[value->name] = value;
      }
      const auto meant = inner.find(result->name);
      if (meant == inner.end()) continue;
      rewriter
          .report(Use{&branch->sink(), i}, "the branch returns '{}', but its own value is now named '{}'", stale.name,
                  result->name)
          .fix([&] {
            branch->set_output(i, *meant->second);
            // The declared type is as stale as the name.
            branch->output_annotation(i).type = meant->second->annotation.value_or(Annotation{}).type;
          });
    }
  }
}

}  // namespace

extern const Rule stale_branch_output{
    .name = "stale-branch-output",
    .summary =
        "A branch's value was renamed along with the If's result, but the branch still returns the old name. The "
        "float16 converter does this to merged decoders (Whisper, Florence-2).",
    .symptom =
        "Subgraph output (logits) is an outer scope value being returned directly. Please update the model to add an "
        "Identity node between the outer scope value and the subgraph output.",
    .remedy = "Return the inner value that is named like the If's result. The message's advice would make a cycle.",
    .phase = Phase::names,
    .meaning = Meaning::supplied,
    .on_model = point_at_inner_values};

}  // namespace onnxfix
