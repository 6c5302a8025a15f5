// The page "What an assistant sees". It uses the same view and rules as the assistant's own calls.
#include "base/crypto.h"
#include "identity/accounts/accounts.h"
#include "identity/federation/outside_people.h"
#include "operations/accounts/user_lookup.h"
#include "query/filter/filter.h"
#include "query/filter/rule.h"
#include "query/plan/planner.h"
#include "web/admin/admin_request.h"

namespace postern {
namespace {

constexpr std::chrono::seconds kLongestCounting{15};

// Returns the caller that the person's assistant would be. It refuses if their tenant is off.
Result<Caller> assistantOf(const AdminRequest& admin, Transaction& reading,
                           const ListedUser& person) {
  ASSIGN_OR_RETURN(const Tenant tenant, findTenant(reading, person.user.tenant));
  if (!tenant.enabled)
    return fail(Code::NotAllowed, "Tenant {} is turned off, so it sees nothing.", tenant.id);
  ASSIGN_OR_RETURN(Caller caller,
                   person.isOutsider()
                       ? outsideCaller(reading, {person.account, person.user, person.claims})
                       : callerOf(reading, person.user));
  caller.auth = "page";
  caller.scope = admin.page.site.allScopes();
  return caller;
}

Result<int64_t> countRowsOf(const AdminRequest& admin, const Caller& caller,
                            const std::string& entity) {
  const CursorCodec cursors(randomBytes(32));
  AggregateRequest request;
  request.entity = entity;
  request.measures.push_back({"count", "", "count"});
  ASSIGN_OR_RETURN(const Plan plan,
                   Planner(admin.page.publication, caller, cursors).aggregate(request));
  Listing answer;
  const RowReader reader = [&](Rows& rows) -> Status {
    ASSIGN_OR_RETURN(answer, readListing(plan, rows, cursors));
    return {};
  };
  RETURN_IF_ERROR(blockOn(admin.page.services.changes.source.read(plan, reader)));
  return Json::parse(answer.page.json).at("rows").at(0).at("count").get<int64_t>();
}

std::string valueInWords(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return "“" + *text + "”";
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{}", *real);
  return "a given value";
}

std::string comparisonInWords(const Filter& test) {
  static const std::map<Filter::Op, std::string_view> verbs{
      {Filter::Op::In, "is"},
      {Filter::Op::Greater, "is over"},
      {Filter::Op::GreaterOrEqual, "is at least"},
      {Filter::Op::Less, "is under"},
      {Filter::Op::LessOrEqual, "is at most"},
      {Filter::Op::Contains, "contains"},
      {Filter::Op::Exists, "is set"},
      {Filter::Op::Size, "is a list"}};
  Strings values;
  for (const Value& value : test.values) values.push_back(valueInWords(value));
  std::string words = fmt::format(
      "{} {}", test.field == &Filter::jsonValue() ? "it" : test.field->name, verbs.at(test.op));
  if (values.empty()) return words;
  if (test.op == Filter::Op::Size) words += " of";
  if (values.size() > 1) words += " one of";
  return words + " " + join(values, ", ");
}

// Puts a rule that bindRule has bound into words, such as `rep is 3 and total is over 10`.
std::string ruleInWords(const Filter& rule) {
  using Kind = Filter::Kind;
  if (rule.isConstant(true)) return "anything holds";
  if (rule.isConstant(false)) return "nothing holds";
  if (rule.kind == Kind::Compare && rule.op == Filter::Op::Unreadable)
    return rule.field->name + " cannot be read";
  if (rule.kind == Kind::Compare) return comparisonInWords(rule);
  if (rule.kind == Kind::Not) return "not (" + ruleInWords(rule.children.at(0)) + ")";
  if (rule.kind == Kind::Related || rule.kind == Kind::Within) {
    Strings place = rule.path;
    if (rule.kind == Kind::Related) place = {rule.relation->name};
    if (rule.kind == Kind::Within && rule.field != nullptr)
      place.insert(place.begin(), rule.field->name);
    return fmt::format("in {} ({})", place.empty() ? "it" : join(place, "."),
                       ruleInWords(rule.children.at(0)));
  }
  Strings parts;
  for (const Filter& part : rule.children)
    parts.push_back(part.children.size() > 1 ? "(" + ruleInWords(part) + ")" : ruleInWords(part));
  return join(parts, rule.kind == Kind::Any ? " or " : " and ");
}

Json entityAccess(const AdminRequest& admin, const Caller& caller, const Entity& entity) {
  const Publication& publication = *admin.page.publication;
  const RoleView& view = publication.viewFor(caller);
  const Exposure& exposure = publication.surface().exposures.at(entity.name);
  const Filter rule = bindRule(view.rules.at(entity.name), caller);
  Json values{{"entity", entity.name},
              {"class", exposure.data_class},
              {"no_rows", rule.isConstant(false)},
              {"under_rls", entity.meetsRls()},
              {"rule", rule.isConstant(true) || rule.isConstant(false) ? "" : ruleInWords(rule)},
              {"counted", member(member(admin.outcome, "counts"), entity.name)}};
  for (const Field& field : entity.fields) {
    values["fields"].push_back({{"field", field.name},
                                {"limit", field.ruled    ? "in some rows"
                                          : field.masked ? "masked"
                                                         : ""}});
  }
  if (!contains(view.writable, entity.name)) return values;
  for (const std::string& operation : exposure.policyFor(caller.user.value().role).operations) {
    if (operation != "read")
      values["writes"].push_back({{"verb", operation}, {"direct", exposure.isDirect(operation)}});
  }
  return values;
}

}  // namespace

Result<Json> accessPreviewView(const AdminRequest& admin) {
  ListedUser person;
  ASSIGN_OR_RETURN(const Caller caller,
                   admin.deployment.read([&](Transaction& reading) -> Result<Caller> {
                     ASSIGN_OR_RETURN(person, admin.shownPerson(reading));
                     return assistantOf(admin, reading, person);
                   }));
  const PageServices& services = admin.page.services;
  const Status on = services.admission.checkAssistant(caller);
  Json values{{"account", person.account},
              {"name", person.user.name},
              {"role", person.user.role},
              {"tenant", person.user.tenant},
              {"stopped", on ? "" : on.error().message},
              {"can_count", checkManages(admin.settings(), admin.actor, person).has_value()}};
  for (const auto& [name, entity] : admin.page.publication->viewFor(caller).catalog.entities)
    values["entities"].push_back(entityAccess(admin, caller, entity));
  const auto toolbox = services.tools.toolsFor(admin.page.publication, caller);
  for (const Tool& tool : toolbox->tools()) {
    values["tools"].push_back(
        {{"tool", tool.name},
         {"label", tool.title},
         {"off", on && !services.admission.checkAssistant(caller, tool.name)}});
  }
  values["tool_count"] = counted(std::ssize(toolbox->tools()), "tool");
  return values;
}

// Only counts leave the source, because being an admin gives no right to read anyone's records.
Result<Json> countRowsAction(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(
      const Caller caller, admin.deployment.write([&](Transaction& writing) -> Result<Caller> {
        ASSIGN_OR_RETURN(
            const ListedUser person,
            personInReach(writing, admin.settings(), admin.actor, admin.queryValue("account")));
        RETURN_IF_ERROR(checkManages(admin.settings(), admin.actor, person));
        RETURN_IF_ERROR(admin.actor.audit(
            writing,
            {.event = "admin-count", .tenant = person.user.tenant, .user = person.user.id}));
        return assistantOf(admin, writing, person);
      }));
  const Deadline end = std::chrono::steady_clock::now() + kLongestCounting;
  Json outcome = saying("Counted with their rules, as of now.");
  for (const std::string& entity : admin.page.publication->viewFor(caller).catalog.names()) {
    Result<int64_t> rows = fail(Code::Timeout, "There was no time left.");
    if (std::chrono::steady_clock::now() < end) rows = countRowsOf(admin, caller, entity);
    outcome["counts"][entity] =
        rows ? counted(*rows, "row") : fmt::format("Not counted: {}", rows.error().label());
  }
  return outcome;
}

}  // namespace postern
