#include "config/entity_config.h"
#include "query/catalog/wire_value.h"
#include "sources/airtable/mapping.h"

namespace postern {
namespace {

class MappingReader {
 public:
  explicit MappingReader(const MirrorBlueprint& blueprint)
      : blueprint_(blueprint), catalog_(blueprint.catalog) {}

  Layout read(const ConfigNode& tables) {
    for (const ConfigNode& node : tables.members()) add(tables, node.key());
    return std::move(layout_);
  }

 private:
  using From = ColumnLayout::From;

  // Adds a table after its parents, since its triggers may look them up.
  void add(const ConfigNode& tables, const std::string& name) {
    const ConfigNode node = tables[name];
    if (!node || contains(seen_, name)) return;
    seen_.push_back(name);
    const Entity* entity = catalog_.find(name);
    if (entity == nullptr) return node.complain(unknownEntity(catalog_, name).value().message);
    if (entity->is_view) return node.complain("A view cannot be filled. Map its tables.");
    TableLayout table = readTable(node, *entity);
    for (const ColumnLayout& column : table.columns) add(tables, column.links_to);
    layout_.tables.push_back(std::move(table));
  }

  TableLayout readTable(const ConfigNode& node, const Entity& entity) const {
    node.allowKeys({"table", "each", "fields"});
    TableLayout table{entity.name};
    node["table"].read(table.table.name);
    node["each"].read(table.each.name);
    if (table.table.name.empty()) node.complain(R"(Name the base's table, as "table": "NAME".)");
    const bool has_own_key =
        entity.key.size() == 1 && entity.field(entity.key[0])->type == Type::Text;
    if (has_own_key) {
      table.columns.push_back(
          {.name = entity.key[0], .from = table.each.name.empty() ? From::Record : From::Pair});
    }
    for (const ConfigNode& item : node["fields"].members()) {
      if (entity.field(item.key()) == nullptr) {
        item.complain(unknownField(entity, item.key()).value().message);
      } else if (has_own_key && item.key() == entity.key[0]) {
        item.complain("The key is always Airtable's own id of the record. Take this line out.");
      } else if (!contains(blueprint_.writable.at(entity.name), item.key())) {
        item.complain("The schema computes this field. Take this line out.");
      } else {
        table.columns.push_back(readColumn(item, entity));
      }
    }
    checkWhole(node, table);
    return table;
  }

  void checkWhole(const ConfigNode& node, const TableLayout& table) const {
    const auto has = [&](From from) {
      return std::any_of(table.columns.begin(), table.columns.end(),
                         [&](const ColumnLayout& column) { return column.from == from; });
    };
    if (!has(From::Record))
      node.complain(R"(Some text field must hold the record's id. Map one to "$record".)");
    if (has(From::Linked) == table.each.name.empty())
      node.complain(R"("each" names a link field, and goes with a field mapped to "$linked".)");
    const auto required = blueprint_.required.find(table.entity);
    if (required == blueprint_.required.end()) return;
    for (const std::string& name : required->second) {
      if (findNamed(table.columns, name) == nullptr)
        node.complain(fmt::format("The schema requires {}.{}. Map it.", table.entity, name));
    }
  }

  ColumnLayout readColumn(const ConfigNode& node, const Entity& entity) const {
    static const std::map<std::string, From> specials{
        {"$record", From::Record}, {"$linked", From::Linked}, {"$created", From::Created}};
    const Field& field = *entity.field(node.key());
    ColumnLayout column{field.name, field.type, field.scale};
    column.links_to = linkTargetOf(catalog_, entity, field.name);
    const Json& written = node.json();
    if (written.is_string() && specials.contains(written.get<std::string>())) {
      column.from = specials.at(written.get<std::string>());
      if (field.type != Type::Text && (column.from != From::Created || !field.isTemporal()))
        node.complain(fmt::format("{} gives no {}.", toJson(written), typeName(field.type)));
      if (column.from == From::Linked && column.links_to.empty())
        node.complain(
            R"(This field needs a relation to the entity that it links. See "relations".)");
    } else if (!written.is_object()) {
      readSources(node, column);
    } else if (node["value"]) {
      node.allowKeys({"value"});
      column.from = From::Constant;
      column.constant = checkedValue(node["value"], field);
    } else {
      node.allowKeys({"from", "values", "part", "divide_by", "value"});
      if (!node["from"]) node.complain(R"(Name the base's field, as "from": "NAME".)");
      if (node["from"]) readSources(node["from"], column);
      node["part"].read(column.part);
      node["divide_by"].read(column.divide_by, 1, 1'000'000'000);
      for (const ConfigNode& option : node["values"].members())
        column.values[option.key()] = checkedValue(option, field);
    }
    return column;
  }

  static void readSources(const ConfigNode& node, ColumnLayout& column) {
    Strings names;
    node.json().is_array() ? node.read(names) : node.read(names.emplace_back());
    const bool takes_several =
        column.links_to.empty() && (column.type == Type::Text || column.type == Type::Boolean);
    if (names.empty() || (names.size() > 1 && !takes_several))
      node.complain("Name one field of the base. Only text and booleans can come from several.");
    for (std::string& name : names) column.fields.push_back({std::move(name)});
  }

  static Json checkedValue(const ConfigNode& node, const Field& field) {
    const Json& value = node.json();
    if (value.is_null()) return value;
    if (const auto checked = valueFromJson(value, field); !checked) {
      node.complain(checked.error().message);
    } else if (value.is_string() && (field.isNumeric() || field.type == Type::Boolean)) {
      node.complain("Write this without quotes.");
    }
    return value;
  }

  const MirrorBlueprint& blueprint_;
  const Catalog& catalog_;
  Strings seen_;
  Layout layout_;
};

}  // namespace

Result<MirrorBlueprint> blueprintOf(const Config& config) {
  auto blueprint = MirrorBlueprint::of(config.surface.airtable.schema);
  if (!blueprint) {
    return fail(Code::InvalidConfig, "{}: {}", config.file.position("/airtable/schema"),
                blueprint.error().message);
  }
  ConfigProblems problems(config.file);
  const ConfigNode listed = ConfigNode(config.file, problems)["entities"];
  for (auto& [name, entity] : blueprint->catalog.entities)
    applyRelations(listed[name], entity, blueprint->catalog);
  RETURN_IF_ERROR(problems.status());
  return blueprint;
}

std::string linkTargetOf(const Catalog& catalog, const Entity& entity, const std::string& field) {
  for (const Relation& relation : entity.relations) {
    if (relation.origin != Relation::Origin::TargetKey && relation.local == Strings{field} &&
        relation.remote == catalog.find(relation.target)->key)
      return relation.target;
  }
  return {};
}

Layout readMapping(const ConfigNode& node, const MirrorBlueprint& blueprint) {
  bool is_confirmed = true;
  node["confirmed"].read(is_confirmed);
  if (!is_confirmed) {
    node["confirmed"].complain(
        R"(This mapping is a guess. Check it, above all where it says CHECK, and then set "confirmed" to true.)");
  }
  return MappingReader(blueprint).read(node["tables"]);
}

}  // namespace postern
