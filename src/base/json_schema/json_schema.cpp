// Reads a JSON Schema: checks the form of its keywords, and resolves its references.
#include "base/json_schema/json_schema.h"

#include <charconv>
#include <cmath>
#include <set>
#include <vector>

#include "base/json_schema/json_schema_index.h"
#include "base/text.h"

namespace postern {
namespace {

// The form that a keyword's value must have.
enum class KeywordShape {
  Schema,
  Schemas,
  SchemaOrSchemas,
  SchemaByName,
  SchemaByPattern,
  Dependencies,  // An object whose members are schemas or lists of names.
  Names,
  Types,
  Number,
  Divisor,
  Count,
  Flag,
  List,
  Regex,
  Reference,
  Dialect,
  Unsupported,
};

struct SchemaKeyword {
  KeywordShape shape;
  bool is_in_place = false;  // Its schemas apply to the same value, and not to a part of it.
};

// Returns the keywords whose form is checked. Any other is an annotation, or takes any value.
const std::map<std::string_view, SchemaKeyword>& schemaKeywords() {
  using enum KeywordShape;
  static const std::map<std::string_view, SchemaKeyword> keywords{
      {"$schema", {Dialect}},
      {"$ref", {Reference}},
      {"$dynamicRef", {Unsupported}},
      {"$recursiveRef", {Unsupported}},
      {"$defs", {SchemaByName}},
      {"definitions", {SchemaByName}},
      {"allOf", {Schemas, true}},
      {"anyOf", {Schemas, true}},
      {"oneOf", {Schemas, true}},
      {"not", {Schema, true}},
      {"if", {Schema, true}},
      {"then", {Schema, true}},
      {"else", {Schema, true}},
      {"dependentSchemas", {SchemaByName, true}},
      {"dependentRequired", {Dependencies, true}},
      {"dependencies", {Dependencies, true}},
      {"properties", {SchemaByName}},
      {"patternProperties", {SchemaByPattern}},
      {"additionalProperties", {Schema}},
      {"unevaluatedProperties", {Schema}},
      {"propertyNames", {Schema}},
      {"required", {Names}},
      {"minProperties", {Count}},
      {"maxProperties", {Count}},
      {"prefixItems", {Schemas}},
      {"items", {SchemaOrSchemas}},
      {"additionalItems", {Schema}},
      {"unevaluatedItems", {Schema}},
      {"contains", {Schema}},
      {"minContains", {Count}},
      {"maxContains", {Count}},
      {"minItems", {Count}},
      {"maxItems", {Count}},
      {"uniqueItems", {Flag}},
      {"type", {Types}},
      {"enum", {List}},
      {"minimum", {Number}},
      {"maximum", {Number}},
      {"exclusiveMinimum", {Number}},
      {"exclusiveMaximum", {Number}},
      {"multipleOf", {Divisor}},
      {"minLength", {Count}},
      {"maxLength", {Count}},
      {"pattern", {Regex}}};
  return keywords;
}

// Returns the part of a $schema that tells dialects apart, such as "draft-07". It is empty if the
// URI names no standard.
std::string_view dialectOf(std::string_view uri) {
  constexpr std::string_view kHost = "://json-schema.org/";
  const size_t host = uri.find(kHost);
  if (host == std::string_view::npos) return {};
  uri.remove_prefix(host + kHost.size());
  if (uri.ends_with('#')) uri.remove_suffix(1);
  return uri.ends_with("/schema") ? uri.substr(0, uri.rfind('/')) : uri;
}

// Resolves a reference by RFC 3986 section 5.2, for the forms that stay in one document.
std::string resolveSchemaUri(const std::string& base, std::string_view reference) {
  if (reference.empty()) return base;
  if (reference.find(':') < reference.find('/')) return std::string(reference);
  if (reference.starts_with("./")) reference.remove_prefix(2);
  const size_t scheme = base.find("://");
  const size_t kept = !reference.starts_with('/')   ? base.rfind('/') + 1
                      : scheme == std::string::npos ? 0
                                                    : base.find('/', scheme + 3);
  return base.substr(0, kept).append(reference);
}

std::string decodeFragment(std::string_view fragment) {
  std::string decoded;
  for (size_t i = 0; i < fragment.size(); ++i) {
    uint8_t byte = 0;
    const char* digits = fragment.data() + i + 1;
    const bool is_escape = fragment[i] == '%' && i + 2 < fragment.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? char(byte) : fragment[i];
    if (is_escape) i += 2;
  }
  return decoded;
}

const Json* atPointer(const Json& document, const std::string& pointer) {
  try {
    return &document.at(Json::json_pointer(pointer));
  } catch (const Json::exception&) {
    return nullptr;
  }
}

bool isListOfNames(const Json& value) {
  return value.is_array() &&
         std::all_of(value.begin(), value.end(), [](const Json& one) { return one.is_string(); });
}

class SchemaReader {
 public:
  explicit SchemaReader(SchemaIndex& index) : index_(index) {}

