#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace postern {

/// Bytes from the system's secure generator.
std::string randomBytes(size_t count);

/// `bytes` random bytes as URL-safe text.
std::string randomToken(size_t bytes = 32);

/// Raw digests, 32 bytes.
std::string sha256(std::string_view data);
std::string hmacSha256(std::string_view key, std::string_view data);

/// Takes the same time wherever two strings of one length differ.
bool constantTimeEquals(std::string_view a, std::string_view b);

/// Authenticated encryption under a 32-byte key. `unseal` succeeds only with the same `context`.
std::string seal(std::string_view key, std::string_view plain, std::string_view context);
std::optional<std::string> unseal(std::string_view key, std::string_view sealed,
                                  std::string_view context);

std::string hex(std::string_view bytes);
std::string base64(std::string_view bytes);
std::string base64Url(std::string_view bytes);  ///< Without padding.

/// Reads either alphabet, padded or not. Refuses text that no encoder would have written.
std::optional<std::string> decodeBase64(std::string_view text);

}  // namespace postern
