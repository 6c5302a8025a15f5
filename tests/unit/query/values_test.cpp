#include "query/catalog/decimal.h"
#include "query/catalog/sensitivity.h"
#include "support/sample_reads.h"

namespace postern {
namespace {

std::string cellJson(const Cell& cell, Type type, int scale = Field::kNoScale) {
  std::string json;
  appendCellJson(json, cell, {"f", type, scale});
  return json;
}

TEST(CellJson, QuotesAnIntegerBeyondTwoToThe53) {
  EXPECT_EQ(cellJson(int64_t{9'007'199'254'740'992}, Type::Integer), "9007199254740992");
  EXPECT_EQ(cellJson(int64_t{-9'007'199'254'740'993}, Type::Integer), R"("-9007199254740993")");
}

TEST(CellJson, TellsJsonsNullFromNoValue) {
  EXPECT_EQ(cellJson(std::string_view("null"), Type::Document), R"({"$json":null})");
  EXPECT_EQ(cellJson(Null{}, Type::Document), "null");
}

TEST(CellJson, GivesTheBytesOfMalformedText) {
  EXPECT_EQ(cellJson(std::string_view("a\xff"), Type::Text),
            "{\"base64\":\"Yf8=\",\"text\":\"a\uFFFD\"}");
}

TEST(CellJson, RoundsADecimalsHalfAwayFromZero) {
  EXPECT_EQ(cellJson(1.005, Type::Decimal, 2), R"("1.01")");
  EXPECT_EQ(cellJson(-9.995, Type::Decimal, 2), R"("-10.00")");
  EXPECT_EQ(cellJson(-0.001, Type::Decimal, 2), R"("0.00")");
}

TEST(DecimalSum, NeitherRoundsNorOverflows) {
  DecimalSum sum;
  for (const char* digits : {"9223372036854775807", "0.1", "0.25", "1"}) sum.add(digits);
  EXPECT_EQ(sum.total(2), "9223372036854775808.35");
}

TEST(ValueFromJson, TakesOnlyAnEnumerationsChoices) {
  EXPECT_EQ(refusal(valueFromJson(
                "Open", {.name = "state", .type = Type::Text, .choices = {"open", "done"}})),
            "INVALID_ARGUMENT: state takes one of: open, done.");
}

TEST(ValueFromJson, ReadsAUuidInEitherCase) {
  EXPECT_EQ(std::get<std::string>(
                must(valueFromJson("0000000A-0000-0000-0000-00000000000B", {"id", Type::Uuid}))),
            "0000000a-0000-0000-0000-00000000000b");
}

TEST(Sensitivity, SeesACredentialInAnyStyleOfName) {
  for (const char* name : {"PasswordHash", "api_key", "resetToken", "SSN"})
    EXPECT_TRUE(looksLikeCredential({name, Type::Text})) << name;
  for (const char* name : {"passenger", "spinner", "tokens_used"})
    EXPECT_FALSE(looksLikeCredential({name, Type::Text})) << name;
}

TEST(Sensitivity, SeesNoSecretInAFlagATimeOrAReference) {
  EXPECT_FALSE(looksLikeCredential({"has_password", Type::Boolean}));
  EXPECT_FALSE(looksLikeCredential({"password_changed_at", Type::DateTime}));
  EXPECT_FALSE(looksLikeContact({"address_id", Type::Integer}));
}

TEST(SchemaDrift, NamesWhatASourceLacksOrHasChangedAndIgnoresAdditions) {
  Catalog published;
  published.entities["a"].fields = {{"x", Type::Text}, {"y", Type::Text}};
  published.entities["b"];
  Catalog actual;
  actual.entities["a"].fields = {{"x", Type::Integer}, {"y", Type::Text}, {"z", Type::Text}};
  EXPECT_EQ(driftFrom(published, actual), (Strings{"a.x", "b"}));
}

}  // namespace
}  // namespace postern
