#include "operations/deployment.h"

#include "base/redaction.h"
#include "base/text.h"
#include "config/config.h"
#include "config/history.h"
#include "operations/base44/definition.h"
#include "sources/sources.h"
#include "state/store.h"

namespace postern {
namespace {

constexpr size_t kLongestStateUrl = 1 << 16;
constexpr std::string_view kLastStateUrlFile = ".postern/state-url";

Result<std::string> configuredStateUrl(const Path& folder) {
  ASSIGN_OR_RETURN(const Config config, readConfig(folder));
  std::string url = config.file.root.value("state", std::string(kDefaultState));
  const Status checked = checkStateUrl(url, folder);
  if (checked) return url;
  return fail(Code::InvalidConfig, "{}: {}", config.file.position("/state"),
              checked.error().message);
}

}  // namespace

void Deployment::notify(const std::string& notice) const {
  if (notify_) notify_(notice);
}

void Deployment::warn(const std::string& text) const { notify("Warning: " + printable(text)); }

void Deployment::warnOfPassword(const std::string& url) const {
  if (withoutPassword(url) == url) return;
  warn(
      "the URL is stored as you wrote it, with its password. Write ${NAME} in single quotes to "
      "read that from the environment instead.");
}

Result<std::string> Deployment::stateUrl() const {
  Result<std::string> configured = configuredStateUrl(folder_);
  if (configured) return configured;
  Result<std::string> last = readFile(folder_ / kLastStateUrlFile, kLongestStateUrl);
  if (!last) return configured;
  notify(configured.error().message + "\nGoing on with what was last published.");
  return last;
}

Result<std::unique_ptr<Store>> Deployment::openState() const {
  const Path url_file = folder_ / kLastStateUrlFile;
  const Path private_folder = url_file.parent_path();
  const Result<std::string> last = readFile(url_file, kLongestStateUrl);
  ASSIGN_OR_RETURN(const std::string url, stateUrl());

  RETURN_IF_ERROR(makePrivateFolder(private_folder));
  closeToOthers(private_folder);
  ASSIGN_OR_RETURN(auto store, openStore(url, folder_));
  if (!last) RETURN_IF_ERROR(writeFile(private_folder / ".gitignore", "*\n"));
  if (!last || *last != url) RETURN_IF_ERROR(writeFile(url_file, url));
  closeToOthers(url_file);  // The URL may hold a password.
  return store;
}

Result<Store*> Deployment::state() {
  if (store_ != nullptr) return store_;
  ASSIGN_OR_RETURN(owned_, openState());
  return store_ = owned_.get();
}

Result<PublicationPtr> Deployment::live() { return read(livePublication, nullptr); }

Result<Draft> compileDraft(Deployment& deployment) {
  ASSIGN_OR_RETURN(Config config, readConfig(deployment.folder()));
  const StateOpener open_state = [&] { return deployment.openState(); };
  ASSIGN_OR_RETURN(Draft draft, hasBase44Folder(config)
                                    ? compileBase44(config)
                                    : driverFor(config.surface.source).compile(config, open_state));
  RETURN_IF_ERROR(completeDraft(config, draft));
  return draft;
}

}  // namespace postern
