#include "simplify/new_weights.h"

#include "io/data_layout.h"
#include "io/spill.h"

namespace onnxfix {

Value& store_weight(const Tensor& tensor, std::span<const LiteralRef> sources, Emitter& emit) {
  constexpr size_t smallest_spilled = size_t{256} << 10;
  Literal literal = *Literal::of(tensor);
  if (literal.payloads.empty()) return emit.constant(tensor);
  Bytes& bytes = literal.payloads.front().bytes;
  // A weight that was only reshaped still lies where it did.
  const auto lies_in = [&](const LiteralRef& source) {
    return source->external ? source->external->bytes->data() == bytes.data()
                            : !source->payloads.empty() && source->payloads.front().bytes.data() == bytes.data();
  };
  if (bytes.size() >= smallest_spilled && std::ranges::none_of(sources, lies_in)) bytes = spilled(bytes);

  const auto external = std::ranges::find_if(sources, [](const LiteralRef& one) { return one->external.has_value(); });
  if (external != sources.end() && bytes.size() >= smallest_external) {
    return emit.constant(DataLayout().append(literal, (*external)->external->location()));
  }
  return emit.constant(std::make_shared<const Literal>(std::move(literal)));
}

}  // namespace onnxfix
