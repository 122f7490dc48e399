// Some runtimes drop an input that nothing reads, and then refuse to be fed it. Some can't hand out a constant. A
// detour connects the two ends, and leaves every number as it is, even if the input has a NaN:
//
//   y      becomes      Reshape(Slice(Concat(y as a row, x as a row), 0, the size of y), the shape of y)

#include <unordered_set>

#include "rewrite/declared_evidence.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

bool holds_numbers(const Type& type) {
  return type.is_tensor() && (is_float(type.element) || is_integer(type.element) || type.element == DataType::boolean);
}

/// The detour needs the output's size, and a node of its own to take the output's name from.
bool can_take_detour(const Value& output, Analysis& analysis) {
  const Type& type = analysis.type(output);
  return output.producer() && holds_numbers(type) && type.static_shape() && element_count(*type.static_shape()) > 0;
}

void connect(size_t index, Value& input, Rewriter& rewriter) {
  Graph& graph = rewriter.model.graph();
  Value& output = *graph.outputs()[index];
  const Type type = rewriter.analysis.type(output);
  const Shape shape = *type.static_shape();
  Emitter emit = rewriter.at_end(graph);
  const auto as_row = [&](Value& value) { return &emit("Reshape", {value, emit.ints({1, -1})}); };
  Value& both = emit("Concat", {as_row(output), as_row(emit.cast(input, type.element))}, {{"axis", int64_t{1}}});
  Value& own = emit("Slice", {both}, {{"starts", Ints{0}}, {"ends", Ints{element_count(shape)}}, {"axes", Ints{1}}});
  // Such runtimes can't read the empty list that is the shape of a scalar.
  Value& result = shape.empty() ? emit("Squeeze", {own}) : emit("Reshape", {own, emit.ints(shape)});
  std::swap(result.name, output.name);
  graph.set_output(index, result);
}

void connect_ports(Model& model, Rewriter& rewriter) {
  const Graph& graph = model.graph();
  Analysis& analysis = rewriter.analysis;
  std::vector<Value*> inputs = required_inputs(graph);
  std::erase_if(inputs, [&](const Value* input) { return !holds_numbers(analysis.type(*input)); });
  std::vector<size_t> outputs;
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    const bool is_listed_once = std::ranges::count(graph.outputs(), graph.outputs()[i]) == 1;
    if (is_listed_once && can_take_detour(*graph.outputs()[i], analysis)) outputs.push_back(i);
  }
  if (inputs.empty() || outputs.empty() || graph.opset() < 6) return;

  const std::unordered_set<const Value*> varying = values_downstream({inputs.begin(), inputs.end()});
  for (const size_t index : outputs) {
    const Value& output = *graph.outputs()[index];
    if (varying.contains(&output)) continue;
    rewriter
        .report(output, "the output '{}' is a constant, and now takes a detour by '{}'", output.name,
                inputs.front()->name)
        .fix([&] { connect(index, *inputs.front(), rewriter); });
  }
  for (Value* input : inputs) {
    if (!input->uses().empty()) continue;
    rewriter.report(*input, "nothing reads the input '{}', so an output now takes a detour by it", input->name)
        .fix([&] { connect(outputs.front(), *input, rewriter); });
  }
}

}  // namespace

extern const Rule disconnected_port{
    .name = "disconnected-port",
    .summary = "Nothing reads an input, or an output is a constant. Some runtimes take neither.",
    .symptom = "Requested blob \"x\" not found",
    .remedy = "Join the input to an output of a fixed size, and cut it off again. No number changes.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    // Folding might remove the detour again.
    .runs_once = true,
    .on_model = connect_ports};

}  // namespace onnxfix
