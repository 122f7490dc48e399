// The model computes as before, and a Cast converts at the port. Who asks for a narrower type gives up the values that
// it can't hold, but not those that the graph shows the port to be meant for: ids that index 30,522 rows aren't uint8.

#include "ir/cast.h"
#include "ports.h"
#include "trial/input_hints.h"

namespace onnxfix {
namespace {

/// How many different indices the port takes or gives, if it holds indices.
std::optional<int64_t> index_count(const Value& value, Analysis& analysis) {
  if (value.is_input()) return find_input_hints(value, analysis).index_limit;
  const Value* indices = &value;
  for (size_t steps = 0; steps < value.graph().node_count(); ++steps) {
    const Node* node = indices->producer();
    if (!node || !node->input(0)) break;
    const bool is_top_k = node->is("TopK") && indices->index() == 1;
    if (is_top_k || node->is_any_of({"ArgMax", "ArgMin"})) {
      return analysis.type(*node->input(0)).size(node->attributes().get<int64_t>("axis", is_top_k ? -1 : 0));
    }
    if (!node->is("Cast") && !has_trait(*node, Trait::moves)) break;
    indices = node->input(0);
  }
  return std::nullopt;
}

bool holds_indices_below(DataType type, int64_t count) {
  // A float that holds two neighbours holds all whole numbers below them.
  const Tensor last_two = Tensor::list(Ints{std::max<int64_t>(count - 2, 0), std::max<int64_t>(count - 1, 0)});
  return cast(cast(last_two, type), DataType::int64) == last_two;
}

void change_element_type(const ModelPort& port, DataType wanted, Rewriter& rewriter) {
  const std::string name = port.value.name;
  const DataType old = port.declared.element;
  if (old == wanted) return;
  if (old == DataType::string || old == DataType::complex64 || old == DataType::complex128) {
    throw UsageError("--set-type: '{}' is {}, and only real numbers can be converted", name, port.declared);
  }
  if (const auto count = index_count(port.value, rewriter.analysis); count && !holds_indices_below(wanted, *count)) {
    rewriter
        .report(port.value, "the {} '{}' has indices up to {}, which {} can't hold", port.noun(), name, *count - 1,
                wanted)
        .error()
        .help("choose a wider type, such as int32");
    return;
  }
  Type type = port.declared;
  type.kind = Type::Kind::tensor;
  type.element = wanted;
  rewriter.report(port.value, "the {} '{}' is {} now", port.noun(), name, wanted).fix([&] {
    // Of an input without a type, the user tells what it is.
    if (port.value.is_input() && !is_known(old)) return declare_port(port, type);
    const DataType target = port.value.is_input() ? old : wanted;
    adapt_port(port, type, "Cast", {{"to", static_cast<int64_t>(target)}}, rewriter);
  });
}

void set_types(Model& model, Rewriter& rewriter) {
  for (const auto& [name, type] : rewriter.conversions.edits.types) {
    for (const ModelPort& port : tensor_ports(model, name, "set-type")) change_element_type(port, type, rewriter);
  }
}

}  // namespace

extern const Rule set_type{
    .name = "set-type",
    .summary = "--set-type asks for an input or output of another element type.",
    .remedy =
        "Put a Cast between it and the rest of the model. A type that can't hold the port's indices, or the values "
        "that a run gives, is refused. See docs/interface.md.",
    .phase = Phase::interface,
    .severity = Severity::warning,
    .wanted = [](const Conversions& conversions) { return !conversions.edits.types.empty(); },
    .on_model = set_types};

}  // namespace onnxfix
