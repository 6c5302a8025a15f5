#include <csignal>
#include <cstdio>
#include <functional>
#include <map>

#include <CLI/CLI.hpp>

#include "base/assets.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/grammar_reader.h"
#include "operations/init/init.h"

namespace postern {
namespace {

constexpr int kRefused = 1;
constexpr int kWrongCall = 2;

// Runs either kind of function that commands.h declares.
struct Command : std::function<Status(const Options&)> {
  using function::function;
  Command(Status (*act)(const Options&, Deployment&, const Actor&))
      : function([act](const Options& options) -> Status {
          ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
          Deployment deployment = deploymentOf(options);
          return act(options, deployment, actor);
        }) {}
};

// Defines every command and option, parses a command line into Options, and runs its command.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "postern " POSTERN_VERSION);
    app_.add_option("-C", options_.folder, "The deployment's folder (default: this one)")
        ->type_name("DIR");
    app_.require_subcommand(0, 1);
    app_.fallthrough();
    app_.footer("New here? Try \"postern -C demo demo shop\".");
    defineSurfaceCommands();
    definePublishingCommands();
    defineChangeCommands();
    defineServingCommands();
    defineMirrorCommands();
    defineProposalCommands();
    defineTenantCommands();
    defineAlertCommands();
    defineUserCommands();
    defineServiceCommands();
    defineLoadingCommands();
    defineIncidentCommands();
    defineAdminCommands();
    defineAuditCommands();
    defineSetupCommands();
    defineStateCommands();
  }

  int run(int count, char** words) {
    // The completion scripts call this. The line is unfinished, so it is not parsed.
    if (count > 1 && std::string_view(words[1]) == "__complete") {
      const Strings lines = completions(grammar(), {words + 2, words + count});
      return lines.empty() || printResult(join(lines, "\n")) ? 0 : kRefused;
    }
    try {
      app_.parse(count, words);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kWrongCall;
    }
    const CLI::App* chosen = &app_;
    while (!chosen->get_subcommands().empty()) chosen = chosen->get_subcommands().front();
    if (!commands_.contains(chosen)) {
      std::fputs(app_.help().c_str(), stderr);
      return kWrongCall;
    }
    const Status outcome = commands_.at(chosen)(options_);
    if (outcome) return 0;
    const Error& error = outcome.error();
    fmt::print(stderr, "{}{}\n", printableLines(error.message),
               error.detail.empty() ? "" : " (" + printable(error.detail) + ")");
    return error.code == Code::BadRequest ? kWrongCall : kRefused;
  }

 private:
  CLI::App* define(CLI::App& parent, const char* name, const char* help, const Command& command) {
    CLI::App* app = parent.add_subcommand(name, help);
    commands_.emplace(app, command);
    return app;
  }

  // Defines a command with one required argument, which is stored in `Options::name`.
  CLI::App* define(CLI::App& parent, const char* name, const char* subject, const char* help,
                   const Command& command) {
    CLI::App* app = define(parent, name, help, command);
    app->add_option(subject, options_.name)->required();
    return app;
  }

  void defineListing(CLI::App& parent, const Command& command) {
    takeJson(define(parent, "list", "List them", command));
  }
  void takeJson(CLI::App* app) { app->add_flag("--json", options_.json, "One JSON object a line"); }

  CLI::App* takeTenant(CLI::App* app, const char* help = "The tenant (default: default)") {
    app->add_option("--tenant", options_.tenant, help)->type_name("ID");
    return app;
  }

  void defineSurfaceCommands() {
    CLI::App* init = define(app_, "init", "Write a commented postern.jsonc", initCommand);
    auto* source =
        init->add_option("--source", options_.source,
                         "The data: sqlite:PATH, postgres://..., airtable:BASE_ID or base44:FOLDER")
            ->type_name("URL");
    init->add_option("--expose", options_.expose, "Start with every entity open for reading")
        ->check(CLI::IsMember({"read"}))
        ->needs(source);
    init->add_option("--role", options_.role, "The PostgreSQL role that reads run as")
        ->needs(source);
    init->add_option("--records", options_.records,
                     "With base44:FOLDER, the database that holds the records")
        ->type_name("URL")
        ->needs(source);
    auto* built_in =
        init->add_option("--app", options_.name, "Start from a built-in app")->type_name(kAppValue);
    init->add_flag("--sample", options_.sample, "With the app's sample data")->needs(built_in);
  }

