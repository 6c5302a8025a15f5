#pragma once

#include <optional>

#include "base/text.h"

// What the text of a CREATE statement says that SQLite's interfaces do not. It serves only to widen
// or narrow down a lineage, so wherever the text is unusual the answer is "cannot tell".
namespace postern {

/// The words and signs of a statement, in lower case and without comments. A name or string that
/// was quoted starts with '"', so that it is never taken for a keyword or a bracket.
Strings tokensOf(std::string_view sql);

/// Whether the token spells that name, quoted or not.
bool tokenSpells(std::string_view token, std::string_view name);
bool anyTokenSpells(const Strings& tokens, std::string_view name);

/// For CREATE TABLE: each generated column's first token, with the tokens of its expression.
std::vector<std::pair<std::string, Strings>> generatedExpressions(const Strings& tokens);

/// For CREATE VIEW: the tokens that name all that goes into each result column, in order. Nothing
/// if columns may go by other names there, as after `*`, WITH or a subquery in FROM.
std::optional<std::vector<Strings>> selectedExpressions(const Strings& tokens);

/// A column as a statement writes it.
struct WrittenColumn {
  std::string qualifier;  ///< A table or its alias. Empty if there is none.
  std::string name;
};

/// The pairs of columns that are compared by =, IS or USING.
std::vector<std::pair<WrittenColumn, WrittenColumn>> equatedColumns(const Strings& tokens);

/// Whether the qualifier is empty, the table's name, or an alias that follows that name.
bool mayQualify(const Strings& tokens, std::string_view qualifier, std::string_view table);

}  // namespace postern
