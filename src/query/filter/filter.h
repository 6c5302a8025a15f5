#pragma once

#include <string>
#include <vector>

#include "base/value.h"
#include "query/catalog/catalog.h"

namespace postern {

/// A value of the user, written {{user.PATH}}: "id", "email", "role", "tenant" or "data.KEY".
struct UserValue {
  std::string path;
  bool is_list = false;  ///< It stands for a whole `$in` list, separated by commas.
};

/// A condition on one entity's rows: a tool's `where`, or a row rule. Logic has two values: a
/// comparison with null is false, so its negation is true. It points into its catalog.
struct Filter {
  enum class Kind {
    All,      ///< Every child holds. With none: true.
    Any,      ///< Some child holds. With none: false.
    Not,      ///< The one child does not hold.
    Related,  ///< Some row of `target`, through `relation`, meets the one child.
    Compare,  ///< `field` stands in `op` to `values`.
    Within,   ///< Some JSON value at `path` meets the one child. It starts from `field` or, if that
              ///< is null, from the value that the Within above it is trying.
    Guarded,  ///< Plans only: a rule holds, and then the second child, tried on no other row.
    User,     ///< Rules only: the user's value at `subject` stands in `op` to `values`.
  };
  enum class Op {
    In,
    Greater,
    GreaterOrEqual,
    Less,
    LessOrEqual,
    Contains,
    Exists,
    Size,
    InAnyCase,   ///< Plans only: In, for text in any letter case.
    Unreadable,  ///< Plans only: the stored value is neither null nor the date or number declared.
  };

  Kind kind = Kind::All;
  std::vector<Filter> children;
  const Relation* relation = nullptr;
  const Entity* target = nullptr;
  /// The entity where `relation` starts. In a rule it includes fields that are hidden from the
  /// caller.
  const Entity* owner = nullptr;
  const Field* field = nullptr;
  std::string subject;
  /// The keys that a Within follows. A list on the way stands for each of its items.
  Strings path;
  bool spreads = false;       ///< A list at the end of `path` also stands for each of its items.
  Op op = Op::In;             ///< In a Related this is Exists if `$exists` was written.
  std::vector<Value> values;  ///< Of the field's type, and never null.
  std::vector<UserValue> user_values;  ///< Rules only, until bindRule moves them into `values`.
  /// Marks a Related whose child is the read rule of `target`. bindRule clears it.
  bool is_via = false;
  bool as_dates = false;  ///< Plans only: a text field's values that spell times compare as times.

  /// Returns the stand-in field of a Compare under a Within. Its values are text, and also match
  /// the numbers and flags that they spell. Size holds for a list, of that many items if a value is
  /// given.
  static const Field& jsonValue();

  /// Whether `op` is one of <, <=, > and >=.
  bool isOrdering() const { return op >= Op::Greater && op <= Op::LessOrEqual; }

  static Filter constant(bool truth) { return {truth ? Kind::All : Kind::Any}; }
  bool isConstant(bool truth) const {
    return kind == (truth ? Kind::All : Kind::Any) && children.empty();
  }

  /// These combine filters, and fold constants away.
  static Filter all(std::vector<Filter> parts);
  static Filter any(std::vector<Filter> parts);
  static Filter negation(Filter part);
  static Filter guarded(Filter rule, Filter request);
};

}  // namespace postern
