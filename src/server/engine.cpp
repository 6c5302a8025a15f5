#include "server/engine.h"

#include "agents/agent_message.h"
#include "state/store.h"

namespace postern {
namespace {

constexpr size_t kMostWorkers = 64;
constexpr size_t kWorkersForOneCaller = 4;
constexpr std::chrono::days kAlertAnnouncedFor{3};

AlertListener announcerTo(Webhook& webhook) {
  return [&webhook](const Alert& alert, const AlertSettings& settings) {
    const Json event{{"type", "alert.raised"},
                     {"timestamp", formatTime(alert.raised_at)},
                     {"data", alert.facts()}};
    webhook.announce(settings, alert.id, event, alert.raised_at + kAlertAnnouncedFor);
  };
}

}  // namespace

Result<std::unique_ptr<Engine>> Engine::open(const Path& folder, Store& store, const Clock& clock,
                                             const Admission::Server* server) {
  ASSIGN_OR_RETURN(std::string cursor_key, secretKey(store, "cursor"));
  auto engine = std::make_unique<Engine>(folder, store, clock, std::move(cursor_key), server);
  RETURN_IF_ERROR(blockOn(engine->admission().snapshots().current()));
  return engine;
}

Engine::Engine(const Path& folder, Store& store, const Clock& clock, std::string cursor_key,
               const Admission::Server* server)
    : folder_(folder),
      trail_(store, clock),
      workers_(std::make_unique<WorkerPool>(kMostWorkers, kWorkersForOneCaller)),
      source_(folder, *workers_, &store, clock),
      changes_{store, clock, trail_, source_},
      admission_(store, clock, trail_, announcerTo(changes_.webhook), server),
      tools_(admission_, changes_, *workers_, CursorCodec(std::move(cursor_key)),
             [this](const ToolCall& call, Deadline deadline) {
               return AgentMessage{admission_, tools_, changes_, folder_, call, deadline}.answer();
             }) {}

}  // namespace postern
