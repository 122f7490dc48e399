#pragma once

// What --bind, --inputs, --outputs, --transpose, --set-type and --rename mean for one model. The rules that make these
// edits and the verification that checks them both start from here.
//
// An option may call a port by its name before --rename or after it. Where the graph doesn't show that an edit has been
// made, the model's metadata notes it, so that a second run with the same options changes nothing.

#include "ir/model.h"
#include "rewrite/conversions.h"

namespace onnxfix {

/// A name that the user gave to an option, such as "bind".
struct EditedName {
  std::string option;
  std::string name;

  auto operator<=>(const EditedName&) const = default;
};

std::vector<EditedName> edited_names(const InterfaceEdits& edits);
inline bool asks_for_edits(const InterfaceEdits& edits) { return !edited_names(edits).empty(); }

/// Looks up the names of the edits in a model that may or may not have been through them.
class EditLookup {
 public:
  EditLookup(const Model& model, const Conversions& conversions);

  /// What the model calls it now.
  std::string current(const std::string& name) const;
  /// Whether the option can refer to it, or an earlier run has dealt with it.
  bool knows(const EditedName& edited) const;
  /// All that the option can refer to.
  Strings candidates(const std::string& option) const;
  /// Whether an earlier run has renamed it as --rename asks now.
  bool is_renamed(const std::string& name) const;
  /// Whether an earlier run has bound it.
  bool is_bound(const std::string& name) const;

 private:
  bool is_named_as_port(const std::string& name) const;

  const Model& model_;
  const Conversions& conversions_;
  const InterfaceEdits& edits_;
};

/// "--bind: the model has no input 'x'; did you mean 'y'?". `subject` is "the model has no" or "no model has any".
std::string no_such_name(const EditedName& edited, std::string_view subject, const Strings& candidates);

/// The edits that are still to be made, by the names that the model has now. Throws UsageError.
InterfaceEdits pending_edits(const Model& model, const Conversions& conversions);

/// The conversions with each port and dim called by the name that it has after --rename.
Conversions with_final_names(Conversions conversions);

std::string final_name(const InterfaceEdits& edits, const std::string& name);
/// Also within a formula: with `past` renamed to `p`, `past + seq` is `p + seq`.
std::string final_dim_name(const InterfaceEdits& edits, const std::string& name);
Type with_final_dim_names(const InterfaceEdits& edits, Type type);

/// The input of that name, or else the output, or else the last value of the graph that has it. Null if none has.
Value* find_value(const Graph& graph, const std::string& name);

/// The keys of the metadata entries. A port stands in them with its final name, but for `rename_note`.
inline std::string rename_note(const std::string& old_name) { return "onnxfix.rename." + old_name; }
inline std::string transpose_note(const std::string& name) { return "onnxfix.transpose." + name; }
inline std::string bind_note(const std::string& name) { return "onnxfix.bind." + name; }
inline const std::string inputs_note = "onnxfix.inputs";

/// What those entries hold.
std::string noted_permutation(const Ints& permutation);
std::string noted_binding(const std::string& file_or_values);
std::string noted_inputs(const InterfaceEdits& edits, const Strings& inputs);

}  // namespace onnxfix