  CLI::App* takeAuthor(CLI::App* app, const char* help) {
    app->add_option("--as", options_.as_user, help)->type_name("NAME");
    return takeTenant(app, kTenantOfName);
  }
  CLI::App* takeReason(CLI::App* app) { return takeWhoAndWhy(app, "Why, for the history"); }
  CLI::App* takeDiffForms(CLI::App* app) {
    takeJson(app);
    app->add_flag("--markdown", options_.markdown, "For a pull request")->excludes("--json");
    return app;
  }

  void definePublishingCommands() {
    CLI::App* diff =
        takeDiffForms(define(app_, "diff", "Show what a publish would change", diffCommand));
    diff->add_option("--against", options_.against,
                     "Another deployment folder's config, in place of what is live")
        ->type_name("DIR");
    diff->add_option("--fail-on", options_.fail_on, "Exit 1 if there is such a change")
        ->check(CLI::IsMember({"widening", "change"}));

    CLI::App* review =
        define(app_, "review", "List what lacks a decision, or deserves a look", reviewCommand);
    takeJson(takeReason(takeAuthor(review, "Who signs off (default: your login)")));
    review->add_flag("--strict", options_.strict, "Exit 1 for advice too");
    review->add_flag("--sign-off", options_.sign_off, "Record that what is live was reviewed");
    review
        ->add_option("--report", options_.report,
                     "Write the governance report there, or with - print it")
        ->type_name("FILE");

    CLI::App* rollback =
        define(app_, "rollback", "Make an earlier publish live again", rollbackCommand);
    rollback->add_option("NUMBER", options_.publication)->required()->check(CLI::PositiveNumber);
    for (CLI::App* app :
         {define(app_, "publish", "Show the changes and make them live", publishCommand),
          rollback}) {
      takeReason(takeAuthor(app, "The author (default: your login)"))
          ->add_flag("-y,--yes", options_.yes, "Ask nothing, and accept undecided defaults");
    }
    CLI::App* history =
        takeDiffForms(define(app_, "history", "List the publishes", historyCommand));
    history->add_option("NUMBER", options_.publication, "Show what this one changed")
        ->check(CLI::PositiveNumber);
  }

  void defineChangeCommands() {
    CLI::App& change = *app_.add_subcommand("change", "Change requests, for governed mode");
    CLI::App* request = takeReason(
        define(change, "request", "Ask to publish what the diff shows", changeRequestCommand));
    request->get_option("--reason")->required();
    request->add_option("--rollback", options_.publication, "Ask for this earlier publish instead")
        ->type_name("NUMBER")
        ->check(CLI::PositiveNumber);
    defineListing(change, changeListCommand);
    takeJson(define(change, "show", "NUMBER", "Show what one asks for", changeShowCommand));
    for (CLI::App* app :
         {request,
          takeWhoAndWhy(define(change, "approve", "NUMBER", "Approve one, as a second admin",
                               changeApproveCommand)),
          takeWhoAndWhy(define(change, "reject", "NUMBER", "Turn one down, or withdraw it",
                               changeRejectCommand))})
      takeAuthor(app, "An admin of every tenant")->get_option("--as")->required();
  }

