#pragma once

// Making a model that was traced at one size of its inputs work at others. Exporters bake that size into constants:
//
//   x: float[1, 6, 4]              x: float[batch, 6, 4]
//   y = Reshape(x, [1, 24])   ->   y = Reshape(x, [0, 24])
//
// SizePlanner finds those constants. Some can be read in several ways: a pool of 7x7 on a map of 7x7 may be meant to
// take the whole map, or 7x7 of it. This tries the readings. If all but one make a later node fail, as when a
// classifier with a fixed number of features follows the pool, the graph has settled the question. Otherwise a doubt
// remains.
//
// Readings may work only together. In x[:4] + x[4:] on an axis of 8, neither Slice can mean "half" unless the other
// does. So a reading is ruled out only if no other reading nearby makes up for it.

#include "reshape/size_planner.h"

namespace onnxfix {

class Freeing {
 public:
  /// Edits nothing.
  Freeing(Rewriter& rewriter, std::vector<FreedDim> dims);

  const std::vector<Blocker>& blockers() const { return best_.plan->blockers; }
  /// The questions that the graph doesn't settle. None if there are blockers.
  const std::vector<Question>& doubts() const { return doubts_; }
  std::vector<const Node*> edited_nodes() const;

  /// The ways to answer the doubts that are worth a try with test data, the likeliest first. Without doubts there is
  /// one.
  size_t alternative_count() const { return alternatives_.size(); }

  /// Within a fix, if there are no blockers. Gives the axes their names, here and wherever they reach.
  void apply(size_t alternative = 0);

 private:
  struct Attempt {
    Answers answers;
    /// Null if the search has gone on for too long.
    std::unique_ptr<SizePlanner> plan;

    bool works() const { return plan && plan->blockers.empty(); }
    bool is_ruled_out() const { return plan && !plan->blockers.empty() && plan->blockers.front().rules_out_readings; }
  };

  Attempt try_plan(const Answers& answers);
  Attempt try_reading(const Question& question, size_t reading);
  void get_past_blockers(Attempt& attempt, const Node* kept);
  bool get_past_first_blocker(Attempt& attempt, const Node* kept);
  void find_doubts();
  void list_alternatives(const std::vector<std::vector<size_t>>& open_readings);

  Rewriter& rewriter_;
  const std::vector<FreedDim> dims_;
  size_t tries_left_;
  Attempt best_;
  std::vector<Question> doubts_;
  std::vector<Answers> alternatives_;
};

}  // namespace onnxfix
