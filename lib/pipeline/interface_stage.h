#pragma once

// Edits of the interface come before all repairs, and are verified on their own. What they leave is the original for
// the rest of the job:
//
//   as read --(bind, cut, transpose, set type, rename)--> edited --(repairs, other conversions)--> result
//
// So nothing that is cut away has to be repaired, and the nodes that an edit adds are converted like any others.

#include "pipeline/edited_data.h"
#include "rewrite/rule.h"
#include "verify/verification.h"

namespace onnxfix {

class InterfaceStage {
 public:
  /// Edits the model, if the job asks for that. Without `may_run`, no data is read and nothing runs.
  InterfaceStage(Model& model, const Job& job, Rules rules, bool may_run);

  /// Null if nothing was edited.
  const Model* edited() const { return after_.get(); }
  /// For the rules that follow.
  const Conversions& conversions() const { return remaining_; }

  /// Reads the user's data, for the edited model. `model` is the one that the constructor got.
  TrialOptions load_data(const Model& model);

  /// Puts this stage's findings in front of the later ones.
  void add_findings_to(std::vector<Finding>& later) const;

  /// Adds the verdict on the edits to that on the rest of the job, which has made `repaired` of the edited model.
  void verify(const Model& repaired, const TrialOptions& options, Verification& record) const;

 private:
  void edit(Model& model, Rules rules, bool may_run);
  void fix_dims_of_bindings();
  EditedInterface models() const { return {*before_, *after_, pending_}; }

  const Job& job_;
  /// With the edits that are to be made now.
  Conversions pending_;
  Conversions remaining_;
  std::unique_ptr<Model> before_;
  std::unique_ptr<Model> after_;
  std::vector<Finding> findings_;
  StageResult objection_;
  Strings notes_;
  std::optional<std::string> outdated_data_;
};

}  // namespace onnxfix
