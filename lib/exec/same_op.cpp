#include "exec/same_op.h"

#include <bit>

#include "exec/kernel_table.h"
#include "schema/schema.h"

namespace onnxfix {
namespace {

struct SameValue {
  bool operator()(float a, float b) const { return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b); }
  bool operator()(const LiteralRef& a, const LiteralRef& b) const { return same_content(*a, *b); }
  bool operator()(Graph*, Graph*) const { return true; }
  template <class T>
  bool operator()(const std::vector<T>& a, const std::vector<T>& b) const {
    return std::ranges::equal(a, b, *this);
  }
  template <class T>
  bool operator()(const T& a, const T& b) const {
    return a == b;
  }
};

bool same_attribute(const Attribute& a, const Attribute* b) {
  if (!b || a.reference != b->reference || a.value.index() != b->value.index()) return false;
  return std::visit([&]<class T>(const T& value) { return SameValue{}(value, std::get<T>(b->value)); }, a.value);
}

bool same_definition(const Node& a, const Node& b) {
  const Function* ours = a.graph().model().find_function(a.op());
  const Function* theirs = b.graph().model().find_function(b.op());
  if (ours || theirs) return ours && theirs && same_attributes(ours->defaults, theirs->defaults);

  const auto our_opset = execution_opset(a);
  const auto their_opset = execution_opset(b);
  if (our_opset == their_opset) return true;
  if (!our_opset || !their_opset) return false;
  if (const KernelEntry* entry = find_kernel(a)) return entry->kernel == find_kernel(b)->kernel;
  // Nobody knows what another version of a custom op means, but adding a missing import changes nothing.
  if (schema_versions(a.op()).empty()) return !a.opset() || canonical_domain(a.op().domain).empty();
  return find_schema(a.op(), *our_opset) == find_schema(b.op(), *their_opset);
}

}  // namespace

bool same_attributes(const Attributes& a, const Attributes& b) {
  const auto covers = [](const Attributes& ours, const Attributes& theirs) {
    return std::ranges::all_of(ours, [&](const Attribute& one) { return theirs.has(one.name); });
  };
  const auto agrees = [&](const Attribute& one) { return same_attribute(*a.find(one.name), b.find(one.name)); };
  return covers(b, a) && std::ranges::all_of(a, agrees);
}

bool same_op(const Node& a, const Node& b) {
  return a.op() == b.op() && a.outputs().size() == b.outputs().size() && same_definition(a, b) &&
         same_attributes(a.attributes(), b.attributes());
}

}  // namespace onnxfix
