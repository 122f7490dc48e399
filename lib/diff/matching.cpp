// Nodes are paired by ever weaker keys. After each, the pairs spread along the edges to their neighbours, so that one
// sure pair carries a whole stretch of repeated layers.

#include "diff/matching.h"

#include <functional>
#include <ranges>
#include <unordered_map>

#include "base/budget.h"
#include "diff/fingerprints.h"
#include "ir/walk.h"

namespace onnxfix {

class Matcher {
 public:
  explicit Matcher(Matching& matching)
      : matching_(matching), prints_{Fingerprints(matching.before), Fingerprints(matching.after)} {}

  void run() {
    auto& graphs = matching_.graphs;
    graphs.emplace_back(&matching_.before.graph(), &matching_.after.graph());
    for (const Function* function : matching_.before.functions()) {
      const Function* other = matching_.after.find_function(function->name);
      const bool counts = matching_.before.find_function(function->name) == function;
      graphs.emplace_back(function->body, other && counts ? other->body : nullptr);
    }
    for (const Function* function : matching_.after.functions()) {
      const bool counts = matching_.after.find_function(function->name) == function;
      if (!counts || !matching_.before.find_function(function->name)) graphs.emplace_back(nullptr, function->body);
    }
    for (size_t i = 0; i < graphs.size(); ++i) {
      const auto [a, b] = graphs[i];
      if (a && b) match(*a, *b);
      queue_subgraphs(a, b);
    }
    // What is left of the weights is read by no paired node.
    for (const auto& [a, b] : graphs) {
      if (!a || !b) continue;
      pair_by<Value>(a->initializers(), b->initializers(), name_of, Ties::in_order);
      pair_by<Value>(
          a->initializers(), b->initializers(), [&](const Value& value) { return of(value); }, Ties::in_order);
    }
  }

 private:
  enum class Ties : uint8_t { skip, in_order };
  using Likeness = Hash Fingerprints::OfNode::*;
  using Nodes = std::vector<Node*>;

  static Hash name_of(const Value& value) { return hash_of(value.name); }
  const Fingerprints::OfNode& of(const Node& node) const { return prints_[matching_.side(node.graph())][node]; }
  Hash of(const Value& value) const { return prints_[matching_.side(value.graph())][value]; }
  bool is_free(const auto* item) const { return item && !matching_.partner(*item); }

  void pair(const Value* a, const Value* b) {
    if (!is_free(a) || !is_free(b)) return;
    matching_.sides_[0].values[a->id()] = b;
    matching_.sides_[1].values[b->id()] = a;
  }

  void pair(const Node* a, const Node* b) {
    if (!is_free(a) || !is_free(b)) return;
    matching_.sides_[0].nodes[a->id()] = b;
    matching_.sides_[1].nodes[b->id()] = a;
    for (const auto [ours, theirs] : std::views::zip(a->outputs(), b->outputs())) pair(ours, theirs);
    paired_.emplace_back(a, b);
  }

  /// Pairs the items that are still free and have the same key.
  template <class T>
  void pair_by(std::span<T* const> ours, std::span<T* const> theirs, const std::function<Hash(const T&)>& key,
               Ties ties) {
    check_deadline();
    const auto keyed = [&](std::span<T* const> items) {
      std::vector<std::pair<Hash, size_t>> keys;
      for (size_t i = 0; i < items.size(); ++i) {
        if (is_free(items[i])) keys.emplace_back(key(*items[i]), i);
      }
      std::ranges::sort(keys);
      return keys;
    };
    const auto is_tied = [](const auto& keys, size_t i) {
      return (i > 0 && keys[i - 1].first == keys[i].first) ||
             (i + 1 < keys.size() && keys[i + 1].first == keys[i].first);
    };
    const auto a = keyed(ours);
    const auto b = keyed(theirs);
    for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
      if (a[i].first != b[j].first) {
        ++(a[i].first < b[j].first ? i : j);
        continue;
      }
      if (ties == Ties::in_order || (!is_tied(a, i) && !is_tied(b, j))) pair(ours[a[i].second], theirs[b[j].second]);
      ++i, ++j;
    }
  }

