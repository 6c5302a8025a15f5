#include "sources/sqlite/views.h"

#include <sqlite3.h>

#include "sources/sqlite/definition_text.h"
#include "sources/sqlite/schema_query.h"

namespace postern {
namespace {

// What sqlite_schema says of a table or view, and what SQLite reports when it compiles a view.
struct Definition {
  std::string kind;  // "table", "view", "virtual" or "shadow".
  Strings tokens;
  bool is_compiled = false;
  std::set<ColumnName> reads;  // Through other views too.
  std::map<std::string, ColumnName>
      copies;                   // By field: the table's column that it gives unchanged.
  std::set<std::string> views;  // This one, and those that it reads.
};

class ViewTracer {
 public:
  ViewTracer(const std::vector<Strings>& schema, const Catalog& catalog) : catalog_(catalog) {
    for (const Strings& row : schema) {
      definitions_[row[0]] = {row[1], tokensOf(row[2])};
      by_lower_name_[lowerAscii(row[0])] = row[0];
    }
  }

  bool isView(const std::string& name) const { return kindOf(name) == "view"; }

  // SQLite tells an authorizer of each column that a statement would read. That happens only when
  // it is compiled, so this goes round the connection's cache.
  void compile(SqliteConnection& connection, const std::string& name) {
    struct Heard {
      std::set<ColumnName> reads;
      std::set<std::string> within;
    } heard;
    const auto note = [](void* target, int action, const char* table, const char* column,
                         const char* /*database*/, const char* within) {
      if (within != nullptr) static_cast<Heard*>(target)->within.insert(lowerAscii(within));
      if (action == SQLITE_READ) static_cast<Heard*>(target)->reads.insert({table, column});
      return SQLITE_OK;
    };
    const std::string sql = "SELECT * FROM main." + quoteIdentifier(name);
    sqlite3_stmt* statement = nullptr;
    sqlite3_set_authorizer(connection.handle(), note, &heard);
    sqlite3_prepare_v2(connection.handle(), sql.c_str(), -1, &statement, nullptr);
    sqlite3_set_authorizer(connection.handle(), nullptr, nullptr);
    Definition& view = definitions_.at(name);
    view.is_compiled = statement != nullptr;
    for (int i = 0; i < sqlite3_column_count(statement); ++i) {
      const char* table = sqlite3_column_table_name(statement, i);
      if (table != nullptr && kindOf(table) == "table")
        view.copies[sqlite3_column_name(statement, i)] = {table,
                                                          sqlite3_column_origin_name(statement, i)};
    }
    sqlite3_finalize(statement);
    for (const ColumnName& column : heard.reads) {
      const std::string entity = spelled(column.entity);
      if (entity != name) view.reads.insert({entity, column.field});
    }
    view.views = {name};
    for (const std::string& within : heard.within) {
      if (isView(spelled(within))) view.views.insert(spelled(within));
    }
  }

  // Compile every view first.
  ViewInputs inputsOf(const Entity& entity) const {
    const Definition& own = definitions_.at(entity.name);
    return entity.is_view ? inputsOfView(entity, own) : inputsOfTable(entity, own);
  }

 private:
  std::string_view kindOf(const std::string& name) const {
    return definitions_.contains(name) ? std::string_view(definitions_.at(name).kind) : "";
  }

  std::string spelled(const std::string& name) const {
    const auto found = by_lower_name_.find(lowerAscii(name));
    return found == by_lower_name_.end() ? name : found->second;
  }

  static ViewInputs inputsOfTable(const Entity& table, const Definition& own) {
    ViewInputs inputs;
    for (const auto& [first, expression] : generatedExpressions(own.tokens)) {
      for (const Field& generated : table.fields) {
        if (!tokenSpells(first, generated.name)) continue;
        for (const Field& used : table.fields) {
          if (anyTokenSpells(expression, used.name))
            inputs.fields[generated.name].columns.insert({table.name, used.name});
        }
      }
    }
    return inputs;
  }

  // The authorizer does not hear of the columns that USING or NATURAL compares, nor of a table that
  // gives no other. So the text is searched for the columns that it equates.
  Equalities equalitiesOf(const Definition& view) const {
    std::set<const Entity*> named;
    for (const std::string& token : view.tokens) {
      const Entity* entity = catalog_.find(spelled(token.substr(token.starts_with('"') ? 1 : 0)));
      if (entity != nullptr && &definitions_.at(entity->name) != &view) named.insert(entity);
    }
    auto pairs = equatedColumns(view.tokens);
    for (const Entity* entity : contains(view.tokens, "natural") ? named : decltype(named)()) {
      for (const Field& field : entity->fields)
        pairs.push_back({{"", field.name}, {"", field.name}});
    }
    const auto columns_for = [&](const WrittenColumn& written) {
      std::vector<ColumnName> columns;
      for (const Entity* entity : named) {
        for (const Field& field : entity->fields) {
          if (equalsIgnoringCase(field.name, written.name) &&
              mayQualify(view.tokens, written.qualifier, entity->name))
            columns.push_back({entity->name, field.name});
        }
      }
      return columns;
    };
    Equalities equalities;
    for (const auto& [left, right] : pairs) {
      for (const ColumnName& one : columns_for(left)) {
        for (const ColumnName& other : columns_for(right)) {
          if (one != other) equalities.emplace(one, other);
        }
      }
    }
    return equalities;
  }

