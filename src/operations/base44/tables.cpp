#include "operations/base44/tables.h"

#include <boost/algorithm/string/replace.hpp>

#include "db/postgres/url.h"
#include "db/sqlite/connection.h"
#include "operations/import/owner_database.h"
#include "sources/sources.h"

namespace postern {
namespace {

struct Storage {
  Type type;
  std::string_view sqlite;
  std::string_view postgres;
};

constexpr auto kStorage = std::to_array<Storage>({{Type::Text, "TEXT", "text"},
                                                  {Type::Integer, "INTEGER", "int8"},
                                                  {Type::Real, "REAL", "float8"},
                                                  {Type::Boolean, "BOOLEAN", "bool"},
                                                  {Type::Date, "DATE", "date"},
                                                  {Type::DateTime, "DATETIME", "timestamptz"},
                                                  {Type::Document, "JSON TEXT", "jsonb"}});

// A Supabase project grants each new table to its API's roles, and these tables have no policies.
constexpr std::string_view kKeepFromApi =
    "DO $keep$ DECLARE api name; BEGIN FOR api IN SELECT rolname FROM pg_catalog.pg_roles WHERE "
    "rolname IN "
    "('anon', 'authenticated') AND rolname <> current_user LOOP EXECUTE format('REVOKE ALL ON %s "
    "FROM %I', "
    "current_setting('postern.new_table'), api); END LOOP; END $keep$";

class Extension {
 public:
  static Result<Extension> of(const Base44App& app, const std::string& url, const Path& folder) {
    Extension extension;
    bool exists = isPostgresUrl(url);
    if (!exists) {
      ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
      std::error_code error;
      exists = std::filesystem::exists(file, error);
    }
    if (exists) {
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
  bool isPostgres() const { return catalog.dialect == Dialect::Postgres; }

  // No field of the app has a default here, which would be read into the rows that are there
  // already.
  std::string columnSql(const Field& field, const std::string& entity) const {
    std::string sql = quoteIdentifier(field.name) + " " + std::string(typeSql(field.type));
    if (field.name == "id" && !field.nullable)
      return sql + " NOT NULL PRIMARY KEY DEFAULT " +
             (isPostgres() ? "left(md5(gen_random_uuid()::text), 24)"
                           : "(lower(hex(randomblob(12))))");
    const std::map<std::string, std::string> constants{
        {"entity_name", "'" + boost::replace_all_copy(entity, "'", "''") + "'"},
        {"environment", "'prod'"},
        {"is_deleted", "false"}};
    if (field.native == kRuleOnly && constants.contains(field.name))
      return sql + " DEFAULT " + constants.at(field.name);
    return sql;
  }

  std::string_view typeSql(Type type) const {
    const Storage& storage = *std::find_if(kStorage.begin(), kStorage.end(),
                                           [&](const Storage& one) { return one.type == type; });
    return isPostgres() ? storage.postgres : storage.sqlite;
  }

  // As the source's own schema will describe it.
  Field stored(const Field& field) const {
    const bool is_text = field.type == Type::Text || field.type == Type::Document;
    return {.name = field.name,
            .type = field.type,
            .nullable = field.nullable,
            .native = std::string(isPostgres() ? typeSql(field.type)
                                  : is_text    ? "text binary"
                                               : "numeric binary")};
  }

  void create(const Entity& wanted, const std::string& table) {
    Entity& entity = catalog.entities[wanted.name] = {
        .name = wanted.name, .key = {"id"}, .key_is_certain = true};
    if (isPostgres()) {
      entity.schema = "public";
      entity.table = wanted.name;
      entity.safeguards = {{"public", wanted.name, "open", ""}};
    } else {
      entity.row_id = "rowid";
    }
    Strings columns;
    for (const Field& field : wanted.fields) {
      entity.fields.push_back(stored(field));
      columns.push_back(columnSql(field, wanted.name));
    }
    statements.push_back(fmt::format("CREATE TABLE {} ({})", table, join(columns, ", ")));
    for (const char* owner : {"created_by", "created_by_id"})
      statements.push_back(fmt::format(
          "CREATE INDEX {} ON {} ({})",
          isPostgres() ? "" : quoteIdentifier(wanted.name + " by " + owner), table, owner));
    new_tables.push_back(table);
  }

  Status add(const Base44Entity& definition) {
    const Entity& wanted = definition.table;
    const std::string table = (isPostgres() ? "public." : "") + quoteIdentifier(wanted.name);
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
            fmt::format("ALTER TABLE {} ADD COLUMN {}", table, columnSql(field, wanted.name)));
      } else if (column->type != field.type) {
        return fail(
            Code::Conflict,
            "{}: {}.{} is {} here, and its column holds {}. Postern converts nothing, so that "
            "nothing is lost. "
            "Convert the column, or set it aside with: ALTER TABLE {} RENAME COLUMN {} TO {}",
            definition.file.position(childPointer("/properties", field.name)), wanted.name,
            field.name, typeName(field.type), typeName(column->type), table,
            quoteIdentifier(field.name), quoteIdentifier(field.name + "_old"));
      }
    }
    return {};
  }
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
  ASSIGN_OR_RETURN(const auto database, OwnerDatabase::open(url, folder, "", true));
  for (const std::string& statement : extension.statements) {
    if (const Status done = database->runScript(statement); !done)
      return fail(Code::Conflict, "The app's tables cannot be made or extended: {}",
                  done.error().message);
  }
  for (const std::string& table : database->isPostgres() ? extension.new_tables : Strings()) {
    RETURN_IF_ERROR(database->ask("SELECT set_config('postern.new_table', $1, true)", {table}));
    RETURN_IF_ERROR(database->runScript(std::string(kKeepFromApi)));
  }
  return database->commit();
}

}  // namespace postern
