#include <limits>

#include "base/text.h"
#include "io/encode.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

bool is_embeddable(const Literal& literal) { return literal.external && !literal.defect(); }

void embed(Model& model, Rewriter& rewriter) {
  size_t count = 0;
  size_t size = 0;
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    count += is_embeddable(literal) ? 1 : 0;
    size += is_embeddable(literal) ? literal.stored_size() : 0;
  });
  if (count == 0) return;
  if (const size_t total = size + encode_model(model).size(); total > std::numeric_limits<int>::max()) {
    rewriter.report(model, "with its weights the model takes {}, and protobuf allows 2 GiB", format_size(total))
        .error()
        .help("leave out --embed-data, or add --precision fp16");
    return;
  }
  rewriter.report(model, "{} of {} come into the model file", counted(count, "weight"), format_size(size)).fix([&] {
    rewrite_literals(model, [](const Literal& literal, const std::string&) -> LiteralRef {
      if (!is_embeddable(literal)) return nullptr;
      auto embedded = std::make_shared<Literal>(literal);
      embedded->payloads = {{Literal::Encoding::raw, *literal.external->bytes}};
      embedded->external.reset();
      return embedded;
    });
  });
}

}  // namespace

extern const Rule embed_data{
    .name = "embed-data",
    .summary = "--embed-data was given, and some tensors lie in other files.",
    .remedy = "Store them in the model file, if that stays under protobuf's limit of 2 GiB.",
    // After every rule that may narrow a weight.
    .phase = Phase::annotations,
    .severity = Severity::warning,
    .wanted = [](const Conversions& conversions) { return conversions.storage == Storage::embedded; },
    .on_finished_model = embed};

}  // namespace onnxfix
