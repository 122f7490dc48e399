#pragma once

// The names that --set-dim can refer to in a model.

#include <set>
#include <string>

#include "analysis/size.h"
#include "ir/model.h"
#include "rewrite/conversions.h"

namespace onnxfix {

class SettableDims {
 public:
  SettableDims(const Model& model, const Conversions& conversions);

  /// Those of the inputs' dims. A dim that is spelled `past + seq` adds `past` and `seq`.
  const std::set<std::string>& names() const { return names_; }

  /// Whether an input that --set-shape doesn't describe has the name.
  bool is_left_to_set(const std::string& name) const { return left_to_set_.contains(name); }
  /// Whether --set-shape gives some axis this name.
  bool comes_with_a_shape(const std::string& name) const;
  /// Whether --set-dim may name it: it is among `names`, --set-shape brings it in, or an earlier run has fixed it.
  bool knows(const std::string& name) const;

  /// What the dim of this name comes to once `part` has a size, if the name spells a formula with that part.
  /// With `past` at 7, `past + seq` is `seq + 7`.
  std::optional<Dim> derived(const std::string& name, const std::string& part, const Size& size) const;

 private:
  std::optional<Size> formula_in(const std::string& name, const std::string& part = {}) const;

  const Model& model_;
  const Conversions& conversions_;
  std::set<std::string> names_;
  std::set<std::string> left_to_set_;
};

/// The key of the metadata entry that holds the size which a dim was given. The graph no longer shows its name.
inline std::string set_dim_note(const std::string& name) { return "onnxfix.set_dim." + name; }

/// "; the names are 'batch', 'seq'; did you mean 'batch'?", to follow the news that there is no such dim.
std::string dim_name_help(const std::string& name, const std::set<std::string>& names);

}  // namespace onnxfix
