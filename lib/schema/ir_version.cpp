#include "schema/ir_version.h"

#include <array>

#include "ir/walk.h"

namespace onnxfix {
namespace {

/// The first opset of a domain that was released with an IR version.
struct Release {
  std::string_view domain;
  int64_t opset;
  int64_t ir_version;
};

constexpr auto releases = std::to_array<Release>({{"", 9, 4},
                                                  {"", 10, 5},
                                                  {"", 11, 6},
                                                  {"", 12, 7},
                                                  {"", 15, 8},
                                                  {"", 19, 9},
                                                  {"", 21, 10},
                                                  {"", 23, 11},
                                                  {"", 24, 12},
                                                  {"", 25, 13},
                                                  {"ai.onnx.ml", 2, 6},
                                                  {"ai.onnx.ml", 3, 8},
                                                  {"ai.onnx.ml", 4, 9},
                                                  {"ai.onnx.ml", 5, 10},
                                                  {"ai.onnx.preview.training", 1, 7}});

class Needs {
 public:
  IrNeed highest;

  void add(int64_t version, std::string_view reason) {
    if (version > highest.version) highest = {version, std::string(reason)};
  }
  void add(DataType type) {
    if (ir_version_for(type) > highest.version) add(ir_version_for(type), fmt::format("the element type {}", type));
  }
  void add(const Type& type) {
    add(type.element);
    if (type.kind == Type::Kind::optional) add(8, "an optional type");
    if (type.kind == Type::Kind::sparse_tensor) add(8, "a sparse tensor type");
    if (type.inner) add(*type.inner);
  }
  void add(const Node& node) {
    if (node.op().type.starts_with("Optional") && node.is(node.op().type)) add(8, "an optional type");
    for (const Attribute& attribute : node.attributes()) {
      const bool names_type = attribute.name == "to" || attribute.name == "dtype" || attribute.name == "output_dtype";
      const auto* number = std::get_if<int64_t>(&attribute.value);
      if (names_type && number && node.is(node.op().type)) add(static_cast<DataType>(*number));
    }
  }
};

}  // namespace

int64_t ir_version_for_opset(int64_t opset, std::string_view domain) {
  int64_t version = 3;
  for (const Release& release : releases) {
    if (release.domain == canonical_domain(domain) && release.opset <= opset) version = release.ir_version;
  }
  return version;
}

int64_t ir_version_for_opsets(const Model& model) {
  int64_t version = 3;
  for (const OpsetImport& entry : model.opsets.imports) {
    version = std::max(version, ir_version_for_opset(entry.version, entry.domain));
  }
  return version;
}

int64_t ir_version_for(DataType type) {
  using enum DataType;
  if (!is_known(type) || type < bfloat16) return 3;
  if (type == bfloat16) return 4;
  if (type < uint4) return 9;
  if (type < float4e2m1) return 10;
  if (type == float4e2m1) return 11;
  return type == float8e8m0 ? 12 : 13;
}

IrNeed ir_version_for_content(const Model& model) {
  Needs needs;
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    needs.add(literal.type);
    if (literal.sparse) needs.add(6, "a sparse tensor");
  });
  for (const Graph* graph : all_graphs(model)) {
    for (const Value* value : defined_values(*graph)) {
      if (value->annotation) needs.add(value->annotation->type);
    }
    for (size_t i = 0; i < graph->outputs().size(); ++i) needs.add(graph->output_annotation(i).type);
    for (const Node& node : graph->nodes()) needs.add(node);
  }
  for (const Function* function : model.functions()) {
    needs.add(8, "a local function");
    if (function->defaults.size() > 0) needs.add(9, "a default for a function's attribute");
    if (!function->name.overload.empty()) needs.add(10, "an overloaded function");
  }
  return needs.highest;
}

void raise_ir_version(Model& model, int64_t version) {
  const int64_t current = model.ir_version.value_or(0);
  if (current >= version) return;
  model.ir_version = version;
  if (current >= 4 || version < 4) return;
  for (Graph* graph : all_graphs(model)) unlist_weights(*graph);
}

void unlist_weights(Graph& graph) {
  std::vector<Value*> inputs(std::from_range, graph.inputs());
  const auto first = graph.is_main()
                         ? std::ranges::stable_partition(inputs, std::logical_not{}, &Value::initializer).begin()
                         : std::ranges::find(inputs.rbegin(), inputs.rend(), nullptr, &Value::initializer).base();
  if (first == inputs.end()) return;
  for (Value* weight : std::span(first, inputs.end())) {
    // A declaration that says more than the tensor does, or something else, is still evidence.
    const Type stored = Type::tensor(weight->initializer()->type, weight->initializer()->shape());
    if (weight->annotation && weight->annotation->extra.empty() && weight->annotation->type == stored) {
      weight->annotation.reset();
    }
  }
  inputs.erase(first, inputs.end());
  graph.set_inputs(inputs);
}

}  // namespace onnxfix
