#include "trial/input_hints.h"

#include <unordered_set>
#include "exec/kernel.h"
#include "ir/walk.h"
#include "schema/op_traits.h"
#include "schema/schema.h"

namespace onnxfix {
namespace {

/// Whether the elements come out of the node much as they went in.
bool passes_on(const Use& use) {
  const std::string& op = use.node->op().type;
  const bool barely_changes = op == "Cast" || op == "Imputer" || op == "StringNormalizer";
  return role_of(use) == Role::data && (has_trait(*use.node, Trait::moves) || barely_changes);
}

void read_attributes(const Node& node, InputHints& hints) {
  for (const char* name : {"cats_strings", "keys_strings", "classes_strings", "string_vocabulary", "pool_strings"}) {
    hints.vocabulary.append_range(node.attributes().get<Strings>(name, {}));
  }
  for (const char* name : {"cats_int64s", "keys_int64s", "int64_vocabulary", "pool_int64s"}) {
    hints.keys.append_range(node.attributes().get<Ints>(name, {}));
  }
  hints.keys.append_range(node.attributes().get<Floats>("keys_floats", {}));
  const auto features = node.attributes().get<Ints>("nodes_featureids", {});
  const auto splits = node.attributes().get<Floats>("nodes_values", {});
  for (size_t i = 0; i < std::min(features.size(), splits.size()); ++i) {
    if (splits[i] != 0) hints.thresholds_by_feature[features[i]].push_back(splits[i]);
  }
}

/// What the node's declared outputs say of its sizes. Nothing unless they are all numbers.
Ints declared_sizes(const Node& node) {
  Ints sizes;
  for (const Value* output : node.outputs()) {
    const auto shape = output ? declared_type(*output).static_shape() : std::nullopt;
    if (!shape || !node.is("Split")) return shape.value_or(Ints{});
    sizes.push_back(shape->at(normalize_axis(node.attributes().get<int64_t>("axis", 0), std::ssize(*shape))));
  }
  return sizes;
}

bool takes_sizes(const Use& use) {
  const Schema* schema = use.is_graph_output() ? nullptr : find_schema(*use.node);
  const std::string parameter = schema && schema->input(use.index) ? schema->input(use.index)->name : "";
  return parameter == "shape" || parameter == "output_shape" || parameter == "size" || parameter == "split";
}

void read_use(const Use& use, Analysis& analysis, InputHints& hints) {
  const Node& node = *use.node;
  const auto limit_to = [&](std::optional<int64_t> size) {
    if (size) hints.index_limit = std::min(*size, hints.index_limit.value_or(*size));
  };
  if (takes_sizes(use)) hints.sizes = declared_sizes(node);
  if (use.index == 1 && node.input(0) && node.is_any_of({"Gather", "GatherElements", "ScatterElements", "Scatter"})) {
    limit_to(analysis.type(*node.input(0)).size(node.attributes().get<int64_t>("axis", 0)));
  } else if (use.index == 0 && node.is("OneHot")) {
    if (const auto depth = analysis.ints(node.input(1)); depth && depth->size() == 1) limit_to(depth->front());
  } else if (node.is_any_of({"Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"}) && use.index < 2) {
    const auto other = node.input(1 - use.index) ? analysis.constant(*node.input(1 - use.index)) : std::nullopt;
    if (!other || other->size() > 64) return;
    if (other->type() == DataType::string) return hints.vocabulary.append_range(other->values<std::string>());
    (node.is("Equal") ? hints.keys : hints.thresholds).append_range(other->doubles());
  } else if (role_of(use) == Role::axes) {
    hints.lists_axes = true;
  } else if (role_of(use) == Role::shape || (node.is("Loop") && use.index == 0) ||
             (node.is_any_of({"Div", "Mod"}) && use.index == 1)) {
    hints.is_count = true;
  } else {
    read_attributes(node, hints);
  }
}

}  // namespace

std::map<std::string, Ints> known_size_inputs(const Model& model) {
  std::map<std::string, Ints> found;
  for (const Value* input : required_inputs(model.graph())) {
    for (const Use& use : input->uses()) {
      try {
        if (takes_sizes(use)) found[input->name] = declared_sizes(*use.node);
      } catch (const Invalid&) {
        continue;  // A broken node tells nothing.
      }
    }
  }
  return found;
}

InputHints find_input_hints(const Value& value, Analysis& analysis) {
  constexpr size_t most_followed = 256;
  InputHints hints;
  std::vector<const Value*> queue{&value};
  std::unordered_set<const Value*> seen{&value};
  for (size_t next = 0; next < std::min(queue.size(), most_followed); ++next) {
    for (const Use& use : queue[next]->uses().first(std::min(queue[next]->uses().size(), most_followed))) {
      try {
        read_use(use, analysis, hints);
      } catch (const Invalid&) {
        continue;  // A malformed reader gives no hint.
      }
      if (!passes_on(use)) continue;
      for (const Value* output : use.node->outputs()) {
        if (output && seen.insert(output).second) queue.push_back(output);
      }
    }
  }
  return hints;
}

}  // namespace onnxfix
