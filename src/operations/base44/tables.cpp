#include <boost/algorithm/string/replace.hpp>

#include "operations/base44/definition.h"
#include "sources/loading.h"
#include "sources/sources.h"

namespace postern {
namespace {

// Works out the statements that give a database the tables and columns that an app lacks there.
class Extension {
 public:
  static Result<Extension> of(const Base44App& app, const std::string& url, const Path& folder) {
    Extension extension;
    ASSIGN_OR_RETURN(extension.loading_, loadingFor(url));
    const Driver& driver = driverFor(url);
    extension.catalog.dialect = driver.dialect();
    ASSIGN_OR_RETURN(const std::optional<Path> file, driver.file(url, folder));
    if (std::error_code error; !file || std::filesystem::exists(*file, error)) {
      ASSIGN_OR_RETURN(extension.catalog,
                       readSourceCatalog(url, folder, {std::string(kLoginRole)}));
    }
    for (const auto& [name, entity] : app.entities) RETURN_IF_ERROR(extension.add(entity));
    return extension;
  }

  Catalog catalog;
  Strings statements;
  Strings new_tables;

 private:
  // The app's own fields get no default here, since existing rows would then take that value.
  std::string columnSql(const Field& field, const NewTable& table) const {
    std::string sql =
        fmt::format("{} {}", quoteIdentifier(field.name), loading_->newColumn(field.type).type);
    if (field.name == "id" && !field.nullable)
      return sql + " NOT NULL PRIMARY KEY DEFAULT " + table.random_key_sql;
    const std::map<std::string, std::string> constants{
        {"entity_name", "'" + boost::replace_all_copy(table.entity.name, "'", "''") + "'"},
        {"environment", "'prod'"},
        {"is_deleted", "false"}};
    if (field.native == kRuleOnly && constants.contains(field.name))
      return sql + " DEFAULT " + constants.at(field.name);
    return sql;
  }

  // Returns the field as the source's catalog will describe it.
  Field stored(const Field& field) const {
    return {.name = field.name,
            .type = field.type,
            .nullable = field.nullable,
            .native = std::string(loading_->newColumn(field.type).native)};
  }

  void create(const Entity& wanted, const NewTable& table) {
    Entity& entity = catalog.entities[wanted.name] = table.entity;
    entity.key = {"id"};
    entity.key_is_certain = true;
    Strings columns;
    for (const Field& field : wanted.fields) {
      entity.fields.push_back(stored(field));
      columns.push_back(columnSql(field, table));
    }
    statements.push_back(fmt::format("CREATE TABLE {} ({})", table.name, join(columns, ", ")));
    for (const char* owner : {"created_by", "created_by_id"})
      statements.push_back(loading_->newIndexSql(table, owner));
    new_tables.push_back(table.name);
  }

  Status add(const Base44Entity& definition) {
    const Entity& wanted = definition.table;
    const NewTable table = loading_->newTable(wanted.name);
    if (catalog.find(wanted.name) == nullptr) create(wanted, table);
    Entity& entity = catalog.entities.at(wanted.name);
    if (entity.is_view || entity.key != Strings{"id"})
      return fail(Code::Conflict,
                  "{}: The database has another {}, which is no table with the key id.",
                  definition.file.name, wanted.name);
    for (const Field& field : wanted.fields) {
      const Field* column = entity.field(field.name);
      if (column == nullptr) {
        entity.fields.push_back(stored(field));
        statements.push_back(
            fmt::format("ALTER TABLE {} ADD COLUMN {}", table.name, columnSql(field, table)));
      } else if (column->type != field.type) {
        return fail(
            Code::Conflict,
            "{}: {}.{} is {} here, and its column holds {}. Postern converts nothing, so that "
            "nothing is lost. "
            "Convert the column, or set it aside with: ALTER TABLE {} RENAME COLUMN {} TO {}",
            definition.file.position(childPointer("/properties", field.name)), wanted.name,
            field.name, typeName(field.type), typeName(column->type), table.name,
            quoteIdentifier(field.name), quoteIdentifier(field.name + "_old"));
      }
    }
    return {};
  }

  const Loading* loading_ = nullptr;
};

}  // namespace

Result<Catalog> catalogWithTables(const Base44App& app, const std::string& url,
                                  const Path& folder) {
  ASSIGN_OR_RETURN(Extension extension, Extension::of(app, url, folder));
  return std::move(extension.catalog);
}

Status extendTables(const Base44App& app, const std::string& url, const Path& folder) {
  ASSIGN_OR_RETURN(const Extension extension, Extension::of(app, url, folder));
  if (extension.statements.empty()) return {};
  ASSIGN_OR_RETURN(const auto database, beginAsOwner(url, folder, "", true));
  for (const std::string& statement : extension.statements) {
    if (const auto done = database->run(statement); !done)
      return fail(Code::Conflict, "The app's tables cannot be made or extended: {}",
                  done.error().message);
  }
  for (const std::string& table : extension.new_tables)
    RETURN_IF_ERROR(database->closeToApi(table));
  return database->commit();
}

}  // namespace postern
