#include "tools/tool_runner.h"

#include "base/log.h"
#include "tools/arguments.h"
#include "tools/describe.h"
#include "tools/self_answers.h"
#include "writes/checked_write.h"

namespace postern {
namespace {

Failure unknownTool(const Toolbox& toolbox, std::string_view name) {
  Strings names;
  for (const Tool& tool : toolbox.tools()) names.push_back(tool.name);
  return fail(Code::UnknownTool, "There is no tool {}. {}", inQuotes(name),
              suggestion(name, names));
}

}  // namespace

std::string refusalText(const Error& error) {
  return fmt::format("{}: {}", error.label(), error.message);
}

std::shared_ptr<const Toolbox> ToolRunner::toolsFor(const PublicationPtr& publication,
                                                    const Caller& caller, bool writes) {
  const RoleView& view = publication->viewFor(caller);
  const std::lock_guard lock(mutex_);
  if (toolboxes_for_ != publication) {
    toolboxes_for_ = publication;
    toolboxes_.clear();
  }
  auto& toolbox = toolboxes_[{&view, writes}];
  if (!toolbox) toolbox = std::make_shared<const Toolbox>(*publication, view, writes);
  return toolbox;
}

void ToolRunner::stop() {
  context_.stopping.request_stop();
  agents_.finish();
  handlers_.finish();
}

Async<Result<std::string>> ToolRunner::run(const PublicationPtr& publication, const Caller& caller,
                                           std::string_view name, const Json& arguments,
                                           std::string_view origin, const Channel* channel) {
  const auto started = std::chrono::steady_clock::now();
  AuditRecord record{.event = "request", .method = "tools/call", .surface = publication->number()};
  record.setCaller(caller);

  const bool is_inner = channel != nullptr && channel->toolbox != nullptr;
  if (is_inner) record.method = channel->agent;
  const auto toolbox = is_inner ? channel->toolbox : toolsFor(publication, caller);
  const Tool* tool = toolbox->find(name);
  if (tool != nullptr) record.tool = tool->name;
  Status unpaused = context_.switches.checkAssistant(caller, record.tool);
  if (unpaused) unpaused = co_await pauses_.check(*publication, caller);
  if (unpaused && tool != nullptr && tool->agent != nullptr)
    co_return co_await message(*publication, caller, *tool, arguments, origin, record, channel);
  if (unpaused && tool != nullptr && !tool->read_only)
    co_return co_await write(*publication, caller, *tool, arguments, origin, record);

  Result<Page> page;
  if (!unpaused) {
    page = fail(unpaused.error());
  } else if (tool == nullptr && !is_inner &&
             toolsFor(publication, caller, true)->find(name) != nullptr) {
    record.tool = name;
    page = fail(Code::NotAllowed,
                "This connection is read-only. The person can connect again and allow changes.");
  } else if (tool == nullptr) {
    page = unknownTool(*toolbox, name);
  } else if (tool->kind == Tool::Kind::ListProposals) {
    const auto job = [&]() -> Result<Page> {
      ASSIGN_OR_RETURN(const std::string id, readProposalArguments(*tool, arguments));
      ASSIGN_OR_RETURN(const Json answer, ownProposals(context_, *publication, caller, id, origin));
      return Page{toJson(answer)};
    };
    page = co_await offload(writers_, caller.subject, job);
  } else if (tool->kind == Tool::Kind::Function) {
    const auto job = [&] { return askFunction(*publication, caller, *tool, arguments); };
    page = co_await handlers_.run(caller.subject, job);
  } else if (tool->kind == Tool::Kind::Self) {
    page = readNamedQueryArguments(*tool, arguments).map([&](const NamedQueryRequest& /*none*/) {
      return Page{toJson(answerAboutSelf(*tool->named, *publication, caller, *toolbox))};
    });
  } else if (tool->kind == Tool::Kind::Describe) {
    page = describe(*tool, arguments, publication, caller, cursors_);
  } else {
    // A read looks for a pause in the source, which may have been restored since. Asking for the
    // mode brings the source and the state's copy into step.
    const auto ask_mode = [&] { return connectionMode(context_, *publication, caller); };
    const bool is_listed = pauses_.listsConnection(caller);
    Result<std::string> mode;
    if (is_listed) mode = co_await offload(writers_, caller.subject, ask_mode);
    if (mode) {
      page = co_await read(publication, caller, *tool, arguments);
    } else {
      page = fail(mode.error());
    }
    if (!is_listed && !page && page.error().code == Code::Paused)
      mode = co_await offload(writers_, caller.subject, ask_mode);
  }

  if (page) {
    const Status watched = co_await detector_.countRows(*publication, caller, page->rows);
    if (!watched) page = fail(watched.error());
  } else {
    co_await detector_.countRefusal(*publication, caller, page.error().code);
  }

  if (!page) record.setRefusal(page.error());
  if (!page && !page.error().detail.empty()) logFault(record.tool, page.error());
  if (publication->settings().audit.counts) record.setCounts(page ? page->rows : 0, started);
  const Status recorded = co_await context_.trail.write(record);
  if (!recorded) co_return fail(recorded.error());
  if (!page) co_return fail(page.error());
  co_return std::move(page->json);
}

}  // namespace postern
