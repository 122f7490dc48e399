#pragma once

// Inputs for a model that the user gave none for. Sizes come from sizing.h, and values from what the model does with
// them (input_hints.h): ids that index a table of 30,522 rows are drawn below 30,522.

#include <functional>
#include <map>
#include <random>
#include <string>

#include "analysis/analysis.h"
#include "io/test_data.h"
#include "trial/sizing.h"

namespace onnxfix {

struct NumberRange {
  double low = 0;
  double high = 0;
};

/// What the user says about the inputs. The rest is made up.
struct InputOptions {
  Feed given;
  /// The numbers that an input is meant to hold.
  std::map<std::string, NumberRange> ranges;
  std::map<std::string, int64_t> dims;
  uint64_t seed = 0;
  /// What to draw for inputs that are sizes, where the model itself no longer tells.
  std::map<std::string, Ints> sizes;
  /// A tensor with more elements, such as a weight that a training model takes as an input, repeats its first rows.
  int64_t most_drawn = int64_t{1} << 22;
  /// Makes the float inputs that are free to hold any numbers, such as pixels or samples. By default they are noise.
  std::function<Tensor(const Value&, const Shape&)> make_signal;
};

/// Makes up seeded data that suits its readers: indices in range, masks that aren't all zero, negative numbers
/// too, words of the model's vocabularies, and numbers around the constants that it compares with.
class DataMaker {
 public:
  DataMaker(Analysis& analysis, const Sizing& sizing, const InputOptions& options);

  /// Throws Unsupported if the type isn't known, and LimitExceeded if the data would be huge.
  Datum make(const Value& value, const Type& type);

  ShapeChooser shapes;

 private:
  Tensor make_tensor(const Value& value, DataType element, const Shape& shape);

  Analysis& analysis_;
  Sizing sizing_;
  InputOptions options_;
  std::mt19937_64 random_;
};

struct TestInputs {
  Feed feed;
  /// The sizes that were chosen: "batch=1, sequence=9". Empty if all are fixed.
  std::string description;
  Sizing sizing;

  /// Of all the tensors. Any other input counts as one.
  int64_t element_count() const;
};

/// Data for every required input of a main graph. Throws UsageError if the options name no such input or dim.
TestInputs make_test_inputs(const Graph& graph, Analysis& analysis, const Sizing& sizing, const InputOptions& options);

/// How many seeds to try at most. A small model has few values, which may agree by luck, and costs little to run again.
uint64_t seeds_for(const Model& model);

/// Calls `attempt` with inputs of one size after another until it returns true, for each of the first `rounds`
/// of `sizing_rounds`. Inputs that were tried already are skipped.
void try_test_inputs(const Graph& graph, Analysis& analysis, const InputOptions& options, size_t rounds,
                     const std::function<bool(const TestInputs&)>& attempt);

}  // namespace onnxfix
