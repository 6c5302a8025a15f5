#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "base/time_zone.h"
#include "query/catalog/dialect.h"
#include "query/catalog/view_inputs.h"

namespace postern {

/// The types that Postern tells apart. `Any` is for a column that declares no type, or none that
/// Postern knows. `Document` is JSON.
enum class Type {
  Any,
  Integer,
  Real,
  Decimal,
  Text,
  Boolean,
  Date,
  DateTime,
  Blob,
  Uuid,
  Document,
  Array
};

std::string_view typeName(Type type);
Type typeNamed(std::string_view name);

/// Returns the item that has this `name`, or null.
template <typename Item>
const Item* findNamed(const std::vector<Item>& items, std::string_view name) {
  const auto found = std::ranges::find(items, name, &Item::name);
  return found == items.end() ? nullptr : &*found;
}

template <typename Item>
Strings namesOf(const std::vector<Item>& items) {
  Strings names;
  for (const Item& item : items) names.push_back(item.name);
  return names;
}

/// A column of a table or view, or a parameter or result of a tool.
struct Field {
  static constexpr int kNoScale = -1;

  std::string name;
  Type type = Type::Any;
  int scale = kNoScale;  ///< A decimal's places.
  bool nullable = true;
  std::string description;
  std::string native;    ///< How the source stores and compares it, in that source's own terms.
  bool coerces = false;  ///< The source stores text that looks like a number as that number.
  Strings choices;       ///< An enumeration's values.
  TimeZone stored_zone;  ///< The zone of stored times that have no offset. See stored_zones.h.

  // What the source shows about `stored_zone`. assignStoredZones reads and clears these.
  std::string default_zone;    ///< The zone of the clock that its default reads, or "localtime".
  bool is_as_written = false;  ///< It holds days, or times that a view computes.

  // These are set only in a role's view of the catalog.
  bool masked = false;
  bool ruled = false;  ///< It is shown in the rows that its read rule admits. `masked` is set too.
  /// The people's zone, to which replies convert its times. Empty if that is `stored_zone`.
  std::optional<TimeZone> shown_zone;

  bool isNumeric() const {
    return type == Type::Integer || type == Type::Real || type == Type::Decimal;
  }
  bool isTemporal() const { return type == Type::Date || type == Type::DateTime; }
  bool isStructured() const { return type == Type::Document || type == Type::Array; }
  bool mayBeLong() const {
    return type == Type::Any || type == Type::Text || type == Type::Blob || isStructured();
  }
  /// Whether it is compared by its text, although one value may have several spellings.
  bool isMatchedLoosely() const { return native.starts_with("other") && choices.empty(); }
  /// Whether it is a range or a multirange. Its `type` is Text, which is how it is written.
  bool isRange() const { return native.ends_with("range"); }
  /// Whether the source stores each of its times as a moment, so that it needs no `stored_zone`.
  bool keepsOffset() const { return native == "timestamptz" || native.starts_with("tstz"); }
  bool isDuration() const { return native == "interval"; }
  /// Returns the name of its type for a reader, which tells ranges and intervals from other text.
  std::string_view typeInWords() const;

  /// Returns the collation that the column declares, or nothing if the source does not name it.
  std::string_view collation() const;
  /// Whether only the application has that collation, so that Postern compares bytes instead.
  bool lacksCollation() const;

  /// Whether this field, as the source has it now, can serve the field that was published.
  bool hasTypeOf(const Field& published) const;
  bool operator==(const Field&) const = default;
};

/// A link from a row to the rows of `target` whose `remote` fields equal its `local` ones.
struct Relation {
  enum class Origin {
    OwnKey,     ///< A foreign key of this entity.
    TargetKey,  ///< A foreign key of the target.
    Config,     ///< Declared, and named, by the owner.
  };

  std::string name;
  std::string target;
  Strings local;
  Strings remote;
  bool many = false;
  Origin origin = Origin::OwnKey;

  bool operator==(const Relation&) const = default;
};

/// The state of row-level security on one table or view, for the role that reads.
struct Safeguard {
  /// A table is Open, Guarded, Bypassed or Foreign. A view is Invoker, Definer or a Copy. Unknown
  /// stands for any other text, and such a safeguard always counts as fallen.
  enum class State { Unknown, Open, Guarded, Bypassed, Foreign, Invoker, Definer, Copy };
  static constexpr std::array<std::string_view, 8> kStateNames{
      "unknown", "open", "guarded", "bypassed", "foreign", "invoker", "definer", "copy"};

