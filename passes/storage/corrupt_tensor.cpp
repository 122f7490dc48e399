#include "rewrite/stored_tensor.h"

namespace onnxfix {
namespace {

/// The tensor with one of its payloads, if it has several and they all say the same.
std::optional<Literal> with_one_payload(const Literal& literal) {
  Literal bare = literal;
  bare.payloads.clear();
  bare.external.reset();
  std::vector<Literal> readings;
  if (literal.external) readings.emplace_back(bare).external = literal.external;
  for (const Literal::Payload& payload : literal.payloads) readings.emplace_back(bare).payloads = {payload};
  const auto agrees = [&](const Literal& reading) { return !reading.defect() && same_content(reading, readings[0]); };
  return readings.size() > 1 && std::ranges::all_of(readings, agrees) ? std::optional(readings[0]) : std::nullopt;
}

void check_tensors(Model& model, Rewriter& rewriter) {
  for (const StoredTensor& tensor : stored_tensors(model)) {
    const auto defect = tensor.is_missing() ? std::nullopt : tensor.literal->defect();
    if (!defect) continue;
    Report report = rewriter.report(tensor.place(), "the tensor '{}' can't be read: {}", tensor.name(), *defect);
    if (const auto sound = with_one_payload(*tensor.literal)) {
      report.fix([&] { tensor.replace(*sound); });
    } else {
      report.help("its numbers can't be recovered from this file; fetch or export the model again");
    }
  }
}

}  // namespace

extern const Rule corrupt_tensor{
    .name = "corrupt-tensor",
    .summary =
        "A stored tensor's data doesn't fit its type and shape, or is there twice. The checker passes some of these.",
    .symptom =
        "Initializer 'w': raw_data size (0 bytes) does not match expected size from shape and data type (512 bytes)\n"
        "UnpackTensor: the pre-allocated size does not match the raw data size\n"
        "TensorProto (tensor name: w) should contain one and only one value field.",
    .remedy = "Of two payloads that agree, keep one. Anything else is lost.",
    .phase = Phase::order,
    .meaning = Meaning::supplied,
    .on_model = check_tensors};

}  // namespace onnxfix