  void takeNodeFlags(CLI::App& app) {
    auto* chain = app.add_option_function<std::string>(
        "--tls-cert", [this](const std::string& file) { options_.tls_cert = file; },
        "Serve HTTPS with this PEM chain");
    auto* key = app.add_option("--tls-key", options_.tls_key, "Its private key");
    chain->type_name("FILE")->needs(key);
    key->type_name("FILE")->needs(chain);
    app.add_option("--trusted-proxy", options_.trusted_proxies,
                   "Believe X-Forwarded-For from this address or network; repeat for more")
        ->type_name("CIDR")
        ->allow_extra_args(false);
    app.add_option("--metrics", options_.metrics, "A private address for Prometheus and probes")
        ->type_name("HOST:PORT");
    app.add_option("--log-format", options_.log_format, "The form of the log's lines")
        ->check(CLI::IsMember({"text", "json"}));
    app.add_option("--loops", options_.loops, "Event loops (default: one for every two cores)")
        ->type_name("N")
        ->check(CLI::Range(1, 256));
    app.add_flag("--access-log", options_.access_log, "Log each request");
    for (CLI::Option* time :
         {app.add_option("--drain", options_.drain, "How long requests may take after SIGTERM"),
          app.add_option("--drain-delay", options_.drain_delay,
                         "How long to go on serving before that, while /ready fails")})
      time->type_name("SECONDS")->check(CLI::Range(0, 3600))->capture_default_str();
  }

  void defineStateCommands() {
    takeWhoAndWhy(define(*app_.add_subcommand("state", "Manage Postern's own state"), "move", "URL",
                         "Move it from SQLite to PostgreSQL, so that several nodes can share it",
                         stateMoveCommand));
    for (CLI::App* app :
         {define(app_, "backup", "Copy the state to a new file, even while serving", backupCommand),
          define(app_, "restore", "Put a backup in the state's place", restoreCommand)})
      takeWhoAndWhy(app)->add_option("FILE", options_.input)->required();
  }

  void defineServingCommands() {
    for (CLI::App* app :
         {define(app_, "serve", "Serve the published surface", serveCommand),
          define(app_, "demo", "NAME", "Set up and serve a built-in app with sample data",
                 demoCommand)}) {
      app->add_option("--listen", options_.listen, "Where to listen")
          ->type_name("HOST:PORT")
          ->capture_default_str();
      app->add_option("--url", options_.url, "The public address, if it differs")
          ->type_name("PUBLIC");
      takeNodeFlags(*app);
    }
    app_.get_subcommand("demo")->get_option("NAME")->type_name(kAppValue);
    app_.get_subcommand("demo")
        ->add_option("--source", options_.source,
                     "An empty PostgreSQL database, in place of SQLite")
        ->type_name("URL");
    CLI::App* call = define(app_, "call", "TOOL",
                            "Run a published tool as a user's assistant would", callCommand);
    call->add_option("JSON", options_.arguments,
                     "The arguments, or - to read them from standard input");
    call->add_option("--as", options_.as_user, "The user")->type_name("NAME")->required();
    takeTenant(call, kTenantOfName);

    CLI::App* doctor =
        define(app_, "doctor", "Check the deployment, or a running address as a client would",
               doctorCommand);
    doctor->add_option("URL", options_.url, "The address to check, in place of the deployment");
    takeJson(doctor);
  }

  void defineMirrorCommands() {
    CLI::App& mirror = *app_.add_subcommand("mirror", "Manage the copies of Airtable bases");
    const char* only = "Only this tenant's (default: each)";
    takeTenant(define(mirror, "refresh", "Bring this machine's up to date", mirrorRefreshCommand),
               only)
        ->add_flag("--full", options_.full, "Read every record, and so see deletions");
    takeJson(takeTenant(
        define(mirror, "status", "Show their age and the month's calls", mirrorStatusCommand),
        only));
    define(mirror, "propose", "URL", "Print a mapping of another base, for a tenant",
           mirrorProposeCommand);
  }

