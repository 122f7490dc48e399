#include "legalize/spellings.h"

#include <ranges>

#include "legalize/lowering.h"
#include "legalize/same_op.h"

namespace onnxfix {

// One line for each file of spellings, in the order in which they are tried.
// clang-format off
#define ONNXFIX_SPELLING_FAMILIES(FAMILY) \
  FAMILY(any_op) \
  FAMILY(arithmetic) \
  FAMILY(broadcasting) \
  FAMILY(comparison) \
  FAMILY(movement) \
  FAMILY(product) \
  FAMILY(reduction) \
  FAMILY(window) \
  FAMILY(element_type)
// clang-format on

#define ONNXFIX_DECLARE_SPELLINGS(family) Spellings family##_spellings();
ONNXFIX_SPELLING_FAMILIES(ONNXFIX_DECLARE_SPELLINGS)

namespace {

bool is_for(const Spelling& spelling, std::string_view op) {
  const auto is_it = [&](const auto& word) { return std::string_view(word) == op; };
  return spelling.ops.empty() || std::ranges::any_of(std::views::split(spelling.ops, ' '), is_it);
}

/// Two negations are exact, and unlike an Identity, hardly any runtime removes them.
Operands behind_two_negations(Sketch& s) {
  Operands results = same_op_on(s, own_inputs(s), s.attributes);
  if (!is_float(s.element(*results.front().value))) s.decline("its result is no float");
  results.front() = s("Neg", {s("Neg", {results.front()})});
  return results;
}

}  // namespace

std::vector<const Spelling*> spellings_of(const OpName& op) {
  static const Spellings all = [] {
    Spellings table;
#define ONNXFIX_APPEND_SPELLINGS(family) table.append_range(family##_spellings());
    ONNXFIX_SPELLING_FAMILIES(ONNXFIX_APPEND_SPELLINGS)
    return table;
  }();
  static const Spelling lowering{"", "written in other ops", draw_lowering};

  std::vector<const Spelling*> found;
  const std::string name = format_as(op);
  for (const Spelling& spelling : all) {
    if (is_for(spelling, name)) found.push_back(&spelling);
  }
  if (has_lowering(op)) found.push_back(&lowering);
  return found;
}

std::vector<Operands (*)(Sketch&)> drawings_of(const OpName& op) {
  std::vector<Operands (*)(Sketch&)> drawings{draw_lowering};
  for (const Spelling* spelling : spellings_of(op)) {
    if (!spelling->ops.empty()) drawings.push_back(spelling->draw);
  }
  return drawings;
}

const Spelling& spelling_with_barrier() {
  static const Spelling barrier{"", "kept apart from the next node by two Negs", behind_two_negations};
  return barrier;
}

}  // namespace onnxfix
