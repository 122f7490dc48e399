#include "rewrite/conversions.h"

#include "target/target_file.h"

namespace onnxfix {

void Conversions::name_target(Target named) {
  named.is_named = true;
  if (target_) named.ruled_out = target_->ruled_out;
  target_ = std::make_shared<const Target>(std::move(named));
}

void Conversions::rule_out(const std::string& op_or_type) {
  Target narrower = target();
  add_lack(narrower.ruled_out, op_or_type);
  target_ = std::make_shared<const Target>(std::move(narrower));
}

Conversions Conversions::with_target_only() const {
  Conversions plain;
  plain.target_ = target_;
  return plain;
}

}  // namespace onnxfix
