#pragma once

// What must be made up to run a region alone.
//
// Its starts can't simply be drawn one by one, since a shape only makes sense beside the tensor that it was computed
// from. So where a start comes from shape arithmetic, the tensors behind that are drawn instead:
//
//   y = Reshape(x, Concat(Gather(Shape(x), 0), [-1]))      Only x is drawn, and the target follows from it.

#include <deque>

#include "analysis/analysis.h"
#include "verify/region_check.h"
#include "verify/run_trace.h"

namespace onnxfix {

struct RegionInputs {
  struct Drawn {
    /// Of the result.
    const Value* value;
    /// As far as it is known.
    Type type;
  };
  std::vector<Drawn> drawn;
  /// Computed values whose content the analysis knows.
  Bindings constants;

  /// Whether the element type or the rank of one is not known.
  bool needs_guess() const;

  /// The same with the shapes that a run had, and with its integers, which may be sizes or indices that fit those.
  /// Nothing if the run didn't get to all of them.
  std::optional<RegionInputs> as_in(const RunTrace& trace) const;
};

/// Whether the value is a shape, or is computed and as small as one.
bool is_shape_arithmetic(const Value& value, const Type& type);

/// Whether the two sides start from different values, and this one is computed from another of those. Then it can't be
/// made up beside them. An example is Reshape(Reshape(x)) that became Reshape(x), while the inner node stayed.
bool is_tied_to_other_start(const Value& value, const RegionCheck& check);

enum class Reach : bool { through_shape_arithmetic, starts_only };

/// `analysis` is that of the edited model.
RegionInputs region_inputs(const RegionCheck& check, Reach reach, const Lineage& lineage, Analysis& analysis,
                           const std::deque<RunTrace>& traces);

}  // namespace onnxfix
