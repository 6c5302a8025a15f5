#include "state/migrations.h"

#include <boost/algorithm/string/replace.hpp>

#include "base/assets.h"
#include "base/text.h"
#include "state/store.h"

namespace postern {
namespace {

// Returns the script on one line, without comments, with single spaces between its words.
std::string flattened(std::string_view script) {
  Strings words;
  for (const std::string& line : split(script, '\n')) {
    for (std::string& word : split(line.substr(0, line.find("--")), ' '))
      words.push_back(std::move(word));
  }
  return join(words, " ");
}

// Translates an SQLite trigger. `definition` is the text between "CREATE TRIGGER " and " END;".
std::string postgresTrigger(std::string_view definition) {
  constexpr std::string_view kBegin = " BEGIN ";
  constexpr std::string_view kWhen = " WHEN ";
  const std::string_view head = definition.substr(0, definition.find(kBegin));
  const size_t when = std::min(head.find(kWhen), head.size());
  return fmt::format(
      "CREATE FUNCTION {0}() RETURNS trigger LANGUAGE plpgsql SET search_path = {1} AS $body$ "
      "BEGIN {2} RETURN coalesce(NEW, OLD); END $body$; "
      "CREATE TRIGGER {3} FOR EACH ROW WHEN ({4}) EXECUTE FUNCTION {0}();",
      head.substr(0, head.find(' ')), kStateSchema, definition.substr(head.size() + kBegin.size()),
      head.substr(0, when), when == head.size() ? "true" : head.substr(when + kWhen.size()));
}

}  // namespace

std::string sqliteMigration(int64_t from) {
  std::string script;
  for (int64_t format = from + 1; format <= kStateFormat; ++format) {
    for (const auto& [name, sql] : assets()) {
      if (name.starts_with(fmt::format("state/sql/v{}_", format))) script.append(sql).append("\n");
    }
  }
  return script;
}

std::string postgresMigration(int64_t from) {
  constexpr std::string_view kStart = "CREATE TRIGGER ";
  constexpr std::string_view kEnd = " END;";
  std::string script = flattened(sqliteMigration(from));
  boost::replace_all(script, ") STRICT;", ");");
  boost::replace_all(script, " INTEGER", " BIGINT");
  for (size_t start = script.find(kStart); start != std::string::npos;) {
    const size_t length = script.find(kEnd, start) - start;
    const std::string trigger =
        postgresTrigger(script.substr(start + kStart.size(), length - kStart.size()));
    script.replace(start, length + kEnd.size(), trigger);
    start = script.find(kStart, start + trigger.size());
  }
  return script;
}

std::string revokeDefaultGrantsScript(std::string_view condition) {
  return fmt::format(R"(DECLARE given record; BEGIN
  FOR given IN SELECT DISTINCT c.oid::regclass AS name,
      CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS grantee
    FROM pg_catalog.pg_class c, aclexplode(c.relacl) a WHERE a.grantee <> c.relowner AND {}
  LOOP EXECUTE format('REVOKE ALL ON %s FROM %s', given.name, given.grantee); END LOOP;
END;)",
                     condition);
}

Status checkStateFormat(int64_t format, std::string_view place) {
  if (format <= kStateFormat) return {};
  return fail(Code::Unavailable,
              "{} has format {}, and this Postern reads up to {}. Use a newer Postern.", place,
              format, kStateFormat);
}

}  // namespace postern
