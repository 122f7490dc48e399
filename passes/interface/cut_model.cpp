// Keeps the part of the model between the values that --inputs and --outputs name:
//
//   x -> Conv -> a -> Relu -> b -> Softmax -> y      with --inputs a --outputs b is      a -> Relu -> b
//
// It runs before any repair, so a defect in what is cut away doesn't matter.

#include <ranges>

#include "analysis/symbolic_sizes.h"
#include "base/text.h"
#include "io/data_layout.h"
#include "io/metadata.h"
#include "ports.h"
#include "rewrite/extract.h"
#include "rewrite/type_search.h"

namespace onnxfix {
namespace {

std::vector<const Value*> values_named(const Graph& graph, const Strings& names) {
  std::vector<const Value*> values;
  for (const std::string& name : names) values.push_back(find_value(graph, name));
  return values;
}

/// Gives each open dim its size in terms of the inputs' dims, so that the ports show which of their dims go together.
void name_dims_after_inputs(Type& type, const Value& value, SymbolicSizes& sizes) {
  for (size_t axis = 0; type.dims && axis < type.dims->size(); ++axis) {
    Dim& dim = (*type.dims)[axis];
    const std::optional<Size> size = dim.is_unknown() ? sizes.size(value, static_cast<int64_t>(axis)) : std::nullopt;
    if (!size) continue;
    const auto is_declared = [&](const std::string& name) { return sizes.declared(Dim::named(name)).has_value(); };
    if (size->number()) {
      dim = *size->number();
    } else if (sizes.dependence(*size).nodes.empty() && std::ranges::all_of(size->variables(), is_declared)) {
      dim = Dim::named(format_as(*size));
    }
  }
}

/// The types of those values that are no ports yet, by their ids.
std::map<size_t, Type> types_of_new_ports(std::vector<const Value*> values, Rewriter& rewriter) {
  std::erase_if(values, [](const Value* value) { return value->is_input() || value->is_output(); });
  if (values.empty()) return {};
  TypeSearch search(rewriter.model, values, rewriter.analysis, rewriter.trials);
  std::optional<SymbolicSizes> sizes;
  std::map<size_t, Type> types;
  for (const Value* value : values) {
    Type& type = types[value->id()] = search.complete(*value, {});
    if (!type.dims || type.static_shape()) continue;
    if (!sizes) sizes.emplace(rewriter.model);
    name_dims_after_inputs(type, *value, *sizes);
  }
  return types;
}

void cut_at(Model& model, std::span<const Value* const> inputs, std::span<const Value* const> outputs,
            const std::map<size_t, Type>& types) {
  Graph& graph = model.graph();
  const std::vector<Value*> old_inputs(std::from_range, graph.inputs());
  std::vector<Value*> unread = required_inputs(graph);
  std::erase_if(unread, [](const Value* input) { return !input->uses().empty(); });
  const DataFileContents data_files = data_file_contents(model);

  cut_out(model, inputs, outputs);
  for (const auto& [id, type] : types) declare_port({model.value(id)}, type);
  pack_changed_data_files(model, data_files);
  if (!inputs.empty()) return;
  // Callers feed an input that was never read, and only --inputs asks for it to go.
  const auto stays = [&](const Value* input) { return input->is_input() || std::ranges::contains(unread, input); };
  graph.set_inputs({std::from_range, old_inputs | std::views::filter(stays)});
}

void cut(Model& model, Rewriter& rewriter) {
  const InterfaceEdits& edits = rewriter.conversions.edits;
  Graph& graph = model.graph();
  const std::vector<const Value*> inputs = values_named(graph, edits.inputs);
  std::vector<const Value*> outputs = values_named(graph, edits.outputs);
  if (outputs.empty()) outputs.assign_range(graph.outputs());
  std::vector<const Value*> ports = inputs;
  ports.append_range(outputs);
  const std::map<size_t, Type> types = types_of_new_ports(ports, rewriter);

  const std::unique_ptr<Model> part = extract(model, inputs, outputs);
  const auto listed = [](std::span<Value* const> values) {
    return values.empty() ? "nothing"
                          : quoted_list(Strings(std::from_range, values | std::views::transform(&Value::name)));
  };
  rewriter
      .report(model, "kept {} of {}, which compute {} from {}", part->graph().node_count(),
              counted(graph.node_count(), "node"), listed(part->graph().outputs()),
              listed(required_inputs(part->graph())))
      .fix([&] {
        cut_at(model, inputs, outputs, types);
        if (!inputs.empty()) set_metadata(model, inputs_note, noted_inputs(edits, edits.inputs));
      });
}

}  // namespace

extern const Rule cut_model{
    .name = "cut-model",
    .summary = "--inputs and --outputs ask for the part of the model that lies between these values.",
    .remedy =
        "Make them its inputs and outputs, with their inferred types, and remove the nodes, weights and inputs that "
        "are no longer needed. See docs/interface.md.",
    .phase = Phase::interface,
    .severity = Severity::warning,
    .wanted =
        [](const Conversions& conversions) {
          return !conversions.edits.inputs.empty() || !conversions.edits.outputs.empty();
        },
    .on_model = cut};

}  // namespace onnxfix
