#pragma once

#include <memory>

#include "sources/sources.h"
#include "tools/tool_runner.h"

namespace postern {

/// Everything needed to run a deployment's tools, with or without a server in front.
class Engine {
 public:
  /// `server` is null in a command. Fails if nothing is published.
  static Result<std::unique_ptr<Engine>> open(const Path& folder, Store& store, const Clock& clock,
                                              const Admission::Server* server = nullptr);
  Engine(const Path& folder, Store& store, const Clock& clock, std::string cursor_key,
         const Admission::Server* server);
  ~Engine() { workers_.reset(); }  // Its jobs use the other members.

  const Path& folder() const { return folder_; }
  Trail& trail() { return trail_; }
  WriteContext& changes() { return changes_; }
  Admission& admission() { return admission_; }
  ToolRunner& tools() { return tools_; }

 private:
  const Path folder_;
  Trail trail_;
  std::unique_ptr<WorkerPool> workers_;
  Sources source_;
  WriteContext changes_;
  Admission admission_;
  ToolRunner tools_;
};

}  // namespace postern
