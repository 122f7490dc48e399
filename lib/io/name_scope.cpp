#include "io/name_scope.h"

namespace onnxfix {

void NameScope::define(Value& value) {
  defined_[value.name] = &value;
  if (awaited_.empty()) return;
  if (const auto stand_in = awaited_.extract(value.name)) stand_in.mapped()->replace_uses_with(value);
}

Value* NameScope::find_own(const std::string& name) const {
  const auto found = defined_.find(name);
  return found == defined_.end() ? nullptr : found->second;
}

Value& NameScope::read(const std::string& name) {
  for (const NameScope* scope = this; scope; scope = scope->outer_) {
    if (Value* value = scope->find_own(name)) return *value;
  }
  Value*& stand_in = awaited_[name];
  if (!stand_in) stand_in = awaited_in_order_.emplace_back(&graph_.new_value(name));
  return *stand_in;
}

void NameScope::close() {
  for (Value* stand_in : awaited_in_order_) {
    if (outer_ && !stand_in->uses().empty()) stand_in->replace_uses_with(outer_->read(stand_in->name));
  }
}

}  // namespace onnxfix
