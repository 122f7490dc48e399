#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "verify/verify.h"

namespace onnxfix {

/// The input axes at which the original worked for one size only. The two models are compared at that size, which
/// says nothing about the others. So the result also runs at a larger one, where a batch must give what its samples
/// give one by one.
class FreedAxes {
 public:
  FreedAxes(const Lineage& lineage, std::span<const Finding> findings, const VerifyOptions& options);

  bool empty() const { return axes_.empty(); }
  /// The findings that freed them.
  const std::vector<size_t>& findings() const { return findings_; }

  /// For making up inputs that the original takes.
  Analysis& analysis_at_old_sizes() { return at_old_sizes_; }
  const InputOptions& options_at_old_sizes() const { return inputs_; }

  /// The verdict is `equal`, `differs` or `unverified`. Sets only that, the reason, the runs and the notes.
  Verification try_other_sizes();

 private:
  void assume_sizes(Analysis& analysis, const std::string& symbol, int64_t size) const;
  Feed sample(const Feed& batch, const std::string& symbol, int64_t index) const;
  std::vector<Datum> run_single(const Feed& feed) const;
  bool try_size(const FreedAxis& freed, int64_t size, const TestInputs& inputs, Verification& verification) const;

  const Lineage& lineage_;
  const VerifyOptions& options_;
  std::vector<FreedAxis> axes_;
  std::vector<size_t> findings_;
  /// If not, the result at the old size stands in for it, having been compared with it as far as that can be done.
  bool original_is_reference_ = true;
  Analysis at_old_sizes_;
  InputOptions inputs_;
};

}  // namespace onnxfix
