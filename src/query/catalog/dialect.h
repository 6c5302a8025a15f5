#pragma once

#include <string>

namespace postern {

/// How one kind of database stores values and reads SQL. Code outside sources/ asks for the
/// capability that it needs, and never for the kind. A publication stores the two below by
/// name, and any other whole, so a new driver brings its own value.
struct Dialect {
  std::string name;
  std::string product;  ///< The name that messages use.
  /// Any column can hold a value of any type, and there is no type for dates. So a stored value may
  /// be unreadable as its declared type, and programs keep dates in text and number columns.
  bool has_flexible_types = false;
  /// The catalog names each table column's collation, but not a view's, and an index may use
  /// another. Otherwise a key that the database enforces never ties under its collation.
  bool has_loose_collations = false;
  bool has_row_security = false;
  bool has_exact_decimals = false;  ///< Otherwise a decimal is stored as a double.
  bool text_may_hold_nul = false;
  /// New keys go on from the largest that was ever stored, so one huge key uses them up.
  bool keys_can_run_out = false;
  bool has_backslash_escapes = false;  ///< A backslash may escape a quote in a string literal.
  /// The characters that start a parameter or a quoted name, which an owner's SQL may not use.
  std::string reserved_marks;

  bool operator==(const Dialect&) const = default;

  static const Dialect Sqlite;    // NOLINT(readability-identifier-naming): used as an enumerator
  static const Dialect Postgres;  // NOLINT(readability-identifier-naming): used as an enumerator
};

inline const Dialect Dialect::Sqlite{.name = "sqlite",
                                     .product = "SQLite",
                                     .has_flexible_types = true,
                                     .has_loose_collations = true,
                                     .text_may_hold_nul = true,
                                     .keys_can_run_out = true,
                                     .reserved_marks = "$`[]?@#:{}"};

inline const Dialect Dialect::Postgres{.name = "postgres",
                                       .product = "PostgreSQL",
                                       .has_row_security = true,
                                       .has_exact_decimals = true,
                                       .has_backslash_escapes = true,
                                       .reserved_marks = "$`{}"};

}  // namespace postern
