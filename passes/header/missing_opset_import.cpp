// The nodes' forms show which opsets they were written for: an Unsqueeze with the attribute `axes` is from before 13.
// The newest opset that fits is imported. If the range that fits spans a change of meaning, such as that of Softmax at
// 13, the choice is only a guess.

#include "changes_of_meaning.h"

namespace onnxfix {
namespace {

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
  const auto doubt =
      domain.empty() && fitting.size() > 1 ? find_ambiguity(nodes, fitting.back(), fitting, opsets) : std::nullopt;
  Report report = rewriter.report(root, "{} is not imported; its nodes fit version {}{}", domain_phrase(domain),
                                  fitting.back(), doubt ? fmt::format(", but also {}", doubt->rival) : "");
  if (!doubt) return void(report.fix([&] { import(fitting.back()); }));
  report.help("{} means something else at each", label(*doubt->node)).guess(2, [&](size_t choice) {
    import(choice == 0 ? fitting.back() : doubt->rival);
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
