#include <ranges>

#include "io/encode.h"
#include "io/fields.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// Each function as the file would hold it.
Strings encoded_functions(const Model& model) {
  return wire::Message(Bytes(encode_model(model).flatten())).strings(field::model::functions);
}

void erase_repeat(const Function& repeat, const Function& kept, Model& model) {
  for (const auto [ours, theirs] : std::views::zip(graphs_within(*repeat.body), graphs_within(*kept.body))) {
    for (const auto [value, twin] : std::views::zip(defined_values(*ours), defined_values(*theirs))) {
      value->hand_over_to(*twin);
    }
  }
  model.erase_function(repeat);
}

void merge_functions(Model& model, Rewriter& rewriter) {
  const std::vector<Function*> functions = model.functions();
  std::map<std::pair<std::string, std::string>, size_t> first_of;
  Strings encoded;
  for (size_t i = 0; i < functions.size(); ++i) {
    const Function& function = *functions[i];
    const auto [first, is_new] = first_of.try_emplace({format_as(function.name), function.name.overload}, i);
    if (is_new || function.name != functions[first->second]->name) continue;
    if (encoded.empty()) encoded = encoded_functions(model);
    const Function& kept = *functions[first->second];
    if (encoded[i] == encoded[first->second]) {
      rewriter.report(*function.body, "the function is defined twice").fix([&] {
        erase_repeat(function, kept, model);
      });
    } else {
      rewriter.report(*function.body, "two different functions have this name")
          .help("the file doesn't say which a call means; rename one, as when merging models with a prefix");
    }
  }
}

}  // namespace

extern const Rule duplicate_function{
    .name = "duplicate-function",
    .summary = "Two local functions have the same name, as after merging models.",
    .symptom = "Model contains multiple local functions with the same implementation id 'lib::F'.",
    .remedy = "Drop a repeat that is identical. Different ones can't be told apart.",
    .phase = Phase::header,
    .on_model = merge_functions};

}  // namespace onnxfix
