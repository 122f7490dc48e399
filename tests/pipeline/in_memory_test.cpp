#include <catch2/catch_test_macros.hpp>
#include <future>

#include "base/parallel.h"
#include "passes/rules.h"
#include "pipeline/repair.h"
#include "support/text_model.h"

namespace onnxfix {
namespace {

constexpr std::string_view with_empty_input =
    "g (float[300000] x) => (float[300000] y) <float[0] none = {}> { y = Concat<axis = 0>(x, none) }";

}  // namespace

TEST_CASE("a model in memory is repaired and verified, and stays as it is") {
  const auto model = parse_model(with_empty_input);
  const Repaired repaired = repair(*model, {}, all_rules());
  CHECK(repaired.result.status == Status::repaired);
  CHECK(repaired.result.verification.value().verdict == Verdict::equal);
  CHECK(value_named(*repaired.model, "y").producer()->inputs().size() == 1);
  CHECK(value_named(*model, "y").producer()->inputs().size() == 2);
}

TEST_CASE("a model in memory that stays broken is not handed out") {
  const Repaired repaired = repair(*parse_model("g (float[2] x) => (float[2] y) { y = Nothing(x) }"), {}, all_rules());
  CHECK(repaired.result.status == Status::failed);
  CHECK(repaired.model == nullptr);
}

TEST_CASE("jobs that run at once each have their own budget") {
  const auto model = parse_model(with_empty_input);
  const auto start = [&](Budget budget) {
    return std::async(std::launch::async,
                      [&, budget] { return repair(*model, {.budget = budget}, all_rules()).result; });
  };
  auto without_memory = start({.memory = 1000});
  auto without_time = start({.seconds = 1e-9});
  auto with_both = start({});
  CHECK(without_memory.get().verification.value().reason.contains("memory limit"));
  CHECK(without_time.get().error.contains("time limit"));
  CHECK(with_both.get().status == Status::repaired);
}

TEST_CASE("a job's budget holds in the threads that it starts") {
  const BudgetScope scope({.memory = 1000});
  std::atomic<int> refused = 0;
  const auto allocate = [&] {
    try {
      const MemoryClaim claim(2000);
    } catch (const LimitExceeded&) {
      ++refused;
    }
  };
  parallel_for(64, 1'000'000, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) allocate();
  });
  parallel_invoke(allocate, allocate);
  in_background(allocate).get();
  CHECK(refused == 67);
}

}  // namespace onnxfix
