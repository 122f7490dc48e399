#include "diff/fingerprints.h"

#include <bit>
#include <ranges>

#include "ir/walk.h"

namespace onnxfix {
namespace {

struct ValueHash {
  Hash operator()(float number) const { return std::bit_cast<uint32_t>(number); }
  Hash operator()(int64_t number) const { return number; }
  Hash operator()(const std::string& text) const { return hash_of(text); }
  Hash operator()(const Graph* graph) const { return graph->node_count(); }
  Hash operator()(const Type&) const { return 0; }
  Hash operator()(std::monostate) const { return 0; }
  Hash operator()(const LiteralRef& literal) const {
    const Hash form = mix(std::to_underlying(literal->type), (*this)(literal->shape()));
    if (literal->type == DataType::string) return mix(form, (*this)(literal->strings));
    if (literal->sparse || literal->defect()) return form;
    return mix(form, hash_of(literal->load().bytes().view().substr(0, 256)));
  }
  template <class T>
  Hash operator()(const std::vector<T>& items) const {
    return std::ranges::fold_left(items | std::views::transform(*this), Hash{1}, mix);
  }
};

/// Producers before their readers, as far as cycles allow.
std::vector<const Node*> in_flow_order(const Graph& graph, std::vector<bool>& visited) {
  std::vector<const Node*> order;
  std::vector<std::pair<const Node*, size_t>> stack;
  const auto visit = [&](const Node* node) {
    if (!node || &node->graph() != &graph || visited[node->id()]) return;
    visited[node->id()] = true;
    stack.emplace_back(node, 0);
  };
  for (const Node& root : graph.nodes()) {
    for (visit(&root); !stack.empty();) {
      auto& [node, next] = stack.back();
      if (next == node->inputs().size()) {
        order.push_back(node);
        stack.pop_back();
      } else if (const Value* input = node->input(next++)) {
        visit(input->producer());
      }
    }
  }
  return order;
}

}  // namespace

Hash mix(Hash a, Hash b) {
  const Hash product = (std::rotl(a, 23) * 0x9E3779B97F4A7C15 + b + 1) * 0xD6E8FEB86659FD93;
  return product ^ (product >> 32);
}

Hash hash_of(std::string_view text) { return std::hash<std::string_view>{}(text); }

Fingerprints::Fingerprints(const Model& model)
    : nodes_(model.node_ids()), sources_(model.value_ids()), readers_(model.value_ids()), visited_(model.node_ids()) {
  for (const Graph* graph : all_graphs(model)) add(*graph);
}

void Fingerprints::add(const Graph& graph) {
  for (const auto& [i, input] : std::views::enumerate(graph.inputs())) sources_[input->id()] = mix(1, i);
  for (const Value* weight : graph.initializers()) sources_[weight->id()] = ValueHash{}(weight->initializer());
  const std::vector<const Node*> order = in_flow_order(graph, visited_);
  for (const Node* node : order) {
    OfNode& hashes = nodes_[node->id()];
    hashes.local = hashes.op = mix(hash_of(node->op().type), hash_of(canonical_domain(node->op().domain)));
    // Sums, since attributes and readers come in no order.
    for (const Attribute& one : node->attributes())
      hashes.local += mix(hash_of(one.name), std::visit(ValueHash{}, one.value));
    for (const Value* input : node->inputs()) {
      hashes.upstream = mix(hashes.upstream, input ? sources_[input->id()] : 0);
      if (input && input->initializer()) hashes.local = mix(hashes.local, sources_[input->id()]);
    }
    hashes.upstream = mix(hashes.upstream, hashes.local);
    for (const Value* output : node->outputs()) {
      if (output) sources_[output->id()] = mix(hashes.upstream, output->index());
    }
  }
  const auto credit_inputs = [&](const Node& reader, Hash hash) {
    for (const auto& [i, input] : std::views::enumerate(reader.inputs())) {
      if (input) readers_[input->id()] += mix(hash, i);
    }
  };
  credit_inputs(graph.sink(), 0);
  for (const Node* node : order | std::views::reverse) {
    OfNode& hashes = nodes_[node->id()];
    hashes.downstream = hashes.local;
    for (const Value* output : node->outputs())
      hashes.downstream = mix(hashes.downstream, output ? readers_[output->id()] : 0);
    credit_inputs(*node, hashes.downstream);
  }
}

}  // namespace onnxfix
