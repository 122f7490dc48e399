#include "target/target_file.h"

#include <functional>
#include <limits>

#include "base/bytes.h"
#include "base/text.h"
#include "schema/schema.h"
#include "target/built_in.h"
#include "target/kernels.h"
#include "target/toml_text.h"

namespace onnxfix {
namespace {

constexpr int64_t format_version = 1;
constexpr int64_t no_limit = std::numeric_limits<int32_t>::max();

OpName split_op(std::string_view name) {
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return {std::string(name)};
  return {std::string(name.substr(dot + 1)), std::string(canonical_domain(name.substr(0, dot)))};
}

Strings standard_ops() {
  Strings names = op_types("");
  names.append_range(op_types("ai.onnx.ml"));
  return names;
}

/// The op's full name. That of a standard domain must exist, and ai.onnx.ml may be left out.
OpName op_named(std::string_view name, const Strings& alternatives = {}) {
  OpName op = split_op(name);
  if (!schema_versions(op).empty() || (!op.domain.empty() && op.type == "*") || !newest_opset(op.domain)) return op;
  for (const char* domain : {"ai.onnx.ml", "com.microsoft"}) {
    if (op.domain.empty() && !schema_versions({op.type, domain}).empty()) return {op.type, domain};
  }
  Strings names = standard_ops();
  names.append_range(alternatives);
  throw UsageError("there is no op{} '{}'{}", alternatives.empty() ? "" : " or element type", name,
                   did_you_mean(op.type, names));
}

void check_variables(const OpName& op, const KernelSignature& signature) {
  Strings variables;
  for (const Schema& schema : schema_versions(op)) {
    if (!schema.standard) return;
    for (const Parameter& input : schema.inputs) variables.push_back(input.type_variable);
    for (const Parameter& output : schema.outputs) variables.push_back(output.type_variable);
  }
  for (const auto& [variable, elements] : signature.constraints) {
    if (variables.empty() || std::ranges::contains(variables, variable)) continue;
    throw UsageError("{} has no type variable '{}'; its first is '{}'", op, variable, variables.front());
  }
}

template <class T>
T value_of(const toml::node& node, std::string_view expected) {
  const std::optional<T> value = node.value_exact<T>();
  if (!value) throw UsageError("expected {}", expected);
  return *value;
}

int64_t version_in(const toml::node& node) {
  const auto number = value_of<int64_t>(node, "a whole number, without quotes");
  if (number < 1 || number > no_limit) throw UsageError("{} is not a version", number);
  return number;
}

Strings strings_in(const toml::node& node) {
  constexpr std::string_view expected = R"(a list of strings, such as ["a", "b"])";
  if (!node.is_array()) throw UsageError("expected {}", expected);
  Strings strings;
  for (const toml::node& item : *node.as_array()) strings.push_back(value_of<std::string>(item, expected));
  return strings;
}

/// Builds a target from a file and those that it extends.
class Reader {
 public:
  Target finish() && {
    if (kernels_) target_.kernels = std::make_shared<const Kernels>(*std::move(kernels_));
    return std::move(target_);
  }

  void read_built_in(std::string_view name) {
    const BuiltInTarget found = find_built_in(name);
    read(found.text, found.name, nullptr);
  }

  /// Without `rules` the names in it are trusted: a runtime may know ops and types that are newer than onnxfix.
  void read(std::string_view text, const std::string& name, const Strings* rules) {
    const toml::table table = parse_toml(text, name);
    if (table["format"].value_exact<int64_t>() != format_version) {
      throw UsageError("{}: expected the line 'format = {}', which is the only format that this onnxfix reads", name,
                       format_version);
    }
    const auto located = [&](const toml::key& key, const auto& action) {
      try {
        action();
      } catch (const UsageError& error) {
        throw UsageError("{}:{}: {}: {}", name, key.source().begin.line, key.str(), error.what());
      }
    };
    if (const auto base = table.find("extends"); base != table.end()) {
      located(base->first, [&] { read_built_in(value_of<std::string>(base->second, "a built-in target's name")); });
    }
    target_.name = name;
    for (const auto& [key, node] : table) {
      if (key != "kernels" || !node.is_table()) {
        located(key, [&] { set(key, node, rules); });
        continue;
      }
      if (!kernels_) kernels_.emplace();
      for (const auto& [op, list] : *node.as_table()) located(op, [&] { set_kernels(op, list, rules != nullptr); });
    }
    const auto [lowest, highest] = target_.opset_range().value_or(OpsetRange{});
    if (lowest > highest) throw UsageError("{}: its lowest opset, {}, is above its highest, {}", name, lowest, highest);
  }

