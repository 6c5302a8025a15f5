#include <set>

#include "query/catalog/sensitivity.h"
#include "sources/airtable/layout.h"

namespace postern {
namespace {

// Hands out unique names. SQLite takes names that differ only in case for the same name.
class NameClaims {
 public:
  bool has(const std::string& name) const { return taken_.contains(lowerAscii(name)); }

  std::string claim(std::string name) {
    std::erase(name, '\0');
    while (!taken_.insert(lowerAscii(name)).second) name += '_';
    return name;
  }

 private:
  std::set<std::string> taken_;
};

bool holdsPeople(const BaseField& field) {
  const std::string type = field.valueType();
  return type.find("Collaborator") != std::string::npos || type == "createdBy" ||
         type == "lastModifiedBy";
}

bool holdsList(const BaseField& field, const BaseTable& table) {
  if (field.valueType().starts_with("multiple")) return true;
  if (!field.isLookup()) return false;
  const BaseField* link = withId(table.fields, textMember(field.options, "recordLinkFieldId"));
  return link == nullptr || !link->linksToOne();
}

// A number's precision is for display alone, so only counts are whole and only money is rounded.
void setOwnType(const BaseField& field, const BaseTable& table, ColumnLayout& column) {
  const std::string type = field.valueType();
  const CellKind kind = field.kind();
  if (kind == CellKind::Unknown || holdsList(field, table)) {
    column.type = Type::Document;
  } else if (type == "formula" || type == "rollup") {
    column.type = Type::Any;  // Airtable has not said what it gives.
  } else if (type == "currency") {
    column.type = Type::Decimal;
    const Json& places = member(field.valueOptions(), "precision");
    if (places.is_number_integer() && places > 0) column.scale = places.get<int>();
  } else if (kind == CellKind::Number) {
    const bool is_whole =
        field.type == "count" || field.type == "autoNumber" || field.type == "rating";
    column.type = is_whole ? Type::Integer : Type::Real;
  } else if (kind != CellKind::Text) {
    column.type = kind == CellKind::Flag   ? Type::Boolean
                  : kind == CellKind::Date ? Type::Date
                                           : Type::DateTime;
  }
}

class OwnLayoutMaker {
 public:
  explicit OwnLayoutMaker(const BaseSchema& schema) : schema_(schema) {}

  Layout make() {
    for (const BaseTable& table : schema_.tables) {
      const std::string lower = lowerAscii(table.name);
      const bool is_reserved =
          lower.starts_with("sqlite_") || lower.starts_with("ai_") || lower.starts_with("postern_");
      entity_of_[table.id] = entities_.claim((is_reserved ? "_" : "") + table.name);
    }
    for (const BaseTable& table : schema_.tables) addTable(table);
    return std::move(layout_);
  }

 private:
  using From = ColumnLayout::From;

  // Airtable shows a link in both of its tables, but it is mirrored once. The side that links to
  // one record carries it. If both or neither do, the lower id decides, which no renaming changes.
  bool carriesLink(const BaseField& link) const {
    const BaseTable* target = withId(schema_.tables, link.linkedTable());
    if (target == nullptr) return false;
    const BaseField* inverse =
        withId(target->fields, textMember(link.options, "inverseLinkFieldId"));
    if (inverse == nullptr) return true;
    return link.linksToOne() != inverse->linksToOne() ? link.linksToOne() : link.id <= inverse->id;
  }

  void addTable(const BaseTable& table) {
    TableLayout made{entity_of_[table.id], {table.name, table.id}};
    NameClaims names;
    std::map<std::string, std::string> column_of;
    for (const BaseField& field : table.fields) column_of[field.id] = names.claim(field.name);
    made.columns.push_back(
        {.name = names.claim(names.has("id") ? "record_id" : "id"), .from = From::Record});
    for (const BaseField& field : table.fields) {
      ColumnLayout column{.name = column_of[field.id], .fields = {{field.name, field.id, &field}}};
      if (field.kind() != CellKind::Link) {
        setOwnType(field, table, column);
      } else if (!carriesLink(field)) {
        continue;
      } else if (field.linksToOne()) {
        column.links_to = entity_of_[field.linkedTable()];
      } else {
        addPairs(table, field);
        continue;
      }
      made.columns.push_back(column);
      if (!holdsPeople(field)) continue;
      column.name = names.claim(field.name + " email");
      column.part = "email";
      made.columns.push_back(std::move(column));
    }
    layout_.tables.push_back(std::move(made));
  }

