#include "io/sha1.h"

#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <memory>

#include "base/error.h"

namespace onnxfix {

std::string sha1_text(const Bytes& bytes) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const auto check = [](int status) {
    if (status != 1) throw Unsupported("OpenSSL can't compute a SHA-1 checksum");
  };
  check(context ? EVP_DigestInit_ex(context.get(), EVP_sha1(), nullptr) : 0);
  bytes.for_each_chunk(
      [&](size_t, std::string_view chunk) { check(EVP_DigestUpdate(context.get(), chunk.data(), chunk.size())); });
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  check(EVP_DigestFinal_ex(context.get(), digest.data(), nullptr));
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace onnxfix
