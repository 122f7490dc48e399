#include "ir/half_instructions.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <array>
#include <cstring>

#include "base/parallel.h"

namespace onnxfix {

#ifdef __x86_64__
namespace {

/// One instruction converts this many numbers.
constexpr int64_t half_lanes = 8;

[[gnu::target("avx,f16c")]] void narrow_groups(const char* from, char* to, int64_t groups) {
  for (int64_t i = 0; i < groups; ++i) {
    const __m256 floats = _mm256_loadu_ps(reinterpret_cast<const float*>(from) + i * half_lanes);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to) + i, _mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT));
  }
}

[[gnu::target("avx,f16c")]] void widen_groups(const char* from, char* to, int64_t groups) {
  for (int64_t i = 0; i < groups; ++i) {
    const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from) + i);
    _mm256_storeu_ps(reinterpret_cast<float*>(to) + i * half_lanes, _mm256_cvtph_ps(halves));
  }
}

template <class From, class To>
Tensor convert_in_groups(const Tensor& tensor, DataType type, void (*convert)(const char*, char*, int64_t)) {
  Tensor result = Tensor::uninitialized(type, tensor.shape());
  const Bytes source = tensor.bytes();
  To* const target = result.mutable_cells<To>().data();
  const auto source_at = [&](int64_t group) { return source.data() + group * half_lanes * sizeof(From); };
  const int64_t groups = tensor.size() / half_lanes;
  parallel_for(groups, 1, [&](int64_t begin, int64_t end) {
    convert(source_at(begin), reinterpret_cast<char*>(target + begin * half_lanes), end - begin);
  });

  // The last few numbers are padded to a whole group.
  if (const int64_t rest = tensor.size() % half_lanes; rest > 0) {
    std::array<From, half_lanes> padded{};
    std::array<To, half_lanes> converted{};
    std::memcpy(padded.data(), source_at(groups), rest * sizeof(From));
    convert(reinterpret_cast<const char*>(padded.data()), reinterpret_cast<char*>(converted.data()), 1);
    std::copy_n(converted.begin(), rest, target + groups * half_lanes);
  }
  return result;
}

}  // namespace

std::optional<Tensor> cast_by_half_instructions(const Tensor& tensor, DataType type) {
  using enum DataType;
  if (!__builtin_cpu_supports("f16c")) return std::nullopt;
  if (tensor.type() == float32 && type == float16)
    return convert_in_groups<float, uint16_t>(tensor, type, narrow_groups);
  if (tensor.type() == float16 && type == float32)
    return convert_in_groups<uint16_t, float>(tensor, type, widen_groups);
  return std::nullopt;
}
#else
std::optional<Tensor> cast_by_half_instructions(const Tensor&, DataType) { return std::nullopt; }
#endif

}  // namespace onnxfix
