#include "exec/arithmetic.h"

#include "exec/scalar.h"
#include "ir/cast.h"

namespace onnxfix {

Tensor add(const Tensor& a, const Tensor& b) { return map_pairs(NumberTypes{}, a, b, scalar::add); }
Tensor subtract(const Tensor& a, const Tensor& b) { return map_pairs(NumberTypes{}, a, b, scalar::subtract); }
Tensor multiply(const Tensor& a, const Tensor& b) { return map_pairs(NumberTypes{}, a, b, scalar::multiply); }
Tensor divide(const Tensor& a, const Tensor& b) { return map_pairs(NumberTypes{}, a, b, scalar::divide); }
Tensor minimum(const Tensor& a, const Tensor& b) { return map_pairs(NumberTypes{}, a, b, scalar::minimum); }
Tensor maximum(const Tensor& a, const Tensor& b) { return map_pairs(NumberTypes{}, a, b, scalar::maximum); }

Tensor scalar_like(const Tensor& x, double number) { return cast(Tensor::scalar(number), x.type()); }

void require_same_type(const Tensor& a, const Tensor& b) {
  require(a.type() == b.type(), "the types {} and {} differ", a.type(), b.type());
}

}  // namespace onnxfix
