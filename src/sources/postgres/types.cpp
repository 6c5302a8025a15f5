#include "sources/postgres/types.h"

#include <array>

namespace postern {
namespace {

// Each parameter type is one whose comparison with the column is leakproof. Otherwise no index
// would be used under row-level security.
constexpr auto kPgTypes = std::to_array<PgType>({
    {"int2", Type::Integer, "{}", "int8", true},
    {"int4", Type::Integer, "{}", "int8", true},
    {"int8", Type::Integer, "{}", "int8", true},
    {"float4", Type::Real, "{}", "float4", true},
    {"float8", Type::Real, "{}", "float8", true},
    {"numeric", Type::Decimal, "{}", "numeric", true},
    {"money", Type::Decimal, "{}::numeric", "numeric", true},
    {"text", Type::Text, "{}", "text", true},
    {"varchar", Type::Text, "{}", "text", true},
    {"bpchar", Type::Text, "{}", "bpchar", true},
    {"citext", Type::Text, "{}", "text", false},
    {"bool", Type::Boolean, "{}", "bool", false},
    {"date", Type::Date, "{}", "date", true},
    {"timestamp", Type::DateTime, "{}", "timestamp", true},
    {"timestamptz", Type::DateTime, "{}", "timestamptz", true},
    {"time", Type::Text, "{}", "time", true},
    {"timetz", Type::Text, "{}", "timetz", true},
    {"interval", Type::Text, "{}", "interval", true},
    {"inet", Type::Text, "{}", "inet", true},
    {"cidr", Type::Text, "{}", "inet", false},
    {"macaddr", Type::Text, "{}", "macaddr", false},
    {"bytea", Type::Blob, "{}", "bytea", false},
    {"uuid", Type::Uuid, "{}", "uuid", false},
    {"json", Type::Document, "{}::jsonb", "", false},
    {"jsonb", Type::Document, "{}", "", false},
    {"int4range", Type::Text, "{}", "int4range", false},
    {"int8range", Type::Text, "{}", "int8range", false},
    {"numrange", Type::Text, "{}", "numrange", false},
    {"daterange", Type::Text, "{}", "daterange", false},
    {"tsrange", Type::Text, "{}", "tsrange", false},
    {"tstzrange", Type::Text, "{}", "tstzrange", false},
    {"int4multirange", Type::Text, "{}", "int4multirange", false},
    {"int8multirange", Type::Text, "{}", "int8multirange", false},
    {"nummultirange", Type::Text, "{}", "nummultirange", false},
    {"datemultirange", Type::Text, "{}", "datemultirange", false},
    {"tsmultirange", Type::Text, "{}", "tsmultirange", false},
    {"tstzmultirange", Type::Text, "{}", "tstzmultirange", false},
    {kRangeType, Type::Text, "{}", "", false},
    {kMultirangeType, Type::Text, "{}", "", false},
    {kEnumType, Type::Text, "{}", "", true},
    {kOtherType, Type::Text, "{}::text", "text", true},
});

}  // namespace

const PgType& pgType(std::string_view name) {
  return *std::find_if(kPgTypes.begin(), kPgTypes.end() - 1,
                       [&](const PgType& type) { return type.name == name; });
}

const PgType& pgTypeOf(const Field& field) {
  return pgType(std::string_view(field.native).substr(0, field.native.find('[')));
}

}  // namespace postern
