#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <tl/expected.hpp>

namespace postern {

/// Why something was refused. The names are stable and listed in docs/reference/errors.md.
enum class Code {
  InvalidArgument,
  UnknownTool,
  UnknownEntity,
  UnknownField,
  UnknownRelation,
  BadCursor,
  NotFound,
  NotAllowed,
  OverLimit,
  Timeout,
  SourceChanged,
  SourceFault,  ///< The source fails in a way that only its owner can mend.
  Unavailable,  ///< The same request may succeed later.
  NotRecorded,
  AuthMissing,
  AuthInvalid,
  RateLimited,
  BadOrigin,
  BadRequest,
  InvalidConfig,
  Conflict,
  Tampered,
  Constraint,
  Stale,
  Paused,
  Disabled,
  OutcomeUnknown,
};

/// Returns the code as clients and the audit trail see it, such as "UNKNOWN_FIELD".
std::string_view codeName(Code code);

/// A refusal or a fault.
struct Error {
  Code code;
  std::string message;   ///< Safe to show to whoever asked. It says what to do instead.
  std::string detail;    ///< For the operator alone, since it may hold database text or paths.
  std::string declared;  ///< A code that the config declares, which is shown in place of `code`.

  std::string_view label() const { return declared.empty() ? codeName(code) : declared; }
};

/// Either a value or the Error that prevented it.
template <typename T>
struct [[nodiscard]] Result : tl::expected<T, Error> {
  using tl::expected<T, Error>::expected;
  Result(tl::expected<T, Error>&& other) : tl::expected<T, Error>(std::move(other)) {}
  Result() = default;
};

using Status = Result<void>;
using Failure = tl::unexpected<Error>;

inline Failure fail(Error error) { return Failure(std::move(error)); }

template <typename... Args>
Failure fail(Code code, fmt::format_string<Args...> message, Args&&... args) {
  return fail(Error{code, fmt::format(message, std::forward<Args>(args)...), {}});
}

/// Reports that the source's schema no longer fits the publication. `detail` goes to the operator
/// alone, since it may name a hidden field.
Failure sourceChanged(std::string detail);

/// Reports a fault that only the source's owner can mend. `cause` is a sentence of Postern's own,
/// and the database's words go in `detail`.
Failure sourceFault(std::string_view cause, std::string detail);

}  // namespace postern

// NOLINTBEGIN(bugprone-macro-parentheses): the target may be a declaration.
#define POSTERN_JOIN_TOKENS(a, b) a##b
#define POSTERN_JOIN(a, b) POSTERN_JOIN_TOKENS(a, b)
#define POSTERN_CHECK(name, ...) \
  auto name = (__VA_ARGS__);     \
  if (!name) return ::postern::fail(std::move(name.error()))
#define POSTERN_ASSIGN(name, target, ...) \
  POSTERN_CHECK(name, __VA_ARGS__);       \
  target = std::move(*name)

/// Returns the error of a failed Result from the enclosing function.
#define RETURN_IF_ERROR(...)                                        \
  do {                                                              \
    POSTERN_CHECK(POSTERN_JOIN(status_, __COUNTER__), __VA_ARGS__); \
  } while (false)

/// Does as RETURN_IF_ERROR, and on success moves the value into `target`. It expands to several
/// statements, so it cannot be the body of an `if` without braces.
#define ASSIGN_OR_RETURN(target, ...) \
  POSTERN_ASSIGN(POSTERN_JOIN(result_, __COUNTER__), target, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
