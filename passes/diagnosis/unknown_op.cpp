// An op that nobody defines can't be repaired, but its name often says where it came from, and so what to do about it.

#include <array>

#include "base/text.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// A part of a name or a domain that gives the op's owner away.
struct Owner {
  std::string_view mark;
  std::string_view advice;
};

constexpr std::string_view tensorflow =
    "it is a TensorFlow op that tf2onnx left as it was; convert with a newer tf2onnx or opset";
constexpr std::string_view pytorch =
    "it is a PyTorch op without an ONNX form; export without the ATen fallback, at a newer opset";
constexpr std::string_view tensorrt = "it is a TensorRT plugin; for other runtimes, export without it";
constexpr std::string_view openmmlab = "it is an op of MMCV or MMDeploy; load their library of custom ops";
constexpr std::string_view extensions = "it is an op of onnxruntime-extensions; register that library with the session";
constexpr std::string_view qonnx = "it is a QONNX op; the qonnx package converts it to standard ops";

constexpr auto owners = std::to_array<Owner>(
    {{"PartitionedCall", tensorflow},
     {"TensorList", tensorflow},
     {"TensorArray", tensorflow},
     {"TFL_", tensorflow},
     {"tensorflow", tensorflow},
     {"HashTable", tensorflow},
     {"ATen", pytorch},
     {"aten", pytorch},
     {"prim.", pytorch},
     {"torch", pytorch},
     {"PythonOp", pytorch},
     {"_TRT", tensorrt},
     {"TRT_", tensorrt},
     {"trt.", tensorrt},
     {"Plugin", tensorrt},
     {"MMCV", openmmlab},
     {"mmcv", openmmlab},
     {"mmdeploy", openmmlab},
     {"DCNv2", "it is the deformable convolution of the DCNv2 extension; export it as DeformConv, at opset 19"},
     {"ai.onnx.contrib", extensions},
     {"com.microsoft.extensions", extensions},
     {"qonnx", qonnx},
     {"finn", qonnx},
     {"brevitas", qonnx},
     {"org.openvino", "it is an op of OpenVINO, and runs only there"},
     {"Grad", "it is a training op; export the model for inference"},
     {"com.microsoft", "it is probably an op of onnxruntime, and runs only there"}});

std::string advice(const Node& node) {
  const std::string name = format_as(node.op());
  const auto* owner = std::ranges::find_if(owners, [&](const Owner& one) { return name.contains(one.mark); });
  if (owner != owners.end()) return std::string(owner->advice);
  for (const char* domain : {"", "ai.onnx.ml", "com.microsoft"}) {
    if (schema_versions({node.op().type, domain}).empty()) continue;
    return fmt::format("the domain '{}' has an op of that name; it may be meant", domain);
  }
  Strings names = op_types(node.op().domain);
  for (const Function* function : node.graph().model().functions()) names.push_back(function->name.type);
  if (const auto near = nearest(node.op().type, names)) return fmt::format("did you mean '{}'?", *near);
  if (newest_opset(node.op().domain)) return "if it is a custom op, export it in a domain of its own";
  return "the runtime needs a library of custom ops that defines it";
}

void report_unknown_ops(Model& model, Rewriter& rewriter) {
  // One finding for each op, at its first node.
  std::map<std::string, std::vector<const Node*>> unknown;
  for (const Graph* graph : all_graphs(model)) {
    for (const Node& node : graph->nodes()) {
      if (model.find_function(node.op()) || !node.opset() || rewriter.has_open_error(node)) continue;
      const Schema* schema = find_schema(node);
      if (!schema || schema->deprecated) unknown[format_as(node.op())].push_back(&node);
    }
  }
  for (const auto& [name, nodes] : unknown) {
    const Node& node = *nodes.front();
    const std::string count = nodes.size() > 1 ? fmt::format(" ({})", counted(nodes.size(), "node")) : "";
    const std::string_view domain = canonical_domain(node.op().domain);
    if (const auto versions = schema_versions(node.op()); !versions.empty()) {
      const Schema* removed = find_schema(node);
      rewriter
          .report(node, "{} {} opset {}, and the model has {}{}", name, removed ? "was removed in" : "exists only from",
                  removed ? removed->since : versions.front().since, *node.opset(), count)
          .help("no rule converts this use of it; export the model again, at another opset");
    } else if (domain.empty() || domain == "ai.onnx.ml") {
      rewriter.report(node, "the standard has no op '{}'{}", name, count).help("{}", advice(node));
    } else {
      rewriter.report(node, "'{}' is a custom op, which onnxfix can't check{}", name, count)
          .warning()
          .help("{}", advice(node));
    }
  }
}

}  // namespace

extern const Rule unknown_op{
    .name = "unknown-op",
    .summary =
        "No schema or local function defines a node's op. That is an error in a standard domain, and a warning in a "
        "custom one, where the runtime may know it.",
    .symptom =
        "No Op registered for StatefulPartitionedCall with domain_version of 13\n"
        "Fatal error: custom:DCNv2(-1) is not a registered function/op",
    .remedy = "None. The finding gives the op's likely owner, or the nearest name.",
    .phase = Phase::diagnosis,
    .safety = Safety::none,
    .on_model = report_unknown_ops};

}  // namespace onnxfix
