#include "operations/accounts/user_lookup.h"
#include "operations/incidents/incidents.h"

namespace postern {

Result<Alert> answerAlert(Deployment& deployment, const Actor& actor, const std::string& id,
                          AlertAnswer answer) {
  return deployment.write([&](Transaction& writing) -> Result<Alert> {
    ASSIGN_OR_RETURN(const auto alerts, listAlerts(writing));
    const auto alert = std::ranges::find(alerts, id, &Alert::id);
    if (alert == alerts.end() || !actor.reach.covers(alert->tenant)) {
      if (!actor.isAtTerminal()) return fail(Code::NotFound, "There is no such alert.");
      return fail(Code::NotFound, "There is no alert {}. `postern alerts list` shows their ids.",
                  inQuotes(id));
    }
    // The alert of an API key, or of someone who was removed, has no person to manage.
    ASSIGN_OR_RETURN(const Settings settings, liveSettings(writing));
    const Result<ListedUser> person = personInReach(
        writing, settings, actor, accountOfCaller({.user = User(), .subject = alert->subject}));
    if (person) RETURN_IF_ERROR(checkManages(settings, actor, *person));
    if (!person && person.error().code != Code::NotFound) return fail(person.error());
    const bool accepts = answer == AlertAnswer::Accept;
    RETURN_IF_ERROR((accepts ? acceptAlert : resumeSubject)(writing, *alert, actor.now()));
    RETURN_IF_ERROR(actor.audit(writing, {.event = accepts ? "alert-accept" : "alert-resume",
                                          .tenant = alert->tenant,
                                          .user = alert->user,
                                          .client = alert->client,
                                          .change = alert->id}));
    return *alert;
  });
}

Result<Alert> alertNamed(Transaction& reading, const std::string& name, const std::string& tenant) {
  ASSIGN_OR_RETURN(const auto alerts, listAlerts(reading));
  const Result<Caller> person = callerNamed(reading, name, tenant);
  for (const Alert& alert : alerts) {
    const bool is_theirs =
        alert.user.empty() ? alert.client == name : person && person->subject == alert.subject;
    if (alert.id == name || (alert.paused && is_theirs)) return alert;
  }
  if (!person && person.error().code != Code::NotFound) return fail(person.error());
  return fail(Code::NotFound,
              "{} is neither an alert nor someone who is paused. `postern alerts list` shows them.",
              inQuotes(name));
}

}  // namespace postern
