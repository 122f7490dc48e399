// custom_rule IN OUT: the main job, with one more rule. Its fixes are verified like any other.

#include "passes/rules.h"
#include "pipeline/repair.h"
#include "report/text_report.h"
#include "rewrite/rewriter.h"

using namespace onnxfix;

namespace {

void multiply_instead(Node& node, Rewriter& rewriter) {
  Value* x = node.input(0);
  if (!x) return;
  rewriter.report(node, "our accelerator has no Neg").fix([&] {
    Emitter emit = rewriter.before(node);
    rewriter.replace(node, {emit("Mul", {x, emit.like(*x, -1)})});
  });
}

const Rule no_neg{
    .name = "no-neg", .summary = "Our accelerator has no Neg.", .ops = {"Neg"}, .on_node = multiply_instead};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  std::vector<const Rule*> rules(std::from_range, all_rules());
  rules.push_back(&no_neg);
  const Result result = repair({.input = argv[1], .output = argv[2]}, rules);
  fmt::print("{}", text_report(result, {}));
  return exit_code(result.status);
}
