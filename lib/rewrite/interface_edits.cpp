#include "rewrite/interface_edits.h"

#include <fmt/ranges.h>

#include <ranges>
#include <set>

#include "analysis/analysis.h"
#include "analysis/dim_names.h"
#include "base/text.h"
#include "io/metadata.h"
#include "io/sha1.h"
#include "io/test_data.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

Strings names_of_values(std::span<Value* const> values) {
  return {std::from_range, values | std::views::transform(&Value::name)};
}

/// Those that callers can feed.
Strings names_of_inputs(const Graph& graph) {
  Strings names;
  for (const Value* input : graph.inputs()) {
    if (!input->initializer() || input->is_overridable()) names.push_back(input->name);
  }
  return names;
}

Strings names_of_ports(const Graph& graph) {
  Strings names = names_of_inputs(graph);
  names.append_range(names_of_values(graph.outputs()));
  return names;
}

/// Those of the inputs and outputs. A dim that is spelled `past + seq` adds `past` and `seq`.
std::set<std::string> names_of_dims(const Model& model) {
  std::set<std::string> names;
  const auto add = [&](const Type& declared) {
    for (const Type* type = &declared; type; type = type->inner.get()) {
      for (const Dim& dim : type->dims.value_or(Dims{})) {
        if (dim.symbol.empty()) continue;
        names.insert(dim.symbol);
        if (const std::optional<Size> formula = parse_size(dim.symbol)) names.merge(formula->variables());
      }
    }
  };
  const Graph& graph = model.graph();
  for (const Value* input : graph.inputs()) add(input->annotation.value_or(Annotation{}).type);
  for (size_t i = 0; i < graph.outputs().size(); ++i) add(graph.output_annotation(i).type);
  return names;
}

/// Takes the edits one kind after another, and keeps those that the model doesn't show yet.
class PendingEdits {
 public:
  PendingEdits(const Model& model, const Conversions& conversions)
      : model_(model), conversions_(conversions), asked_(conversions.edits), lookup_(model, conversions) {}

  InterfaceEdits find() && {
    for (const EditedName& edited : edited_names(asked_)) {
      if (conversions_.dims_may_be_absent || lookup_.knows(edited)) continue;
      throw UsageError("{}", no_such_name(edited, "the model has no", lookup_.candidates(edited.option)));
    }
    find_renames();
    find_bindings();
    find_inputs();
    find_outputs();
    find_transposes();
    find_types();
    return std::move(pending_);
  }

 private:
  void find_renames() {
    for (const auto& [from, to] : asked_.renames) {
      if (from != to && lookup_.knows({"rename", from}) && !lookup_.is_renamed(from)) pending_.renames[from] = to;
    }
  }

  void find_bindings() {
    for (const auto& [name, source] : asked_.bindings) {
      if (lookup_.is_bound(name)) {
        const std::string noted = *find_metadata(model_, bind_note(final_name(asked_, name)));
        if (noted != noted_binding(source)) throw UsageError("--bind: an earlier run bound '{}' to {}", name, noted);
      } else if (lookup_.knows({"bind", name})) {
        pending_.bindings[lookup_.current(name)] = source;
      }
    }
  }

  /// Without those that this model lacks, and those that are named twice.
  Strings current_names(const Strings& names) const {
    Strings found;
    for (const std::string& name : names) {
      const std::string current = lookup_.current(name);
      if (find_value(model_.graph(), current) && !std::ranges::contains(found, current)) found.push_back(current);
    }
    return found;
  }

  void find_inputs() {
    Strings inputs = current_names(asked_.inputs);
    std::erase_if(inputs,
                  [&](const std::string& name) { return pending_.bindings.contains(name) || lookup_.is_bound(name); });
    const std::vector<Value*> present = required_inputs(model_.graph());
    const bool come_first = std::ranges::equal(names_of_values(present) | std::views::take(inputs.size()), inputs);
    const auto is_spare = [&](const Value* input) {
      return input->uses().empty() && !std::ranges::contains(inputs, input->name);
    };
    // An input that folding has left unread since the cut is no reason to cut again.
    const bool was_cut = find_metadata(model_, inputs_note) == noted_inputs(pending_, inputs);
    if (!come_first || (std::ranges::any_of(present, is_spare) && !was_cut)) pending_.inputs = inputs;
  }

