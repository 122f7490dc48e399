#include "base/text.h"
#include "rewrite/rewriter.h"
#include "schema/ir_version.h"

namespace onnxfix {
namespace {

void unlist(Model& model, Rewriter& rewriter) {
  Strings listed;
  for (const Value* input : model.graph().inputs()) {
    if (input->is_overridable()) listed.push_back(input->name);
  }
  if (listed.empty()) return;
  rewriter
      .report(model.graph(), "callers can override {}, so no runtime treats {} as constant", quoted_list(listed, 3),
              listed.size() == 1 ? "it" : "them")
      .fix([&] {
        for (const std::string& name : listed) rewriter.change_input(name, PortChange::Kind::removed);
        unlist_weights(model.graph());
      });
}

}  // namespace

extern const Rule initializer_in_inputs{
    .name = "initializer-in-inputs",
    .summary =
        "Weights are listed as inputs, as IR 3 required. From IR 4 on that makes them defaults which callers can "
        "override, and keeps runtimes from folding them.",
    .symptom = "Initializer w appears in graph inputs and will not be treated as constant value/weight.",
    .remedy = "Take them off the inputs. Unsafe, since one may be a real default that callers do override.",
    .phase = Phase::order,
    .severity = Severity::warning,
    .safety = Safety::unsafe,
    .on_model = unlist};

}  // namespace onnxfix
