#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "query/catalog/view_inputs.h"

namespace postern {

/// `Any` is a column that declares no type, or none that Postern knows. `Document` is JSON.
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
  bool masked = false;   ///< Only in a role's view of the catalog.
  bool ruled = false;    ///< Likewise: masked, except in the rows that a rule admits.

  bool isNumeric() const {
    return type == Type::Integer || type == Type::Real || type == Type::Decimal;
  }
  bool isTemporal() const { return type == Type::Date || type == Type::DateTime; }
  bool isStructured() const { return type == Type::Document || type == Type::Array; }
  /// One value of it may have several spellings, which a comparison takes for different ones.
  bool isMatchedLoosely() const { return native.starts_with("other") && choices.empty(); }
  /// A PostgreSQL range or multirange. Its `type` is Text, which is how it is written.
  bool isRange() const { return native.ends_with("range"); }
  bool isDuration() const { return native == "interval"; }
  /// The name of its type for a reader, which tells ranges and intervals from other text.
  std::string_view typeInWords() const;

  /// The collation that an SQLite column declares; empty on other sources.
  std::string_view collation() const;
  /// Whether only the application has that collation, so that Postern compares bytes instead.
  bool lacksCollation() const;

  /// Whether this field of a source can serve what was published as `published`.
  bool hasTypeOf(const Field& published) const;
  bool operator==(const Field&) const = default;
};

/// The rows of `target` whose `remote` fields equal this row's `local` ones.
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

/// How PostgreSQL's row-level security stands on one table or view, for the role that reads.
struct Safeguard {
  std::string schema;  ///< As SQL spells it.
  std::string name;
  /// A table is "open", "guarded", "bypassed" or "foreign". A view is "invoker", "definer" or a
  /// "copy".
  std::string state;
  /// What a view reads and calls. For a table with a parent or children, whether any has policies.
  std::string inputs;

  auto operator<=>(const Safeguard&) const = default;  // NOLINT(modernize-use-nullptr): misread
};

struct Entity {
  std::string name;
  std::string schema;  ///< With `table`, its name in a source that has schemas.
  std::string table;
  std::string description;
  bool is_view = false;   ///< Or a virtual table: its rows come from elsewhere.
  bool computes = false;  ///< Reading a row runs expressions, which may fail or be slow.
  std::vector<Field> fields;
  Strings key;
  /// The source's own columns that number its rows, separated by spaces. They settle ties.
  std::string row_id;
  bool key_is_certain = false;  ///< The source keeps the key unique and never null.
  std::vector<Strings> unique;
  ViewInputs inputs;    ///< For a view. Known at publish, and not stored.
  Strings view_writes;  ///< Likewise: those of "create", "update" and "delete" that it takes.
  /// For a view of SQLite: the words in double quotes that it reads as strings. Any other was a
  /// column.
  Strings quoted_strings;
  std::vector<Relation> relations;
  std::vector<Safeguard> safeguards;  ///< Its own, and those of all that it reads.
  std::string obstacle;               ///< Why it should not be exposed, with the fix.
  bool bypasses_rls = false;          ///< That is the obstacle, and so the owner may accept it.

  const Field* field(std::string_view field_name) const;
  const Relation* relation(std::string_view relation_name) const;
  Strings fieldNames() const;
  Strings relationNames() const;

  /// Whether row-level security governs some table behind it; whether it governs every one.
  bool meetsRls() const;
  bool isWhollyUnderRls() const;

  /// The first of its safeguards that is not among these, if any.
  const Safeguard* fallenSafeguard(const std::vector<Safeguard>& standing) const;

  /// Whether the field is part of the key, or joins a relation.
  bool linksBy(const std::string& field_name) const;

  /// Whether these fields pick out at most one row.
  bool isIdentifiedBy(const Strings& names) const;

  /// Names each relation after its target where that is unambiguous. Otherwise Target_via_Key
  /// follows this entity's key, and Target_by_Key finds the rows whose key points here.
  void nameRelations();

  bool operator==(const Entity&) const = default;
};

enum class Dialect { Sqlite, Postgres };

/// What a source holds, or the part of it that someone may see.
struct Catalog {
  std::map<std::string, Entity, std::less<>> entities;
  Dialect dialect = Dialect::Sqlite;
  std::string role;  ///< The database role that reads run as. Empty for the login's own.

  const Entity* find(std::string_view name) const;
  Strings names() const;

  /// Adds a foreign key as a relation on each side, not yet named.
  void link(const std::string& child, const Strings& columns, const std::string& parent,
            const Strings& parent_columns);

  bool operator==(const Catalog&) const = default;
};

std::string quoteIdentifier(std::string_view name);

/// What `published` needs and `actual` lacks or has otherwise, by name.
Strings driftFrom(const Catalog& published, const Catalog& actual);

/// Reads "Relation.rest": the relation, and what follows its dot. Null if `path` starts with none.
std::pair<const Relation*, std::string_view> splitRelationPath(const Entity& entity,
                                                               std::string_view path);

/// The refusals for a name that is absent, with the likely meaning.
Failure unknownField(const Entity& entity, std::string_view name);
Failure unknownEntity(const Catalog& catalog, std::string_view name);

/// The field, if it can be filtered, sorted and grouped by: it is there and is not masked.
Result<const Field*> comparableField(const Entity& entity, std::string_view name);

}  // namespace postern
