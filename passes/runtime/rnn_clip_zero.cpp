#include "base/text.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

Strings spelled_properly(Strings names) {
  for (std::string& name : names) {
    for (const char* proper : {"Affine", "Elu", "HardSigmoid", "LeakyRelu", "Relu", "ScaledTanh", "Sigmoid", "Softplus",
                               "Softsign", "Tanh", "ThresholdedRelu"}) {
      if (lower_case(name) == lower_case(proper)) name = proper;
    }
  }
  return names;
}

void mend_attributes(Node& node, Rewriter& rewriter) {
  const bool clips_all = node.attributes().optional<float>("clip") == 0;
  const Strings given = node.attributes().get<Strings>("activations", {});
  const Strings proper = spelled_properly(given);
  // For LSTM and GRU, runtimes overlook the case.
  if (given != proper && (clips_all || node.is("RNN"))) {
    rewriter.report(node, "the activations {} mean {}", quoted_list(given), quoted_list(proper)).fix([&] {
      node.set_attribute("activations", proper);
    });
  }
  if (clips_all) {
    rewriter.report(node, "a clip of 0 means no clipping").meaning(Meaning::supplied).fix([&] {
      node.erase_attribute("clip");
    });
  }
}

}  // namespace

extern const Rule rnn_clip_zero{
    .name = "rnn-clip-zero",
    .summary =
        "A recurrent node has clip=0 for \"off\", which by the letter makes every gate's input 0, or it has the names "
        "of its activations in lower case.",
    .symptom =
        "clip_ > 0.f was false\n"
        "RNN op: Invalid activation attribute - tanh",
    .remedy = "Drop the clip, and spell the activations as the standard does.",
    .ops = {"GRU", "LSTM", "RNN"},
    .on_node = mend_attributes};

}  // namespace onnxfix
