#pragma once

// Seeded property tests with RapidCheck.

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <catch2/catch_test_macros.hpp>
#include <sstream>

namespace onnxfix {

/// From 0 to count - 1.
inline size_t draw(size_t count) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, count)); }

inline int64_t draw_between(int64_t lowest, int64_t highest) {
  return lowest + static_cast<int64_t>(draw(static_cast<size_t>(highest - lowest + 1)));
}

template <class T>
T draw_from(const std::vector<T>& items) {
  return items[draw(items.size())];
}

/// Every run tries the same cases.
template <class Property>
void check_property(int cases, Property property) {
  rc::detail::TestListenerAdapter silent;
  const rc::detail::TestParams parameters{.seed = 4, .maxSuccess = cases};
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters, silent);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  INFO(message.str());
  CHECK(result.template is<rc::detail::SuccessResult>());
}

}  // namespace onnxfix
