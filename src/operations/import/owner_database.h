#pragma once

#include "sources/loading.h"

namespace postern {

// TRANSITIONAL
struct OwnerDatabase {
  static Result<std::unique_ptr<OwnerDatabase>> open(const std::string& url, const Path& folder,
                                                     const std::string& role) {
    ASSIGN_OR_RETURN(auto begun, beginAsOwner(url, folder, role));
    return std::make_unique<OwnerDatabase>(OwnerDatabase{std::move(begun)});
  }
  bool isPostgres() const { return false; }
  Status runScript(const std::string& script) { return transaction->runScript(script); }
  Status commit() { return transaction->commit(); }

  std::unique_ptr<OwnerTransaction> transaction;
};

}  // namespace postern
