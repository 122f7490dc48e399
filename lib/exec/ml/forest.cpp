#include "exec/ml/forest.h"

#include <cmath>
#include <ranges>
#include <unordered_set>

#include "base/budget.h"
#include "base/parallel.h"
#include "exec/ml/scores.h"
#include "ir/cast.h"

namespace onnxfix::ml {
namespace {

Ints parallel_list(const Attributes& attributes, const std::string& name, size_t length) {
  Ints list = attributes.get<Ints>(name, {});
  require(list.size() == length, "'{}' has {} entries, but the lists beside it have {}", name, list.size(), length);
  return list;
}

uint32_t position_below(size_t count, int64_t position, std::string_view what) {
  require(position >= 0 && std::cmp_less(position, count), "there is no {} {}", what, position);
  return static_cast<uint32_t>(position);
}

/// Finds nodes by the id of their tree and their id within it.
class NodeIds {
 public:
  NodeIds(const Ints& trees, const Ints& nodes) {
    entries_.reserve(trees.size());
    for (uint32_t i = 0; i < trees.size(); ++i) entries_.push_back({{trees[i], nodes[i]}, i});
    if (!std::ranges::is_sorted(entries_, {}, &Entry::id)) std::ranges::sort(entries_, {}, &Entry::id);
    const auto twice = std::ranges::adjacent_find(entries_, {}, &Entry::id);
    if (twice != entries_.end()) throw Invalid("tree {} has two nodes {}", twice->id.first, twice->id.second);
  }

  uint32_t position(int64_t tree, int64_t node) {
    const std::pair id(tree, node);
    // Ids are nearly always consecutive, and asked for tree by tree, so the last answer leads to the next.
    last_ += static_cast<size_t>(node) - static_cast<size_t>(std::exchange(last_node_, node));
    if (last_ >= entries_.size() || entries_[last_].id != id) {
      last_ = static_cast<size_t>(std::ranges::lower_bound(entries_, id, {}, &Entry::id) - entries_.begin());
      require(last_ < entries_.size() && entries_[last_].id == id, "tree {} has no node {}", tree, node);
    }
    return entries_[last_].position;
  }

