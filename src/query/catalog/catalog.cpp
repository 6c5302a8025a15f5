#include "query/catalog/catalog.h"

#include <array>

#include "base/text.h"

namespace postern {
namespace {

constexpr std::array<std::string_view, 12> kTypeNames{"any",  "integer", "real", "decimal",
                                                      "text", "boolean", "date", "datetime",
                                                      "blob", "uuid",    "json", "array"};

}  // namespace

std::string_view typeName(Type type) { return kTypeNames.at(size_t(type)); }

Type typeNamed(std::string_view name) {
  return enumNamed<Type>(kTypeNames, name).value_or(Type::Any);
}

std::string_view Field::typeInWords() const {
  return isRange() ? "range" : isDuration() ? "interval" : typeName(type);
}

std::string_view Field::collation() const {
  const size_t space = native.find(' ');
  return space == std::string::npos ? "" : std::string_view(native).substr(space + 1);
}

bool Field::lacksCollation() const {
  return !contains(std::array<std::string_view, 4>{"", "binary", "nocase", "rtrim"}, collation());
}

bool Field::hasTypeOf(const Field& published) const {
  // A field published as "other" is read through its text, which also works for a range.
  return type == published.type && scale == published.scale &&
         (native == published.native || (published.native == "other" && isRange()));
}

Safeguard::State Safeguard::stateNamed(std::string_view text) {
  return enumNamed<State>(kStateNames, text).value_or(State::Unknown);
}

bool Entity::meetsRls() const {
  return std::ranges::any_of(
      safeguards, [](const Safeguard& one) { return one.state == Safeguard::State::Guarded; });
}

bool Entity::isWhollyUnderRls() const {
  using enum Safeguard::State;
  return meetsRls() && std::ranges::none_of(safeguards, [](const Safeguard& one) {
           return contains(std::array{Unknown, Open, Copy, Foreign}, one.state);
         });
}

const Safeguard* Entity::fallenSafeguard(const std::vector<Safeguard>& current) const {
  for (const Safeguard& published : safeguards) {
    if (published.state == Safeguard::State::Unknown || !contains(current, published))
      return &published;
  }
  return nullptr;
}

bool Entity::linksBy(const std::string& field_name) const {
  return contains(key, field_name) || std::ranges::any_of(relations, [&](const Relation& link) {
           return contains(link.local, field_name);
         });
}

bool Entity::showsPlainly(const Strings& names) const {
  return std::ranges::all_of(names, [&](const std::string& one) {
    const Field* found = field(one);
    return found != nullptr && !found->masked;
  });
}

bool Entity::isIdentifiedBy(const Strings& names) const {
  const auto covered = [&](const Strings& columns) {
    return !columns.empty() &&
           std::ranges::all_of(columns, [&](const auto& one) { return contains(names, one); });
  };
  return covered(key) || std::ranges::any_of(unique, covered);
}

void Entity::nameRelations() {
  std::map<std::string, int> by_target;
  for (Relation& link : relations) {
    if (link.origin == Relation::Origin::Config) continue;
    link.name.clear();
    ++by_target[link.target];
  }
  for (Relation& link : relations) {
    if (link.origin == Relation::Origin::Config) continue;
    const auto taken = [&](const std::string& candidate) {
      return field(candidate) || relation(candidate);
    };
    std::string candidate = link.target;
    if (by_target[link.target] > 1 || taken(candidate)) {
      candidate += link.origin == Relation::Origin::OwnKey ? "_via_" + join(link.local, "_")
                                                           : "_by_" + join(link.remote, "_");
    }
    while (taken(candidate)) candidate += '_';
    link.name = std::move(candidate);
  }
}

const Entity* Catalog::find(std::string_view name) const {
  const auto found = entities.find(name);
  return found == entities.end() ? nullptr : &found->second;
}

Strings Catalog::names() const {
  Strings all;
  for (const auto& [name, entity] : entities) all.push_back(name);
  return all;
}

bool Catalog::mayHoldTimes(const Field& field) const {
  return field.isTemporal() ||
         (dialect.has_flexible_types &&
          contains(std::array{Type::Any, Type::Text, Type::Integer, Type::Real}, field.type));
}

void Catalog::link(const std::string& child, const Strings& columns, const std::string& parent,
                   const Strings& parent_columns) {
  Entity& holder = entities.at(child);
  Entity& target = entities.at(parent);
  const Relation up{"",
                    parent,
                    columns,
                    parent_columns,
                    !target.isIdentifiedBy(parent_columns),
                    Relation::Origin::OwnKey};
  if (contains(holder.relations, up)) return;
  holder.relations.push_back(up);
  target.relations.push_back({"", child, parent_columns, columns, !holder.isIdentifiedBy(columns),
                              Relation::Origin::TargetKey});
}

std::string quoteIdentifier(std::string_view name) {
  if (name.find('"') == std::string_view::npos) return concat("\"", name, "\"");
  std::string quoted(1, '"');
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted += '"';
}

Strings driftFrom(const Catalog& published, const Catalog& actual) {
  Strings unlike;
  for (const auto& [name, entity] : published.entities) {
    const Entity* own = actual.find(name);
    if (own == nullptr) {
      unlike.push_back(name);
      continue;
    }
    if (entity.fallenSafeguard(own->safeguards) != nullptr)
      unlike.push_back("the row-level security of " + name);
    for (const Field& field : entity.fields) {
      const Field* same = own->field(field.name);
      if (same == nullptr || !same->hasTypeOf(field)) unlike.push_back(name + "." + field.name);
    }
  }
  return unlike;
}

std::pair<const Relation*, std::string_view> splitRelationPath(const Entity& entity,
                                                               std::string_view path) {
  const Relation* longest = nullptr;
  for (const Relation& relation : entity.relations) {
    if (path.starts_with(relation.name + ".") &&
        (longest == nullptr || relation.name.size() > longest->name.size())) {
      longest = &relation;
    }
  }
  return {longest, longest == nullptr ? path : path.substr(longest->name.size() + 1)};
}

Failure unknownField(const Entity& entity, std::string_view name) {
  return fail(Code::UnknownField, "{} has no field {}. {}", entity.name, inQuotes(name),
              suggestion(name, entity.fieldNames()));
}

Failure unknownRelation(const Entity& entity, std::string_view name) {
  return fail(Code::UnknownRelation, "{} has no relation {}. {}", entity.name, inQuotes(name),
              suggestion(name, entity.relationNames()));
}

Failure unknownEntity(const Catalog& catalog, std::string_view name) {
  return fail(Code::UnknownEntity, "There is no entity {}. {}", inQuotes(name),
              suggestion(name, catalog.names()));
}

Result<const Field*> comparableField(const Entity& entity, std::string_view name) {
  const Field* field = entity.field(name);
  if (field == nullptr) return unknownField(entity, name);
  if (field->ruled) {
    return fail(
        Code::NotAllowed,
        "{}.{} is shown only in some rows, so it cannot be filtered, sorted, grouped or measured.",
        entity.name, field->name);
  }
  if (field->masked) {
    return fail(Code::NotAllowed,
                "{}.{} is masked, so it cannot be filtered, sorted, grouped or measured. Use "
                "another field.",
                entity.name, field->name);
  }
  return field;
}

}  // namespace postern
