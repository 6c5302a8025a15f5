#include "base/crypto.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include <boost/algorithm/hex.hpp>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

namespace postern {
namespace {

constexpr size_t kDigestSize = 32;
constexpr size_t kSaltSize = 16;
constexpr size_t kTagSize = 16;

const unsigned char* bytesOf(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data());
}
unsigned char* writableBytes(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

// These calls fail only when OpenSSL itself is broken, and then nothing is safe to continue.
void require(bool succeeded) {
  if (!succeeded) std::abort();
}

// Runs AES-256-GCM under a key that is derived for one message, so the fixed nonce is never reused.
std::optional<std::string> runGcm(bool encrypt, std::string_view key, std::string_view salt,
                                  std::string_view input, std::string_view context,
                                  std::string& tag) {
  static const EVP_CIPHER* const algorithm = EVP_CIPHER_fetch(nullptr, "AES-256-GCM", nullptr);
  const std::string message_key = hmacSha256(key, salt);
  const std::string nonce(12, '\0');
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> cipher(EVP_CIPHER_CTX_new(),
                                                                               EVP_CIPHER_CTX_free);
  std::string output(input.size(), '\0');
  int size = 0;
  require(EVP_CipherInit_ex(cipher.get(), algorithm, nullptr, bytesOf(message_key), bytesOf(nonce),
                            int(encrypt)) == 1);
  require(EVP_CipherUpdate(cipher.get(), nullptr, &size, bytesOf(context), int(context.size())) ==
          1);
  require(EVP_CipherUpdate(cipher.get(), writableBytes(output), &size, bytesOf(input),
                           int(input.size())) == 1);
  if (!encrypt) EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, kTagSize, tag.data());
  if (EVP_CipherFinal_ex(cipher.get(), writableBytes(output) + size, &size) != 1) return {};
  if (encrypt) EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, kTagSize, tag.data());
  return output;
}

}  // namespace

std::string randomBytes(size_t count) {
  std::string bytes(count, '\0');
  require(RAND_bytes(writableBytes(bytes), int(count)) == 1);
  return bytes;
}

std::string randomToken(size_t bytes) { return base64Url(randomBytes(bytes)); }

std::string sha256(std::string_view data) {
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  std::string digest(kDigestSize, '\0');
  require(EVP_Digest(data.data(), data.size(), writableBytes(digest), nullptr, algorithm,
                     nullptr) == 1);
  return digest;
}

// HMAC() would look both algorithms up for each call, which costs more than the hashing.
std::string hmacSha256(std::string_view key, std::string_view data) {
  static EVP_MAC* const algorithm = EVP_MAC_fetch(nullptr, "HMAC", nullptr);
  thread_local const auto mac = [] {
    std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)> made(EVP_MAC_CTX_new(algorithm),
                                                                   EVP_MAC_CTX_free);
    std::string hash = "SHA256";
    const std::array settings{OSSL_PARAM_construct_utf8_string("digest", hash.data(), 0),
                              OSSL_PARAM_construct_end()};
    require(made && EVP_MAC_CTX_set_params(made.get(), settings.data()) == 1);
    return made;
  }();
  // OpenSSL reuses its last key schedule when it is given no key.
  thread_local std::optional<std::string> last_key;
  const bool is_new = !last_key || !constantTimeEquals(*last_key, key);
  if (is_new) last_key = key;
  std::string digest(kDigestSize, '\0');
  size_t size = 0;
  require(EVP_MAC_init(mac.get(), is_new ? bytesOf(key) : nullptr, key.size(), nullptr) == 1 &&
          EVP_MAC_update(mac.get(), bytesOf(data), data.size()) == 1 &&
          EVP_MAC_final(mac.get(), writableBytes(digest), &size, digest.size()) == 1);
  return digest;
}

bool constantTimeEquals(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string seal(std::string_view key, std::string_view plain, std::string_view context) {
  const std::string salt = randomBytes(kSaltSize);
  std::string tag(kTagSize, '\0');
  const auto cipher_text = runGcm(true, key, salt, plain, context, tag);
  require(cipher_text.has_value());
  return salt + tag + *cipher_text;
}

std::optional<std::string> unseal(std::string_view key, std::string_view sealed,
                                  std::string_view context) {
  if (sealed.size() < kSaltSize + kTagSize) return {};
  std::string tag(sealed.substr(kSaltSize, kTagSize));
  return runGcm(false, key, sealed.substr(0, kSaltSize), sealed.substr(kSaltSize + kTagSize),
                context, tag);
}

std::string hex(std::string_view bytes) {
  std::string text(bytes.size() * 2, '\0');
  boost::algorithm::hex_lower(bytes.begin(), bytes.end(), text.data());
  return text;
}

std::string base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(writableBytes(text), bytesOf(bytes), int(bytes.size())));
  return text;
}

std::string base64Url(std::string_view bytes) {
  std::string text = base64(bytes);
  std::replace(text.begin(), text.end(), '+', '-');
  std::replace(text.begin(), text.end(), '/', '_');
  std::erase(text, '=');
  return text;
}

std::optional<std::string> decodeBase64(std::string_view text) {
  std::string padded(text.substr(0, text.find_last_not_of('=') + 1));
  std::replace(padded.begin(), padded.end(), '-', '+');
  std::replace(padded.begin(), padded.end(), '_', '/');
  const size_t size = padded.size() * 3 / 4;
  padded.append((4 - padded.size() % 4) % 4, '=');
  std::string bytes(padded.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(writableBytes(bytes), bytesOf(padded), int(padded.size())) < 0) return {};
  bytes.resize(size);
  if (base64(bytes) != padded) return {};
  return bytes;
}

}  // namespace postern
