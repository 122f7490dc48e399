// Of the ops with subgraphs, only Scan has changed: at opset 9 it lost its batch axis, and at 11 its axes may be
// negative.

#include "legalize/control_flow.h"

#include <array>

#include "legalize/forms.h"

namespace onnxfix {
namespace {

constexpr std::array scan_options{"scan_input_axes", "scan_output_axes", "scan_output_directions"};

Ints option(const Node& scan, std::string_view name) { return scan.attributes().get<Ints>(name, {}); }

/// Replaces the Scan with its other version, for a batch of one.
void switch_batch_axis(Node& scan, bool had_batch, Rewriter& rewriter) {
  Emitter emit = rewriter.before(scan);
  const Attributes first_axis{{"axes", Ints{0}}};
  Operands inputs(had_batch ? 0 : 1, nullptr);
  for (Value* input : scan.inputs().subspan(had_batch ? 1 : 0)) {
    inputs.emplace_back(emit(had_batch ? "Squeeze" : "Unsqueeze", {input}, first_axis));
  }
  Attributes attributes;
  for (Attribute attribute : scan.attributes()) {
    if (attribute.name.ends_with("directions") && attribute.name != "scan_output_directions") {
      attribute.name = had_batch ? "scan_input_directions" : "directions";
    }
    if (!std::ranges::contains(scan_options, attribute.name)) attributes.append(std::move(attribute));
  }
  Operands outputs;
  for (Value* output : emit.node("Scan", inputs, attributes, scan.outputs().size()).outputs()) {
    outputs.emplace_back(emit(had_batch ? "Unsqueeze" : "Squeeze", {output}, first_axis));
  }
  rewriter.replace(scan, outputs);
}

/// A list of axes, one for each of the last values, counted from the front.
Ints from_front(Ints axes, std::span<Value* const> values, Analysis& analysis) {
  require(axes.size() <= values.size(), "it has too many axes");
  for (size_t i = 0; const Value* value : values.last(axes.size())) {
    int64_t& axis = axes[i++];
    if (axis >= 0) continue;
    const auto rank = value ? analysis.type(*value).rank() : std::nullopt;
    require(rank.has_value(), "it has a negative axis, and the rank is not known");
    axis += *rank;
  }
  return axes;
}

std::function<void()> scan_edit(Node& scan, int64_t from, int64_t to, Rewriter& rewriter) {
  if (from == 8 && to > 8) {
    require(!scan.input(0), "later opsets have no sequence_lens");
    const auto is_single = [&](const Value* input) { return input && rewriter.analysis.type(*input).size(0) == 1; };
    require(scan.inputs().size() > 1 && std::ranges::all_of(scan.inputs().subspan(1), is_single),
            "later opsets have no batch axis, and its batch is not known to be 1");
    return [&] { switch_batch_axis(scan, true, rewriter); };
  }
  if (from > 8 && to == 8) {
    for (const char* name : scan_options) {
      require(std::ranges::none_of(option(scan, name), std::identity{}), "opset 8 has no {}", name);
    }
    return [&] { switch_batch_axis(scan, false, rewriter); };
  }
  if (from < 11 || to >= 11) return {};
  const Ints inputs = from_front(option(scan, "scan_input_axes"), scan.inputs(), rewriter.analysis);
  const Ints outputs = from_front(option(scan, "scan_output_axes"), scan.outputs(), rewriter.analysis);
  if (inputs == option(scan, "scan_input_axes") && outputs == option(scan, "scan_output_axes")) return {};
  return [&scan, inputs, outputs] {
    if (!inputs.empty()) scan.set_attribute("scan_input_axes", inputs);
    if (!outputs.empty()) scan.set_attribute("scan_output_axes", outputs);
  };
}

}  // namespace

std::expected<std::function<void()>, std::string> control_flow_edit(Node& node, int64_t from, int64_t to,
                                                                    Rewriter& rewriter) {
  if (find_schema(node.op(), from) && !is_in_force(find_schema(node.op(), to))) {
    return std::unexpected(fmt::format("opset {} has no {}", to, node.op()));
  }
  try {
    return node.is("Scan") ? scan_edit(node, from, to, rewriter) : nullptr;
  } catch (const Invalid& refusal) {
    return std::unexpected(refusal.what());
  }
}

}  // namespace onnxfix
