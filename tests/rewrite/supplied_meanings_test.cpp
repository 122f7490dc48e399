// Rules that supply a wrong meaning on purpose, and call that safe. The declared outputs must give them away.

#include <catch2/catch_test_macros.hpp>

#include "pipeline/repair.h"
#include "rewrite/rewriter.h"
#include "support/text_model.h"

namespace onnxfix {
namespace {

/// Takes the unknown op for `op`, and then declares whatever that gives, as if to cover its tracks.
template <const char* op>
void misread(Node& node, Rewriter& rewriter) {
  rewriter.report(node, "found").fix([&] {
    node.set_op(op);
    Graph& graph = rewriter.model.graph();
    rewriter.analysis.refresh(rewriter.model);
    graph.output_annotation(0).type = rewriter.analysis.type(*graph.outputs()[0]);
    for (const auto kind : {PortChange::Kind::type, PortChange::Kind::shape}) rewriter.change_output("y", kind);
  });
}

constexpr char same_type[] = "Neg", other_shape[] = "Transpose", other_type[] = "IsNaN";

Result with_reading(void (*reading)(Node&, Rewriter&), bool unsafe = false) {
  const Rule rule{.name = "misread", .meaning = Meaning::supplied, .ops = {"Mystery"}, .on_node = reading};
  const auto model = parse_model("g (float[2,3] x) => (float[2,3] y) { h = Mystery(x)  y = Identity(h) }");
  Job job;
  job.selection.unsafe = unsafe;
  return repair(*model, job, std::array{&rule}).result;
}

}  // namespace

TEST_CASE("a supplied meaning that the declared outputs bear out is safe") {
  CHECK(with_reading(misread<same_type>).status == Status::repaired);
}

TEST_CASE("a supplied meaning that a declared output contradicts is only a guess") {
  for (const auto reading : {misread<other_shape>, misread<other_type>}) {
    const Result refused = with_reading(reading);
    CHECK(refused.status == Status::failed);
    REQUIRE(refused.findings.size() == 2);
    CHECK(refused.findings[1].rule == "misread");
    CHECK(refused.findings[1].is_open_error());

    const Result allowed = with_reading(reading, true);
    CHECK(allowed.status == Status::repaired);
    CHECK(allowed.findings[0].safety == Safety::unsafe);
  }
}

}  // namespace onnxfix
