#include "passes/rules.h"

namespace onnxfix {

#define RULE(name) extern const Rule name;
#include "passes/rules.def"
#undef RULE

Rules all_rules() {
  static const std::vector<const Rule*> rules{
#define RULE(name) &(name),
#include "passes/rules.def"
  };
  return rules;
}

}  // namespace onnxfix
