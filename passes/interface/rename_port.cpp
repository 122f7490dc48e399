// All names change at once, so two can be swapped. An inner value that has a wanted name gets another.

#include <fmt/ranges.h>

#include <ranges>

#include "io/metadata.h"
#include "ports.h"

namespace onnxfix {
namespace {

/// The inputs and outputs, each once.
std::vector<Value*> port_values(const Graph& graph) {
  std::vector<Value*> ports;
  std::ranges::copy_if(graph.inputs(), std::back_inserter(ports),
                       [](const Value* input) { return !input->initializer() || input->is_overridable(); });
  for (Value* output : graph.outputs()) {
    if (!std::ranges::contains(ports, output)) ports.push_back(output);
  }
  return ports;
}

void require_distinct_names(std::span<Value* const> ports, const InterfaceEdits& edits) {
  std::map<std::string, std::string> old_names;
  for (const Value* port : ports) {
    const auto [entry, is_new] = old_names.try_emplace(final_name(edits, port->name), port->name);
    if (entry->second == port->name) continue;
    throw UsageError("--rename: '{}' and '{}' would both be called '{}'", entry->second, port->name, entry->first);
  }
}

void rename_values(std::vector<Value*> ports, Rewriter& rewriter) {
  const InterfaceEdits& edits = rewriter.conversions.edits;
  Model& model = rewriter.model;
  std::erase_if(ports, [&](const Value* port) { return !edits.renames.contains(port->name); });
  Strings wanted;
  for (Value* port : ports) {
    wanted.push_back(final_name(edits, port->name));
    rename_value(*port, rewriter.fresh_name("renamed"));
  }
  for (size_t id = 0; id < model.value_ids(); ++id) {
    Value& value = model.value(id);
    if (value.graph().function() || !std::ranges::contains(wanted, value.name)) continue;
    rename_value(value, rewriter.fresh_name(value.name + "_inner"));
  }
  std::erase_if(model.graph().stray_annotations,
                [&](const auto& stray) { return std::ranges::contains(wanted, stray.first); });
  for (const auto [port, name] : std::views::zip(ports, wanted)) rename_value(*port, name);
}

/// What an earlier run has noted of a port goes with it to its new name.
void move_transpose_notes(Model& model, const InterfaceEdits& edits) {
  std::map<std::string, std::string> moved;
  for (const auto& [from, to] : edits.renames) {
    const bool is_of_this_run = std::ranges::any_of(edits.transposes | std::views::keys, [&](const std::string& name) {
      return name == from || final_name(edits, name) == from;
    });
    const std::optional<std::string> noted = find_metadata(model, transpose_note(from));
    if (!noted || is_of_this_run) continue;
    moved[to] = *noted;
    erase_metadata(model, transpose_note(from));
  }
  for (const auto& [name, noted] : moved) set_metadata(model, transpose_note(name), noted);
}

void rename_ports(Model& model, Rewriter& rewriter) {
  const InterfaceEdits& edits = rewriter.conversions.edits;
  const std::vector<Value*> ports = port_values(model.graph());
  require_distinct_names(ports, edits);
  Strings changes;
  for (const auto& [from, to] : edits.renames) changes.push_back(fmt::format("'{}' to '{}'", from, to));
  rewriter.report(model, "renamed {}", fmt::join(changes, ", ")).fix([&] {
    rename_values(ports, rewriter);
    for (const Claim& claim : claims_of(model)) {
      if (!claim.value.graph().function()) claim.declared = with_final_dim_names(edits, claim.declared);
    }
    move_transpose_notes(model, edits);
    for (const auto& [from, to] : edits.renames) set_metadata(model, rename_note(from), to);
  });
}

}  // namespace

extern const Rule rename_port{
    .name = "rename-port",
    .summary = "--rename asks for an input, an output or a dim to have another name.",
    .remedy =
        "Change the name wherever it stands, that of a dim also in a name such as `past + seq`. The metadata entry "
        "onnxfix.rename.OLD notes it. See docs/interface.md.",
    .phase = Phase::interface,
    .severity = Severity::warning,
    .wanted = [](const Conversions& conversions) { return !conversions.edits.renames.empty(); },
    .on_model = rename_ports};

}  // namespace onnxfix
