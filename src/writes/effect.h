#pragma once

#include <optional>

#include "sources/editor.h"

namespace postern {

/// Tells later whether a row is still as it was, without keeping its values.
struct Fingerprint {
  std::string table;
  Cells key;
  std::map<std::string, std::string> columns;  ///< A hash of each. Empty if there was no such row.

  static Fingerprint of(std::string table, Cells key, const Cells& row);
};

/// A row that a change refers to, whose key another row could take.
struct ParentMark {
  Fingerprint row;
  std::optional<Fingerprint> later;  ///< While this row lasts, the source does not reuse that key.
};

/// What a change did to one row.
struct Effect {
  std::string entity;
  std::optional<RowImage> before;
  std::optional<RowImage> after;
  bool is_cascade = false;
  Strings given;  ///< Of a new row, the fields that were not left to the database.
  /// Those that were not noted with an earlier row of the change. A trial has the parents that it
  /// would give the row, and an applied change those that an undo would.
  std::vector<ParentMark> parents;
  std::vector<Fingerprint> bases_before;  ///< For a view's row: the tables' rows behind it.
  std::vector<Fingerprint> bases_after;
  std::map<std::string, std::string> types;  ///< Of its columns, with the first row of an entity.

  std::string operation() const { return !before ? "create" : after ? "update" : "delete"; }
};

struct Outcome {
  std::vector<Effect> effects;
  std::string lasting;          ///< Why it cannot be undone; empty if nothing speaks against that.
  bool needs_approval = false;  ///< It reaches rows that may not be written directly.
};

/// The stored form of rows' cells, which keeps every value exact.
std::string encodeEffects(const std::vector<Effect>& effects);
std::vector<Effect> decodeEffects(const std::string& text);  ///< Throws as the JSON library does.
std::string encodeCells(const Cells& cells);

/// A hash of the rows as they were before. It covers hidden fields, so nobody may see it.
std::string basisOf(const std::vector<Effect>& effects);

/// For each row: {"entity", "operation", "cascade", "before", "after"}, as the writer may see it.
/// Of a trial's new rows it has only what was given, since ids and defaults will differ.
Json diffOf(const std::vector<Effect>& effects, bool is_trial);

/// The same with "***" for each value that this view does not show. A field's rule was judged
/// for the writer, so it shows nothing to anyone else. Where that hides a change, the row's
/// "unseen" names the field.
Json diffSeenThrough(Json diff, const Catalog& view, bool is_writers);

}  // namespace postern
