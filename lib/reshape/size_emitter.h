#pragma once

#include "reshape/tracked_sizes.h"
#include "rewrite/rewriter.h"

namespace onnxfix {

/// Within a fix: emits the nodes that compute sizes at run time. A size is read from the shape of the first value that
/// has it, or else is worked out from others. Each is emitted once, so nodes must be visited in order.
class SizeEmitter {
 public:
  SizeEmitter(Rewriter& rewriter, std::span<const SizeSource> sources) : rewriter(rewriter), sources_(sources) {}

  Rewriter& rewriter;

  /// What follows goes in front of this node, which comes after the first `source_count` sources.
  void move_to(Node& node, size_t source_count);
  Emitter& emit() { return *emit_; }

  /// The value, or what an earlier edit has replaced it with.
  Value& current(const Value& value) { return rewriter.model.value(value.latest().id()); }

  /// As a list of one.
  Value& size(const Size& size);
  Value& scalar(const Size& size);
  /// With the type and the shape of this tensor of one element.
  Value& like(const Size& size, const Tensor& example);
  Value& list(const Sizes& sizes);
  /// `old` with some entries replaced. `baked` has those of its entries that are constant.
  Value& edited_list(Value& old, const std::vector<std::optional<int64_t>>& baked,
                     const std::map<size_t, Size>& changes);

  /// Calls `make` unless that has been done for this key at a place that can be seen from here.
  Value& once(const std::string& key, const std::function<Value&()>& make);

 private:
  Value* read_from_source(const Size& size);
  Value& compute(const Size& size);
  Value& compute(const Size::Factor& factor);
  Value& entry_of(Value& list, size_t index);
  Value& concatenated(const std::vector<std::variant<int64_t, Value*>>& entries);

  std::span<const SizeSource> sources_;
  size_t source_count_ = 0;
  std::optional<Emitter> emit_;
  std::multimap<std::string, std::pair<const Graph*, Value*>> made_;
};

}  // namespace onnxfix
