#include <sqlite3.h>

#include "sources/sqlite/definition_text.h"
#include "sources/sqlite/schema.h"

namespace postern {
namespace {

// What sqlite_schema says of a table or view, and what SQLite reports when it compiles a view.
struct Definition {
  std::string kind;  // "table", "view", "virtual" or "shadow".
  Strings tokens;
  bool is_compiled = false;
  std::set<ColumnName> reads;                // It includes what other views read for it.
  std::map<std::string, ColumnName> copies;  // For each field, the column that it gives unchanged.
  std::set<std::string> views;               // This view and those that it reads.
};

// Returns whether the SQL builds the text of a time. Functions such as max and coalesce pass one
// on.
bool computesTimes(const Strings& tokens) {
  constexpr std::array kFunctions{"date",      "datetime", "strftime", "substr",
                                  "substring", "printf",   "format",   "concat"};
  for (size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i].starts_with('|') || (tokens[i] == "(" && contains(kFunctions, tokens[i - 1])))
      return true;
  }
  return false;
}

class ViewTracer {
 public:
  ViewTracer(const std::vector<Strings>& schema, const Catalog& catalog) : catalog_(catalog) {
    for (const Strings& row : schema) {
      definitions_[row[0]] = {row[1], tokensOf(row[2])};
      by_lower_name_[lowerAscii(row[0])] = row[0];
    }
  }

  bool isView(const std::string& name) const { return kindOf(name) == "view"; }

  void addView(const std::string& name, const CompiledView& compiled) {
    Definition& view = definitions_.at(name);
    view.is_compiled = compiled.is_compiled;
    for (const auto& [field, origin] : compiled.origins) {
      if (!origin.entity.empty() && kindOf(origin.entity) == "table") view.copies[field] = origin;
    }
    for (const ColumnName& column : compiled.reads) {
      const std::string entity = spelled(column.entity);
      if (entity != name) view.reads.insert({entity, column.field});
    }
    view.views = {name};
    for (const std::string& within : compiled.within) {
      if (isView(spelled(within))) view.views.insert(spelled(within));
    }
  }

  // Also marks the fields whose times a view computes. Call addView for every view first.
  ViewInputs inputsOf(Entity& entity) const {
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

  // The authorizer is not told of the columns that USING or NATURAL compares, nor of a table that
  // gives no other column. So the view's text is searched for the columns that it equates.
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

  ViewInputs inputsOfView(Entity& view, const Definition& own) const {
    ViewInputs inputs;
    Lineage& rows = inputs.rows;
    rows.is_complete = own.is_compiled;
    bool has_unlisted_input = false;  // For example json_each, which passes on its argument.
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
      // SQLite also reports a subquery as a copy of the column that it selects, whatever else it
      // reads.
      lineage.is_copy = own.copies.contains(name) && !is_compound &&
                        !(expressions && contains(expressions->at(i), "select"));
      view.fields[i].is_as_written =
          !lineage.is_copy && computesTimes(expressions ? expressions->at(i) : own.tokens);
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

  // A copy in an intermediate view counts too, since that view may hide what the table shows.
  bool isCopyOf(const ColumnName& column, const ColumnName& origin) const {
    const auto& copies = definitions_.at(column.entity).copies;
    return copies.contains(column.field) && copies.at(column.field) == origin;
  }

  const Catalog& catalog_;
  std::map<std::string, Definition> definitions_;
  std::map<std::string, std::string> by_lower_name_;
};

// A write to a view compiles only if the view has an INSTEAD OF trigger for it.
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

CompiledView compileView(SqliteConnection& connection, const std::string& name, bool traces_reads) {
  CompiledView view;
  // SQLite tells an authorizer of each column that a statement would read, as it compiles that.
  const auto note = [](void* target, int action, const char* table, const char* column,
                       const char* /*database*/, const char* within) {
    auto& noted = *static_cast<CompiledView*>(target);
    if (within != nullptr) noted.within.insert(lowerAscii(within));
    if (action == SQLITE_READ) noted.reads.insert({table, column});
    return SQLITE_OK;
  };
  const auto note_origins = [&](sqlite3_stmt* statement) {
    view.is_compiled = true;
    for (int i = 0; i < sqlite3_column_count(statement); ++i) {
      const char* table = sqlite3_column_table_name(statement, i);
      const char* column = sqlite3_column_origin_name(statement, i);
      view.origins.emplace_back(
          sqlite3_column_name(statement, i),
          table != nullptr && column != nullptr ? ColumnName{table, column} : ColumnName());
    }
  };
  if (traces_reads) sqlite3_set_authorizer(connection.handle(), note, &view);
  view.quoted_strings =
      connection.quotedStringsIn("SELECT * FROM main." + quoteIdentifier(name), note_origins);
  if (traces_reads) sqlite3_set_authorizer(connection.handle(), nullptr, nullptr);
  return view;
}

Status describeSqliteViews(SqliteConnection& connection, const CompiledViews& compiled,
                           Catalog& catalog) {
  ASSIGN_OR_RETURN(
      const auto rows,
      askSchema(connection,
                "SELECT t.name, t.type, s.sql FROM pragma_table_list t "
                "JOIN main.sqlite_schema s ON s.name = t.name AND s.type IN ('table', 'view') "
                "WHERE t.schema = 'main'"));
  ASSIGN_OR_RETURN(
      const auto with_triggers,
      askSchema(connection,
                "SELECT lower(tbl_name) FROM main.sqlite_schema WHERE type = 'trigger'"));
  ViewTracer tracer(rows, catalog);
  for (auto& [name, entity] : catalog.entities) {
    if (!tracer.isView(name)) continue;
    tracer.addView(name, compiled.at(name));
    if (contains(with_triggers, Strings{lowerAscii(name)}))
      entity.view_writes = writesTakenBy(connection, entity);
  }
  std::map<std::string, ViewInputs> direct;
  for (auto& [name, entity] : catalog.entities) direct[name] = tracer.inputsOf(entity);
  for (auto& [name, entity] : catalog.entities) entity.inputs = withIndirectInputs(name, direct);
  return {};
}

}  // namespace postern
