#pragma once

// Which nodes can be computed in float16. It has 11 bits of precision and ends at 65,504, so some must stay in float32:
//
//   variance = ReduceMean(Pow(x, 2))      The squares overflow once x passes 255.
//   scores = Add(scores, mask * -1e9)     The constant would become infinite.
//
// The graph alone shows these. Trial runs show the rest (half_trial.h).

#include <map>
#include <string>
#include <vector>

#include "ir/cast.h"
#include "ir/datum.h"
#include "rewrite/rewriter.h"
#include "trial/trials.h"

namespace onnxfix {

constexpr double largest_half = 65504;

inline bool is_float32(const Datum& datum) { return datum.is_tensor() && datum.tensor().type() == DataType::float32; }

inline Tensor rounded_to_half(const Tensor& tensor) { return cast(cast(tensor, DataType::float16), DataType::float32); }

/// A Pow, or a Mul of a value by itself, whose result is summed: the start of a norm's statistics.
bool is_summed_square(const Node& node);

struct HalfChoice {
  /// In the order that Retyping takes.
  std::vector<Node*> nodes;
  /// Those that stay in float32 although they could move, by the reason.
  std::map<std::string, std::vector<const Node*>> kept;
  /// Why the model could not be run, if so. Nothing is chosen then.
  std::string failure;
};

/// Judges the float32 nodes by what they are, and then by running the model, if the job allows that.

HalfChoice choose_for_half(Rewriter& rewriter);

}  // namespace onnxfix
