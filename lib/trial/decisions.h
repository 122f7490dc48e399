#pragma once

// A decision is a node that turns floats into something that can't be a little off: ArgMax, Less, Ceil, a Cast to
// integers. At a near tie the least rounding flips it, and all that follows differs, even in its shape.
//
// So a rounded model is made to decide as the exact one did. What it would have decided itself is judged on the spot.

#include <functional>
#include <unordered_map>

#include "ir/datum.h"
#include "ir/graph.h"

namespace onnxfix {

/// How far a rounded run is from the exact one, at the place where that is worst.
struct Deviation {
  /// The largest error, as a share of the size of the values there. It is infinite if no tolerance could excuse it.
  double share = 0;
  /// In the exact model: an output, or the operand of a decision.
  const Value* value = nullptr;
  std::string description;

  void keep_worse(Deviation other) {
    if (other.share > share) *this = std::move(other);
  }
};

/// The decisions of one run.
class Decisions {
 public:
  /// Does nothing for a node that is no decision.
  void record(const Node& node, std::span<const Datum> inputs, std::span<const Datum> outputs);

 private:
  friend class ImposedDecisions;

  struct Turn {
    std::vector<Datum> inputs;
    std::vector<Datum> outputs;
  };
  /// A node in a loop has several.
  std::unordered_map<const Node*, std::vector<Turn>> turns_;
};

/// The value of the rounded model that stands for one of the exact model. Null if there is none.
using Counterpart = std::function<const Value*(const Value&)>;

/// Repeats recorded decisions in one run of the rounded model.
class ImposedDecisions {
 public:
  ImposedDecisions(const Decisions& recorded, const Counterpart& counterpart);

  /// Judges what a node has just given, and puts the recorded outputs in its place.
  void impose(const Node& node, std::span<const Datum> inputs, std::span<Datum> outputs);

  /// The worst among the decisions that came out otherwise.
  Deviation deviation;
  size_t flips = 0;

 private:
  void judge(const Node& exact, const Decisions::Turn& turn, std::span<const Datum> inputs,
             std::span<const Datum> outputs);

  struct Script {
    const Node* exact;
    std::span<const Decisions::Turn> turns_left;
  };
  std::unordered_map<const Node*, Script> scripts_;
};

}  // namespace onnxfix