  ViewInputs inputsOfView(const Entity& view, const Definition& own) const {
    ViewInputs inputs;
    Lineage& rows = inputs.rows;
    rows.is_complete = own.is_compiled;
    bool has_unlisted_input = false;  // Such as json_each, which gives out what it was given.
    for (const ColumnName& column : own.reads) {
      has_unlisted_input |= kindOf(column.entity).empty();
      if (!kindOf(column.entity).empty()) rows.columns.insert(column);
      rows.is_complete &= kindOf(column.entity) != "shadow";
    }
    const Equalities equalities = equalitiesOf(own);
    for (const auto& [one, other] : equalities) rows.columns.insert({one, other});
    // SQLite gives a column's origin in only one part of a compound.
    bool is_compound = false;
    for (const std::string& name : own.views) {
      if (name != view.name) rows.columns.insert({name, ""});
      for (const char* word : {"union", "intersect", "except"})
        is_compound |= contains(definitions_.at(name).tokens, word);
    }
    auto expressions = selectedExpressions(own.tokens);
    if (is_compound || has_unlisted_input ||
        (expressions && expressions->size() != view.fields.size()))
      expressions.reset();

    for (size_t i = 0; i < view.fields.size(); ++i) {
      const std::string& name = view.fields[i].name;
      Lineage& lineage = inputs.fields[name];
      lineage.is_complete = rows.is_complete;
      // SQLite also takes a subquery for a copy of what that selects, whatever it looks up.
      lineage.is_copy = own.copies.contains(name) && !is_compound &&
                        !(expressions && contains(expressions->at(i), "select"));
      if (lineage.is_copy) lineage.columns = {own.copies.at(name)};
      for (const ColumnName& column : rows.columns) {
        if (lineage.is_copy ? isCopyOf(column, own.copies.at(name))
                            : !expressions || anyTokenSpells(expressions->at(i), column.field))
          lineage.columns.insert(column);
      }
      addEqualColumns(lineage, equalities);
    }
    return inputs;
  }

  // A view in between may hide what the table shows.
  bool isCopyOf(const ColumnName& column, const ColumnName& origin) const {
    const auto& copies = definitions_.at(column.entity).copies;
    return copies.contains(column.field) && copies.at(column.field) == origin;
  }

  const Catalog& catalog_;
  std::map<std::string, Definition> definitions_;
  std::map<std::string, std::string> by_lower_name_;
};

// A view takes a write if it has an INSTEAD OF trigger for it, and only then does one compile.
Strings writesTakenBy(SqliteConnection& connection, const Entity& view) {
  Strings writes;
  const std::string name = "main." + quoteIdentifier(view.name);
  const auto takes = [&](const std::string& sql) { return connection.prepare(sql).has_value(); };
  if (takes("INSERT INTO " + name + " DEFAULT VALUES")) writes.emplace_back("create");
  if (std::any_of(view.fields.begin(), view.fields.end(), [&](const Field& field) {
        return takes(fmt::format("UPDATE {} SET {} = NULL", name, quoteIdentifier(field.name)));
      }))
    writes.emplace_back("update");
  if (takes("DELETE FROM " + name)) writes.emplace_back("delete");
  return writes;
}

}  // namespace

Status describeSqliteViews(SqliteConnection& connection, Catalog& catalog) {
  ASSIGN_OR_RETURN(
      const auto rows,
      askSchema(connection,
                "SELECT t.name, t.type, s.sql FROM pragma_table_list t "
                "JOIN main.sqlite_schema s ON s.name = t.name AND s.type IN ('table', 'view') "
                "WHERE t.schema = 'main'"));
  ViewTracer tracer(rows, catalog);
  for (auto& [name, entity] : catalog.entities) {
    if (!tracer.isView(name)) continue;
    tracer.compile(connection, name);
    entity.view_writes = writesTakenBy(connection, entity);
  }
  std::map<std::string, ViewInputs> direct;
  for (const auto& [name, entity] : catalog.entities) direct[name] = tracer.inputsOf(entity);
  for (auto& [name, entity] : catalog.entities) entity.inputs = withIndirectInputs(name, direct);
  return {};
}

}  // namespace postern
