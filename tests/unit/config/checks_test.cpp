#include "config/checks/checks.h"

#include "support/sample_reads.h"

namespace postern {
namespace {

// Returns the mistakes of these entities, beside orders, which are closed and belong to their
// owner.
std::string besideOrders(std::string_view entities, std::string_view more = "") {
  static SampleReads reads(R"(
    CREATE TABLE orders (id INTEGER PRIMARY KEY, owner TEXT, org TEXT, total INTEGER);
    CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders);
    CREATE TABLE marks (id INTEGER PRIMARY KEY, line_id INTEGER REFERENCES lines);
    CREATE TABLE notes (id INTEGER PRIMARY KEY, about INTEGER);
    CREATE VIEW totals AS SELECT id, total FROM orders;)",
                           "{entities: {orders: {rows: {read: {owner: '{{user.id}}'}}}}}");
  return reads.mistakes(fmt::format("{{entities: {{{}}}, {}}}", entities, more));
}

// A view v, which is open, over people, whose e-mail address is masked and whose hash is hidden.
SampleReads viewOfPeople(const std::string& select) {
  return SampleReads(
      "CREATE TABLE people (id INTEGER PRIMARY KEY, nick TEXT, email TEXT, password_hash TEXT);"
      "CREATE VIEW v AS " +
          select,
      R"({entities: {v: {operations: ['read']},
                     people: {fields: {'*': 'show', email: 'mask', password_hash: 'hide'}}}})");
}

std::string wideRolesUnder(std::string_view keys) {
  SampleReads reads("CREATE TABLE notes (id INTEGER PRIMARY KEY, account INTEGER, owner TEXT)",
                    fmt::format("{{entities: {{notes: {{operations: ['read'], {}}}}}}}", keys));
  Strings found;
  for (const WideRole& wide : findWideRoles(reads.live()->surface()))
    found.push_back(wide.role + " " + wide.path);
  return join(found, ", ");
}

TEST(Omission, IsAnEntityWithoutARuleThatPointsToOneWithARule) {
  EXPECT_EQ(besideOrders("lines: {operations: ['read']}"),
            "lines has no read rule, and it points to orders, whose rows are not all readable. To "
            R"(show only what belongs to readable rows, add "rows": {"read": {"$via": "orders"}}. )"
            R"(To show every row, add "rows": {"read": true}.)");
}

TEST(Omission, IsFoundByWayOfAnotherEntityOpenOrClosed) {
  for (const char* lines : {"", "lines: {operations: ['read']}"}) {
    EXPECT_THAT(besideOrders(std::string("marks: {operations: ['read']}, ") + lines),
                HasSubstr("marks has no read rule, and it points to orders by way of lines"));
  }
}

TEST(Omission, IsAViewOverAnEntityWithARule) {
  EXPECT_THAT(
      besideOrders("totals: {operations: ['read']}"),
      testing::ContainsRegex("^totals has no read rule, and it is a view over orders.*via.*true"));
}

TEST(Omission, IsFoundInWhatOnlyADefaultOpens) {
  EXPECT_THAT(besideOrders("", "default_operations: ['read']"),
              HasSubstr("lines has no read rule"));
}

TEST(Omission, EndsAtAnEntityWhoseRuleIsTrue) {
  EXPECT_EQ(besideOrders(R"(lines: {operations: ['read'], rows: {read: true}},
      marks: {operations: ['read']}, totals: {operations: ['read'], rows: {read: true}})"),
            "ok");
}

TEST(Omission, IsJudgedForEachRole) {
  EXPECT_THAT(besideOrders(R"(lines: {operations: ['read']},
      orders: {operations: ['read'], rows: null, roles: {clerk: {rows: {read: {id: 1}}}}})"),
              HasSubstr("lines has no read rule for"));
  EXPECT_EQ(besideOrders(R"(orders: {operations: ['read'], roles: {boss: {rows: {read: true}}}},
      lines: {operations: [], roles: {boss: {operations: ['read']}}})"),
            "ok");
}

TEST(Omission, HoldsARoleThatCannotReadTheParentToAnotherRolesRule) {
  EXPECT_THAT(besideOrders(R"(
      orders: {rows: null, roles: {clerk: {operations: ['read'], rows: {read: {id: 1}}}}},
      lines: {operations: ['read'], roles: {clerk: {rows: {read: {$via: 'orders'}}}}})"),
              StartsWith("lines has no read rule for everyone without a role of their own"));
}

TEST(Omission, CountsATenantRuleAsARule) {
  EXPECT_THAT(besideOrders(R"(lines: {operations: ['read']},
      orders: {operations: ['read'], rows: null, tenant: {org: '{{user.tenant}}'}})"),
              StartsWith("lines has no read rule"));
}

