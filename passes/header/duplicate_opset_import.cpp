#include <fmt/ranges.h>

#include "imports.h"

namespace onnxfix {
namespace {

void merge_imports(Graph& root, Rewriter& rewriter) {
  if (root.owner()) return;
  Opsets& opsets = imports_of(root);
  std::map<std::string, Ints> versions_of;
  for (const OpsetImport& entry : opsets.imports) {
    versions_of[std::string(canonical_domain(entry.domain))].push_back(entry.version);
  }
  std::erase_if(versions_of, [](const auto& entry) { return entry.second.size() == 1; });
  if (versions_of.empty()) return;

  auto users = nodes_by_domain(root);
  for (const auto& [domain, versions] : versions_of) {
    const Nodes& nodes = users[domain];
    const int64_t last = versions.back();
    const int64_t highest = std::ranges::max(versions);
    const int64_t kept = count_misfits(nodes, highest) < count_misfits(nodes, last) ? highest : last;
    rewriter
        .report(root, "{} is imported at {}; {} is the one that {}", domain_phrase(domain),
                fmt::join(versions, " and "), kept, kept == last ? "runtimes use" : "its nodes fit")
        .severity(kept == last ? Severity::warning : Severity::error)
        .fix([&] {
          supply_meaning(nodes, kept, rewriter);
          opsets.set(domain, kept);
          bool seen = false;
          std::erase_if(opsets.imports, [&](const OpsetImport& entry) {
            return canonical_domain(entry.domain) == domain && std::exchange(seen, true);
          });
        });
  }
}

}  // namespace

extern const Rule duplicate_opset_import{
    .name = "duplicate-opset-import",
    .summary =
        "A domain is imported more than once. The standard says that the highest version counts, while the checker "
        "and onnxruntime take the last.",
    .symptom = "Model has multiple opset versions\nNo Op registered for Expand with domain_version of 6",
    .remedy = "Keep the last, unless the nodes fit the highest better.",
    .phase = Phase::header,
    .on_graph = merge_imports};

}  // namespace onnxfix
