#include <array>

#include "analysis/dim_names.h"
#include "base/text.h"
#include "fresh_dims.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void split(const std::string& symbol, Model& model, Rewriter& rewriter) {
  FreshDims names(model);
  for (const bool inputs : {true, false}) {
    for (const Claim& claim : claims_of(model)) {
      if ((claim.role == Claim::Role::model_input) != inputs || !claim.declared.dims) continue;
      Dims& dims = *claim.declared.dims;
      for (size_t axis = 0; axis < dims.size(); ++axis) {
        if (dims[axis].symbol != symbol) continue;
        rewriter.change_port(claim, PortChange::Kind::shape);
        assign(dims[axis], inputs ? names.fresh(claim.value, axis)
                                  : known_dim(rewriter.analysis.type(claim.value), axis, dims.size()));
      }
    }
    rewriter.analysis.refresh(model);
  }
}

void split_placeholders(Model& model, Rewriter& rewriter) {
  std::map<std::string, Strings> places;
  for (const Value* input : required_inputs(model.graph())) {
    const Dims dims = input->annotation.value_or(Annotation{}).type.dims.value_or(Dims{});
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (is_placeholder_name(dims[axis].symbol))
        places[dims[axis].symbol].push_back(fmt::format("{}[{}]", input->name, axis));
    }
  }
  for (const auto& [symbol, axes] : places) {
    if (axes.size() < 2) continue;
    rewriter.report(model.graph(), "the dim name '{}' declares that {} are equal", symbol, quoted_list(axes)).fix([&] {
      split(symbol, model, rewriter);
    });
  }
}

}  // namespace

extern const Rule placeholder_dim_name{
    .name = "placeholder-dim-name",
    .summary =
        "Several dims of the inputs share a name that only means \"unknown\", such as None or ?. Runtimes take dims "
        "of one name to be equal.",
    .symptom =
        "Shape mismatch attempting to re-use buffer. {1,4} != {3,4}. Validate usage of dim_value (values should be > "
        "0) and dim_param (all values with the same string should equate to the same size) in shapes in the model.",
    .remedy = "Give each a name of its own. Unsafe, since the sizes may really have to be equal.",
    .phase = Phase::annotations,
    .severity = Severity::warning,
    .safety = Safety::unsafe,
    .on_model = split_placeholders};

}  // namespace onnxfix