  void find_outputs() {
    const Strings present = names_of_values(model_.graph().outputs());
    Strings outputs = current_names(asked_.outputs);
    if (outputs.empty()) outputs = present;
    // The cut must not remove what --add-output names, and the other edits may be about it.
    const bool is_involved = !asked_.outputs.empty() || std::ranges::any_of(edited_names(asked_), [&](const auto& one) {
      return std::ranges::contains(current_names(conversions_.add_outputs), lookup_.current(one.name));
    });
    for (const std::string& name : is_involved ? current_names(conversions_.add_outputs) : Strings{}) {
      if (!std::ranges::contains(outputs, name)) outputs.push_back(name);
    }
    if (outputs != present) pending_.outputs = outputs;
  }

  void find_transposes() {
    for (const auto& [name, permutation] : asked_.transposes) {
      const bool is_done =
          find_metadata(model_, transpose_note(final_name(asked_, name))) == noted_permutation(permutation);
      if (is_done || std::ranges::is_sorted(permutation) || !lookup_.knows({"transpose", name})) continue;
      pending_.transposes[lookup_.current(name)] = permutation;
    }
  }

  void find_types() {
    for (const auto& [name, type] : asked_.types) {
      if (!lookup_.knows({"set-type", name})) continue;
      const std::string current = lookup_.current(name);
      const Value& value = *find_value(model_.graph(), current);
      const Type declared = value.is_input() ? value.annotation.value_or(Annotation{}).type : declared_type(value);
      const bool is_done = (value.is_input() || value.is_output()) && declared.is_tensor() && declared.element == type;
      if (!is_done) pending_.types[current] = type;
    }
  }

  const Model& model_;
  const Conversions& conversions_;
  const InterfaceEdits& asked_;
  EditLookup lookup_;
  InterfaceEdits pending_;
};

}  // namespace

std::vector<EditedName> edited_names(const InterfaceEdits& edits) {
  std::vector<EditedName> all;
  const auto add = [&](const char* option, const auto& names) {
    for (const std::string& name : names) all.push_back({option, name});
  };
  add("inputs", edits.inputs);
  add("outputs", edits.outputs);
  add("rename", edits.renames | std::views::keys);
  add("bind", edits.bindings | std::views::keys);
  add("transpose", edits.transposes | std::views::keys);
  add("set-type", edits.types | std::views::keys);
  return all;
}

EditLookup::EditLookup(const Model& model, const Conversions& conversions)
    : model_(model), conversions_(conversions), edits_(conversions.edits) {}

bool EditLookup::is_renamed(const std::string& name) const {
  const std::string target = final_name(edits_, name);
  if (find_metadata(model_, rename_note(name)) != target) return false;
  // A later run may have given the old name back.
  const auto is_present = [&](const std::string& one) {
    return std::ranges::contains(names_of_ports(model_.graph()), one) || names_of_dims(model_).contains(one);
  };
  return is_present(target) || !is_present(name);
}

bool EditLookup::is_bound(const std::string& name) const {
  return find_metadata(model_, bind_note(final_name(edits_, name))) &&
         !std::ranges::contains(names_of_inputs(model_.graph()), current(name));
}

bool EditLookup::is_named_as_port(const std::string& name) const {
  return std::ranges::contains(names_of_ports(model_.graph()), name) || std::ranges::contains(edits_.inputs, name) ||
         std::ranges::contains(edits_.outputs, name) || std::ranges::contains(conversions_.add_outputs, name);
}

std::string EditLookup::current(const std::string& name) const {
  if (edits_.renames.contains(name)) return is_renamed(name) ? edits_.renames.at(name) : name;
  for (const auto& [from, to] : edits_.renames) {
    if (to != name || is_renamed(from) || !find_value(model_.graph(), from)) continue;
    if (is_named_as_port(from) || !find_value(model_.graph(), name)) return from;
  }
  return name;
}

