#include "config/tools/panels.h"

#include <cctype>

namespace postern {
namespace {

// Whether a number is a label, such as an id or a year, which is neither formatted nor plotted.
bool isLabel(const Field& field) {
  const std::string name = snakeCase(field.name);
  return name == "id" || name.ends_with("_id") || name == "year" || name == "fiscal_year";
}

std::string usualFormat(const Field& field) {
  if (field.isTemporal()) return "date";
  return field.isNumeric() && !isLabel(field) ? "number" : "text";
}

bool mayHoldDates(const Field& field) { return field.isTemporal() || field.type == Type::Text; }

bool isCurrencyCode(std::string_view code) {
  return code.size() == 3 && std::ranges::all_of(code, [](char c) { return c >= 'A' && c <= 'Z'; });
}

void readOptional(const ConfigNode& node, Json& target) {
  bool optional = false;
  node["optional"].read(optional);
  if (optional) target["optional"] = true;
}

// Returns the item of `all` that the node names. If there is none, it records a mistake.
template <typename Named>
const Named* namedBy(const ConfigNode& node, const std::vector<Named>& all, std::string_view lack) {
  const std::string name = node.text();
  const Named* found = findNamed(all, name);
  if (found == nullptr)
    node.complain(fmt::format("{} {}. {}", lack, inQuotes(name), suggestion(name, namesOf(all))));
  return found;
}

class PanelReader {
 public:
  PanelReader(const ConfigNode& node, std::string kind, const ResultSet& result,
              const ConfigNode& currency)
      : node_(node), kind_(std::move(kind)), result_(result), currency_(currency) {}

  Json read() const {
    if (kind_ == "figures" && !result_.one)
      node_["result"].complain(
          R"(Figures draw a result with "one": true. Use a table for a list.)");
    if (hasAxis() && result_.one)
      node_["result"].complain(
          fmt::format(R"(A {} draws a list. Use figures for a result with "one".)", kind_));
    std::string title = labelFor(result_.name);
    node_["title"].read(title);
    Json panel{{"kind", kind_}, {"title", title}, {"result", result_.name}};
    if (result_.paged) panel["paged"] = true;
    readOptional(node_, panel);
    if (kind_ == "chart") {
      panel["style"] = node_["style"].choice({"bar", "line"}).value_or("bar");
    } else if (node_["style"]) {
      node_["style"].complain(R"(Only a chart has a "style".)");
    }
    const Field* x = readAxis();
    if (x != nullptr) {
      panel["x"] = x->name;
      panel["x_label"] = labelFor(x->name);
    }
    panel["items"] = node_["items"] ? readItems() : usualItems(x);
    if (panel["items"].empty())
      node_["items"].complain(R"(This panel has nothing to draw. Name some fields in "items".)");
    return panel;
  }

 private:
  bool hasAxis() const { return kind_ == "chart" || kind_ == "timeline"; }

  const Field* fieldAt(const ConfigNode& node) const {
    return namedBy(node, result_.fields,
                   fmt::format("The result {} has no field", inQuotes(result_.name)));
  }

  const Field* readAxis() const {
    const ConfigNode node = node_["x"];
    if (!hasAxis()) {
      if (node) node.complain(R"(Only a chart or a timeline has an "x".)");
      return nullptr;
    }
    if (node) {
      const Field* field = fieldAt(node);
      if (field != nullptr && kind_ == "timeline" && !mayHoldDates(*field))
        node.complain(R"(A timeline's "x" is a date, a datetime or text.)");
      return field;
    }
    for (const Field& field : result_.fields) {
      if (kind_ == "chart" || field.isTemporal()) return &field;
    }
    node.complain(R"(Name the field that holds the date in "x".)");
    return nullptr;
  }

  static Json usualItem(const Field& field) {
    return {{"field", field.name}, {"label", labelFor(field.name)}, {"format", usualFormat(field)}};
  }

