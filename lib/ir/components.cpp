#include "ir/components.h"

#include <unordered_map>
#include <unordered_set>

#include "ir/id_table.h"
#include "ir/walk.h"

namespace onnxfix {

/// Tarjan's algorithm, without recursion: a chain may be a million nodes long.
std::vector<std::vector<size_t>> Dependencies::components() const {
  constexpr size_t unvisited = 0;
  constexpr size_t placed = SIZE_MAX;
  /// For an item on the stack, the lowest height of the stack that it reaches.
  std::vector<size_t> lowest(needs.size(), unvisited);
  std::vector<size_t> stack;
  struct Visit {
    size_t item;
    size_t height;
    size_t next = 0;
  };
  std::vector<Visit> path;
  const auto enter = [&](size_t item) {
    stack.push_back(item);
    path.push_back({item, lowest[item] = stack.size()});
  };

  std::vector<std::vector<size_t>> found;
  for (size_t root = 0; root < needs.size(); ++root) {
    if (lowest[root] == unvisited) enter(root);
    while (!path.empty()) {
      const auto [item, height, next] = path.back();
      if (next == needs[item].size()) {
        path.pop_back();
        if (lowest[item] < height) continue;
        auto& component = found.emplace_back(stack.begin() + static_cast<std::ptrdiff_t>(height - 1), stack.end());
        stack.resize(height - 1);
        for (const size_t member : component) lowest[member] = placed;
        std::ranges::sort(component);
      } else if (const size_t needed = needs[item][next]; lowest[needed] == unvisited) {
        enter(needed);
      } else {
        lowest[item] = std::min(lowest[item], lowest[needed]);
        ++path.back().next;
      }
    }
  }
  return found;
}

std::vector<std::vector<size_t>> Dependencies::cycles() const {
  std::vector<std::vector<size_t>> found;
  for (const std::vector<size_t>& component : components()) {
    const size_t start = component.front();
    std::unordered_map<size_t, size_t> needed_by;
    std::vector<size_t> queue{start};
    for (size_t i = 0; i < queue.size() && !needed_by.contains(start); ++i) {
      for (const size_t needed : needs[queue[i]]) {
        if (std::ranges::binary_search(component, needed) && needed_by.emplace(needed, queue[i]).second) {
          queue.push_back(needed);
        }
      }
    }
    if (!needed_by.contains(start)) continue;
    std::vector<size_t>& cycle = found.emplace_back(1, needed_by[start]);
    while (cycle.back() != start) cycle.push_back(needed_by[cycle.back()]);
    std::ranges::reverse(cycle);
  }
  return found;
}

NodeDependencies::NodeDependencies(const Graph& graph) {
  std::unordered_map<const Node*, size_t> position;
  for (Node& node : graph.nodes()) {
    position[&node] = nodes.size();
    nodes.push_back(&node);
  }
  for (const Node* node : nodes) {
    std::vector<size_t>& own = needs.emplace_back();
    for (const Value* value : dependencies(*node)) {
      if (const auto found = position.find(value->producer()); found != position.end()) own.push_back(found->second);
    }
    std::ranges::sort(own);
  }
}

bool is_sorted(const Graph& graph) {
  IdTable<bool> passed;
  for (const Node& node : graph.nodes()) {
    for (const Value* value : dependencies(node)) {
      if (value->producer() && &value->graph() == &graph && !passed[*value->producer()]) return false;
    }
    passed[node] = true;
  }
  return true;
}

}  // namespace onnxfix
