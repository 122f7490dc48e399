// TfIdfVectorizer: counts the n-grams of a vocabulary in rows of tokens.

#include <map>

#include "base/budget.h"
#include "exec/ml/lookup.h"
#include "exec/ml/scores.h"
#include "exec/nn/operands.h"

namespace onnxfix {
namespace {

using namespace ml;

/// A trie of the n-grams. A token is known by its position in the pool.
class Vocabulary {
 public:
  Vocabulary(const Ints& pool, const Ints& starts, const Ints& columns) {
    size_t gram = 0;
    for (size_t length = 1; length <= starts.size(); ++length) {
      const int64_t begin = starts[length - 1];
      const int64_t end = length < starts.size() ? starts[length] : std::ssize(pool);
      require(begin >= 0 && begin <= end && end <= std::ssize(pool) && static_cast<size_t>(end - begin) % length == 0,
              "its ngram_counts don't divide the pool into {}-grams", length);
      for (auto first = static_cast<size_t>(begin); std::cmp_less(first, end); first += length) {
        require(gram < columns.size(), "it has more n-grams than ngram_indexes");
        add(std::span(pool).subspan(first, length), columns[gram++]);
      }
    }
  }

  /// Calls `found(length, column)` for each n-gram that starts the tokens, taken `step` apart.
  template <class Found>
  void match(std::span<const int64_t> tokens, size_t step, Found found) const {
    size_t node = 0;
    for (size_t i = 0; i < tokens.size(); i += step) {
      const auto child = children_.find({node, tokens[i]});
      if (child == children_.end()) return;
      node = child->second;
      if (columns_[node]) found(static_cast<int64_t>(i / step) + 1, *columns_[node]);
    }
  }

 private:
  void add(std::span<const int64_t> gram, int64_t column) {
    require(column >= 0, "one of its ngram_indexes is negative");
    size_t node = 0;
    for (const int64_t token : gram) {
      const auto [child, is_new] = children_.try_emplace({node, token}, columns_.size());
      if (is_new) columns_.emplace_back();
      node = child->second;
    }
    columns_[node] = static_cast<size_t>(column);
  }

  std::map<std::pair<size_t, int64_t>, size_t> children_;
  std::vector<std::optional<size_t>> columns_{std::nullopt};
};

Outputs tf_idf_vectorizer(const Call& call) {
  enum class Mode : uint8_t { tf, idf, tf_idf };
  const Attributes& attributes = call.attributes;
  const auto mode = choice<Mode>(attributes, "mode", {{"TF", Mode::tf}, {"IDF", Mode::idf}, {"TFIDF", Mode::tf_idf}});
  const auto shortest = attributes.get<int64_t>("min_gram_length");
  const auto longest = attributes.get<int64_t>("max_gram_length");
  const auto most_skips = attributes.get<int64_t>("max_skip_count");
  const auto columns = attributes.get<Ints>("ngram_indexes");
  const Floats weights = mode == Mode::tf ? Floats{} : attributes.get<Floats>("weights", {});
  require(!columns.empty() && std::ranges::max(columns) < INT64_MAX, "its ngram_indexes are missing or too large");
  require(most_skips >= 0, "its max_skip_count is negative");

  const Tensor pool = list_attribute(attributes, {"pool_strings", "pool_int64s"});
  const Vocabulary vocabulary(positions_among(pool, pool).ints(), attributes.get<Ints>("ngram_counts"), columns);
  const Tensor rows = positions_among(pool, call[0].rank() == 0 ? call[0].reshaped({1, 1}) : as_examples(call[0]));
  Tensor result(DataType::float32, {rows.dim(0), std::ranges::max(columns) + 1});
  for (int64_t i = 0; i < rows.dim(0); ++i) {
    const auto tokens = row<int64_t>(rows, i);
    const auto scores = mutable_row<float>(result, i);
    for (size_t step = 1; step <= tokens.size() && std::cmp_less_equal(step - 1, most_skips); ++step) {
      check_deadline();
      for (size_t first = 0; first < tokens.size(); ++first) {
        vocabulary.match(tokens.subspan(first), step, [&](int64_t length, size_t column) {
          // A single token skips nothing, so it counts once.
          if (length < shortest || length > longest || (length == 1 && step > 1)) return;
          require(weights.empty() || column < weights.size(), "it has no weight for column {}", column);
          const float weight = weights.empty() ? 1 : weights[column];
          scores[column] = mode == Mode::idf ? weight : scores[column] + weight;
        });
      }
    }
  }
  return call[0].rank() == 2 ? result : result.reshaped({result.size()});
}

}  // namespace

KernelTable tf_idf_kernels() { return {{"TfIdfVectorizer", 9, tf_idf_vectorizer}}; }

}  // namespace onnxfix