  void pair_readers(const Value* a, const Value* b, Likeness likeness) {
    const auto readers = [&](const Value& value) {
      Nodes nodes;
      for (const Use& use : value.uses()) {
        if (!use.is_graph_output() && &use.node->graph() == &value.graph() && is_free(use.node))
          nodes.push_back(use.node);
      }
      return nodes;
    };
    if (a && b)
      pair_by<Node>(readers(*a), readers(*b), [&](const Node& node) { return of(node).*likeness; }, Ties::skip);
  }

  /// From the pairs that `paired_` has gained since position `done`.
  void spread(const Graph& a, const Graph& b, size_t& done, Likeness likeness) {
    for (; done < paired_.size(); ++done) {
      const auto [first, second] = paired_[done];
      for (const auto [ours, theirs] : std::views::zip(first->inputs(), second->inputs())) {
        if (!ours || !theirs || &ours->graph() != &a || &theirs->graph() != &b) continue;
        const Node* from = ours->producer();
        const Node* to = theirs->producer();
        if (from && to && of(*from).*likeness == of(*to).*likeness) pair(from, to);
      }
      for (const auto [ours, theirs] : std::views::zip(first->outputs(), second->outputs()))
        pair_readers(ours, theirs, likeness);
    }
  }

  /// The next few nodes downstream, as long as they are free.
  Nodes path_from(const Value* value) const {
    constexpr size_t longest = 8;
    Nodes path;
    while (value && path.size() < longest) {
      const auto uses = value->uses() | std::views::take(longest);
      const auto next = std::ranges::find_if(uses, [&](const Use& use) {
        return !use.is_graph_output() && &use.node->graph() == &value->graph() && is_free(use.node);
      });
      if (next == uses.end()) break;
      value = path.emplace_back(next->node)->output();
    }
    return path;
  }

  /// Steps over nodes that were added, removed or replaced, to the nearest two that are alike.
  void bridge(const Value* a, const Value* b) {
    const Nodes ours = path_from(a);
    const Nodes theirs = path_from(b);
    for (size_t far = 0; far < std::max(ours.size(), theirs.size()); ++far) {
      for (size_t near = 0; near <= far; ++near) {
        for (const auto& [i, j] : {std::pair(near, far), std::pair(far, near)}) {
          const bool alike = i < ours.size() && j < theirs.size() && of(*ours[i]).local == of(*theirs[j]).local;
          if (alike) return pair(ours[i], theirs[j]);
        }
      }
    }
  }

