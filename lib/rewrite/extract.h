#pragma once

#include <memory>

#include "ir/model.h"

namespace onnxfix {

/// The part of a model that computes `outputs` from `inputs`, as a model of its own. Both are values of its main graph.
///
///   x -> Conv -> a -> Relu -> b -> Add(b, z) -> y      extract(model, {a}, {y}) has the inputs a and z
///
/// Any input of the model that the part still needs follows the given ones. New inputs and outputs are declared with
/// their inferred types. It is made of a clone, so nodes and values keep their ids, and weights stay on disk.
std::unique_ptr<Model> extract(const Model& model, std::span<const Value* const> inputs,
                               std::span<const Value* const> outputs);

/// The same in place: the model becomes that part.
void cut_out(Model& model, std::span<const Value* const> inputs, std::span<const Value* const> outputs);

}  // namespace onnxfix
