#pragma once

#include <map>
#include <string>
#include <vector>

#include "query/catalog/catalog.h"
#include "sources/airtable/base_schema.h"

// Where each table and column of a mirror comes from in a base.
namespace postern {

/// A table or a field of a base.
struct BaseName {
  std::string name;
  std::string id;                    ///< Empty until the layout is bound.
  const BaseField* field = nullptr;  ///< Set by binding, and not stored.
};

struct ColumnLayout {
  enum class From {
    Stored,
    Record,   ///< The record's id.
    Created,  ///< When the record was made.
    Linked,   ///< The id of the record that this row stands for, under TableLayout::each.
    Pair,     ///< Both ids, as one key.
    Constant,
  };

  std::string name;
  Type type = Type::Text;
  int scale = Field::kNoScale;
  From from = From::Stored;
  std::vector<BaseName> fields;
  std::string part;      ///< The member to take from a cell that is an object, such as "email".
  std::string links_to;  ///< The entity whose key it holds, if any.
  /// The value for each option. "" stands for an empty cell, and "*" for any other option.
  Json values;
  int64_t divide_by = 1;
  Json constant;
  bool is_in_rule = false;
  bool is_negated = false;  ///< A rule negates a test of it, so a null would pass that rule.
};

struct TableLayout {
  std::string entity;
  BaseName table;
  /// If this names a link field, a record gives a row for each record that it links.
  BaseName each;
  std::vector<ColumnLayout> columns;
};

/// Stands for :as_of in a layout's jobs. A refresh replaces it with the day in the config's time
/// zone.
constexpr std::string_view kTodayInJobs = "date('now')";

struct Layout {
  std::string base;                 ///< The base that the ids belong to.
  std::vector<TableLayout> tables;  ///< Parents come before their children.
  std::string jobs;                 ///< SQL that ends each full pass.

  const TableLayout* tableOf(std::string_view entity) const;

  /// Returns whether a rule of this bound layout reads a computed field. Only a full pass sees such
  /// a field change, and with it who may read a row.
  bool hasComputedFieldInRule() const;
};

Json encodeLayout(const Layout& layout);
Result<Layout> decodeLayout(const Json& stored);

/// Returns whether a field's cells can become values of that column.
bool canFill(const BaseField& field, const ColumnLayout& column);

/// The id under which each of a layout's names was last found in one base.
using Pins = std::map<std::string, std::string>;

/// A table or field that a layout needs, and that a base lacks or has in another type.
struct Mismatch {
  std::string entity;
  std::string column;  ///< Empty for the table itself.
  std::string text;
};

enum class BindBy {
  Ids,     ///< Only by the layout's ids, in the base that was published from.
  Pinned,  ///< By pins, then names, then the layout's ids, which a copy of a base may share.
  Names,   ///< By names, then pins, then the layout's ids.
};

/// Binds the layout: gives it the ids of this base, and records them in `pins`. `schema` must
/// outlive the layout.
std::vector<Mismatch> bindLayout(Layout& layout, const BaseSchema& schema, BindBy by, Pins& pins);

/// Returns a line for each of the first mismatches.
std::string describeMismatches(const std::vector<Mismatch>& mismatches);

// The layout of a base that is mirrored as it is, without a mapping. It has an entity for each
// table, and one for each many-to-many link.

/// Returns the layout, bound to `schema`, which must outlive it.
Layout ownLayout(const BaseSchema& schema);

/// Returns the SQL that creates an empty mirror for such a layout, or for a part of one.
std::string ownSchemaSql(const Layout& layout);

/// Adds the base's own descriptions, units and options to the catalog of that SQL.
void addBaseNotes(const Layout& layout, const BaseSchema& schema, Catalog& catalog);

/// Tells the catalog what each formula, rollup and lookup is made from, so that it shows no more
/// than those fields do, and nothing of linked records that a rule denies.
void addComputedInputs(const Layout& layout, const BaseSchema& schema, Catalog& catalog);

/// Marks as masked each field that holds contact details by its type, or that is computed from a
/// field which does or which looks like a credential.
void markSensitiveFields(const Layout& layout, const BaseSchema& schema, Catalog& catalog);

}  // namespace postern
