#include "sources/airtable/airtable_driver.h"
#include "support/sample_app.h"

namespace postern {
namespace {

// Each job links one member of staff. Every field of Jobs after Who is made from linked staff.
constexpr std::string_view kStaffBase = R"({"tables": [
  {"id": "tblS", "name": "Staff", "primaryFieldId": "name", "fields": [
    {"id": "name", "name": "Name", "type": "singleLineText"},
    {"id": "pay", "name": "Grade", "type": "number"}]},
  {"id": "tblJ", "name": "Jobs", "primaryFieldId": "title", "fields": [
    {"id": "title", "name": "Title", "type": "singleLineText"},
    {"id": "shout", "name": "Shout", "type": "formula", "options": {"referencedFieldIds": ["title"]}},
    {"id": "who", "name": "Who", "type": "multipleRecordLinks",
     "options": {"linkedTableId": "tblS", "prefersSingleRecordLink": true}},
    {"id": "look", "name": "Lookup", "type": "multipleLookupValues",
     "options": {"recordLinkFieldId": "who", "fieldIdInLinkedTable": "pay"}},
    {"id": "roll", "name": "Rollup", "type": "rollup",
     "options": {"recordLinkFieldId": "who", "fieldIdInLinkedTable": "pay"}},
    {"id": "count", "name": "Count", "type": "count", "options": {"recordLinkFieldId": "who"}},
    {"id": "twice", "name": "Twice", "type": "formula", "options": {"referencedFieldIds": ["roll"]}},
    {"id": "label", "name": "Label", "type": "formula", "options": {"referencedFieldIds": ["who"]}}]}]})";

// Returns the fields of Jobs that a role is shown, given more members for each entity's config.
std::string fieldsOfJobs(std::string_view staff, std::string_view jobs = "",
                         const std::string& role = "",
                         std::string_view staff_operations = R"("read")") {
  const TempFolder folder;
  must(writeFile(folder.path() / kConfigName,
                 fmt::format(R"({{"source": "airtable:appAAAAAAAAAAAAAA", "entities": {{
                   "Staff": {{"operations": [{}]{}}},
                   "Jobs": {{"operations": ["read"], "rows": {{"read": true}}{}}}}}}})",
                             staff_operations, staff, jobs)));
  const Draft draft = must(compileForBase(must(readConfig(folder.path())),
                                          must(parseBaseSchema(must(parseJson(kStaffBase))))));
  Strings names;
  for (const auto& field : draft.surface.exposures.at("Jobs").policyFor(role).fields)
    names.push_back(field.first);
  return join(names, " ");
}

constexpr std::string_view kOwnRowOnly = R"(, "rows": {"read": {"Name": "{{user.id}}"}})";
constexpr const char* kEveryField = "Count Label Lookup Rollup Shout Title Twice Who id";

TEST(AirtableLinks, ShowComputedFieldsWhileEveryLinkedRecordCanBeRead) {
  EXPECT_EQ(fieldsOfJobs(R"(, "rows": {"read": true})"), kEveryField);
}

TEST(AirtableLinks, HideWhatIsComputedFromRecordsThatARuleMayDeny) {
  EXPECT_EQ(fieldsOfJobs(kOwnRowOnly), "Shout Title Who id");
}

TEST(AirtableLinks, ShowAComputedFieldThatTheConfigNames) {
  EXPECT_EQ(fieldsOfJobs(kOwnRowOnly, R"(, "fields": {"*": "show", "Count": "show"})"),
            "Count Shout Title Who id");
}

TEST(AirtableLinks, HideWhatIsComputedFromATableThatOnlyOtherRolesRead) {
  const auto staff = [](std::string_view rule) {
    return fmt::format(R"(, "roles": {{"hr": {{"operations": ["read"]{}}}}})", rule);
  };

  EXPECT_EQ(fieldsOfJobs(staff(kOwnRowOnly), "", "", ""), "Shout Title Who id");
  EXPECT_EQ(fieldsOfJobs(staff(""), "", "", ""), "Shout Title Who id");
  EXPECT_EQ(fieldsOfJobs(staff(""), "", "hr", ""), kEveryField);
  EXPECT_EQ(fieldsOfJobs(staff(""), R"(, "fields": {"*": "show", "Count": "show"})", "", ""),
            "Count Shout Title Who id");
}

TEST(AirtableLinks, ShowComputedFieldsToARoleThatReadsEveryLinkedRecord) {
  const std::string staff =
      std::string(kOwnRowOnly) + R"(, "roles": {"boss": {"rows": {"read": true}}})";

  EXPECT_EQ(fieldsOfJobs(staff, "", "boss"), kEveryField);
  EXPECT_EQ(fieldsOfJobs(staff, "", "user"), "Shout Title Who id");
}

}  // namespace
}  // namespace postern
