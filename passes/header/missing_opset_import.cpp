// The nodes' forms show which opsets they were written for: an Unsqueeze with the attribute `axes` is from before 13.
// The newest opset that fits is imported. If the range that fits spans a change of meaning, such as that of Softmax at
// 13, the choice is only a guess.

#include <array>

#include "imports.h"
#include "schema/ir_version.h"
#include "target/target.h"

namespace onnxfix {
namespace {

/// Where an op came to mean something else while keeping its form.
constexpr auto changes_of_meaning = std::to_array<std::pair<std::string_view, int64_t>>(
    {{"Softmax", 13}, {"LogSoftmax", 13}, {"Hardmax", 13}, {"RoiAlign", 16}, {"DFT", 20}, {"GroupNormalization", 21}});

/// The opsets that the nodes fit best, in order. Of these, only those that the file's IR version knew, if there are
/// any.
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

/// On the last axis, the old Softmax and the new agree.
bool acts_on_last_axis(const Node& node, Analysis& analysis) {
  if (!node.op().type.ends_with("max") || !node.input(0) || node.attributes().has_references()) return false;
  const auto axis = node.attributes().get<int64_t>("axis", 1);
  return axis == -1 || analysis.type(*node.input(0)).rank() == axis + 1;
}

/// A node whose meaning depends on the choice, and the last opset of its old meaning.
std::optional<std::pair<const Node*, int64_t>> ambiguity(const Nodes& nodes, const Ints& fitting, Opsets& opsets) {
  // Ranks can only be inferred at some opset, so try one.
  const Opsets actual = opsets;
  opsets.set("", fitting.back());
  const std::unique_ptr<Opsets, std::function<void(Opsets*)>> restore(&opsets, [&](Opsets* tried) { *tried = actual; });
  Analysis analysis;
  for (const Node* node : nodes) {
    for (const auto& [op, since] : changes_of_meaning) {
      if (!node->is(op) || fitting.front() >= since || fitting.back() < since) continue;
      if (!acts_on_last_axis(*node, analysis)) return {{node, *std::prev(std::ranges::lower_bound(fitting, since))}};
    }
  }
  return std::nullopt;
}

/// A model and its functions must agree, so an import by any of them settles it.
std::optional<int64_t> version_elsewhere(const Model& model, const std::string& domain) {
  if (model.opsets.find(domain) > 0) return model.opsets.find(domain);
  for (const Function* function : model.functions()) {
    if (function->opsets.find(domain) > 0) return function->opsets.find(domain);
  }
  return std::nullopt;
}

void add_import(Graph& root, const std::string& domain, const Nodes& nodes, Rewriter& rewriter) {
  Opsets& opsets = imports_of(root);
  const auto settled = version_elsewhere(root.model(), domain);
  const Ints fitting = settled ? Ints{*settled} : fitting_opsets(nodes, domain, root.model());
  const auto import = [&](int64_t opset) {
    supply_meaning(nodes, opset, rewriter);
    opsets.set(domain, opset);
  };
  const auto doubt = domain.empty() && fitting.size() > 1 ? ambiguity(nodes, fitting, opsets) : std::nullopt;
  Report report = rewriter.report(root, "{} is not imported; its nodes fit version {}{}", domain_phrase(domain),
                                  fitting.back(), doubt ? fmt::format(", but also {}", doubt->second) : "");
  if (!doubt) return void(report.fix([&] { import(fitting.back()); }));
  report.help("{} means something else at each", label(*doubt->first)).guess(2, [&](size_t choice) {
    import(choice == 0 ? fitting.back() : doubt->second);
  });
}

void add_imports(Graph& root, Rewriter& rewriter) {
  if (root.owner() || root.model().ir_version < 3) return;
  auto users = nodes_by_domain(root);
  if (root.is_main() && imports_of(root).imports.empty() && users.empty()) users[""];
  for (const auto& [domain, nodes] : users) {
    const auto version = imports_of(root).find(domain);
    if (!version || (*version < 1 && newest_opset(domain))) add_import(root, domain, nodes, rewriter);
  }
}

}  // namespace

extern const Rule missing_opset_import{
    .name = "missing-opset-import",
    .summary = "The model, or a function, uses a domain that it doesn't import.",
    .symptom =
        "No opset import for domain 'com.microsoft'\n"
        "model with IR version >= 3 must specify opset_import for ONNX\n"
        "Missing opset in the model. All ModelProtos MUST have at least one entry that specifies which version of the "
        "ONNX OperatorSet is being imported.",
    .remedy =
        "Import the newest version that the nodes fit and that the file's IR version knew. If an older one fits as "
        "well and means something else (Softmax before 13), the fix is unsafe.",
    .phase = Phase::header,
    .on_graph = add_imports};

}  // namespace onnxfix
