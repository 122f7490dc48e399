#include "changes_of_meaning.h"

#include <array>
#include <ranges>

#include "schema/ir_version.h"
#include "target/target.h"

namespace onnxfix {
namespace {

/// The old Softmax takes all axes from `axis` on as one, and its default is 1 where the new one's is -1.
bool softmaxes_agree(const Node& node, Analysis& analysis) {
  const Type& x = analysis.type(*node.input(0));
  const auto axis = node.attributes().optional<int64_t>("axis");
  if (!axis) return x.rank() == 2;
  if (axis == -1 || !x.dims) return axis == -1;
  const int64_t first = *axis < 0 ? *axis + *x.rank() : *axis;
  const auto is_one = [](const Dim& dim) { return dim.size == 1; };
  return first >= 0 && std::ranges::all_of(*x.dims | std::views::drop(first + 1), is_one);
}

/// The default axis went from 1 to -2.
bool dfts_agree(const Node& node, Analysis& analysis) { return analysis.type(*node.input(0)).rank() == 3; }

/// A list of slopes went from the channels to the last axis. Where only one of them fits, there is one reading.
bool prelus_agree(const Node& node, Analysis& analysis) {
  if (!node.input(1)) return true;
  const Type x = analysis.type(*node.input(0));
  const Type slope = analysis.type(*node.input(1));
  if (slope.rank() != 1 || slope.size(0) <= 1 || x.rank() == 2) return true;
  const int64_t count = *slope.size(0);
  return x.size(1).value_or(count) != count || x.size(-1).value_or(count) != count;
}

struct ChangeOfMeaning {
  std::string_view op;
  int64_t since;
  /// Whether this node computes the same either way.
  bool (*spares)(const Node&, Analysis&) = nullptr;
};

constexpr auto changes_of_meaning = std::to_array<ChangeOfMeaning>({{"PRelu", 7, prelus_agree},
                                                                    {"Softmax", 13, softmaxes_agree},
                                                                    {"LogSoftmax", 13, softmaxes_agree},
                                                                    {"Hardmax", 13, softmaxes_agree},
                                                                    {"RoiAlign", 16},
                                                                    {"DFT", 20, dfts_agree},
                                                                    {"GroupNormalization", 21}});

}  // namespace

Ints fitting_opsets(const Nodes& nodes, const std::string& domain, const Model& model) {
  const auto supported = default_target().opset_range(domain);
  const int64_t newest = supported ? supported->highest : newest_opset(domain).value_or(1);
  std::map<std::pair<size_t, bool>, Ints> by_fit;
  for (int64_t opset = 1; opset <= newest; ++opset) {
    const bool anachronistic = ir_version_for_opset(opset, domain) > model.ir_version.value_or(0);
    by_fit[{count_misfits(nodes, opset), anachronistic}].push_back(opset);
  }
  return by_fit.begin()->second;
}

int64_t nearest_opset(const Ints& opsets, int64_t opset) {
  return std::ranges::min(opsets, {}, [&](int64_t other) { return std::abs(other - opset); });
}

std::optional<Ambiguity> find_ambiguity(const Nodes& nodes, int64_t opset, const Ints& rivals, Opsets& opsets) {
  const Opsets actual = opsets;
  opsets.set("", rivals.back());
  const std::unique_ptr<Opsets, std::function<void(Opsets*)>> restore(&opsets, [&](Opsets* tried) { *tried = actual; });
  Analysis analysis;
  for (const Node* node : nodes) {
    const auto change = std::ranges::find(changes_of_meaning, node->op().type, &ChangeOfMeaning::op);
    if (change == changes_of_meaning.end() || !node->input(0) || count_misfits({node}, opset) > 0) continue;
    Ints beyond = rivals;
    std::erase_if(beyond, [&](int64_t rival) {
      return (rival < change->since) == (opset < change->since) || count_misfits({node}, rival) > 0;
    });
    if (beyond.empty()) continue;
    const bool is_spared = change->spares && !node->attributes().has_references() && change->spares(*node, analysis);
    if (!is_spared) return Ambiguity{node, nearest_opset(beyond, opset)};
  }
  return std::nullopt;
}

}  // namespace onnxfix
