#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>

namespace postern {

using Null = std::monostate;

struct Blob {
  std::string bytes;
  bool operator==(const Blob&) const = default;
};

struct BlobView {
  std::string_view bytes;
};

/// One database value, in the form in which it is stored.
using Value = std::variant<Null, int64_t, double, std::string, Blob>;

/// Values by the name of their column.
using Cells = std::map<std::string, Value>;

/// A value that borrows its bytes from the row being read.
using Cell = std::variant<Null, int64_t, double, std::string_view, BlobView>;

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

inline Value copyOf(const Cell& cell) {
  return std::visit(Overloaded{[](std::string_view text) -> Value { return std::string(text); },
                               [](BlobView blob) -> Value { return Blob{std::string(blob.bytes)}; },
                               [](auto plain) -> Value { return plain; }},
                    cell);
}

inline Cell viewOf(const Value& value) {
  return std::visit(
      Overloaded{[](const std::string& text) -> Cell { return std::string_view(text); },
                 [](const Blob& blob) -> Cell { return BlobView{blob.bytes}; },
                 [](auto plain) -> Cell { return plain; }},
      value);
}

}  // namespace postern
