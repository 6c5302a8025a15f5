#include "sources/airtable/layout.h"

namespace postern {
namespace {

template <typename Item>
const Item* withName(const std::vector<Item>& items, const std::string& name) {
  std::vector<const Item*> alike;
  for (const Item& item : items) {
    if (item.name == name || item.id == name) return &item;
    if (foldCase(trim(item.name)) == foldCase(trim(name))) alike.push_back(&item);
  }
  return alike.size() == 1 ? alike[0] : nullptr;
}

class Binder {
 public:
  Binder(Layout& layout, const BaseSchema& schema, BindBy by, Pins& pins)
      : layout_(layout), schema_(schema), by_(by), pins_(pins) {}

  std::vector<Mismatch> bind() {
    for (TableLayout& table : layout_.tables) {
      place_ = {table.entity};
      find(schema_.tables, table.table, "", "The base has no table");
    }
    for (TableLayout& table : layout_.tables) {
      if (const BaseTable* found = withId(schema_.tables, table.table.id))
        bindFields(table, *found);
    }
    return std::move(mismatches_);
  }

 private:
  void complain(std::string text) {
    mismatches_.push_back({place_.entity, place_.column, std::move(text)});
  }

  template <typename Item>
  const Item* find(const std::vector<Item>& items, BaseName& wanted, const std::string& within,
                   const std::string& lacks) {
    const std::string pin = within + "/" + wanted.name;
    const Item* found = withId(items, wanted.id);
    if (by_ != BindBy::Ids) {
      const Item* named = withName(items, wanted.name);
      const Item* pinned = pins_.contains(pin) ? withId(items, pins_[pin]) : nullptr;
      if (named != nullptr) found = named;
      if (pinned != nullptr && (by_ == BindBy::Pinned || named == nullptr)) found = pinned;
    }
    wanted.id = found != nullptr ? found->id : "";
    if (found != nullptr) {
      pins_[pin] = found->id;
      return found;
    }
    complain(by_ == BindBy::Ids ? fmt::format("{} {} any more.", lacks, inQuotes(wanted.name))
                                : fmt::format("{} {}. {}", lacks, inQuotes(wanted.name),
                                              suggestion(wanted.name, namesOf(items))));
    return nullptr;
  }

  void bindFields(TableLayout& table, const BaseTable& actual) {
    const auto bind_field = [&](BaseName& wanted) {
      wanted.field = find(actual.fields, wanted, actual.id,
                          fmt::format("Table {} has no field", inQuotes(actual.name)));
      return wanted.field != nullptr;
    };
    place_ = {table.entity};
    if (!table.each.name.empty()) bind_field(table.each);
    for (ColumnLayout& column : table.columns) {
      place_.column = column.name;
      if (column.from == ColumnLayout::From::Linked && table.each.field != nullptr)
        checkLink(*table.each.field, column);
      if (const TableLayout* target = layout_.tableOf(column.links_to);
          column.from == ColumnLayout::From::Record && target != nullptr &&
          target->table.id != actual.id)
        complain(fmt::format("This is the id of no {}, which has another table.", target->entity));
      if (!std::all_of(column.fields.begin(), column.fields.end(), bind_field)) continue;
      for (const BaseName& named : column.fields) checkType(*named.field, column);
      checkOptions(column);
    }
  }

  void checkType(const BaseField& field, const ColumnLayout& column) {
    if (!column.links_to.empty()) return checkLink(field, column);
    if (canFill(field, column)) return;
    const char* fix = field.kind() == CellKind::Link ? "Map a lookup field in its place."
                      : field.choices().empty()      ? "Change its type in Airtable."
                                                     : R"(Give "values" for its options.)";
    complain(fmt::format("{} is of type {}, which gives no {}. {}", inQuotes(field.name),
                         field.valueType(), typeName(column.type), fix));
  }

  void checkLink(const BaseField& field, const ColumnLayout& column) {
    const TableLayout* target = layout_.tableOf(column.links_to);
    if (field.kind() != CellKind::Link) {
      complain(fmt::format("{} must be a link to other records.", inQuotes(field.name)));
    } else if (target != nullptr && !target->table.id.empty() &&
               target->table.id != field.linkedTable()) {
      complain(fmt::format("{} must link to {}, where {} comes from.", inQuotes(field.name),
                           inQuotes(target->table.name), target->entity));
    }
  }

  // Reports a mapped option that the field lacks. If it was renamed, it would silently be treated
  // as "*".
  void checkOptions(const ColumnLayout& column) {
    Strings options;
    for (const BaseName& named : column.fields) {
      const bool is_flag = named.field->kind() == CellKind::Flag;
      if (!is_flag && !named.field->valueOptions().contains("choices")) return;
      const Strings own = is_flag ? Strings{"true", "false"} : named.field->choices();
      options.insert(options.end(), own.begin(), own.end());
    }
    for (const auto& item : column.values.items()) {
      if (item.key().empty() || item.key() == "*" || contains(options, item.key())) continue;
      complain(fmt::format("{} has no option {}. {}", inQuotes(column.fields.at(0).name),
                           inQuotes(item.key()), suggestion(item.key(), options)));
    }
  }

  Layout& layout_;
  const BaseSchema& schema_;
  const BindBy by_;
  Pins& pins_;
  Mismatch place_;
  std::vector<Mismatch> mismatches_;
};

}  // namespace

bool canFill(const BaseField& field, const ColumnLayout& column) {
  const CellKind kind = field.kind();
  if (kind == CellKind::Link || !column.links_to.empty())
    return kind == CellKind::Link && !column.links_to.empty();
  if (!column.values.is_null()) return true;
  switch (column.type) {
    case Type::Integer:
    case Type::Real:
    case Type::Decimal:
      return kind == CellKind::Number;
    case Type::Boolean:
      return kind == CellKind::Flag;
    case Type::Date:
    case Type::DateTime:
      return kind == CellKind::Date || kind == CellKind::DateTime;
    default:
      return column.type != Type::Blob;
  }
}

std::vector<Mismatch> bindLayout(Layout& layout, const BaseSchema& schema, BindBy by, Pins& pins) {
  return Binder(layout, schema, by, pins).bind();
}

std::string describeMismatches(const std::vector<Mismatch>& mismatches) {
  constexpr size_t kMostDescribed = 20;
  Strings lines;
  for (const Mismatch& one : mismatches) {
    if (lines.size() == kMostDescribed) break;
    lines.push_back(
        fmt::format("{}{}{}: {}", one.entity, one.column.empty() ? "" : ".", one.column, one.text));
  }
  return join(lines, "\n");
}

}  // namespace postern
