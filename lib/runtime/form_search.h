#pragma once

// Tries each form of node alone, and looks for a spelling of those that go wrong. A spelling will do if the runtime
// gets it right, or if each of its parts that go wrong has a spelling in turn.

#include <set>

#include "runtime/diagnosis.h"

namespace onnxfix {

class FormSearch {
 public:
  explicit FormSearch(Examiner& examiner) : examiner_(examiner) {}

  /// Of all the sample's nodes.
  std::vector<Culprit> culprits_in(const Sample& sample) { return culprits_in(sample, 0); }

 private:
  struct Outcome {
    std::optional<Fault> fault;
    const Spelling* cure = nullptr;
  };

  std::vector<Culprit> culprits_in(const Sample& sample, int depth);
  Outcome try_form(const std::string& form, const Node& node, const Sample& sample, int depth);
  const Spelling* find_cure(const Node& node, const Sample& sample, const Sample& alone, int depth);

  Examiner& examiner_;
  /// By form. One that is being searched is here already, without a cure, so no spelling can lead back to it.
  std::map<std::string, Outcome> outcomes_;
};

/// What is wrong with a respelled piece, once the constants that the spelling computes have been folded.
std::optional<Fault> fault_after_folding(const Sample& respelled, Examiner& examiner);

}  // namespace onnxfix