TEST(Omission, FollowsARelationThatTheConfigDeclaresOnEitherSide) {
  EXPECT_THAT(
      besideOrders(
          "notes: {operations: ['read'], relations: {of: {entity: 'orders', on: {about: 'id'}}}}"),
      HasSubstr(R"(add "rows": {"read": {"$via": "of"}})"));
  EXPECT_THAT(besideOrders("notes: {operations: ['read']}, "
                           "orders: {relations: {notes: {entity: 'notes', on: {id: 'about'}}}}"),
              StartsWith("notes has no read rule"));
}

TEST(Omission, CannotBeFilledByARelationThatTestsNothing) {
  const auto rule = [](std::string_view test) {
    return besideOrders(
        fmt::format("lines: {{operations: ['read'], rows: {{read: {{orders: {}}}}}}}", test));
  };
  for (const char* test : {"true", "{}"}) {
    EXPECT_EQ(rule(test),
              "This admits every row that has any orders, whoever may read that. To follow "
              R"(its rule, write {"$via": "orders"}; or, if you mean it, write )"
              R"({"orders": {"$exists": true}}.)");
  }
  EXPECT_EQ(rule("{$exists: true}"), "ok");
}

TEST(ViewField, IsMaskedOrHiddenAsTheColumnThatItCopies) {
  EXPECT_EQ(
      viewOfPeople("SELECT nick, email AS login, password_hash AS code FROM people").fields("v"),
      "nick login*");
}

TEST(ViewField, IsHiddenWithAWarningIfItIsComputedFromAMaskedColumn) {
  SampleReads reads =
      viewOfPeople("SELECT upper(nick) AS shout, lower(email) AS login FROM people");
  EXPECT_EQ(reads.fields("v"), "shout");
  EXPECT_THAT(
      must(reads.compile()).warnings,
      testing::Contains("v.login is hidden, since it may be made from people.email, which is "
                        R"(not shown. To decide otherwise, name it in "fields".)"));
}

TEST(ViewField, IsShownIfTheViewNamesItButNotForAStarOrANote) {
  SampleReads reads = viewOfPeople("SELECT id, password_hash AS a, password_hash AS b FROM people");
  reads.publish("{entities: {v: {fields: {'*': 'show', a: 'show', b: {description: 'B.'}}}}}");
  EXPECT_EQ(reads.fields("v"), "id a");
}

TEST(ViewField, FollowsEachRole) {
  SampleReads reads = viewOfPeople("SELECT id, nick FROM people");
  reads.publish("{entities: {people: {roles: {intern: {fields: {id: 'show'}}}}}}");
  EXPECT_EQ(reads.fields("v"), "id nick");
  EXPECT_EQ(reads.as("ivo", "intern").fields("v"), "id");
}

TEST(ViewField, IsHiddenIfItsColumnIsShownOnlyInSomeRows) {
  SampleReads reads = viewOfPeople("SELECT id, nick FROM people");
  EXPECT_EQ(reads.publish("{entities: {people: {fields: {nick: {read: {id: 1}}}}}}").fields("v"),
            "id");
}

TEST(View, IsOpenedByNoDefaultIfItsTableHoldsAnythingBack) {
  SampleReads reads = viewOfPeople("SELECT id FROM people WHERE password_hash IS NULL");
  EXPECT_EQ(reads.publish("{default_operations: ['read'], entities: {v: null}}").fields("v"),
            "closed");
}

TEST(WideRole, IsOneThatDropsTheAccountsTest) {
  EXPECT_EQ(wideRolesUnder(
                "rows: {read: {$or: [{account: '{{user.data.a}}'}, {$user: {role: 'admin'}}]}}"),
            "admin data.a");
  EXPECT_EQ(wideRolesUnder(
                "rows: {read: {account: '{{user.data.a}}'}}, roles: {admin: {rows: {read: true}}}"),
            "admin data.a");
}

TEST(WideRole, IsNotOneThatOnlySeesPastARowsAuthor) {
  EXPECT_EQ(wideRolesUnder(R"(rows: {read: {account: '{{user.data.a}}',
                                            $or: [{$user: {role: 'admin'}}, {owner: '{{user.id}}'}]}})"),
            "");
  EXPECT_EQ(wideRolesUnder(R"(rows: {read: {account: '{{user.data.a}}', owner: '{{user.id}}'}},
                              roles: {admin: {rows: {read: {account: '{{user.data.a}}'}}}})"),
            "");
}

}  // namespace
}  // namespace postern