  void defineProposalCommands() {
    CLI::App& proposals = *app_.add_subcommand("proposals", "The approvals desk");
    const auto take_person = [&](CLI::App* app) {
      app->add_option("--as", options_.as_user, "The person who decides")
          ->type_name("NAME")
          ->required();
      takeJson(takeTenant(app, kTenantOfName));
      return app;
    };
    take_person(define(proposals, "list", "List those that wait", proposalsListCommand))
        ->add_flag("--history", options_.history, "List what was decided or done instead");
    // "postern approve" is short for "postern proposals approve", and so are the other two.
    for (CLI::App* parent : {&proposals, &app_}) {
      CLI::App* approve = define(*parent, "approve", "Apply proposals", approveCommand);
      approve->add_option("--hash", options_.hash,
                          "Only if it is still the one that was listed with this");
      for (CLI::App* app :
           {approve, define(*parent, "reject", "Turn proposals down", rejectCommand),
            define(*parent, "undo", "Take back applied proposals or direct writes", undoCommand)})
        take_person(app)->add_option("ID", options_.ids)->required();
    }
    CLI::App* sql =
        define(app_, "sql", "Print the migration that prepares PostgreSQL for Postern", sqlCommand);
    sql->add_flag("--down", options_.down, "Print the one that takes it out");
    sql->add_option("--source", options_.source, "For a tenant's own database")->type_name("URL");
  }

  void defineTenantCommands() {
    CLI::App& tenant = *app_.add_subcommand("tenant", "Manage tenants");
    CLI::App* add = takeWhoAndWhy(define(tenant, "add", "ID", "Add a tenant", tenantAddCommand));
    add->add_option("--app", options_.app, "First make its database, empty, for this built-in app")
        ->type_name(kAppValue);
    auto* data = add->add_option_group("Data");
    data->add_option("--source", options_.source, "Its own database")
        ->type_name("URL")
        ->check([](const std::string& url) { return url.empty() ? "must not be empty" : ""; });
    data->add_flag("--shared")->description("Its rows are in the config's source");
    data->require_option(1);
    defineListing(tenant, tenantListCommand);
    // "postern tenant disable ID" means "postern disable tenant ID", and so does enable.
    for (CLI::App* app :
         {define(tenant, "disable", "ID", "Stop all of a tenant's access", disableCommand),
          define(tenant, "enable", "ID", "Let a tenant in again", enableCommand)})
      takeRevoke(app->callback([this] { options_.kind = "tenant"; }));
    takeWhoAndWhy(define(tenant, "hosts", "ID", "Show or set the assistants that a tenant admits",
                         tenantHostsCommand))
        ->add_option("HOST", options_.ids, "Such as claude, chatgpt or example.com; any lifts it");
  }

  void defineAlertCommands() {
    CLI::App& alerts = *app_.add_subcommand("alerts", "Unusual activity, and pauses");
    defineListing(alerts, alertsListCommand);
    takePerson(define(alerts, "resume", "WHO", "Lift a pause, by its alert, user or key",
                      alertsResumeCommand));
    takeWhoAndWhy(define(alerts, "accept", "ID",
                         "Make an alert's rows the connection's norm, and resume it",
                         alertsAcceptCommand));
  }

  void defineUserCommands() {
    CLI::App& user = *app_.add_subcommand("user", "Manage people");
    CLI::App* add = takeWhoAndWhy(takeTenant(
        define(user, "add", "NAME", "Add a person and print their access key", userAddCommand)));
    auto* role = add->add_option("--role", options_.role, "Their role (default: user)");
    add->add_flag("--new-role", options_.new_role, "Accept a role that the config does not name")
        ->needs(role);
    add->add_option("--id", options_.id, "{{user.id}} in rules (default: the name)");
    add->add_option("--email", options_.email, "{{user.email}} in rules");
    add->add_option("--data", options_.data, "{{user.data.K}} in rules; repeat for more")
        ->type_name("K=V")
        ->allow_extra_args(false);
    defineListing(user, userListCommand);
    takePerson(define(user, "rotate", "NAME", "Print a new key and end the old one's connections",
                      userRotateCommand));
    takePerson(define(user, "remove", "NAME", "Remove a person and end their connections",
                      userRemoveCommand));
  }