  void addPairs(const BaseTable& table, const BaseField& link) {
    const std::string& owner = entity_of_[table.id];
    const std::string& target = entity_of_[link.linkedTable()];
    layout_.tables.push_back({entities_.claim(owner + "_" + link.name),
                              {table.name, table.id},
                              {link.name, link.id, &link},
                              {{.name = owner + "_id", .from = From::Record, .links_to = owner},
                               {.name = (owner == target ? "linked_" : "") + target + "_id",
                                .from = From::Linked,
                                .links_to = target}}});
  }

  const BaseSchema& schema_;
  NameClaims entities_;
  std::map<std::string, std::string> entity_of_;
  Layout layout_;
};

std::string declarationOf(const ColumnLayout& column) {
  if (column.type == Type::Any) return "";
  if (column.type == Type::Document) return "JSON TEXT";
  if (column.type != Type::Decimal) return std::string(typeName(column.type));
  return column.scale > 0 ? fmt::format("NUMERIC(38,{})", column.scale) : "NUMERIC";
}

std::string noteOn(const BaseField& field) {
  constexpr size_t kMostOptionsNoted = 30;
  Strings sentences = split(trim(field.description), '\n');
  const std::string type = field.valueType();
  if (type == "percent") sentences.emplace_back("0.5 is 50%.");
  if (type == "duration") sentences.emplace_back("In seconds.");
  if (const std::string symbol = textMember(field.valueOptions(), "symbol"); !symbol.empty())
    sentences.push_back(fmt::format("In {}.", symbol));
  if (const Strings options = field.choices();
      !options.empty() && options.size() <= kMostOptionsNoted)
    sentences.push_back(fmt::format("Options: {}.", join(options, ", ")));
  return join(sentences, " ");
}

const BaseField* fieldOfBase(const BaseSchema& schema, std::string_view id) {
  for (const BaseTable& table : schema.tables) {
    if (const BaseField* field = withId(table.fields, id)) return field;
  }
  return nullptr;
}

// Returns the field, followed by all that it is computed from, directly or not. A formula reads a
// link as the primary field of the linked records.
std::vector<const BaseField*> withInputs(const BaseField& computed, const BaseSchema& schema) {
  std::vector<const BaseField*> fields{&computed};
  const auto add = [&](std::string_view id) {
    const BaseField* input = fieldOfBase(schema, id);
    if (input != nullptr && !contains(fields, input)) fields.push_back(input);
  };
  for (size_t done = 0; done < fields.size();) {
    const BaseField& field = *fields[done++];
    for (const Json& id : member(field.options, "referencedFieldIds")) {
      if (id.is_string()) add(id.get_ref<const std::string&>());
    }
    add(textMemberView(field.options, "fieldIdInLinkedTable"));
    const BaseTable* linked = withId(schema.tables, field.linkedTable());
    if (linked != nullptr && computed.kind() != CellKind::Link) add(linked->primary_field);
  }
  return fields;
}

bool isSensitive(const BaseField& source, const BaseSchema& schema) {
  return std::ranges::any_of(withInputs(source, schema), [&](const BaseField* field) {
    if (field->kind() == CellKind::Link) return false;
    const Field named{field->name, Type::Text};
    return field->valueType() == "email" || field->valueType() == "phoneNumber" ||
           (field->kind() == CellKind::Text &&
            (looksLikeContact(named) || looksLikeCredential(named))) ||
           (field != &source && (holdsPeople(*field) || looksLikeCredential(named)));
  });
}

// Returns the columns and the linked entities that a field is computed from. A collaborator has two
// columns, and whatever is computed from one gives the same part of it.
Lineage lineageOf(const ColumnLayout& computed, const Layout& layout, const BaseSchema& schema) {
  const std::vector<const BaseField*> fields = withInputs(*computed.fields[0].field, schema);
  Lineage lineage;
  lineage.is_copy = std::ranges::all_of(
      fields, [](const BaseField* field) { return field->isLookup() || !field->isComputed(); });
  for (const TableLayout& table : layout.tables) {
    for (const ColumnLayout& column : table.columns) {
      if (!column.fields.empty() && column.part == computed.part &&
          std::find(fields.begin() + 1, fields.end(), column.fields[0].field) != fields.end())
        lineage.columns.insert({table.entity, column.name});
    }
  }
  for (const BaseField* field : fields) {
    // A lookup, rollup or count names the link that it follows. A formula reads the link itself.
    const BaseField* link =
        fieldOfBase(schema, textMemberView(field->options, "recordLinkFieldId"));
    const std::string linked = (link != nullptr ? link : field)->linkedTable();
    for (const TableLayout& table : layout.tables) {
      if (table.table.id == linked && table.each.name.empty())
        lineage.linked_entities.insert(table.entity);
    }
  }
  return lineage;
}

template <typename Visitor>
void forEachOwnField(const Layout& layout, Catalog& catalog, const Visitor& visit) {
  for (const TableLayout& table : layout.tables) {
    for (Field& field : catalog.entities.at(table.entity).fields) {
      for (const ColumnLayout& column : table.columns) {
        if (column.name == field.name && !column.fields.empty())
          visit(field, *column.fields[0].field);
      }
    }
  }
}

}  // namespace

Layout ownLayout(const BaseSchema& schema) { return OwnLayoutMaker(schema).make(); }

std::string ownSchemaSql(const Layout& layout) {
  std::string sql;
  size_t indexes = 0;
  for (const TableLayout& table : layout.tables) {
    const std::string name = quoteIdentifier(table.entity);
    Strings lines;
    Strings key;
    std::string indexing;
    for (const ColumnLayout& column : table.columns) {
      const std::string quoted = quoteIdentifier(column.name);
      std::string line = quoted + " " + declarationOf(column);
      if (column.from != ColumnLayout::From::Stored) {
        key.push_back(quoted);
        line += " NOT NULL";
      }
      if (layout.tableOf(column.links_to) != nullptr) {
        line += " REFERENCES " + quoteIdentifier(column.links_to);
        indexing +=
            fmt::format("CREATE INDEX postern_link_{} ON {} ({});\n", ++indexes, name, quoted);
      }
      lines.push_back(std::move(line));
    }
    sql += fmt::format("CREATE TABLE {} ({}, PRIMARY KEY ({}));\n{}", name, join(lines, ", "),
                       join(key, ", "), indexing);
  }
  return sql;
}

void addBaseNotes(const Layout& layout, const BaseSchema& schema, Catalog& catalog) {
  for (const TableLayout& table : layout.tables) {
    catalog.entities.at(table.entity).description =
        table.each.name.empty() ? withId(schema.tables, table.table.id)->description
                                : fmt::format("A row for each link in the field {} of {}.",
                                              table.each.name, table.table.name);
  }
  forEachOwnField(layout, catalog, [](Field& field, const BaseField& source) {
    field.description = noteOn(source);
  });
}

void addComputedInputs(const Layout& layout, const BaseSchema& schema, Catalog& catalog) {
  for (const TableLayout& table : layout.tables) {
    for (const ColumnLayout& column : table.columns) {
      if (column.fields.empty() || !column.fields[0].field->isComputed()) continue;
      catalog.entities.at(table.entity).inputs.fields[column.name] =
          lineageOf(column, layout, schema);
    }
  }
}

void markSensitiveFields(const Layout& layout, const BaseSchema& schema, Catalog& catalog) {
  forEachOwnField(layout, catalog, [&](Field& field, const BaseField& source) {
    field.masked = isSensitive(source, schema);
  });
}

}  // namespace postern
