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
  std::string part;      ///< Which member of a cell that is an object, such as "email".
  std::string links_to;  ///< The entity whose key it holds, if any.
  Json values;           ///< By option; "" stands for an empty cell and "*" for any other option.
  int64_t divide_by = 1;
  Json constant;
  bool is_in_rule = false;
  bool is_negated = false;  ///< A rule tests that it is not something, which a null would pass.
};

struct TableLayout {
  std::string entity;
  BaseName table;
  BaseName each;  ///< If named, a link field: a record gives a row for each record that it links.
  std::vector<ColumnLayout> columns;
};

/// What stands for :as_of in a layout's jobs. A refresh puts the day in the time zone in its place.
constexpr std::string_view kTodayInJobs = "date('now')";

struct Layout {
  std::string base;                 ///< The one that the ids are of.
  std::vector<TableLayout> tables;  ///< Parents come before their children.
  std::string jobs;                 ///< SQL that ends each full pass.

  const TableLayout* tableOf(std::string_view entity) const;

  /// Once bound. Only a full pass sees such a field change, and so who may read a row.
  bool hasComputedFieldInRule() const;
};

Json encodeLayout(const Layout& layout);
Result<Layout> decodeLayout(const Json& stored);

/// Whether a field's cells can become values of that column.
bool canFill(const BaseField& field, const ColumnLayout& column);

/// The ids that a layout's names were last found under in one base.
using Pins = std::map<std::string, std::string>;

/// What of a layout a base lacks.
struct Mismatch {
  std::string entity;
  std::string column;  ///< Empty for the table itself.
  std::string text;
};

enum class BindBy {
  Ids,     ///< Those in the layout alone: it is the base that was published from.
  Pinned,  ///< Then names, then the layout's ids, which a duplicate of a base may share.
  Names,   ///< Then pins, then the layout's ids.
};

/// Gives the layout the ids of this base, and notes them in `pins`. `schema` must outlive it.
std::vector<Mismatch> bindLayout(Layout& layout, const BaseSchema& schema, BindBy by, Pins& pins);

/// A line for each.
std::string describeMismatches(const std::vector<Mismatch>& mismatches);

}  // namespace postern