  void defineServiceCommands() {
    CLI::App& key = *app_.add_subcommand("key", "Manage read-only API keys");
    takeWhoAndWhy(takeTenant(define(key, "add", "Print a new API key", keyAddCommand)))
        ->add_option("--name", options_.name, "A label");
    defineListing(key, keyListCommand);
    takeWhoAndWhy(define(key, "remove", "ID", "Remove a key, by its id or by the key itself",
                         keyRemoveCommand));

    CLI::App& client = *app_.add_subcommand("client", "Manage pre-registered OAuth clients");
    CLI::App* add =
        takeTenant(define(client, "add", "Print a new client's id and secret", clientAddCommand));
    add->add_option("--name", options_.name, "Its name at consent");
    add->add_option("--redirect-uri", options_.redirect_uris,
                    "Lets people sign in through it; repeat for more")
        ->allow_extra_args(false);
    takeJson(takeWhoAndWhy(add));
    defineListing(client, clientListCommand);
    takeWhoAndWhy(
        define(client, "remove", "ID", "Remove a client and end its tokens", clientRemoveCommand));
  }

  void defineLoadingCommands() {
    CLI::App* records = takeTenant(define(
        app_, "import", "ENTITY", "Load a CSV file into a table, all or nothing", importCommand));
    records->add_option("FILE", options_.input)->required();
    records
        ->add_option("--map", options_.maps,
                     "Fill a field from a column of another name, or with COLUMN= skip one; repeat "
                     "for more")
        ->type_name("COLUMN=FIELD")
        ->allow_extra_args(false);
    records
        ->add_option("--only", options_.only, "Load only the rows with this value; repeat for more")
        ->type_name("COLUMN=VALUE")
        ->allow_extra_args(false);
    records->add_option("--dates", options_.dates, "How to read 01/02/2024")
        ->check(CLI::IsMember({"day-first", "month-first"}));
    records->add_option("--decimal", options_.decimal, "Which mark stands before the fraction")
        ->check(CLI::IsMember({"point", "comma"}));
    records->add_flag("--new-keys", options_.new_keys, "Make up keys, if no column holds them");

    CLI::App* documents = takeTenant(
        define(*app_.add_subcommand("documents", "Manage what search tools search"), "load", "NAME",
               "Load Markdown and text into a corpus, or the entity of a search tool",
               documentsLoadCommand));
    documents->add_option("FOLDER", options_.input)->required();
    documents->add_flag("--prune", options_.prune, "Remove the documents whose files are gone");

    CLI::App* job =
        takeTenant(define(app_, "job", "NAME", "Run an SQL job of the config", jobCommand),
                   "Only on this tenant's source (default: on each)");
    job->add_option("--as-of", options_.as_of, "The job's :as_of (default: today, in UTC)")
        ->type_name("DATE");

    for (CLI::App* app : {records, documents}) {
      app->add_option("--encoding", options_.encoding, "Such as windows-1252 or utf-16")
          ->capture_default_str();
    }
    for (CLI::App* app : {records, documents, job})
      takeWhoAndWhy(app)->add_option("--role", options_.role, "The PostgreSQL role to write as");
  }

  // Every command that records a change in the trail takes these two options.
  CLI::App* takeWhoAndWhy(CLI::App* app, const char* why = "Why, for the trail") {
    app->add_option("--reason", options_.why, why)->type_name("TEXT");
    app->add_option("--by", options_.acting, "Who, for the trail (default: your login)")
        ->type_name("NAME");
    return app;
  }
  // Adds the options of a command that changes something about the person NAME.
  CLI::App* takePerson(CLI::App* app) { return takeWhoAndWhy(takeTenant(app, kTenantOfName)); }
  void takeRevoke(CLI::App* app) {
    takeWhoAndWhy(app)->add_flag("--revoke", options_.revoke, "Also end the tokens for good");
  }

  CLI::App* takeTarget(CLI::App* app, const Strings& kinds) {
    app->add_option("KIND", options_.kind)->required()->check(CLI::IsMember(kinds));
    app->add_option("NAME", options_.name, "Which one. A client goes by its id or its host");
    return takeTenant(app, kTenantOfName);
  }

