#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/type.h"

namespace onnxfix {

/// One way to give dynamic dims a size.
struct Sizing {
  int64_t batch = 1;
  int64_t extent = 9;
  /// Of a decoder's key-value cache.
  int64_t past = 0;
  /// Each further name gets a size of its own, which shows up rewrites that take two dims to be equal.
  bool distinct = false;
  /// Only last axes get `extent`, and the others 1: for audio.
  bool last_axis_only = false;
  /// Positive floats and a single integer value, for models that reject anything bolder.
  std::optional<int64_t> tame_integer;
  /// Integers that nothing is known about are drawn below this, and not among the first few.
  std::optional<int64_t> id_limit;
  /// Ids, positions and masks are as in real text: small ids are the frequent ones, and only the end is masked.
  bool like_text = false;
};

/// Two lists of sizings, the first with a batch of 1. Of each list, use the first at which the model runs.
const std::vector<std::vector<Sizing>>& sizing_rounds();

/// Chooses shapes for one run, so that one name has one size throughout.
class ShapeChooser {
 public:
  ShapeChooser(const Sizing& sizing, std::map<std::string, int64_t> pinned)
      : sizing_(sizing), sizes_(std::move(pinned)) {}

  /// Learns the sizes of named dims from data that is given.
  void observe(const Dims& dims, const Shape& shape);
  Shape choose(const Dims& dims);

  /// "batch=1, sequence=9"
  std::string description() const;

 private:
  int64_t size_of(const std::string& symbol, int64_t usual);
  std::optional<int64_t> evaluate(const std::string& formula);

  Sizing sizing_;
  std::map<std::string, int64_t> sizes_;
  std::vector<std::string> used_;
  int64_t names_seen_ = 0;
};

}  // namespace onnxfix
