// The input keeps its name and its readers, and gets a definition. The folding rules do the rest.

#include <ranges>

#include "io/metadata.h"
#include "ports.h"
#include "rewrite/binding.h"
#include "rewrite/settable_dims.h"

namespace onnxfix {
namespace {

/// The shape that the binding fills.
Value& filled_shape(const Binding& binding, Emitter& emit) {
  Operands sizes;
  for (size_t axis = 0; axis < binding.content.shape().size(); ++axis) {
    const auto source = binding.sources.find(axis);
    if (source == binding.sources.end()) {
      sizes.emplace_back(emit.ints({binding.content.shape()[axis]}));
    } else {
      Value& shape = emit("Shape", {source->second.input});
      sizes.emplace_back(emit("Gather", {shape, emit.ints({static_cast<int64_t>(source->second.axis)})}));
    }
  }
  return emit("Concat", sizes, {{"axis", int64_t{0}}});
}

void define_as(Value& input, const Binding& binding, Rewriter& rewriter) {
  Graph& graph = input.graph();
  // Before IR 4 a weight is listed among the inputs, and callers can't override it.
  const bool stays_listed = binding.sources.empty() && rewriter.model.ir_version.value_or(0) < 4;
  if (stays_listed) {
    input.annotation = {Type::tensor(binding.content.type(), binding.content.shape())};
  } else {
    std::vector<Value*> others(std::from_range, graph.inputs());
    std::erase(others, &input);
    graph.set_inputs(others);
    input.annotation.reset();
  }
  if (binding.sources.empty()) return input.set_initializer(Literal::of(binding.content));

  input.set_initializer(nullptr);
  Emitter emit = rewriter.after(input);
  Value& shape = filled_shape(binding, emit);
  emit.node("Expand", {emit.constant(binding.content), shape}, {}, 0).set_output(0, &input);
}

void bind_inputs(Model& model, Rewriter& rewriter) {
  const Conversions& conversions = rewriter.conversions;
  for (Value* input : std::vector(std::from_range, model.graph().inputs())) {
    const auto source = conversions.edits.bindings.find(input->name);
    if (source == conversions.edits.bindings.end()) continue;
    const Binding binding = Binding::of(*input, conversions);
    const std::string what = binding.sources.empty() ? "a constant" : fmt::format("filled with {}", source->second);
    rewriter.report(*input, "the input '{}' is {} now", input->name, what).fix([&] {
      define_as(*input, binding, rewriter);
      set_metadata(model, bind_note(final_name(conversions.edits, input->name)), noted_binding(source->second));
      // The dim may go with the input, and --set-dim must still know it then.
      for (const auto& [dim, size] : binding.sizes) {
        if (conversions.set_dims.contains(dim)) set_metadata(model, set_dim_note(dim), std::to_string(size));
      }
    });
  }
}

}  // namespace

extern const Rule bind_input{
    .name = "bind-input",
    .summary = "--bind asks for an input to become a constant.",
    .remedy =
        "Store the value in the model, and fold what follows from it. The metadata entry onnxfix.bind.NAME notes it. "
        "See docs/interface.md.",
    .phase = Phase::interface,
    .severity = Severity::warning,
    .wanted = [](const Conversions& conversions) { return !conversions.edits.bindings.empty(); },
    .on_model = bind_inputs};

}  // namespace onnxfix
