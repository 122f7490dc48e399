#pragma once

#include <array>
#include <deque>
#include <memory>

namespace onnxfix {

/// A T for each Node, or each Value, of one model. It is several times as fast as a hash map on large graphs, since
/// neighbours in the graph are neighbours here. References stay good, and memory follows the range of ids in use.
template <class T>
class IdTable {
 public:
  template <class NodeOrValue>
  T& operator[](const NodeOrValue& key) {
    const size_t page = key.id() / page_size;
    if (pages_.empty()) first_page_ = page;
    for (; page < first_page_; --first_page_) pages_.emplace_front();
    if (page - first_page_ >= pages_.size()) pages_.resize(page - first_page_ + 1);
    std::unique_ptr<Page>& entries = pages_[page - first_page_];
    if (!entries) entries = std::make_unique<Page>();
    return (*entries)[key.id() % page_size];
  }

 private:
  static constexpr size_t page_size = 64;
  using Page = std::array<T, page_size>;

  std::deque<std::unique_ptr<Page>> pages_;
  size_t first_page_ = 0;
};

}  // namespace onnxfix
