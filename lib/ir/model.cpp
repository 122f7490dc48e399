#include "ir/model.h"

namespace onnxfix {

std::optional<int64_t> Opsets::find(std::string_view domain) const {
  std::optional<int64_t> last;
  for (const OpsetImport& entry : imports) {
    if (canonical_domain(entry.domain) == canonical_domain(domain)) last = entry.version;
  }
  return last;
}

void Opsets::set(std::string_view domain, int64_t version) {
  if (!find(domain)) imports.push_back({.domain = std::string(canonical_domain(domain))});
  for (OpsetImport& entry : imports) {
    if (canonical_domain(entry.domain) == canonical_domain(domain)) entry.version = version;
  }
}

Attributes Function::arguments(const Attributes& given) const {
  Attributes all = given;
  for (const Attribute& fallback : defaults) {
    if (!given.has(fallback.name)) all.append(fallback);
  }
  return all;
}

std::optional<int64_t> Model::opset(std::string_view domain) const {
  if (opsets.imports.empty() && ir_version.value_or(0) < 3 && canonical_domain(domain).empty()) return 1;
  return opsets.find(domain);
}

Function* Model::find_function(const OpName& name) const {
  if (functions_.empty()) return nullptr;
  Function* found = nullptr;
  for (auto [entry, end] = functions_by_type_.equal_range(name.type); entry != end && !found; ++entry) {
    if (entry->second->name == name) found = entry->second;
  }
  return found;
}

Function& Model::add_function(OpName name) {
  Function& function = function_storage_.emplace_back(Function{.name = std::move(name), .body = &new_graph()});
  function.body->function_ = &function;
  functions_.push_back(&function);
  functions_by_type_.emplace(function.name.type, &function);
  return function;
}

void Model::erase_function(const Function& function) {
  for (Node& node : function.body->nodes()) node.erase();
  std::erase(functions_, &function);
  std::erase_if(functions_by_type_, [&](const auto& entry) { return entry.second == &function; });
}

void Model::touch(Node& node) {
  ++node.revision_;
  if (journal_ && (journal_->nodes.empty() || journal_->nodes.back() != &node)) journal_->nodes.push_back(&node);
}

void Model::touch(Value& value) {
  if (journal_) journal_->values.push_back(&value);
}

}  // namespace onnxfix