 private:
  OpsetRange& opsets(const char* domain) {
    return target_.opsets.try_emplace(domain, OpsetRange{1, no_limit}).first->second;
  }

  static Strings rule_names(const toml::node& node, const Strings* known) {
    Strings names = strings_in(node);
    for (const std::string& name : names) {
      if (!known || std::ranges::contains(*known, name)) continue;
      throw UsageError("there is no rule '{}'{}", name, did_you_mean(name, *known));
    }
    return names;
  }

  void set(std::string_view key, const toml::node& node, const Strings* rules) {
    const auto flag = [&] { return value_of<bool>(node, "true or false"); };
    const std::pair<const char*, std::function<void()>> setters[] = {
        {"format", [] {}},
        {"extends", [] {}},
        {"name", [&] { target_.name = value_of<std::string>(node, "a string"); }},
        {"highest_ir_version", [&] { target_.highest_ir_version = version_in(node); }},
        {"lowest_opset", [&] { opsets("").lowest = version_in(node); }},
        {"highest_opset", [&] { opsets("").highest = version_in(node); }},
        {"highest_ml_opset", [&] { opsets("ai.onnx.ml").highest = version_in(node); }},
        {"without",
         [&] { std::ranges::for_each(strings_in(node), std::bind_front(add_lack, std::ref(target_.lacks))); }},
        {"rules", [&] { target_.rules.append_range(rule_names(node, rules)); }},
        {"skip_rules",
         [&] {
           for (const std::string& rule : rule_names(node, rules)) std::erase(target_.rules, rule);
         }},
        {"float16_runs_as_float", [&] { target_.float16_runs_as_float = flag(); }},
        {"expands_function_bodies", [&] { target_.expands_function_bodies = flag(); }},
        {"kernels", [] { throw UsageError("expected a table, which begins with the line [kernels]"); }},
    };
    Strings keys;
    for (const auto& [name, setter] : setters) {
      if (key == name) return setter();
      keys.emplace_back(name);
    }
    throw UsageError("there is no such key{}", did_you_mean(key, keys));
  }

  void set_kernels(std::string_view name, const toml::node& list, bool checked) {
    if (list.is_table()) throw UsageError("a name with dots needs quotes");
    const OpName op = checked ? op_named(name) : split_op(name);
    std::vector<KernelSignature> signatures;
    for (const std::string& text : strings_in(list)) {
      signatures.push_back(KernelSignature::parse(text, checked));
      if (checked) check_variables(op, signatures.back());
    }
    kernels_->set(format_as(op), std::move(signatures));
  }

  Target target_;
  std::optional<Kernels> kernels_;
};

}  // namespace

void add_lack(Lacks& lacks, const std::string& op_or_type) {
  const Strings types = element_type_names();
  if (std::ranges::contains(types, op_or_type)) {
    lacks.types.push_back(element_type_named(op_or_type));
  } else if (op_or_type.contains('.') && !op_types(op_or_type).empty()) {
    lacks.ops.push_back(op_or_type + ".*");
  } else {
    lacks.ops.push_back(format_as(op_named(op_or_type, types)));
  }
}

Target load_target(const std::string& name_or_path, const Strings& rules) {
  Reader reader;
  if (lower_case(name_or_path).ends_with(".toml") || name_or_path.contains('/')) {
    reader.read(Bytes::map(name_or_path).view(), name_or_path, &rules);
  } else {
    reader.read_built_in(name_or_path);
  }
  return std::move(reader).finish();
}

const Target& default_target() {
  static const Target target = load_target("onnxruntime", {});
  return target;
}

}  // namespace onnxfix