  void read() {
    const std::string_view dialect = dialectOf(textMemberView(index_.root, "$schema"));
    index_.refs_hide_siblings = dialect.starts_with("draft-");
    named_[""] = &index_.root;
    readSchema(index_.root, {"", "#"});
    // A target outside the known keywords is read when it is found, and may add references.
    while (!unresolved_.empty()) {
      const Json* holder = unresolved_.back();
      unresolved_.pop_back();
      resolve(*holder);
    }
    for (const Json* schema : order_) refuseCycles(*schema);
  }

 private:
  static constexpr size_t kLongestChain = 64;

  struct Place {
    std::string base;     // The URI that references start from.
    std::string pointer;  // Where the schema stands, for messages.

    Place below(std::string_view key) const { return {base, childPointer(pointer, key)}; }
  };

  struct Node {
    Place place;
    std::vector<const Json*> in_place;  // The schemas that it applies to the same value.
    bool has_no_cycle = false;
  };

  void complain(const Place& place, std::string_view words) {
    if (index_.flaw.empty()) index_.flaw = fmt::format("{} {}", place.pointer, words);
  }

  bool expect(bool holds, const Place& place, std::string_view what) {
    if (!holds) complain(place, fmt::format("must be {}.", what));
    return holds;
  }

  // It recurses only as deep as the JSON is nested.
  void readSchema(const Json& schema, Place place) {
    if (nodes_.contains(&schema) ||
        !expect(schema.is_object() || schema.is_boolean(), place, "an object, true or false"))
      return;
    const std::string_view id = textMemberView(schema, "$id");
    const size_t hash = std::min(id.find('#'), id.size());
    if (hash > 0) {
      place.base = resolveSchemaUri(place.base, id.substr(0, hash));
      named_.emplace(place.base, &schema);
    }
    for (const std::string_view anchor :
         {id.substr(std::min(hash + 1, id.size())), textMemberView(schema, "$anchor"),
          textMemberView(schema, "$dynamicAnchor")}) {
      if (!anchor.empty()) named_.emplace(fmt::format("{}#{}", place.base, anchor), &schema);
    }
    nodes_[&schema].place = place;
    order_.push_back(&schema);
    if (schema.is_boolean()) return;
    for (const auto& item : schema.items()) {
      const auto keyword = schemaKeywords().find(item.key());
      if (keyword == schemaKeywords().end()) continue;
      index_.has_unevaluated |= item.key().starts_with("unevaluated");
      readKeyword(schema, keyword->second, item.value(), place.below(item.key()));
    }
  }

  void readKeyword(const Json& holder, SchemaKeyword keyword, const Json& value,
                   const Place& place) {
    using enum KeywordShape;
    const auto read_inner = [&](const Json& inner, const Place& at) {
      if (keyword.is_in_place) nodes_.at(&holder).in_place.push_back(&inner);
      readSchema(inner, at);
    };
    const KeywordShape shape = keyword.shape;
    if (shape == Schema || (shape == SchemaOrSchemas && !value.is_array())) {
      read_inner(value, place);
    } else if (shape == Schemas || shape == SchemaOrSchemas) {
      if (!expect(value.is_array(), place, "a list of schemas")) return;
      for (const auto& item : value.items()) read_inner(item.value(), place.below(item.key()));
    } else if (shape == SchemaByName || shape == SchemaByPattern || shape == Dependencies) {
      if (!expect(value.is_object(), place, "an object")) return;
      for (const auto& item : value.items()) {
        const Place at = place.below(item.key());
        if (shape == SchemaByPattern) addPattern(item.key(), at);
        if (shape != Dependencies || !isListOfNames(item.value())) read_inner(item.value(), at);
      }
    } else if (shape == Reference) {
      if (expect(value.is_string(), place, "text")) unresolved_.push_back(&holder);
    } else {
      readValueKeyword(shape, value, place);
    }
  }

  void readValueKeyword(KeywordShape shape, const Json& value, const Place& place) {
    using enum KeywordShape;
    const std::optional<long double> number = schemaNumber(value);
    if (shape == Number) expect(number.has_value(), place, "a number");
    if (shape == Divisor) expect(number && *number > 0, place, "a number above 0");
    if (shape == Count)
      expect(number && *number >= 0 && *number == std::floor(*number), place, "a whole number");
    if (shape == Flag) expect(value.is_boolean(), place, "true or false");
    if (shape == List) expect(value.is_array(), place, "a list");
    if (shape == Names) expect(isListOfNames(value), place, "a list of names");
    if (shape == Regex && expect(value.is_string(), place, "text"))
      addPattern(value.get<std::string>(), place);
    if (shape == Types) readTypes(value, place);
    if (shape == Dialect) readDialect(value, place);
    if (shape == Unsupported) complain(place, "is not supported. Use $ref.");
  }

