#pragma once

// Moving a model, or one node, to another opset. Each op goes through its versions one step at a time (restate.h), so
// the result means what the original meant. From opset 11 to 13:
//
//   y = Unsqueeze<axes = [0]>(x)      becomes      y = Unsqueeze(x, [0])
//
// Everything is drafted first, and only then applied inside a fix, so a node that can't move leaves the model
// untouched.

#include <expected>
#include <functional>
#include <string>
#include <vector>

#include "legalize/lowering.h"

namespace onnxfix {

/// Models go up from any opset, and down as far as this.
constexpr int64_t lowest_target_opset = 7;

struct OpsetObstacle {
  Node* node;
  /// "its input 'axes' must be a constant"
  std::string reason;
};

/// What it takes for every graph and function of the model to import a domain at another version.
class OpsetChange {
 public:
  /// Edits nothing. A node that is invalid as it stands is no obstacle if the new opset has its form.
  OpsetChange(Rewriter& rewriter, int64_t opset, std::string_view domain = "",
              OnDifference on_difference = OnDifference::refuse);

  const std::vector<OpsetObstacle>& obstacles() const { return obstacles_; }
  size_t rewritten_nodes() const { return edits_.size(); }
  /// Within a fix, and last in it, since any node may be replaced. There must be no obstacles.
  /// Raises the IR version if the opset needs that.
  void apply() const;

 private:
  void plan(Node& node);

  Rewriter& rewriter_;
  int64_t opset_;
  std::string domain_;
  OnDifference on_difference_;
  std::vector<std::function<void()>> edits_;
  std::vector<OpsetObstacle> obstacles_;
};

inline std::vector<OpsetObstacle> opset_obstacles(Rewriter& rewriter, int64_t opset, std::string_view domain = "") {
  return OpsetChange(rewriter, opset, domain).obstacles();
}
inline void change_opset(Rewriter& rewriter, int64_t opset, std::string_view domain = "") {
  OpsetChange(rewriter, opset, domain).apply();
}

/// A node that is written for the opset `from`, in terms of the one that its graph imports, or why it can't be.
std::expected<Lowered, std::string> restated(const Node& node, int64_t from, Analysis& analysis);

}  // namespace onnxfix
