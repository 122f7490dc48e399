// Exporters declare the shapes that they saw while tracing, and runtimes believe them:
//
//   g (float[n,4] x) => (float[1,4] y) { y = Relu(x) }      becomes      ... => (float[n,4] y)
//
// A declared dim that inference can't confirm is tested with numbers in place of the dynamic dims. It is changed only
// if that shows it to be false.

#include "analysis/symbolic_sizes.h"
#include "analysis/trial_shapes.h"
#include "fresh_dims.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

class ShapeAudit {
 public:
  ShapeAudit(Model& model, Rewriter& rewriter) : model_(model), rewriter_(rewriter) {}

  void run() {
    const std::vector<Claim> claims = claims_of(model_);
    for (const Claim& claim : claims) {
      for (const Dim& dim : claim.declared.dims.value_or(Dims{})) {
        ++mentions_[dim.symbol];
        if (claim.role == Claim::Role::model_input && !dim.symbol.empty()) input_symbols_.insert(dim.symbol);
      }
    }
    for (const Claim& claim : claims) {
      if (claim.role == Claim::Role::model_input || !claim.declared.dims || claim.value.graph().function()) continue;
      const Type known = rewriter_.analysis.type(claim.value);
      if (contradicts(claim.declared, known) || rewriter_.follows_open_error(claim.value)) continue;
      const Type truthful = without_false_dims(claim, known);
      if (truthful == claim.declared) continue;
      rewriter_
          .report(claim.value, "'{}' is declared as {}, but for other inputs only {} holds", claim.value.name,
                  claim.declared, truthful)
          .fix([&] {
            rewriter_.change_port(claim, PortChange::Kind::shape);
            claim.declared = truthful;
          });
    }
  }

 private:
  Type without_false_dims(const Claim& claim, const Type& known) {
    Type type = claim.declared;
    if (!known.dims) {
      const auto rank = trial().type(claim.value).rank();
      if (rank && rank != type.rank()) type.dims = Dims(static_cast<size_t>(*rank));
    }
    Dims& dims = *type.dims;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      const Dim inferred = known_dim(known, axis, dims.size());
      if (inferred.size || inferred == dims[axis]) continue;
      if (is_proven(dims[axis], claim, axis)) continue;
      if (is_false(dims[axis], inferred, claim, axis)) assign(dims[axis], inferred);
    }
    return type;
  }

  /// A name such as "past + seq" says how the size follows from those of the inputs.
  bool is_proven(const Dim& dim, const Claim& claim, size_t axis) {
    if (dim.symbol.find_first_of("+-*/") == std::string::npos) return false;
    if (!symbolic_) symbolic_.emplace(model_);
    const std::optional<Size> declared = symbolic_->declared(dim);
    return declared && declared == symbolic_->size(claim.value, static_cast<int64_t>(axis));
  }

  bool is_false(const Dim& dim, const Dim& inferred, const Claim& claim, size_t axis) {
    const auto tried = [&] { return trial().type(claim.value).size(static_cast<int64_t>(axis)); };
    if (dim.size >= 0) return input_symbols_.contains(inferred.symbol) || tried().value_or(*dim.size) != dim.size;

    // Callers see an output's dim names, and a runtime reasons with them only where a node reads it.
    const bool is_read = !std::ranges::all_of(claim.value.uses(), &Use::is_graph_output);
    if (dim.symbol.empty() || mentions_[dim.symbol] < 2 || !is_read) return false;
    const auto size = tried();
    return size && sizes_.try_emplace(dim.symbol, *size).first->second != size;
  }

  const TrialShapes& trial() {
    if (!trial_) sizes_ = trial_.emplace(model_).sizes();
    return *trial_;
  }

  Model& model_;
  Rewriter& rewriter_;
  std::unordered_map<std::string, size_t> mentions_;
  std::unordered_set<std::string> input_symbols_;
  std::optional<SymbolicSizes> symbolic_;
  std::optional<TrialShapes> trial_;
  /// What each dim name stands for in the trial: by the inputs, or else by its first mention.
  std::map<std::string, int64_t> sizes_;
};

}  // namespace

extern const Rule overstated_shape{
    .name = "overstated-shape",
    .summary =
        "A declared shape holds for some inputs only: it has a number where the size follows a dynamic input, or one "
        "name for different sizes. onnxruntime believes it, folds Shape nodes from it and shares buffers by it.",
    .symptom =
        "Shape mismatch attempting to re-use buffer. {1,1,768} != {1,133,768}. Validate usage of dim_value (values "
        "should be > 0) and dim_param (all values with the same string should equate to the same size) in shapes in "
        "the model.\n"
        "Expected shape from model of {1,10} does not match actual shape of {8,10} for output y",
    .remedy = "Derive those dims from the inputs, or leave them open.",
    .phase = Phase::annotations,
    .severity = Severity::warning,
    .on_model = [](Model& model, Rewriter& rewriter) { ShapeAudit(model, rewriter).run(); }};

}  // namespace onnxfix
