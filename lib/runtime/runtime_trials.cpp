#include "runtime/runtime_trials.h"

#include "runtime/context_search.h"

namespace onnxfix {

void RuntimeTrials::start_attempt(Depth depth) {
  depth_ = depth;
  // A cure may uncover the next fault, but two cures might also undo each other.
  constexpr int most_rounds = 24;
  rounds_left_ = most_rounds;
}

Diagnosis RuntimeTrials::diagnose(const Model& model, const InputOptions& options) {
  blocking_ops.clear();
  success.clear();
  // A model that works as it is costs one question. One that we have changed is tried at other sizes too.
  for (const Sample& sample : samples_of(model, options, depth_ == Depth::whole ? 1 : 2)) {
    const Diagnosis diagnosis = diagnose(sample);
    for (const Culprit& culprit : diagnosis.culprits) {
      if (!culprit.cure) blocking_ops.insert(format_as(model.node(culprit.node_id).op()));
    }
    if (diagnosis.of_whole) return diagnosis;
    success +=
        success.empty() ? describe_success(runtime, sample) : fmt::format(", also at {}", sample.inputs.description);
  }
  return {};
}

Diagnosis RuntimeTrials::diagnose(const Sample& sample) {
  Diagnosis diagnosis{examiner.fault_in_whole(sample)};
  if (!diagnosis.of_whole || depth_ == Depth::whole || rounds_left_-- <= 0) return diagnosis;
  diagnosis.culprits = forms_.culprits_in(sample);
  if (diagnosis.has_cure() || depth_ == Depth::forms) return diagnosis;

  // A node that fails alone may be fine within the model, so those without a cure prove nothing yet.
  for (const Culprit& culprit : culprits_in_context(sample, examiner)) {
    const auto known = std::ranges::find(diagnosis.culprits, culprit.node_id, &Culprit::node_id);
    if (known == diagnosis.culprits.end()) {
      diagnosis.culprits.push_back(culprit);
    } else if (culprit.cure) {
      *known = culprit;
    }
  }
  return diagnosis;
}

}  // namespace onnxfix
