#include "db/postgres/array_literal.h"

#include "db/postgres/statement.h"

namespace postern {

std::string arrayLiteral(const Json& list, bool holds_json) {
  Strings items;
  for (const Json& item : list) {
    if (item.is_null() || (item.is_array() && !holds_json)) {
      items.push_back(item.is_null() ? "NULL" : arrayLiteral(item, false));
      continue;
    }
    const std::string one =
        pgArray({item.is_string() && !holds_json ? item.get<std::string>() : toJson(item)});
    items.push_back(one.substr(1, one.size() - 2));
  }
  return "{" + join(items, ",") + "}";
}

}  // namespace postern
