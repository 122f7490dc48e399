#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "ir/type.h"

namespace onnxfix {

struct InputOptions;
struct Target;

enum class Storage : uint8_t { as_it_is, external, embedded };

/// What the user asks of the rules.
struct Request {
  /// If not empty, only these rules fix anything.
  Strings select;
  Strings skip;
  bool unsafe = false;
  /// The unsafe fixes that a search with test data is trying, each with the alternative to take.
  /// A key is the name of a rule, or the key of one finding.
  std::map<std::string, size_t> guesses;
  /// Set while test data is being searched with, so that rules report what only it could tell from a sound model.
  bool has_evidence = false;
  /// The keys of heuristic findings that the test data has shown to be false alarms.
  std::set<std::string> refuted;

  /// The user's test inputs, for rules that run the model. May be null.
  std::shared_ptr<const InputOptions> inputs;

  /// Cleared by `check`. Otherwise a rule may run the model to learn what inference can't.
  bool may_run = true;

  Strings add_outputs;
  std::optional<int64_t> opset;
  std::optional<int64_t> ir_version;
  /// Null unless the user named one.
  std::shared_ptr<const Target> target;
  /// Ops and element types.
  Strings without;
  std::optional<DataType> precision;
  std::map<std::string, int64_t> set_dims;
  std::map<std::string, Dims> set_shapes;
  Storage storage = Storage::as_it_is;
  /// The location for weights that become external.
  std::string data_file = "model.onnx.data";
};

}  // namespace onnxfix