  void readTypes(const Json& value, const Place& place) {
    static const Strings names{"null", "boolean", "object", "array", "number", "integer", "string"};
    const auto is_type = [](const Json& one) {
      return one.is_string() && contains(names, one.get_ref<const std::string&>());
    };
    expect(value.is_array() ? std::all_of(value.begin(), value.end(), is_type) : is_type(value),
           place, "one or a list of: " + join(names, ", "));
  }

  void readDialect(const Json& value, const Place& place) {
    static const Strings dialects{"draft/2020-12", "draft/2019-09", "draft-07", "draft-06",
                                  "schema"};
    if (value.is_string() && contains(dialects, dialectOf(value.get_ref<const std::string&>())))
      return;
    complain(place,
             "names a dialect that is not supported. Take it out for 2020-12, or name 2019-09, "
             "draft-07 or draft-06.");
  }

  void addPattern(const std::string& source, const Place& place) {
    if (index_.patterns.contains(source)) return;
    auto pattern = Pattern::compile(source);
    if (!pattern)
      return complain(place, fmt::format("is no regular expression: {}.", pattern.error().message));
    index_.patterns.emplace(source, std::move(*pattern));
  }

  const Json* schemaNamed(const std::string& uri) const {
    const auto found = named_.find(uri);
    return found == named_.end() ? nullptr : found->second;
  }

  void resolve(const Json& holder) {
    Node& node = nodes_.at(&holder);
    const std::string_view reference = textMemberView(holder, "$ref");
    const size_t hash = std::min(reference.find('#'), reference.size());
    const std::string uri = resolveSchemaUri(node.place.base, reference.substr(0, hash));
    const std::string fragment =
        decodeFragment(reference.substr(std::min(hash + 1, reference.size())));
    const Json* document = schemaNamed(uri);
    if (document == nullptr)
      return complain(node.place.below("$ref"), "names another document. Copy it into $defs.");
    const bool is_pointer = fragment.empty() || fragment.starts_with('/');
    const Json* target =
        is_pointer ? atPointer(*document, fragment) : schemaNamed(uri + "#" + fragment);
    // Some generators give every part an $id, and still point from the top.
    if (target == nullptr && is_pointer && hash == 0) target = atPointer(index_.root, fragment);
    if (target == nullptr)
      return complain(node.place.below("$ref"), "names nothing in this schema.");
    index_.targets[&holder] = target;
    node.in_place.push_back(target);
    readSchema(*target, {uri, "#" + fragment});
  }

  // A schema that applies itself to the same value never reaches an answer.
  void refuseCycles(const Json& schema) {
    const auto found = nodes_.find(&schema);
    if (found == nodes_.end() || found->second.has_no_cycle || !index_.flaw.empty()) return;
    Node& node = found->second;
    if (!chain_.insert(&schema).second)
      return complain(node.place,
                      "refers to itself in a ring. A $ref may lead back only from inside a "
                      "property or an item.");
    if (chain_.size() > kLongestChain)
      complain(node.place, fmt::format("is reached through more than {} others.", kLongestChain));
    for (const Json* inner : node.in_place) refuseCycles(*inner);
    chain_.erase(&schema);
    node.has_no_cycle = true;
  }

  SchemaIndex& index_;
  std::map<const Json*, Node> nodes_;
  std::vector<const Json*> order_;            // The schemas in the order of reading.
  std::map<std::string, const Json*> named_;  // The schemas by $id, and by $id with an anchor.
  std::vector<const Json*> unresolved_;
  std::set<const Json*> chain_;
};

}  // namespace

std::optional<long double> schemaNumber(const Json& keyword) {
  if (keyword.is_number()) return keyword.get<long double>();
  const auto* text = keyword.get_ptr<const std::string*>();
  if (text == nullptr) return {};
  long double number = 0;
  const char* end = text->data() + text->size();
  const auto parsed = std::from_chars(text->data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(number)) return {};
  return number;
}

SchemaIndex::SchemaIndex(Json schema) : root(std::move(schema)) { SchemaReader(*this).read(); }

JsonSchema::JsonSchema(const Json& schema) : index_(std::make_shared<SchemaIndex>(schema)) {}

Result<JsonSchema> JsonSchema::compile(const Json& schema) {
  JsonSchema made(schema);
  if (made.index_->flaw.empty()) return made;
  return fail(Code::InvalidConfig, "This JSON Schema cannot be used: {}", made.index_->flaw);
}

}  // namespace postern
