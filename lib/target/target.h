#pragma once

// What a runtime takes. A target is data: see docs/targets.md for its file.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/tensor.h"

namespace onnxfix {

class Kernels;
struct OpName;

struct OpsetRange {
  int64_t lowest = 1;
  int64_t highest = 1;

  bool contains(int64_t opset) const { return lowest <= opset && opset <= highest; }
};

/// What a model must do without.
struct Lacks {
  /// Ops ("Einsum", "ai.onnx.ml.ZipMap") and whole domains ("com.microsoft.*").
  Strings ops;
  std::vector<DataType> types;

  bool has(const OpName& op) const;
  bool has(DataType type) const { return std::ranges::contains(types, type); }
};

struct Target {
  /// For messages: "onnxruntime 1.26".
  std::string name;
  /// Whether the user asked for it. What a named target can't take is an error, and for the default one a warning.
  bool is_named = false;
  /// Absent if it reads any.
  std::optional<int64_t> highest_ir_version;
  /// By domain, "" being the default one.
  std::map<std::string, OpsetRange, std::less<>> opsets;
  Lacks lacks;
  /// What --without adds to that.
  Lacks ruled_out;
  /// The opt-in rules that it needs.
  Strings rules;
  /// Null unless it lists all that it can run.
  std::shared_ptr<const Kernels> kernels;
  /// What it does for a node that it has no kernel for.
  bool float16_runs_as_float = false;
  bool expands_function_bodies = false;

  /// Nothing if it sets no limits for the domain.
  std::optional<OpsetRange> opset_range(std::string_view domain = "") const {
    const auto found = opsets.find(domain);
    return found == opsets.end() ? std::nullopt : std::optional(found->second);
  }

  /// Who does without an op or an element type: "--without", or the target's name. Nothing if nobody does.
  std::optional<std::string> who_lacks(const auto& op_or_type) const {
    if (ruled_out.has(op_or_type)) return "--without";
    return lacks.has(op_or_type) ? std::optional(name) : std::nullopt;
  }
  std::vector<DataType> lacked_types() const;

  bool needs(std::string_view rule) const { return std::ranges::contains(rules, rule); }
};

/// onnxruntime, at the version that the tests use.
const Target& default_target();

}  // namespace onnxfix
