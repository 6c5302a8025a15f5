// Checks that an accepted `where` runs and reveals nothing that is hidden, and that each of the
// caller's rows passes either it or its negation.
#include "fuzzer.h"
#include "query/plan/planner.h"
#include "shop.h"
#include "sources/sqlite/sqlite_writer.h"

namespace postern {
namespace {

// Returns nothing if the filter is refused.
std::optional<Ids> customersWhere(const Json& where) {
  static const CursorCodec cursors(std::string(32, 'k'));
  QueryRequest request;
  request.entity = "customer";
  request.fields = {"id"};
  request.where = where;
  const auto plan = Planner(shop().publication, shop().clerk, cursors).query(request);
  if (!plan) return {};
  const SqlStatement sql = SqliteWriter().statementFor(*plan);
  require(sql.text.find("password") == std::string::npos, "the SQL names no hidden field");
  Ids ids = idsOf(shop().database, sql, 0);
  require(ids == idsOf(shop().twin, sql, 0), "what is hidden does not change the answer");
  return ids;
}

}  // namespace

void fuzz(std::string_view input) {
  const auto where = parseJson(input);
  if (!where) return;
  auto matching = customersWhere(*where);
  if (!matching) return;
  // The negation adds a level, which may exceed the limit on depth.
  auto others = customersWhere({{"$nor", Json::array({*where})}});
  if (!others) return;
  matching->merge(*others);
  require(others->empty(), "no row meets both a filter and its negation");
  require(*matching == Ids{1, 3, 4}, "together they give exactly the caller's rows");
}

}  // namespace postern
