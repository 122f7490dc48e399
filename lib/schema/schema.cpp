#include "schema/schema.h"

#include <onnx/defs/schema.h>

#include <map>
#include <mutex>
#include <ranges>
#include <set>

#include "io/decode.h"
#include "schema/private_schemas.h"

namespace onnxfix {
namespace {

std::vector<Parameter> convert(const std::vector<onnx::OpSchema::FormalParameter>& formals) {
  std::vector<Parameter> parameters;
  for (const auto& formal : formals) {
    Parameter& parameter =
        parameters.emplace_back(formal.GetName(), formal.GetTypeStr(),
                                static_cast<Parameter::Arity>(formal.GetOption()), formal.GetIsHomogeneous());
    for (const std::string* type : formal.GetTypes()) parameter.allowed_types.push_back(*type);
    std::ranges::sort(parameter.allowed_types);
  }
  return parameters;
}

Schema convert(const onnx::OpSchema& source, bool standard) {
  Schema schema{.op = {source.Name(), source.domain()},
                .since = source.since_version(),
                .deprecated = source.deprecated(),
                .standard = standard,
                .inputs = convert(source.inputs()),
                .outputs = convert(source.outputs()),
                .min_inputs = static_cast<size_t>(source.min_input()),
                .max_inputs = static_cast<size_t>(source.max_input()),
                .min_outputs = static_cast<size_t>(source.min_output()),
                .max_outputs = static_cast<size_t>(source.max_output()),
                .source = &source};
  for (const auto& [name, attribute] : source.attributes()) {
    wire::Message fallback(Bytes(attribute.default_value.SerializeAsString()));
    schema.attributes.push_back(
        {name, static_cast<AttributeKind>(attribute.type), attribute.required, decode_attribute(fallback).value});
  }
  std::ranges::sort(schema.attributes, {}, &AttributeSpec::name);
  return schema;
}

std::vector<Schema> collect_versions(const std::string& type, const std::string& domain) {
  std::vector<Schema> versions;
  for (const onnx::OpSchema* source = onnx::OpSchemaRegistry::Schema(type, domain); source;
       source = onnx::OpSchemaRegistry::Schema(type, source->since_version() - 1, domain)) {
    versions.push_back(convert(*source, true));
  }
  for (const onnx::OpSchema& source : private_schemas()) {
    if (source.Name() == type && source.domain() == domain) versions.push_back(convert(source, false));
  }
  std::ranges::sort(versions, {}, &Schema::since);
  return versions;
}

const Parameter* parameter_at(const std::vector<Parameter>& parameters, size_t index) {
  if (index < parameters.size()) return &parameters[index];
  return !parameters.empty() && parameters.back().arity == Parameter::Arity::variadic ? &parameters.back() : nullptr;
}

std::optional<std::string> count_misfit(std::string_view what, std::span<Value* const> values, size_t least,
                                        size_t most, const std::vector<Parameter>& parameters) {
  if (values.size() < least) return fmt::format("it has {} {}s, but needs {}", values.size(), what, least);
  if (values.size() > most) return fmt::format("it has {} {}s, but takes only {}", values.size(), what, most);
  for (size_t i = 0; i < std::min(values.size(), parameters.size()); ++i) {
    if (values[i] || parameters[i].arity != Parameter::Arity::single) continue;
    return fmt::format("its {} '{}' is required, but blank", what, parameters[i].name);
  }
  return std::nullopt;
}

const auto& ops_by_domain() {
  static const auto by_domain = [] {
    std::map<std::string, std::set<std::string>, std::less<>> names;
    for (const auto& schema : onnx::OpSchemaRegistry::get_all_schemas()) names[schema.domain()].insert(schema.Name());
    for (const auto& schema : private_schemas()) names[schema.domain()].insert(schema.Name());
    return names;
  }();
  return by_domain;
}

}  // namespace

bool Parameter::allows(const Type& type) const {
  return std::ranges::binary_search(allowed_types, constraint_name(type));
}

const Parameter* Schema::input(size_t index) const { return parameter_at(inputs, index); }
const Parameter* Schema::output(size_t index) const { return parameter_at(outputs, index); }

const AttributeSpec* Schema::attribute(std::string_view name) const {
  const auto found = std::ranges::find(attributes, name, &AttributeSpec::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::optional<std::string> Schema::misfit(const Node& node) const {
  if (auto why = count_misfit("input", node.inputs(), min_inputs, max_inputs, inputs)) return why;
  if (auto why = count_misfit("output", node.outputs(), min_outputs, max_outputs, outputs)) return why;
  for (const Attribute& given : node.attributes()) {
    const AttributeSpec* spec = attribute(given.name);
    // The checker lets attributes that start with two underscores pass, as private to some tool.
    if (!spec && !given.name.starts_with("__")) return fmt::format("it takes no attribute '{}'", given.name);
    const AttributeKind kind = given.reference.empty() ? kind_of(given.value) : given.declared_kind;
    if (spec && kind != spec->kind)
      return fmt::format("its attribute '{}' is {}, not {}", given.name, kind, spec->kind);
  }
  for (const AttributeSpec& spec : attributes) {
    if (spec.required && !node.attributes().has(spec.name))
      return fmt::format("it lacks the attribute '{}'", spec.name);
  }
  return std::nullopt;
}

void load_schemas() { schema_versions("Identity"); }

std::span<const Schema> schema_versions(const OpName& op) {
  // Every rule asks about the same node in turn.
  thread_local std::optional<std::pair<OpName, std::span<const Schema>>> last;
  if (last && last->first == op) return last->second;

  static std::mutex mutex;
  static std::map<std::string, std::unordered_map<std::string, std::vector<Schema>>> cache;
  const std::scoped_lock lock(mutex);
  const std::string domain(canonical_domain(op.domain));
  const auto [entry, is_new] = cache[domain].try_emplace(op.type);
  if (is_new) entry->second = collect_versions(op.type, domain);
  return last.emplace(op, entry->second).second;
}

const Schema* find_schema(const OpName& op, int64_t opset) {
  const auto versions = schema_versions(op);
  const auto next = std::ranges::upper_bound(versions, opset, {}, &Schema::since);
  return next == versions.begin() ? nullptr : &*std::prev(next);
}

const Schema* find_schema(const Node& node) {
  const auto opset = node.opset();
  return opset && !node.graph().model().find_function(node.op()) ? find_schema(node.op(), *opset) : nullptr;
}

Strings op_domains() { return {std::from_range, ops_by_domain() | std::views::keys}; }

Strings op_types(std::string_view domain) {
  const auto& by_domain = ops_by_domain();
  const auto found = by_domain.find(canonical_domain(domain));
  return found == by_domain.end() ? Strings{} : Strings(std::from_range, found->second);
}

std::optional<int64_t> newest_opset(std::string_view domain) {
  const auto& ranges = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  const auto found = ranges.find(std::string(canonical_domain(domain)));
  return found == ranges.end() ? std::nullopt : std::optional<int64_t>(found->second.second);
}

int64_t newest_ir_version() { return onnx::IR_VERSION; }

std::string constraint_name(const Type& type) {
  const std::string inner = type.inner ? constraint_name(*type.inner) : "?";
  switch (type.kind) {
    case Type::Kind::tensor: return std::string("tensor(").append(format_as(type.element)).append(")");
    case Type::Kind::sparse_tensor: return fmt::format("sparse_tensor({})", type.element);
    case Type::Kind::sequence: return fmt::format("seq({})", inner);
    case Type::Kind::optional: return fmt::format("optional({})", inner);
    case Type::Kind::map: return fmt::format("map({},{})", type.element, inner);
    case Type::Kind::unknown: break;
  }
  return "?";
}

std::optional<int64_t> execution_opset(const Node& node) {
  if (canonical_domain(node.op().domain).empty()) return node.opset();
  return node.opset().value_or(std::numeric_limits<int32_t>::max());
}

}  // namespace onnxfix
