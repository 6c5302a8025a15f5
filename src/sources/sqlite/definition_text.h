#pragma once

#include <optional>

#include "base/text.h"

// Reads from the text of a CREATE statement what SQLite's interfaces do not tell. It only serves to
// work out which columns a value is made from, so wherever the text is unusual the answer is
// "cannot tell".
namespace postern {

/// Returns the words and signs of a statement, in lower case and without comments. A name or string
/// that was quoted starts with '"', so that it is never taken for a keyword or a bracket.
Strings tokensOf(std::string_view sql);

/// Returns whether the token spells that name, quoted or not.
bool tokenSpells(std::string_view token, std::string_view name);
bool anyTokenSpells(const Strings& tokens, std::string_view name);

/// Returns the first token of each generated column of a CREATE TABLE, with the tokens of its
/// expression.
std::vector<std::pair<std::string, Strings>> generatedExpressions(const Strings& tokens);

/// Returns, for each result column of a CREATE VIEW, the tokens that name all that goes into it.
/// Returns nothing if columns may go by other names there, as they do after `*`, WITH or a subquery
/// in FROM.
std::optional<std::vector<Strings>> selectedExpressions(const Strings& tokens);

/// A column as a statement writes it.
struct WrittenColumn {
  std::string qualifier;  ///< A table or its alias. Empty if there is none.
  std::string name;
};

/// Returns the pairs of columns that are compared by =, IS or USING.
std::vector<std::pair<WrittenColumn, WrittenColumn>> equatedColumns(const Strings& tokens);

/// Returns whether the qualifier is empty, is the table's name, or is an alias of that table.
bool mayQualify(const Strings& tokens, std::string_view qualifier, std::string_view table);

}  // namespace postern
