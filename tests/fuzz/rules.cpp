// Checks that a rule is either refused with the place of its fault, or binds to any caller, runs
// and fails closed.
#include "fuzzer.h"
#include "query/filter/parser.h"
#include "query/filter/rule.h"
#include "shop.h"
#include "sources/sqlite/sqlite_writer.h"

namespace postern {
namespace {

bool mentionsUser(const Filter& filter) {
  return filter.kind == Filter::Kind::User || !filter.user_values.empty() ||
         std::any_of(filter.children.begin(), filter.children.end(), mentionsUser);
}

Ids admittedBy(const Filter& rule, const Entity& entity, const Caller& caller) {
  const Filter bound = bindRule(rule, caller);
  require(!mentionsUser(bound), "binding leaves no trace of the user");
  const Strings stored{"id"};
  const Cells any_row;
  const RowSearch search{entity, any_row, bound, 100, stored};
  return idsOf(shop().database, SqliteWriter().statementFor(search), 1);
}

}  // namespace

// The input's first line is the rule, and the rest is a value of the user's.
void fuzz(std::string_view input) {
  const size_t end = std::min(input.find('\n'), input.size());
  const auto json = parseJson(input.substr(0, end));
  if (!json) return;
  const Catalog& catalog = shop().publication->surface().catalog;
  const Entity& customer = *catalog.find("customer");
  const auto rule = parseRule(*json, customer, catalog);
  if (!rule) {
    require(json->contains(Json::json_pointer(rule.error().detail)), "a fault has a place");
    return;
  }

  Caller clerk = shop().clerk;
  clerk.user.value().data["x"] = input.substr(std::min(end + 1, input.size()));
  Caller stranger;
  stranger.tenant.id = "a tenant with no rows";
  for (const Caller& caller : {clerk, stranger}) {
    Ids admitted = admittedBy(*rule, customer, caller);
    if (!caller.user && confinesToTenant(*rule))
      require(admitted.empty(), "a rule that confines admits no row of another tenant");
    Ids denied = admittedBy(Filter::negation(*rule), customer, caller);
    admitted.merge(denied);
    require(denied.empty(), "no row passes both a rule and its negation");
  }
}

}  // namespace postern
