#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace postern {

/// Returns bytes from the system's secure random generator.
std::string randomBytes(size_t count);

/// Returns `bytes` random bytes as URL-safe text.
std::string randomToken(size_t bytes = 32);

/// These two return raw digests of 32 bytes.
std::string sha256(std::string_view data);
std::string hmacSha256(std::string_view key, std::string_view data);

/// Compares two strings in a time that does not reveal where they differ.
bool constantTimeEquals(std::string_view a, std::string_view b);

/// `seal` encrypts and authenticates under a 32-byte key. `unseal` succeeds only with the same key
/// and `context`.
std::string seal(std::string_view key, std::string_view plain, std::string_view context);
std::optional<std::string> unseal(std::string_view key, std::string_view sealed,
                                  std::string_view context);

std::string hex(std::string_view bytes);
std::string base64(std::string_view bytes);
std::string base64Url(std::string_view bytes);  ///< Without padding.

/// Decodes standard or URL-safe base64, padded or not. Refuses text that no encoder would write.
std::optional<std::string> decodeBase64(std::string_view text);

}  // namespace postern
