#include <iostream>

#include "cli/deployment.h"
#include "cli/terminal.h"
#include "config/history.h"
#include "http/server.h"
#include "operations/accounts/user_lookup.h"
#include "server/engine.h"

namespace postern {
namespace {

Result<Json> callArguments(std::string text) {
  if (text == "-") {
    text.resize(kLargestBody + 1);
    text.resize(size_t(std::cin.read(text.data(), std::ssize(text)).gcount()));
  }
  if (text.size() > kLargestBody)
    return fail(Code::OverLimit, "OVER_LIMIT: The arguments are larger than 1 MiB.");
  auto arguments = parseJson(text);
  if (arguments) return arguments;
  if (arguments.error().code == Code::OverLimit)
    return fail(Code::OverLimit, "{}", refusalText(arguments.error()));
  return fail(
      Code::BadRequest,
      R"(The arguments are not valid JSON. {} Quote them for the shell, as in '{{"limit": 5}}'.)",
      arguments.error().message);
}

}  // namespace

Status callCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Json arguments, callArguments(options.arguments));
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(Store* const store, deployment.state());
  ASSIGN_OR_RETURN(const PublicationPtr live, requirePublication(*store));
  ASSIGN_OR_RETURN(Caller caller, store->read([&](Transaction& reading) {
    return callerNamed(reading, options.as_user, options.tenant);
  }));
  const std::string origin =
      live->settings().url.empty() ? "http://" + options.listen : live->settings().url;
  ASSIGN_OR_RETURN(const auto engine, Engine::open(options.folder, *store, systemClock()));
  ASSIGN_OR_RETURN(const Admitted admitted,
                   engine->admission().admitCommand(std::move(caller), origin));
  const Result<std::string> answer =
      blockOn(engine->tools().run(admitted, options.name, arguments));
  if (!answer) return fail(answer.error().code, "{}", printable(refusalText(answer.error())));
  return printResult(*answer);
}

}  // namespace postern