  std::string schema;  ///< As SQL spells it.
  std::string name;
  State state = State::Unknown;
  /// For a view, what it reads and calls. For a table that inherits or is inherited from, whether
  /// any of those tables has policies.
  std::string inputs;

  static State stateNamed(std::string_view text);
  std::string_view stateName() const { return kStateNames.at(size_t(state)); }
  auto operator<=>(const Safeguard&) const = default;  // NOLINT(modernize-use-nullptr): misread
};

/// A table or a view.
struct Entity {
  std::string name;
  std::string schema;  ///< `schema` and `table` name it in a source that has schemas.
  std::string table;
  std::string description;
  bool is_view = false;   ///< Also true of a virtual table, whose rows come from elsewhere.
  bool computes = false;  ///< Reading a row runs expressions, which may fail or be slow.
  std::vector<Field> fields;
  Strings key;
  /// The source's own columns that number its rows, separated by spaces. They break ties in a sort.
  std::string row_id;
  bool key_is_certain = false;  ///< The source keeps the key unique and never null.
  std::vector<Strings> unique;
  ViewInputs inputs;  ///< What a view is made from. It is known at publish, and not stored.
  /// Which of "create", "update" and "delete" a view accepts. It is not stored.
  Strings view_writes;
  /// The double-quoted words that an SQLite view reads as strings. If it later reads another word
  /// so, a column has gone.
  Strings quoted_strings;
  std::vector<Relation> relations;
  std::vector<Safeguard> safeguards;  ///< Its own, and those of every table and view that it reads.
  std::string obstacle;               ///< Why it should not be exposed, with the fix.
  /// The obstacle is that it bypasses row-level security, which the owner may accept.
  bool bypasses_rls = false;

  const Field* field(std::string_view wanted) const { return findNamed(fields, wanted); }
  const Relation* relation(std::string_view wanted) const { return findNamed(relations, wanted); }
  Strings fieldNames() const { return namesOf(fields); }
  Strings relationNames() const { return namesOf(relations); }

  /// Whether row-level security governs the entity, or some table that it reads.
  bool meetsRls() const;
  /// Whether row-level security governs every table that the entity reads.
  bool isWhollyUnderRls() const;

  /// Returns the first published safeguard that is not among the `current` ones, or null.
  const Safeguard* fallenSafeguard(const std::vector<Safeguard>& current) const;

  /// Whether the field is part of the key, or joins a relation.
  bool linksBy(const std::string& field_name) const;

  /// Whether the field alone is the key, is an integer, and is kept unique by the source.
  bool isSerialKey(const Field& field) const {
    return key_is_certain && field.type == Type::Integer && key.size() == 1 && key[0] == field.name;
  }

  /// Whether every one of these fields exists and is not masked.
  bool showsPlainly(const Strings& names) const;

  /// Whether these fields pick out at most one row.
  bool isIdentifiedBy(const Strings& names) const;

  /// Names each relation after its target where that is unambiguous. Otherwise Target_via_Key
  /// follows this entity's key, and Target_by_Key finds the rows whose key points here.
  void nameRelations();

  bool operator==(const Entity&) const = default;
};

/// The schema of a source, or the part of it that a role may see.
struct Catalog {
  std::map<std::string, Entity, std::less<>> entities;
  Dialect dialect = Dialect::Sqlite;
  std::string role;  ///< The database role that reads run as. Empty for the login's own.

  const Entity* find(std::string_view name) const;
  Strings names() const;

  /// Whether the field may hold dates or times, whatever type it declares.
  bool mayHoldTimes(const Field& field) const;

  /// Adds a foreign key as a relation on each side, not yet named.
  void link(const std::string& child, const Strings& columns, const std::string& parent,
            const Strings& parent_columns);

  bool operator==(const Catalog&) const = default;
};

/// Returns the name in double quotes, as standard SQL writes it.
std::string quoteIdentifier(std::string_view name);

/// Names the entities, fields and safeguards of `published` that `actual` lacks or has changed.
Strings driftFrom(const Catalog& published, const Catalog& actual);

/// Splits "Relation.rest" into the relation and the rest. The relation is null if none matches.
std::pair<const Relation*, std::string_view> splitRelationPath(const Entity& entity,
                                                               std::string_view path);

/// These return the refusal for an unknown name, with a suggestion.
Failure unknownField(const Entity& entity, std::string_view name);
Failure unknownRelation(const Entity& entity, std::string_view name);
Failure unknownEntity(const Catalog& catalog, std::string_view name);

/// Returns the field if it can be filtered, sorted and grouped by: it exists and is not masked.
Result<const Field*> comparableField(const Entity& entity, std::string_view name);

}  // namespace postern
