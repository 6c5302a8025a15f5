#pragma once

#include <optional>

#include "sources/editor.h"

namespace postern {

/// Hashes of a row's values, which tell later whether the row has changed.
struct Fingerprint {
  std::string table;
  Cells key;
  /// The hashes by column; empty if there was no such row.
  std::map<std::string, std::string> columns;

  static Fingerprint of(std::string table, Cells key, const Cells& row);
};

/// A row that a change refers to, and whose key the database could give to another row.
struct ParentFingerprint {
  Fingerprint row;
  /// The row with the table's highest key. While it exists, the database does not reuse the key of
  /// `row`.
  std::optional<Fingerprint> later;
};

/// What a change did to one row.
struct Effect {
  std::string entity;
  std::optional<RowImage> before;
  std::optional<RowImage> after;
  bool is_cascade = false;
  Strings given;  ///< The fields of a new row that were not left to the database's defaults.
  /// The parents that a trial would give the row, or that an undo would give it back. One that an
  /// earlier effect lists is left out.
  std::vector<ParentFingerprint> parents;
  std::vector<Fingerprint> bases_before;  ///< For a row of a view, the rows behind it.
  std::vector<Fingerprint> bases_after;
  /// The types of the entity's columns. Only the entity's first effect has them.
  std::map<std::string, std::string> types;

  WriteOperation operation() const {
    if (!before) return WriteOperation::Create;
    return after ? WriteOperation::Update : WriteOperation::Delete;
  }
};

/// What a whole change did, or would do.
struct Outcome {
  std::vector<Effect> effects;
  std::string cannot_undo;      ///< Why it cannot be undone, or empty if no reason is known.
  bool needs_approval = false;  ///< Its cascade reaches rows that may not be written directly.
};

/// These convert effects and cells to and from their stored form, which keeps every value exact.
std::string encodeEffects(const std::vector<Effect>& effects);
std::vector<Effect> decodeEffects(const std::string& text);  ///< Throws on malformed text.
std::string encodeCells(const Cells& cells);

/// Returns a hash of the rows as they were before the change. It covers hidden fields, so it must
/// never be shown.
std::string basisOf(const std::vector<Effect>& effects);

/// Returns {"entity", "operation", "cascade", "before", "after"} for each row, with the fields that
/// the writer may see. A trial's new rows show only the given values, because ids and defaults will
/// differ.
Json diffOf(const std::vector<Effect>& effects, bool is_trial);

/// Returns the diff with "***" for each value that `view` does not show. A field with a read rule
/// is shown only to the writer, for whom that rule was tested. If this hides a changed value, the
/// row's "unseen" names the field.
Json diffSeenThrough(Json diff, const Catalog& view, bool is_writers);

// A database may give a deleted row's key to a new row. A proposal or an undo that names that key
// would then link its row to an unrelated parent, so both keep a fingerprint of each parent.

/// Replaces the effects' `parents` with fingerprints taken now. With `is_after` they are of the
/// parents that the change gives its rows, and otherwise of those that it takes from them.
Status fingerprintParents(Editor& editor, const WritePlanner& planner, std::vector<Effect>& effects,
                          bool is_after);

/// Returns whether each fingerprinted parent is still the same row, as far as can be told.
Result<bool> areParentsTheSame(Editor& editor, const std::vector<Effect>& effects);

/// Returns whether a column is named like updated_at or items_count. Triggers and frameworks change
/// such columns at any nearby write, so a difference in one does not mean that the row was edited.
bool isCounterOrTimestamp(const std::string& column);

/// Returns the columns in which the row now differs, or nothing if the row has appeared or gone. A
/// column that the table has gained or lost since is ignored.
Result<std::optional<Strings>> differencesFrom(Editor& editor, const Fingerprint& print);

}  // namespace postern
