#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "rewrite/rewriter.h"

namespace onnxfix {

/// A Slice's starts, ends, axes or steps, whether that is an attribute, a constant or assembled at run time.
class SliceOperand {
 public:
  enum Role : uint8_t { starts = 1, ends, axes, steps };

  SliceOperand(Node& slice, Role role, Analysis& analysis);

  std::string_view name() const;
  bool is_given() const { return slice_.input(role_) || slice_.attributes().has(name()); }
  /// The numbers that are known. Empty if not even their count is.
  const std::vector<std::optional<int64_t>>& numbers() const { return numbers_; }
  /// `fallback` if the operand is left out.
  std::optional<int64_t> at(size_t index, int64_t fallback) const;

  /// Gives this Slice other numbers where `changed` has one. Constants that it shares stay as they are.
  void rewrite(const std::vector<std::optional<int64_t>>& changed, Rewriter& rewriter) const;

 private:
  Node& slice_;
  Role role_;
  std::vector<std::optional<int64_t>> numbers_;
};

}  // namespace onnxfix
