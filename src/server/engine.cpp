#include "server/engine.h"

#include "state/secrets.h"

namespace postern {
namespace {

constexpr size_t kMostWorkers = 64;
constexpr size_t kWorkersForOneCaller = 4;

}  // namespace

Result<std::unique_ptr<Engine>> Engine::open(const Path& folder, Store& store, const Clock& clock) {
  ASSIGN_OR_RETURN(std::string cursor_key, secretKey(store, "cursor"));
  auto engine = std::make_unique<Engine>(folder, store, clock, std::move(cursor_key));
  RETURN_IF_ERROR(engine->changes().switches.reload(store));
  return engine;
}

Engine::Engine(const Path& folder, Store& store, const Clock& clock, std::string cursor_key)
    : trail_(store, clock),
      workers_(std::make_unique<WorkerPool>(kMostWorkers, kWorkersForOneCaller)),
      mirrors_(folder, store, clock),
      source_(folder, *workers_, &mirrors_),
      changes_{store, clock, trail_, source_},
      tools_(changes_, *workers_, CursorCodec(std::move(cursor_key)), folder) {}

}  // namespace postern
