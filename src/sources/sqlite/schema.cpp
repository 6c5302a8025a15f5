#include "sources/sqlite/schema.h"

#include <map>

#include <sqlite3.h>

#include "base/log.h"
#include "sources/proposal_tables.h"
#include "sources/sqlite/date_forms.h"
#include "state/store.h"

namespace postern {
namespace {

// SQLite does not round to a scale of 0, and neither does Postern.
int declaredScale(std::string_view declared) {
  constexpr int64_t kLargestScale = 38;
  const size_t open = declared.find('(');
  if (open == std::string_view::npos) return Field::kNoScale;
  const Strings numbers = split(declared.substr(open + 1, declared.find(')') - open - 1), ',');
  const int64_t scale = numbers.size() < 2 ? 0 : parseInteger(trim(numbers[1])).value_or(-1);
  return scale <= 0 || scale > kLargestScale ? Field::kNoScale : int(scale);
}

// This follows section 3.1 of "Datatypes In SQLite". INTEGER affinity compares as NUMERIC does.
std::string affinityOf(const std::string& declared) {
  const auto has = [&](std::string_view part) { return declared.find(part) != std::string::npos; };
  if (has("int")) return "numeric";
  if (has("char") || has("clob") || has("text")) return "text";
  return declared.empty() || has("blob") ? "none" : "numeric";
}

std::string collationOf(SqliteConnection& connection, const char* table, const char* column) {
  const char* name = nullptr;
  sqlite3_table_column_metadata(connection.handle(), "main", table, column, nullptr, &name, nullptr,
                                nullptr, nullptr);
  return name == nullptr ? "binary" : lowerAscii(name);
}

// A view's column takes the collation of the column behind it. That is recorded only if SQLite
// lacks the collation, since no statement may then compare by it.
void noteMissingCollations(SqliteConnection& connection, const CompiledView& compiled,
                           Entity& view) {
  if (compiled.origins.size() != view.fields.size()) return;
  for (size_t i = 0; i < view.fields.size(); ++i) {
    const ColumnName& origin = compiled.origins[i].second;
    if (origin.entity.empty()) continue;
    Field noted = view.fields[i];
    noted.native.replace(noted.native.find(' ') + 1, std::string::npos,
                         collationOf(connection, origin.entity.c_str(), origin.field.c_str()));
    if (noted.lacksCollation()) view.fields[i] = std::move(noted);
  }
}

// The tests for integers, text and blobs follow SQLite's rules of affinity, in their order.
Type declaredType(const std::string& declared) {
  const auto has = [&](std::string_view part) { return declared.find(part) != std::string::npos; };
  if (declared == "json" || declared == "json text") return Type::Document;
  if (has("int")) return has("point") || has("interval") ? Type::Any : Type::Integer;
  if (has("char") || has("clob") || has("text")) return Type::Text;
  if (has("blob")) return Type::Blob;
  if (has("real") || has("floa") || has("doub")) return Type::Real;
  if (has("numeric") || declared.starts_with("dec") || has("money")) return Type::Decimal;
  if (has("bool")) return Type::Boolean;
  if (has("datetime") || has("timestamp")) return Type::DateTime;
  if (declared == "date") return Type::Date;
  if (has("uuid") || has("guid") || has("string") || declared == "time") return Type::Text;
  return Type::Any;
}

Status readUniqueIndexes(SqliteConnection& connection, Entity& entity) {
  ASSIGN_OR_RETURN(
      const auto rows,
      askSchema(connection,
                "SELECT i.name, c.name FROM pragma_index_list(?1) i, pragma_index_info(i.name) c "
                "WHERE i.\"unique\" AND NOT i.partial ORDER BY i.name, c.seqno",
                entity.name));
  std::map<std::string, Strings> indexes;
  for (const Strings& row : rows) indexes[row[0]].push_back(row[1]);
  for (auto& [name, columns] : indexes) entity.unique.push_back(std::move(columns));
  return {};
}

// A generated column may call a function that only the application has.
void dropUncomputableFields(SqliteConnection& connection, Entity& table) {
  std::erase_if(table.fields, [&](const Field& field) {
    const auto reading = connection.prepare(fmt::format(
        "SELECT t.{} FROM main.{} AS t", quoteIdentifier(field.name), quoteIdentifier(table.name)));
    if (reading || reading.error().code != Code::SourceFault) return false;
    logWarning(fmt::format("{} is left out: {}", inQuotes(table.name + "." + field.name),
                           reading.error().detail));
    return true;
  });
}

// Returns the catalog's spelling of a name that a foreign key writes in any case, or nothing.
std::string spelling(const Strings& names, std::string_view written) {
  const auto found = std::find_if(names.begin(), names.end(), [&](const std::string& name) {
    return equalsIgnoringCase(name, written);
  });
  return found == names.end() ? "" : *found;
}

Status readForeignKeys(SqliteConnection& connection, const std::string& child,
                       const std::map<std::string, std::string>& by_lower_name, Catalog& catalog) {
  ASSIGN_OR_RETURN(
      const auto rows,
      askSchema(
          connection,
          R"(SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?1) ORDER BY id DESC, seq)",
          child));
  for (size_t start = 0, end = 0; start < rows.size(); start = end) {
    while (end < rows.size() && rows[end][0] == rows[start][0]) ++end;
    const auto target = by_lower_name.find(lowerAscii(rows[start][1]));
    if (target == by_lower_name.end()) continue;
    const Entity& parent = *catalog.find(target->second);
    Strings columns;
    Strings parent_columns;
    for (size_t row = start; row < end; ++row) {
      columns.push_back(spelling(catalog.find(child)->fieldNames(), rows[row][2]));
      parent_columns.push_back(spelling(parent.fieldNames(), rows[row][3]));
    }
    if (rows[start][3].empty()) parent_columns = parent.key;
    if (parent_columns.size() == columns.size() && !contains(columns, "") &&
        !contains(parent_columns, "")) {
      catalog.link(child, columns, parent.name, parent_columns);
    }
  }
  return {};
}

Result<Catalog> readWholeCatalog(const Path& file) {
  ASSIGN_OR_RETURN(const auto opened,
                   SqliteConnection::open(file, SqliteConnection::Mode::ReadOnly));
  SqliteConnection& connection = *opened;
  RETURN_IF_ERROR(connection.execute("BEGIN"));
  ASSIGN_OR_RETURN(const auto owner, askSchema(connection, "PRAGMA application_id"));
  if (owner.at(0).at(0) == std::to_string(kStateApplicationId)) {
    return fail(Code::NotAllowed, "{} is Postern's own state, which is never a source.",
                file.string());
  }
  return readSqliteCatalog(connection);
}

}  // namespace

Result<Catalog> readSqliteCatalog(SqliteConnection& connection) {
  ASSIGN_OR_RETURN(
      const auto names,
      askSchema(
          connection,
          R"(SELECT name FROM pragma_table_list WHERE schema = 'main' AND type <> 'shadow' AND name NOT LIKE 'sqlite\_%' ESCAPE '\')"));
  Catalog catalog;
  CompiledViews views;
  std::map<std::string, std::string> by_lower_name;
  for (const Strings& row : names) {
    if (contains(kProposalTables, lowerAscii(row[0]))) continue;
    auto entity = readSqliteEntity(connection, row[0], &views);
    if (!entity && entity.error().code == Code::SourceFault) {
      logWarning(fmt::format("{} is left out: {}", inQuotes(row[0]), entity.error().detail));
      continue;
    }
    RETURN_IF_ERROR(entity);
    if (!*entity || !isUtf8(row[0])) continue;
    if ((*entity)->computes && !(*entity)->is_view) dropUncomputableFields(connection, **entity);
    RETURN_IF_ERROR(readUniqueIndexes(connection, catalog.entities[row[0]] = std::move(**entity)));
    by_lower_name[lowerAscii(row[0])] = row[0];
  }
  for (const std::string& name : catalog.names()) {
    RETURN_IF_ERROR(readForeignKeys(connection, name, by_lower_name, catalog));
  }
  RETURN_IF_ERROR(describeSqliteViews(connection, views, catalog));
  RETURN_IF_ERROR(findSqliteTimeEvidence(connection, catalog));
  for (auto& [name, entity] : catalog.entities) entity.nameRelations();
  return catalog;
}

Result<std::optional<Entity>> readSqliteEntity(SqliteConnection& connection,
                                               const std::string& name, CompiledViews* views) {
  ASSIGN_OR_RETURN(
      const auto kinds,
      askSchema(connection, "SELECT type, wr FROM pragma_table_list(?1) WHERE schema = 'main'",
                name));
  if (kinds.empty()) return std::optional<Entity>();
  ASSIGN_OR_RETURN(
      const auto columns,
      askSchema(
          connection,
          R"(SELECT name, lower(type), "notnull", pk, hidden FROM pragma_table_xinfo(?1) WHERE hidden <> 1)",
          name));
  ASSIGN_OR_RETURN(
      const auto key_indexes,
      askSchema(connection, "SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'", name));
  Entity entity{.name = name, .is_view = kinds[0][0] != "table"};
  entity.computes = entity.is_view;

  std::map<int64_t, std::string> key;
  entity.key_is_certain = true;
  for (const Strings& column : columns) {
    if (!isUtf8(column[0])) continue;
    Field field{column[0], declaredType(column[1])};
    if (field.type == Type::Decimal) field.scale = declaredScale(column[1]);
    const std::string affinity = affinityOf(column[1]);
    field.native = affinity + " " + collationOf(connection, name.c_str(), field.name.c_str());
    field.coerces = affinity == "numeric" && (field.type == Type::Text || field.type == Type::Any);
    entity.computes |= column[4] == "2";  // The column is generated and not stored.
    // A primary key that has no index is the row id, and never null. Any other key may hold nulls.
    field.nullable = column[2] == "0" && (column[3] == "0" || !key_indexes.empty());
    if (column[3] != "0") {
      key[parseInteger(column[3]).value_or(0)] = field.name;
      entity.key_is_certain &= !field.nullable;
    }
    entity.fields.push_back(std::move(field));
  }
  if (entity.is_view) {
    CompiledView compiled = compileView(connection, name, views != nullptr);
    entity.quoted_strings = compiled.quoted_strings;
    if (kinds[0][0] == "view") noteMissingCollations(connection, compiled, entity);
    if (views != nullptr) (*views)[name] = std::move(compiled);
  }
  for (const auto& [place, field] : key) entity.key.push_back(field);
  entity.key_is_certain &= !key.empty();
  if (kinds[0][0] != "view" && kinds[0][1] == "0") {
    for (const char* alias : {"oid", "_rowid_", "rowid"}) {
      if (spelling(entity.fieldNames(), alias).empty()) entity.row_id = alias;
    }
  }
  return std::optional(std::move(entity));
}

Result<Catalog> readSqliteCatalog(const Path& file) {
  if (std::error_code error; !std::filesystem::is_regular_file(file, error)) {
    return fail(Code::NotFound,
                "There is no file {}. A relative path starts from the deployment's folder.",
                file.string());
  }
  auto catalog = readWholeCatalog(file);
  if (catalog || catalog.error().detail.empty()) return catalog;
  return fail(Code::Unavailable, "Cannot read {} as an SQLite database: {}.", file.string(),
              catalog.error().detail);
}

Result<std::vector<Strings>> askSchema(SqliteConnection& connection, const std::string& sql,
                                       std::string_view name) {
  ASSIGN_OR_RETURN(auto statement, connection.prepare(sql));
  if (statement.parameterCount() > 0) statement.bind(1, name);
  std::vector<Strings> rows;
  while (true) {
    ASSIGN_OR_RETURN(const bool found, statement.step());
    if (!found) return rows;
    Strings& row = rows.emplace_back();
    for (int column = 0; column < statement.columnCount(); ++column) {
      row.push_back(std::visit(Overloaded{[](std::string_view text) { return std::string(text); },
                                          [](int64_t number) { return std::to_string(number); },
                                          [](auto) { return std::string(); }},
                               statement.cell(column)));
    }
  }
}

}  // namespace postern