 private:
  struct Entry {
    std::pair<int64_t, int64_t> id;
    uint32_t position;
  };
  std::vector<Entry> entries_;
  size_t last_ = 0;
  int64_t last_node_ = 0;
};

}  // namespace

void Forest::add_nodes(const Attributes& attributes, const Ints& tests, const Tensor& thresholds) {
  require(thresholds.size() == std::ssize(tests), "{} nodes have {} thresholds", tests.size(), thresholds.size());
  const std::vector<double> rounded = cast(thresholds, precision_).doubles();
  const Ints features = parallel_list(attributes, "nodes_featureids", tests.size());
  const std::string missing_name = "nodes_missing_value_tracks_true";
  const bool tracks_missing = !attributes.get<Ints>(missing_name, {}).empty();
  const Ints missing = tracks_missing ? parallel_list(attributes, missing_name, tests.size()) : Ints(tests.size());
  nodes_.resize(tests.size());
  for (size_t i = 0; i < tests.size(); ++i) {
    const auto test = static_cast<Test>(tests[i]);
    if (test == Test::leaf) continue;
    nodes_[i] = {.threshold = rounded[i],
                 .feature = position_below(INT32_MAX, features[i], "feature"),
                 .test = test,
                 .true_if_missing = missing[i] != 0};
    feature_count_ = std::max(feature_count_, features[i] + 1);
  }
}

Forest Forest::from_node_ids(const Attributes& attributes, const std::string& votes, DataType precision) {
  Forest forest(precision);
  constexpr std::array<std::string_view, 8> modes{"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE",    "BRANCH_GT",
                                                  "BRANCH_EQ",  "BRANCH_NEQ", "BRANCH_MEMBER", "LEAF"};
  Ints tests;
  for (const std::string& mode : attributes.get<Strings>("nodes_modes")) {
    const auto* known = std::ranges::find(modes, mode);
    require(known != modes.end(), "there is no node mode '{}'", mode);
    tests.push_back(known - modes.begin());
  }
  forest.add_nodes(attributes, tests, list_attribute(attributes, {"nodes_values", "nodes_values_as_tensor"}));

  const Ints trees = parallel_list(attributes, "nodes_treeids", tests.size());
  NodeIds ids(trees, parallel_list(attributes, "nodes_nodeids", tests.size()));
  const Ints if_true = parallel_list(attributes, "nodes_truenodeids", tests.size());
  const Ints if_false = parallel_list(attributes, "nodes_falsenodeids", tests.size());
  std::unordered_set<int64_t> rooted;
  for (uint32_t i = 0; i < tests.size(); ++i) {
    if (rooted.insert(trees[i]).second) forest.roots_.push_back(i);
    if (forest.nodes_[i].test == Test::leaf) continue;
    forest.nodes_[i].if_true = ids.position(trees[i], if_true[i]);
    forest.nodes_[i].if_false = ids.position(trees[i], if_false[i]);
  }
  forest.require_no_cycle();

  const auto weights =
      cast(list_attribute(attributes, {votes + "_weights", votes + "_weights_as_tensor"}), precision).doubles();
  const Ints targets = parallel_list(attributes, votes + "_ids", weights.size());
  const Ints vote_trees = parallel_list(attributes, votes + "_treeids", weights.size());
  const Ints vote_nodes = parallel_list(attributes, votes + "_nodeids", weights.size());
  // A counting sort puts each leaf's votes side by side.
  std::vector<TreeNode*> voters;
  for (size_t i = 0; i < weights.size(); ++i) {
    ++voters.emplace_back(&forest.nodes_[ids.position(vote_trees[i], vote_nodes[i])])->end;
  }
  for (uint32_t total = 0; TreeNode& node : forest.nodes_) {
    node.begin = total;
    total += std::exchange(node.end, total);
  }
  forest.votes_.resize(weights.size());
  for (size_t i = 0; i < weights.size(); ++i) forest.votes_[voters[i]->end++] = {targets[i], weights[i]};
  return forest;
}

Forest Forest::from_positions(const Attributes& attributes, DataType precision) {
  Forest forest(precision);
  const Ints tests = list_attribute(attributes, {"nodes_modes"}).ints();
  for (const int64_t test : tests) position_below(std::to_underlying(Test::leaf), test, "node mode");
  forest.add_nodes(attributes, tests, list_attribute(attributes, {"nodes_splits"}));

  const auto weights = cast(list_attribute(attributes, {"leaf_weights"}), precision).doubles();
  const Ints targets = parallel_list(attributes, "leaf_targetids", weights.size());
  for (uint32_t i = 0; i < weights.size(); ++i) {
    forest.votes_.push_back({targets[i], weights[i]});
    forest.nodes_.push_back({.begin = i, .end = i + 1});
  }
  for (const auto& [side, child] : {std::pair("true", &TreeNode::if_true), {"false", &TreeNode::if_false}}) {
    const Ints positions = parallel_list(attributes, fmt::format("nodes_{}nodeids", side), tests.size());
    const Ints is_leaf = parallel_list(attributes, fmt::format("nodes_{}leafs", side), tests.size());
    for (size_t i = 0; i < tests.size(); ++i) {
      forest.nodes_[i].*child =
          is_leaf[i] != 0 ? static_cast<uint32_t>(tests.size()) + position_below(weights.size(), positions[i], "leaf")
                          : position_below(tests.size(), positions[i], "node");
    }
  }
  for (const int64_t root : attributes.get<Ints>("tree_roots")) {
    forest.roots_.push_back(position_below(tests.size(), root, "node"));
  }
  forest.require_no_cycle();

  // A NaN ends each set.
  forest.members_ = cast(list_attribute(attributes, {"membership_values"}), precision).doubles();
  for (uint32_t next = 0; TreeNode& node : forest.nodes_) {
    if (node.test != Test::member) continue;
    require(next < forest.members_.size(), "it has more membership tests than sets");
    node.begin = next;
    while (next < forest.members_.size() && !std::isnan(forest.members_[next])) ++next;
    node.end = next++;
  }
  return forest;
}

void Forest::require_no_cycle() const {
  // Peels off the nodes without a parent. Those of a cycle are never among them.
  std::vector<uint32_t> parents(nodes_.size());
  for (const TreeNode& node : nodes_) {
    if (node.test == Test::leaf) continue;
    ++parents[node.if_true];
    ++parents[node.if_false];
  }
  std::vector<uint32_t> peeled;
  for (uint32_t i = 0; i < nodes_.size(); ++i) {
    if (parents[i] == 0) peeled.push_back(i);
  }
  for (size_t i = 0; i < peeled.size(); ++i) {
    const TreeNode& node = nodes_[peeled[i]];
    for (const uint32_t child : {node.if_true, node.if_false}) {
      if (node.test != Test::leaf && --parents[child] == 0) peeled.push_back(child);
    }
  }
  require(peeled.size() == nodes_.size(), "a tree has a cycle");
}

bool Forest::passes(const TreeNode& node, double feature) const {
  if (node.true_if_missing && std::isnan(feature)) return true;
  switch (node.test) {
    case Test::less_equal: return feature <= node.threshold;
    case Test::less: return feature < node.threshold;
    case Test::greater_equal: return feature >= node.threshold;
    case Test::greater: return feature > node.threshold;
    case Test::equal: return feature == node.threshold;
    case Test::not_equal: return feature != node.threshold;
    default: return std::ranges::contains(std::span(members_).subspan(node.begin, node.end - node.begin), feature);
  }
}

const Forest::TreeNode& Forest::leaf_for(uint32_t root, std::span<const double> features) const {
  const TreeNode* node = &nodes_[root];
  while (node->test != Test::leaf)
    node = &nodes_[passes(*node, features[node->feature]) ? node->if_true : node->if_false];
  return *node;
}

Tensor Forest::predict(const Tensor& examples, int64_t targets, Aggregate aggregate) const {
  require(examples.dim(1) >= feature_count_, "its trees read {} features", feature_count_);
  Tensor scores(DataType::float64, {examples.dim(0), targets});
  for (const Vote& vote : votes_) position_below(static_cast<size_t>(targets), vote.target, "class or target");
  Tensor voted(DataType::boolean, scores.shape());
  const Tensor features = cast(cast(examples, precision_), DataType::float64);

  const auto count = [&](const Vote& vote, double& score, bool& has_score) {
    const bool is_first = !std::exchange(has_score, true);
    if (is_first || aggregate == Aggregate::min || aggregate == Aggregate::max) {
      if (is_first || (aggregate == Aggregate::min ? vote.weight < score : vote.weight > score)) score = vote.weight;
    } else {
      score = precision_ == DataType::float32 ? static_cast<float>(score + vote.weight) : score + vote.weight;
    }
  };
  if (scores.size() == 0) return scores;
  const auto width = static_cast<size_t>(features.dim(1));
  const std::span<const double> all_features = features.values<double>();
  const std::span<double> all_scores = scores.mutable_values<double>();
  const std::span<bool> all_voted = voted.mutable_values<bool>();
  // A tree stays in the cache while a block of examples passes through it.
  constexpr int64_t block = 256;
  constexpr int64_t cost_of_walk = 30;
  parallel_for(examples.dim(0), std::ssize(roots_) * cost_of_walk, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += block) {
      for (const uint32_t root : roots_) {
        check_deadline();
        for (int64_t example = first; example < std::min(end, first + block); ++example) {
          const TreeNode& leaf = leaf_for(root, all_features.subspan(static_cast<size_t>(example) * width, width));
          for (uint32_t i = leaf.begin; i < leaf.end; ++i) {
            const auto at = static_cast<size_t>(example * targets + votes_[i].target);
            count(votes_[i], all_scores[at], all_voted[at]);
          }
        }
      }
    }
  });
  if (aggregate == Aggregate::average) {
    for (double& score : all_scores) score /= static_cast<double>(roots_.size());
  }
  return scores;
}

}  // namespace onnxfix::ml
