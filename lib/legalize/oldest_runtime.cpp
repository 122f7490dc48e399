#include "legalize/oldest_runtime.h"

#include "legalize/support.h"
#include "target/built_in.h"
#include "target/target_file.h"

namespace onnxfix {

std::optional<std::string> oldest_onnxruntime(const Model& model, Analysis& analysis) {
  const std::vector<Node*> nodes = nodes_within(model.graph());
  for (const std::string& version : target_versions("onnxruntime")) {
    const Target target = load_target("onnxruntime@" + version, {});
    const auto is_too_new = [&](const OpsetImport& entry) {
      const auto range = target.opset_range(canonical_domain(entry.domain));
      return range && entry.version > range->highest;
    };
    if (model.ir_version > target.highest_ir_version || std::ranges::any_of(model.opsets.imports, is_too_new)) continue;
    const auto lacks_kernel = [&](const Node* node) { return missing_kernel(*node, analysis, target).has_value(); };
    if (std::ranges::none_of(nodes, lacks_kernel)) return version;
  }
  return std::nullopt;
}

}  // namespace onnxfix
