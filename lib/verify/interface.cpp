#include "verify/interface.h"

#include <ranges>
#include <set>

#include "base/text.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

/// An input or an output, as callers see it.
struct Port {
  std::string name;
  Type type;
};

using Ports = std::vector<Port>;

Port input_port(const Value& input) { return {input.name, input.annotation.value_or(Annotation{}).type}; }

Ports required_input_ports(const Graph& graph) {
  Ports ports;
  for (const Value* input : required_inputs(graph)) ports.push_back(input_port(*input));
  return ports;
}

/// The inputs that have a default. Callers name those that they feed, so their order doesn't matter.
Ports optional_input_ports(const Graph& graph) {
  std::map<std::string, Port> by_name;
  for (const Value* input : graph.inputs()) {
    if (input->is_overridable()) by_name.try_emplace(input->name, input_port(*input));
  }
  return {std::from_range, by_name | std::views::values};
}

Ports output_ports(const Graph& graph) {
  Ports ports;
  for (const auto [index, output] : std::views::enumerate(graph.outputs())) {
    ports.push_back({output->name, graph.output_annotation(index).type});
  }
  return ports;
}

/// Whether the declared shapes are the same, at every level of a sequence or an optional.
bool have_same_shape(const Type& a, const Type& b) {
  return a.dims == b.dims && (!a.inner || !b.inner || have_same_shape(*a.inner, *b.inner));
}

/// What the fixes have declared of the inputs, or of the outputs.
class Declarations {
 public:
  using Kind = PortChange::Kind;

  Declarations(std::span<const Finding> findings, PortChange::Side side)
      : noun_(side == PortChange::Side::input ? "input" : "output") {
    for (const Finding& finding : findings) {
      for (const PortChange& change : finding.footprint.ports) {
        if (change.side != side) continue;
        declared_.emplace(change.name, change.kind);
        if (change.kind == Kind::renamed) new_names_[change.name] = change.new_name;
      }
    }
  }

  /// The first difference that wasn't declared.
  std::optional<std::string> undeclared_change(Ports before, Ports after) const {
    std::erase_if(before, [&](const Port& port) { return allows(port.name, Kind::removed); });
    std::erase_if(after, [&](const Port& port) { return allows(port.name, Kind::added); });
    Strings expected;
    for (const Port& port : before)
      expected.push_back(new_names_.contains(port.name) ? new_names_.at(port.name) : port.name);
    const Strings names(std::from_range, after | std::views::transform(&Port::name));
    if (names != expected)
      return fmt::format("the {}s are {} instead of {}", noun_, quoted_list(names), quoted_list(expected));

    for (const auto [old, now] : std::views::zip(before, after)) {
      const auto is_declared = [&](Kind kind) { return allows(old.name, kind) || allows(now.name, kind); };
      const bool type_is_fine = old.type.without_shapes() == now.type.without_shapes() || is_declared(Kind::type);
      const bool shape_is_fine = have_same_shape(old.type, now.type) || is_declared(Kind::shape);
      if (!type_is_fine || !shape_is_fine) {
        return fmt::format("the {} '{}' is {} instead of {}", noun_, old.name, now.type, old.type);
      }
    }
    return std::nullopt;
  }

 private:
  bool allows(const std::string& name, Kind kind) const { return declared_.contains({name, kind}); }

  std::string_view noun_;
  std::set<std::pair<std::string, Kind>> declared_;
  std::map<std::string, std::string> new_names_;
};

}  // namespace

StageResult check_interface(const Subject& subject) {
  const Graph& original = subject.lineage.original.graph();
  const Graph& result = subject.lineage.result.graph();
  const Declarations inputs(subject.findings, PortChange::Side::input);
  const Declarations outputs(subject.findings, PortChange::Side::output);

  auto change = inputs.undeclared_change(required_input_ports(original), required_input_ports(result));
  // Without a valid IR version, the file doesn't say whether callers can override its weights.
  if (!change && original.model().ir_version > 0) {
    change = inputs.undeclared_change(optional_input_ports(original), optional_input_ports(result));
  }
  if (!change) change = outputs.undeclared_change(output_ports(original), output_ports(result));
  if (!change) return std::nullopt;
  return Objection{Verdict::differs, *change, subject.all_fixes()};
}

}  // namespace onnxfix
