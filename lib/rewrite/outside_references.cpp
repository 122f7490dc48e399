#include "rewrite/outside_references.h"

#include "io/fields.h"
#include "io/wire.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

// Field numbers in onnx.proto: of GraphProto and its TensorAnnotation, and of ModelProto and its TrainingInfoProto.
constexpr int quantization_field = 14;
constexpr int tensor_name_field = 1;
constexpr int parameters_field = 2;
constexpr int training_field = 20;
constexpr int initialization_field = 1;
constexpr int algorithm_field = 2;
constexpr int initialization_binding_field = 3;
constexpr int update_binding_field = 4;

struct Mentions {
  std::unordered_set<std::string> names;
  std::set<std::string> domains;
};

/// The reader takes these fields as they come, so they may be damaged. Then they refer to what precedes the damage.
void for_each_unread(const Extra& extra, int number, const std::function<void(wire::Message&)>& visit) {
  try {
    wire::Message{Bytes(extra)}.for_each(number, visit);
  } catch (const wire::Malformed&) {
    return;
  }
}

void collect_mentions(wire::Message& graph, Mentions& mentions) {
  const auto collect_within = [&](wire::Message& subgraph) { collect_mentions(subgraph, mentions); };
  graph.for_each(field::graph::node, [&](wire::Message& node) {
    mentions.names.insert_range(node.strings(field::node::input));
    mentions.domains.emplace(canonical_domain(node.string(field::node::domain)));
    node.for_each(field::node::attribute, [&](wire::Message& attribute) {
      attribute.for_each(field::attribute::g, collect_within);
      attribute.for_each(field::attribute::graphs, collect_within);
      // A Gradient node names the values that it differentiates in its attributes.
      if (attribute.has(field::attribute::s)) mentions.names.insert(attribute.string(field::attribute::s));
      mentions.names.insert_range(attribute.strings(field::attribute::strings));
    });
  });
  graph.for_each(field::graph::output,
                 [&](wire::Message& output) { mentions.names.insert(output.string(field::value_info::name)); });
}

Mentions mentions_in_training(const Model& model) {
  Mentions mentions;
  for_each_unread(model.extra, training_field, [&](wire::Message& training) {
    for (const int graph : {initialization_field, algorithm_field}) {
      training.for_each(graph, [&](wire::Message& message) { collect_mentions(message, mentions); });
    }
    for (const int bindings : {initialization_binding_field, update_binding_field}) {
      training.for_each(bindings, [&](wire::Message& binding) {
        mentions.names.insert({binding.string(field::entry::key), binding.string(field::entry::value)});
      });
    }
  });
  return mentions;
}

std::unordered_set<std::string> names_in_quantization_annotations(const Model& model) {
  std::unordered_set<std::string> names;
  for (const Graph* graph : all_graphs(model)) {
    // A function's body is no GraphProto, and numbers its fields otherwise.
    if (!graph->owner() && !graph->is_main()) continue;
    for_each_unread(graph->extra, quantization_field, [&](wire::Message& annotation) {
      names.insert(annotation.string(tensor_name_field));
      annotation.for_each(parameters_field,
                          [&](wire::Message& entry) { names.insert(entry.string(field::entry::value)); });
    });
  }
  return names;
}

}  // namespace

OutsideReferences::OutsideReferences(const Model& model) : opsets_(model.opsets) {
  const Mentions training = mentions_in_training(model);
  const auto annotated = names_in_quantization_annotations(model);
  training_domains_ = training.domains;
  if (training.names.empty() && annotated.empty()) return;
  Analysis analysis;
  for (const Graph* graph : all_graphs(model)) {
    for (const Value* value : defined_values(*graph)) {
      const bool is_shared = graph->is_main() && training.names.contains(value->name);
      if (is_shared) {
        shared_with_training_.push_back(
            {value, value->name, analysis.element(*value), value->initializer() != nullptr, !value->uses().empty()});
      }
      if (is_shared || annotated.contains(value->name)) named_.insert(value);
    }
  }
}

std::optional<std::string> OutsideReferences::harm_to_training(const Model& model, Analysis& analysis) const {
  for (const std::string& domain : training_domains_) {
    const auto before = opsets_.find(domain);
    if (before && before != model.opsets.find(domain)) {
      return fmt::format("they are written for opset {}, and the model would have {}", *before,
                         model.opsets.find(domain).value_or(0));
    }
  }
  if (shared_with_training_.empty()) return std::nullopt;
  std::unordered_map<std::string_view, const Value*> by_name;
  for (const Value* value : defined_values(model.graph())) by_name[value->name] = value;
  for (const auto& [value, name, element, is_weight, was_read] : shared_with_training_) {
    const auto found = by_name.find(name);
    if (found == by_name.end()) return fmt::format("they read '{}', which would be gone", name);
    if (const DataType now = analysis.element(*found->second); is_known(element) && is_known(now) && now != element) {
      return fmt::format("they read '{}' as {}, which would be {}", name, element, now);
    }
    if (!is_weight) continue;
    // A fix that converts or folds a weight gives the readers a copy, which training wouldn't update.
    if (found->second != value || !value->initializer() || (was_read && value->uses().empty())) {
      return fmt::format("they share the weight '{}', which would be replaced", name);
    }
  }
  return std::nullopt;
}

void rename_in_quantization_annotations(Graph& graph, const std::string& from, const std::string& to) {
  if (!graph.extra.contains(from)) return;
  const auto renamed = [&](const std::string& name) { return name == from ? to : name; };
  wire::Message fields{Bytes(graph.extra)};
  wire::Builder annotations;
  fields.for_each(quantization_field, [&](wire::Message& annotation) {
    wire::Builder out;
    out.string(tensor_name_field, renamed(annotation.string(tensor_name_field)));
    annotation.for_each(parameters_field, [&](wire::Message& entry) {
      using namespace field::entry;
      out.message(parameters_field,
                  wire::Builder().string(key, entry.string(key)).string(value, renamed(entry.string(value))));
    });
    annotations.message(quantization_field, out.raw(annotation.rest()));
  });
  graph.extra = annotations.raw(fields.rest()).flatten();
}

}  // namespace onnxfix