Strings EditLookup::candidates(const std::string& option) const {
  const Graph& graph = model_.graph();
  if (option == "inputs" || option == "outputs") return names_of_values(defined_values(graph));
  if (option == "bind") return names_of_inputs(graph);
  Strings names = names_of_ports(graph);
  for (const Strings& cut : {edits_.inputs, edits_.outputs, conversions_.add_outputs}) {
    for (const std::string& name : cut) {
      if (find_value(graph, current(name))) names.push_back(current(name));
    }
  }
  if (option == "rename") names.append_range(names_of_dims(model_));
  return names;
}

bool EditLookup::knows(const EditedName& edited) const {
  const auto& [option, name] = edited;
  if (option == "rename" && is_renamed(name)) return true;
  if ((option == "bind" || option == "inputs") && is_bound(name)) return true;
  return std::ranges::contains(candidates(option), current(name));
}

std::string no_such_name(const EditedName& edited, std::string_view subject, const Strings& candidates) {
  const auto& [option, name] = edited;
  const bool cuts = option == "inputs" || option == "outputs";
  const std::string_view noun = cuts                 ? "value"
                                : option == "bind"   ? "input"
                                : option == "rename" ? "input, output or dim"
                                                     : "input or output";
  std::string help = did_you_mean(name, candidates);
  if (help.empty() && cuts) help = "; `onnxfix inspect -v` lists the values, and only those of the main graph will do";
  if (help.empty() && !candidates.empty()) help = "; the names are " + quoted_list(candidates, 20);
  return fmt::format("--{}: {} {} '{}'{}", option, subject, noun, name, help);
}

InterfaceEdits pending_edits(const Model& model, const Conversions& conversions) {
  return PendingEdits(model, conversions).find();
}

Conversions with_final_names(Conversions conversions) {
  const InterfaceEdits& edits = conversions.edits;
  for (const auto& [name, size] : std::exchange(conversions.set_dims, {})) {
    conversions.set_dims[final_dim_name(edits, name)] = size;
  }
  for (auto [name, dims] : std::exchange(conversions.set_shapes, {})) {
    for (Dim& dim : dims) dim.symbol = final_dim_name(edits, dim.symbol);
    conversions.set_shapes[final_name(edits, name)] = dims;
  }
  for (std::string& name : conversions.add_outputs) name = final_name(edits, name);
  return conversions;
}

std::string final_name(const InterfaceEdits& edits, const std::string& name) {
  const auto found = edits.renames.find(name);
  return found == edits.renames.end() ? name : found->second;
}

std::string final_dim_name(const InterfaceEdits& edits, const std::string& name) {
  if (edits.renames.empty() || edits.renames.contains(name) || !parse_size(name)) return final_name(edits, name);
  const auto is_in_word = [](unsigned char letter) { return std::isalnum(letter) || letter == '_' || letter == '.'; };
  const auto are_alike = [&](char a, char b) { return is_in_word(a) == is_in_word(b); };
  std::string renamed;
  for (const auto word : name | std::views::chunk_by(are_alike))
    renamed += final_name(edits, {word.begin(), word.end()});
  return renamed;
}

Type with_final_dim_names(const InterfaceEdits& edits, Type type) {
  if (type.inner) type.inner = std::make_shared<Type>(with_final_dim_names(edits, *type.inner));
  if (!type.dims) return type;
  for (Dim& dim : *type.dims) dim.symbol = final_dim_name(edits, dim.symbol);
  return type;
}

Value* find_value(const Graph& graph, const std::string& name) {
  for (const auto ports : {graph.inputs(), graph.outputs()}) {
    if (const auto found = std::ranges::find(ports, name, &Value::name); found != ports.end()) return *found;
  }
  const std::vector<Value*> values = defined_values(graph);
  const auto found = std::ranges::find_last(values, name, &Value::name);
  return found.empty() ? nullptr : found.front();
}

std::string noted_permutation(const Ints& permutation) { return fmt::format("{}", fmt::join(permutation, ",")); }

std::string noted_binding(const std::string& file_or_values) {
  if (!is_datum_file(file_or_values)) return file_or_values;
  return "a file with SHA-1 " + sha1_text(Bytes::map(file_or_values));
}

std::string noted_inputs(const InterfaceEdits& edits, const Strings& inputs) {
  const auto renamed = [&](const std::string& name) { return final_name(edits, name); };
  return fmt::format("{}", fmt::join(inputs | std::views::transform(renamed), ","));
}

}  // namespace onnxfix
