#pragma once

// Moving a model, or one node, to another opset. Each op goes through its versions one step at a time, so the
// result means what the original meant. Ask for the obstacles first, and make the change inside a fix.

#include <optional>
#include <string>
#include <vector>

#include "rewrite/rewriter.h"

namespace onnxfix {

/// Models go up from any opset, and down as far as this.
constexpr int64_t lowest_target_opset = 7;

struct OpsetObstacle {
  Node* node;
  /// "its input 'axes' must be constant"
  std::string reason;
};

/// The nodes that keep the model from importing the domain at this version. Edits nothing, and takes a walk
/// through the model. A node that is invalid as it stands is no obstacle if the new opset has its form.
std::vector<OpsetObstacle> opset_obstacles(Rewriter& rewriter, int64_t opset, std::string_view domain = "");

/// Converts every graph and function, and raises the IR version if it must. There must be no obstacles.
/// Any node may be replaced on the way, so this comes last in a fix.
void change_opset(Rewriter& rewriter, int64_t opset, std::string_view domain = "");

/// Why a node that is written for the opset `written_for` can't be put in terms of the one that its graph imports.
std::optional<std::string> restating_obstacle(const Node& node, int64_t written_for, Rewriter& rewriter);

/// Does that, in place or by replacing the node. The nodes that it reads from must be restated already.
void restate(Node& node, int64_t written_for, Rewriter& rewriter);

}  // namespace onnxfix
