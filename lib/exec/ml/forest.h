#pragma once

// Decision trees, in one form for the three ops that describe them.

#include <cstdint>
#include <vector>

#include "ir/attribute.h"

namespace onnxfix::ml {

class Forest {
 public:
  /// Numbered as in TreeEnsemble.
  enum class Aggregate : uint8_t { average, sum, min, max };

  /// Both throw Invalid unless the attributes describe trees. `precision` is float or double: features, thresholds
  /// and sums are rounded to it, which decides the ties. `votes` is "class" or "target", as the attributes begin.
  static Forest from_node_ids(const Attributes& attributes, const std::string& votes, DataType precision);
  static Forest from_positions(const Attributes& attributes, DataType precision);

  /// Doubles of shape [examples, targets]. A target that no tree votes for gets 0.
  Tensor predict(const Tensor& examples, int64_t targets, Aggregate aggregate) const;

 private:
  /// Numbered as in TreeEnsemble.
  enum class Test : uint8_t { less_equal, less, greater_equal, greater, equal, not_equal, member, leaf };

  struct Vote {
    int64_t target;
    double weight;
  };

  struct TreeNode {
    double threshold = 0;
    uint32_t feature = 0;
    uint32_t if_true = 0;
    uint32_t if_false = 0;
    /// A leaf's range of `votes_`, or a membership test's range of `members_`.
    uint32_t begin = 0;
    uint32_t end = 0;
    Test test = Test::leaf;
    bool true_if_missing = false;
  };

  explicit Forest(DataType precision) : precision_(precision) {}
  void add_nodes(const Attributes& attributes, const Ints& tests, const Tensor& thresholds);
  void require_no_cycle() const;
  bool passes(const TreeNode& node, double feature) const;
  const TreeNode& leaf_for(uint32_t root, std::span<const double> features) const;

  DataType precision_;
  std::vector<TreeNode> nodes_;
  std::vector<uint32_t> roots_;
  std::vector<Vote> votes_;
  std::vector<double> members_;
  int64_t feature_count_ = 0;
};

}  // namespace onnxfix::ml