  void defineIncidentCommands() {
    Strings kinds{"tool", "client", "user", "tenant", "everything", "all"};
    takeRevoke(
        takeTarget(define(app_, "disable", "Turn off a tool, client, user or tenant, or everything",
                          disableCommand),
                   kinds));
    takeRevoke(takeTarget(define(app_, "enable", "Turn it on again", enableCommand), kinds));
    takeJson(define(app_, "disabled", "List what is turned off", disabledCommand));
    std::erase(kinds, "tool");
    takeWhoAndWhy(takeTarget(
        define(app_, "revoke", "End all tokens, or a client's, user's or tenant's", revokeCommand),
        kinds));
    takeRevoke(define(app_, "rotate-keys", "Replace the signing keys", rotateKeysCommand));
  }

  void defineAdminCommands() {
    CLI::App& admin = *app_.add_subcommand("admin", "Manage who can open /admin");
    takeWhoAndWhy(takeTenant(define(admin, "link", "Print a one-time link to it", adminLinkCommand),
                             "Only for this tenant (default: for all)"))
        ->add_option("--url", options_.url, "The server's address, if the config does not give it")
        ->type_name("PUBLIC");
    takePerson(
        define(admin, "add", "NAME", "Make a person an admin of their tenant", adminAddCommand))
        ->add_flag("--all-tenants", options_.all_tenants, "Of every tenant");
    takePerson(define(admin, "remove", "NAME", "Take that back", adminRemoveCommand));
    defineListing(admin, adminListCommand);
  }

  void defineAuditCommands() {
    CLI::App* audit = define(app_, "audit", "Print the trail, oldest first", auditCommand);
    takeJson(audit);
    audit->add_flag("--csv", options_.csv, "CSV that is safe in a spreadsheet")->excludes("--json");
    TrailQuestion& only = options_.question;
    audit->add_option("--tool", only.tool, "Only this tool's records");
    audit->add_option("--client", only.client, "Only this client's, by its id or its host");
    audit->add_option("--user", only.user, "Only this person's, by their id or name");
    audit->add_option("--tenant", only.tenant, "Only this tenant's");
    audit->add_option("--event", only.event, "Only those of this event");
    audit->add_option("--status", only.status, "Only those that ended so")
        ->check(CLI::IsMember({"ok", "error"}));
    audit->add_option("--since", only.since, "From a date, a time, or an age such as 2h or 7d");
    audit->add_option("--until", only.until, "Up to a time or an age, or to the end of a date");
    audit->add_flag("-f,--follow", options_.follow,
                    "Keep printing new records, as for a log drain");
    audit
        ->add_option("--after", options_.after,
                     "Start after this sequence number; repeat for each node")
        ->type_name("[NODE:]N")
        ->allow_extra_args(false);
    define(*audit, "verify", "Check the trail's hash chain", auditVerifyCommand)
        ->add_option("--drained", options_.drained,
                     "Also check it against saved lines of \"audit --json\"")
        ->type_name("FILE");
  }

  void defineSetupCommands() {
    define(app_, "schema", "Print the JSON Schema of postern.jsonc, for editors",
           [](const Options&) { return printResult(trim(editorSchema())); });
    define(app_, "completion", "SHELL", "Print a shell's completion script",
           [](const Options& options) {
             return printResult(trim(asset("cli/assets/completion." + options.name)));
           })
        ->get_option("SHELL")
        ->check(CLI::IsMember({"bash", "zsh", "fish"}));
    define(app_, "man", "Print the man page, in roff",
           [this](const Options&) { return printResult(trim(manPage(grammar()))); });
  }

  Grammar grammar() const {
    return grammarOf(app_, [this](const CLI::App* app) { return commands_.contains(app); });
  }

  static constexpr const char* kTenantOfName = "The user's tenant, if the name is in several";

  CLI::App app_{"Lets AI assistants work with an application's data as the signed-in person.",
                "postern"};
  Options options_;
  std::map<const CLI::App*, Command> commands_;
};

}  // namespace
}  // namespace postern

int main(int count, char** words) {
  // A full disk or a size limit should fail one write, and not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return postern::CommandLine().run(count, words);
  } catch (const std::exception& thrown) {
    std::fprintf(stderr, "%s\n", thrown.what());
    return postern::kRefused;
  }
}