  Json usualItems(const Field* x) const {
    Json items = Json::array();
    for (const Field& field : result_.fields) {
      if (&field != x && (kind_ != "chart" || usualFormat(field) == "number"))
        items.push_back(usualItem(field));
    }
    return items;
  }

  Json readItems() const {
    constexpr size_t kMostSeries = 6;  // The view has this many colours.
    Json items = Json::array();
    for (const ConfigNode& node : node_["items"].items()) items.push_back(readItem(node));
    if (kind_ == "chart" && items.size() > kMostSeries)
      node_["items"].complain(fmt::format("A chart has at most {} series. Split it.", kMostSeries));
    return items;
  }

  Json readItem(const ConfigNode& node) const {
    const bool is_bare = node.json().is_string();
    if (!is_bare && !node["field"]) {
      node.complain(R"(An item is a field's name, or as in {"field": "total", "label": "Sum"}.)");
      return {};
    }
    if (!is_bare) node.allowKeys({"field", "label", "format", "currency", "optional"});
    const Field* field = fieldAt(is_bare ? node : node["field"]);
    if (field == nullptr) return {};

    Json item = usualItem(*field);
    node["label"].read(item["label"].get_ref<std::string&>());
    const std::string format = node["format"]
                                   .choice({"text", "number", "money", "percent", "date"})
                                   .value_or(node["currency"]   ? "money"
                                             : kind_ == "chart" ? "number"
                                                                : usualFormat(*field));
    item["format"] = format;
    const bool is_quantity = format != "text" && format != "date";
    if (kind_ == "chart" && !(is_quantity && field->isNumeric())) {
      node.complain(fmt::format("A chart plots numbers, and {} is not one.", field->name));
    } else if (is_quantity ? !field->isNumeric() : format == "date" && !mayHoldDates(*field)) {
      node["format"].complain(fmt::format("{} has the type {}, which cannot be shown as {}.",
                                          field->name, typeName(field->type), inQuotes(format)));
    }
    if (const ConfigNode currency =
            node["currency"] || format != "money" ? node["currency"] : currency_) {
      item["currency"] = currency.json();
      if (format != "money" || !isCurrencyCode(textMember(item, "currency")))
        currency.complain(R"(A "currency" is for money, and is a code such as "USD".)");
    }
    if (node["optional"] && kind_ != "timeline")
      node["optional"].complain(R"(Only a timeline's items can be "optional".)");
    readOptional(node, item);
    return item;
  }

  const ConfigNode& node_;
  const std::string kind_;
  const ResultSet& result_;
  const ConfigNode& currency_;
};

Json readPanel(const ConfigNode& node, const std::vector<ResultSet>& results,
               const ConfigNode& currency) {
  node.allowKeys({"kind", "title", "result", "x", "style", "items", "optional"});
  if (!node["kind"]) node.complain(R"(A panel has a "kind": figures, table, chart or timeline.)");
  const auto kind = node["kind"].choice({"figures", "table", "chart", "timeline"});
  const ResultSet* result = results.size() == 1 ? results.data() : nullptr;
  if (node["result"]) {
    result = namedBy(node["result"], results, "This tool has no result");
  } else if (result == nullptr) {
    node.complain(R"(Say which of the tool's results this panel draws, in "result".)");
  }
  return kind && result != nullptr ? PanelReader(node, *kind, *result, currency).read() : Json();
}

}  // namespace

std::string labelFor(std::string_view name) {
  std::string label = snakeCase(name);
  if (label.empty()) return std::string(name);
  std::ranges::replace(label, '_', ' ');
  label[0] = char(std::toupper(label[0]));
  return label;
}

Json readPanels(const ConfigNode& node, const std::vector<ResultSet>& results,
                const ConfigNode& currency) {
  Json panels = Json::array();
  for (const ConfigNode& item : node.items()) panels.push_back(readPanel(item, results, currency));
  if (node.json() == Json::array()) node.complain(R"(List some panels, or leave "panels" out.)");
  return panels;
}

}  // namespace postern