  void match(const Graph& a, const Graph& b) {
    if (a.is_main()) pair_by<Value>(a.inputs(), b.inputs(), name_of, Ties::in_order);
    const auto is_fed = [&](const Value* input) { return is_free(input) && !(a.is_main() && input->initializer()); };
    const auto fed = [&](const Graph& graph) {
      return std::vector(std::from_range, graph.inputs() | std::views::filter(is_fed));
    };
    pair_by<Value>(fed(a), fed(b), [](const Value&) { return Hash{}; }, Ties::in_order);

    const auto listed = [](const Graph& graph) {
      Nodes nodes;
      for (Node& node : graph.nodes()) nodes.push_back(&node);
      return nodes;
    };
    const Nodes ours = listed(a);
    const Nodes theirs = listed(b);
    const auto by = [&](const std::function<Hash(const Node&)>& key, Ties ties) {
      pair_by<Node>(ours, theirs, key, ties);
    };
    const auto output_name = [](const Node& node) { return node.output() ? name_of(*node.output()) : 0; };
    const auto whole = [&](const Node& node) { return mix(of(node).upstream, of(node).downstream); };
    paired_ = {{&a.sink(), &b.sink()}};
    by([&](const Node& node) { return mix(whole(node), output_name(node)); }, Ties::skip);
    by(whole, Ties::in_order);
    by([&](const Node& node) { return of(node).upstream; }, Ties::skip);
    by([&](const Node& node) { return of(node).downstream; }, Ties::skip);
    for (const Likeness likeness : {&Fingerprints::OfNode::local, &Fingerprints::OfNode::op}) {
      size_t done = 0;
      by([&](const Node& node) { return mix(of(node).*likeness, output_name(node)); }, Ties::skip);
      for (const Value* input : a.inputs()) pair_readers(input, matching_.partner(*input), likeness);
      spread(a, b, done, likeness);
      if (likeness == &Fingerprints::OfNode::op) break;
      by([&](const Node& node) { return of(node).local; }, Ties::skip);
      spread(a, b, done, likeness);
    }
    size_t done = paired_.size();
    for (const Value* input : a.inputs()) bridge(input, matching_.partner(*input));
    for (size_t i = 0; i < paired_.size(); ++i) {
      spread(a, b, done, &Fingerprints::OfNode::op);
      bridge(paired_[i].first->output(), paired_[i].second->output());
    }
    by([&](const Node& node) { return of(node).local; }, Ties::in_order);

    // What a pair reads at one position plays one part, even if it is made in another way now.
    for (const auto& [first, second] : paired_) {
      if (first->inputs().size() != second->inputs().size()) continue;
      for (const auto [from, to] : std::views::zip(first->inputs(), second->inputs())) {
        if (from && to && are_alike(*from, *to)) pair(from, to);
      }
    }
  }

  bool are_alike(const Value& a, const Value& b) const {
    if (a.initializer() && b.initializer())
      return a.name == b.name || of(a) == of(b) || a.initializer()->shape() == b.initializer()->shape();
    if (a.producer() && b.producer()) return is_free(a.producer()) && is_free(b.producer());
    return a.name == b.name;
  }

  static std::vector<Graph*> subgraphs_by_name(const Node* node) {
    std::vector<const Attribute*> attributes;
    if (!node) return {};
    for (const Attribute& attribute : node->attributes()) attributes.push_back(&attribute);
    std::ranges::stable_sort(attributes, {}, &Attribute::name);
    std::vector<Graph*> graphs;
    for (const Attribute* attribute : attributes) {
      if (const auto* one = std::get_if<Graph*>(&attribute->value)) graphs.push_back(*one);
      if (const auto* many = std::get_if<std::vector<Graph*>>(&attribute->value)) graphs.append_range(*many);
    }
    return graphs;
  }

  void queue_subgraphs(const Graph* a, const Graph* b) {
    const auto queue = [&](const Node* first, const Node* second) {
      auto ours = subgraphs_by_name(first);
      auto theirs = subgraphs_by_name(second);
      ours.resize(std::max(ours.size(), theirs.size()));
      theirs.resize(ours.size());
      for (size_t i = 0; i < ours.size(); ++i) matching_.graphs.emplace_back(ours[i], theirs[i]);
    };
    for (const Node& node : a ? a->nodes() : NodeRange(nullptr)) queue(&node, matching_.partner(node));
    for (const Node& node : b ? b->nodes() : NodeRange(nullptr)) {
      if (is_free(&node)) queue(nullptr, &node);
    }
  }

  Matching& matching_;
  std::array<Fingerprints, 2> prints_;
  /// Within the graphs at hand, starting with their sinks.
  std::vector<std::pair<const Node*, const Node*>> paired_;
};

Matching::Matching(const Model& before, const Model& after) : before(before), after(after) {
  for (const auto [partners, model] : std::views::zip(sides_, std::array{&before, &after})) {
    partners.nodes.resize(model->node_ids());
    partners.values.resize(model->value_ids());
  }
  Matcher(*this).run();
}

}  // namespace onnxfix
