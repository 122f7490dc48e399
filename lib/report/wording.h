#pragma once

// What the reports say, whatever their format. Text from a model is still raw here unless a comment says otherwise.

#include <span>
#include <string>
#include <vector>

#include "report/result.h"

namespace onnxfix {

/// The findings of one rule that have one outcome. Never empty.
using FindingGroup = std::vector<const Finding*>;

/// Fixes first, then warnings, then errors: what is left to do stands last.
std::vector<FindingGroup> group_findings(std::span<const Finding> findings);

/// "fixed", "warning" or "error"
std::string_view outcome(const Finding& finding);
/// The status, or for two compared models "same" or "different".
std::string_view outcome(const Result& result);
/// Without the "main/" that most start with.
std::string_view short_location(std::string_view location);
/// The path of the model, or of both.
std::string title(const Result& result);

/// "pytorch 1.9, opset 11, 1,204 nodes, 98 MiB"
std::string describe(const ModelSummary& model);
/// A printable line for each of the first findings, and one of help.
std::string describe(const FindingGroup& group, size_t most);
/// "fc.bias float[10]: 3 of 10 elements differ by up to 0.5"
std::string describe(const WeightChange& weight);
/// "2 nodes added, 1 weight changed"
std::string describe(const Diff& diff);

/// A layer's error as the printable cells of a table.
struct LayerRow {
  std::string layer;
  std::string op;
  std::string relative_error;
  std::string cosine;
};

LayerRow row_of(const LayerError& layer);
/// All that `diff` has measured, if any.
std::span<const LayerError> layers_of(const Result& result);
/// Those with the largest relative error, the worst first.
std::vector<LayerRow> worst_layers(std::span<const LayerError> layers, size_t most = 10);

/// Printable lines, with their headings.
std::vector<std::string> unified_diff(const Result& result);
std::vector<std::string> unified_diff(const Hunk& hunk);

enum class Tone : uint8_t { good, neutral, doubtful, bad };

/// A statement about the model as a whole, such as the verdict. The text may have several lines.
struct Remark {
  std::string_view label;
  Tone tone;
  std::string text;
};

std::vector<Remark> remarks(const Result& result);
/// The remarks that are doubtful or bad.
std::vector<Remark> objections(const Result& result);

/// How many models a rule spoke of, and its findings by outcome.
struct RuleTally {
  std::string rule;
  size_t models = 0;
  size_t fixed = 0;
  size_t warnings = 0;
  size_t errors = 0;
};

/// The rule with the most models comes first.
std::vector<RuleTally> tally_rules(std::span<const Result> results);
/// "12 models: 9 clean, 2 repaired, 1 failed"
std::string tally_statuses(std::span<const Result> results);

}  // namespace onnxfix
