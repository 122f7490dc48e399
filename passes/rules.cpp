#include "rules.h"

namespace onnxfix {

#define RULE(name) extern const Rule name;
#include "rules.def"
#undef RULE

Rules all_rules() {
  static const std::vector<const Rule*> rules{
#define RULE(name) &(name),
#include "rules.def"
  };
  return rules;
}

}  // namespace onnxfix
