#pragma once

#include <memory>

#include "sources/airtable/mirrors.h"
#include "sources/sources.h"
#include "tools/tool_runner.h"

namespace postern {

/// Everything needed to run a deployment's tools, with or without a server in front.
class Engine {
 public:
  static Result<std::unique_ptr<Engine>> open(const Path& folder, Store& store, const Clock& clock);
  Engine(const Path& folder, Store& store, const Clock& clock, std::string cursor_key);
  ~Engine() { workers_.reset(); }  // Their jobs use the other members.

  Trail& trail() { return trail_; }
  WriteContext& changes() { return changes_; }
  ToolRunner& tools() { return tools_; }
  Mirrors& mirrors() { return mirrors_; }

 private:
  Trail trail_;
  std::unique_ptr<WorkerPool> workers_;
  Mirrors mirrors_;
  Sources source_;
  WriteContext changes_;
  ToolRunner tools_;
};

}  // namespace postern
