#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/files.h"
#include "config/compiler.h"
#include "query/policy/publication.h"
#include "state/store.h"

namespace postern {

/// Receives a warning or a remark for whoever started an operation. Operations never print.
using Notify = std::function<void(const std::string& notice)>;

/// The folder that an operation works in, with its state, which is opened when first needed.
class Deployment {
 public:
  /// A server passes the `store` that it has open. That store must outlive this object.
  explicit Deployment(Path folder, Notify notify = {}, Store* store = nullptr)
      : folder_(std::move(folder)), notify_(std::move(notify)), store_(store) {}

  const Path& folder() const { return folder_; }

  void notify(const std::string& notice) const;

  /// Notifies "Warning: " and the text, with its control characters escaped.
  void warn(const std::string& text) const;

  /// Warns if a URL that is about to be stored has a password written in it.
  void warnOfPassword(const std::string& url) const;

  /// Returns the URL of the state that the config names. While the config has a mistake, it
  /// notifies that and returns the URL last used, so that serving and revoking never wait for a
  /// fix.
  Result<std::string> stateUrl() const;

  /// Opens the state at `stateUrl` afresh, and remembers that URL in the folder.
  Result<std::unique_ptr<Store>> openState() const;

  /// Returns the open state, which is never null.
  Result<Store*> state();

  /// Returns the live publication, or null before the first publish.
  Result<PublicationPtr> live();

  /// Calls `work(transaction, arguments...)` in one transaction that only reads the state.
  template <typename Work, typename... Arguments>
  auto read(const Work& work, const Arguments&... arguments)
      -> std::invoke_result_t<Work, Transaction&, const Arguments&...> {
    ASSIGN_OR_RETURN(Store* const store, state());
    return store->read([&](Transaction& reading) { return work(reading, arguments...); });
  }

  /// Does the same in a transaction that may write.
  template <typename Work, typename... Arguments>
  auto write(const Work& work, const Arguments&... arguments)
      -> std::invoke_result_t<Work, Transaction&, const Arguments&...> {
    ASSIGN_OR_RETURN(Store* const store, state());
    return store->write([&](Transaction& writing) { return work(writing, arguments...); });
  }

 private:
  Path folder_;
  Notify notify_;
  std::unique_ptr<Store> owned_;
  Store* store_;
};

/// Reads the config and compiles it against the source as that is now.
Result<Draft> compileDraft(Deployment& deployment);

/// Returns the draft as it would be served, with no number.
inline Result<PublicationPtr> publicationOf(const Draft& draft) {
  return Publication::make(0, 0, draft.settings, draft.surface);
}

}  // namespace postern
