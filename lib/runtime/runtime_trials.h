#pragma once

// What a rule may ask of the user's runtime: does the model work there, and if not, which nodes are to blame?

#include "runtime/form_search.h"

namespace onnxfix {

class RuntimeTrials {
 public:
  enum class Depth : uint8_t {
    /// One question, about the whole model.
    whole,
    /// Then each form of node alone (form_search.h).
    forms,
    /// Then stretches of nodes (context_search.h).
    context,
  };

  explicit RuntimeTrials(RuntimeOptions options) : runtime(std::move(options)) {}

  Runtime runtime;
  Examiner examiner{runtime};

  /// Starts on another attempt at the model. What the runtime has answered stays known.
  void start_attempt(Depth depth);

  /// Throws Unsupported if the model's inputs can't be made or handed over.
  Diagnosis diagnose(const Model& model, const InputOptions& options);

  /// The ops of the nodes that the last diagnosis found no cure for.
  std::set<std::string> blocking_ops;
  /// What the last diagnosis saw, if it found nothing wrong.
  std::string success;

 private:
  Diagnosis diagnose(const Sample& sample);

  FormSearch forms_{examiner};
  Depth depth_ = Depth::whole;
  int rounds_left_ = 0;
};

}  // namespace onnxfix
