#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/json.h"
#include "query/catalog/catalog.h"

// A tool that the owner wrote, as it is published. See docs/reference/named-tools.md.
namespace postern {

struct ToolParameter {
  Field field;
  bool required = false;
  Json fallback;
  Json least;
  Json most;

  bool defaultsToToday() const { return field.type == Type::Date && fallback == "today"; }
  bool operator==(const ToolParameter&) const = default;
};

/// A stretch of the owner's SQL, or a place in it that is filled for each call.
struct SqlPiece {
  enum class Kind { Text, Parameter, UserValue, Entity };

  Kind kind = Kind::Text;
  std::string text;  ///< The SQL, or the name of what fills the place.
  /// With an entity, keeps only the rows in which this field equals `parameter`.
  std::string field;
  std::string parameter;

  bool operator==(const SqlPiece&) const = default;
};

/// Data that a tool depends on: a readable row of the entity, and some value in each field.
struct DataRequirement {
  std::string entity;
  Strings fields;

  bool operator==(const DataRequirement&) const = default;
};

/// One named part of a tool's answer, with the SELECT that fills it.
struct ResultSet {
  std::string name;
  std::vector<Field> fields;
  Strings order;
  bool one = false;
  bool paged = false;
  int64_t limit = 50;
  std::vector<DataRequirement> needs;
  std::vector<SqlPiece> sql;

  bool operator==(const ResultSet&) const = default;
};

/// Where a search tool looks: an entity of the tenant's source, or the one table of a corpus.
struct SearchTarget {
  std::string corpus;
  std::string entity;
  std::string title = "title";
  std::string body = "body";
  std::string source = "source";

  bool operator==(const SearchTarget&) const = default;
};

constexpr std::string_view kCorpusTable = "documents";

/// Documents that every tenant may search, in a database of their own.
struct Corpus {
  std::string source;  ///< As written, with ${NAME} unexpanded.
  Catalog catalog;

  bool operator==(const Corpus&) const = default;
};

struct NamedTool {
  /// After the first two come the built-in tools, which the owner offers under a name of their own.
  enum class Kind { Sql, Search, Help, Whoami, AuthStatus, Describe, Aggregate, Query };
  static constexpr std::array<std::string_view, 8> kKindNames{
      "sql", "search", "help", "whoami", "auth_status", "describe", "aggregate", "query"};

  std::string name;
  std::string title;
  std::string description;
  std::string group;
  Kind kind = Kind::Sql;
  Strings roles;          ///< Who has the tool. Empty means everyone.
  Strings withheld_from;  ///< Roles that cannot read what it reads; "" is everyone else.
  std::vector<ToolParameter> parameters;
  std::vector<ResultSet> results;
  /// Data whose absence the answer mentions, though it can do without.
  std::vector<DataRequirement> wants;
  std::string not_found;
  std::string method;
  SearchTarget search;
  std::string entity;  ///< The entity of a built-in query.
  int64_t limit = 50;
  Json panels;  ///< See config/tools/panels.h. Null if it has no view.
  Json example;

  std::string_view kindName() const { return kKindNames.at(size_t(kind)); }
  static Kind kindNamed(std::string_view name);  ///< An unknown name gives Help.

  const ToolParameter* parameter(std::string_view parameter_name) const;
  const ResultSet* pagedResult() const;

  /// Whether a role with this view of the catalog has every entity and field that the config
  /// names. What the SQL names within an entity is for the database to find.
  bool fits(const Catalog& visible) const;

  bool operator==(const NamedTool&) const = default;
};

}  // namespace postern
