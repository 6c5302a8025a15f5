#include "support/sample_app.h"

namespace postern {
namespace {

TEST(Publication, LeavesAHiddenFieldOutOfTheRolesCatalog) {
  SampleApp app("CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT, secret TEXT)");
  const PublicationPtr live = app.publish(R"("entities": {"notes": {
      "operations": ["read"], "fields": {"*": "show", "secret": "hide"}}})");

  const Entity* notes = live->viewFor(assistantOf(*live, "u1")).catalog.find("notes");

  ASSERT_NE(notes, nullptr);
  EXPECT_NE(notes->field("body"), nullptr);
  EXPECT_EQ(notes->field("secret"), nullptr);
}

}  // namespace
}  // namespace postern
