#pragma once

#include "analysis/size.h"
#include "verify/subject.h"

namespace onnxfix {

/// The input axes at which the original worked for one size only. The two models are compared at that size, which
/// says nothing about the others. So the result also runs at a larger one, where a batch must give what its samples
/// give one by one.
class FreedAxes {
 public:
  explicit FreedAxes(const Subject& subject);

  bool empty() const { return axes_.empty(); }

  /// For making up inputs that the original takes.
  Analysis& analysis_at_old_sizes() { return empty() ? subject_.analysis : at_old_sizes_; }
  const InputOptions& options_at_old_sizes() const { return inputs_; }

  StageResult try_other_sizes(Verification& record) const;

 private:
  std::optional<Size> formula_of(const FreedAxis& freed) const;
  int64_t size_with(const FreedAxis& freed, const std::string& symbol, int64_t size) const;
  void assume_sizes(Analysis& analysis, const std::string& symbol, int64_t size) const;
  Feed sample(const Feed& batch, const std::string& symbol, int64_t index) const;
  std::vector<Datum> run_single(const Feed& feed) const;
  std::optional<int64_t> pinned_size(const FreedAxis& freed) const;
  Ints other_sizes(const FreedAxis& freed) const;
  StageResult try_size(const FreedAxis& freed, int64_t size, Verification& record) const;
  StageResult try_inputs(const FreedAxis& freed, const TestInputs& inputs, Verification& record) const;
  std::string describe_failure(const FreedAxis& freed, const Invalid& error) const;
  StageResult compare_samples(std::span<const Datum> outputs, std::span<const std::vector<Datum>> singles) const;

  const Subject& subject_;
  const Lineage& lineage_;
  std::vector<FreedAxis> axes_;
  /// The findings that freed them.
  std::vector<size_t> findings_;
  /// If not, the result at the old size stands in for it, having been compared with it as far as that can be done.
  bool original_is_reference_ = true;
  Analysis at_old_sizes_;
  InputOptions inputs_;
};

}  // namespace onnxfix
