#include "passes/structure/renaming.h"

#include "io/fields.h"
#include "io/wire.h"

namespace onnxfix {
namespace {

// GraphProto.quantization_annotation, and the fields of its TensorAnnotation.
constexpr int quantization_field = 14;
constexpr int tensor_name_field = 1;
constexpr int parameters_field = 2;

void rename_in_quantization_annotations(Extra& extra, const std::string& from, const std::string& to) {
  if (!extra.contains(from)) return;
  const auto renamed = [&](const std::string& name) { return name == from ? to : name; };
  wire::Message graph{Bytes(extra)};
  wire::Builder annotations;
  graph.for_each(quantization_field, [&](wire::Message& annotation) {
    wire::Builder out;
    out.string(tensor_name_field, renamed(annotation.string(tensor_name_field)));
    annotation.for_each(parameters_field, [&](wire::Message& entry) {
      using namespace field::entry;
      out.message(parameters_field,
                  wire::Builder().string(key, entry.string(key)).string(value, renamed(entry.string(value))));
    });
    annotations.message(quantization_field, out.raw(annotation.rest()));
  });
  extra = annotations.raw(graph.rest()).flatten();
}

class ShadowSearch {
 public:
  explicit ShadowSearch(const std::function<void(Value&, bool)>& visit) : visit_(visit) {}

  void search(const Graph& graph) {
    const std::vector<Value*> values = defined_values(graph);
    for (Value* value : graph.owner() ? std::span(values) : std::span<Value* const>{}) look_up(*value);
    if (std::ranges::all_of(graph.nodes(), [](const Node& node) { return node.subgraphs().empty(); })) return;

    const size_t depth = scopes_.size();
    scopes_.emplace_back();
    for (const Value* value : values) scopes_[depth].values.try_emplace(value->name, value);
    for (const Node& node : graph.nodes()) {
      scopes_[depth].current = &node;
      for (const Graph* subgraph : node.subgraphs()) search(*subgraph);
      scopes_[depth].passed.insert(&node);
    }
    scopes_.pop_back();
  }

 private:
  struct Scope {
    std::unordered_map<std::string, const Value*> values;
    std::unordered_set<const Node*> passed;
    const Node* current = nullptr;
  };

  void look_up(Value& inner) const {
    std::optional<bool> in_scope;
    for (const Scope& scope : scopes_) {
      const auto found = scope.values.find(inner.name);
      if (found == scope.values.end()) continue;
      const Node* producer = found->second->producer();
      if (producer != scope.current) in_scope = in_scope == true || !producer || scope.passed.contains(producer);
    }
    if (in_scope) visit_(inner, *in_scope);
  }

  const std::function<void(Value&, bool)>& visit_;
  std::vector<Scope> scopes_;
};

}  // namespace

void rename_apart(Value& value, Rewriter& rewriter, bool with_annotations) {
  const std::string old = std::exchange(value.name, rewriter.fresh_name(value.name));
  if (!with_annotations) return;
  rename_in_quantization_annotations(value.graph().extra, old, value.name);
  for (auto& stray : value.graph().stray_annotations) {
    if (stray.first == old) stray.first = value.name;
  }
}

void for_each_shadowing(const Model& model, const std::function<void(Value&, bool)>& visit) {
  ShadowSearch(visit).search(model.graph());
  for (const Function* function : model.functions()) ShadowSearch(visit).search(*function->body);
}

}  // namespace onnxfix
