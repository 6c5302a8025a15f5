#include "state/secrets.h"

#include "base/crypto.h"

namespace postern {

Result<std::string> storedSecret(Transaction& writing, std::string_view name,
                                 const std::function<std::string()>& make) {
  ASSIGN_OR_RETURN(const auto row,
                   writing.queryOne("SELECT value FROM secrets WHERE name = $1", {name}));
  if (row) return row->text(0);
  std::string value = make();
  RETURN_IF_ERROR(
      writing.execute("INSERT INTO secrets (name, value) VALUES ($1, $2)", {name, value}));
  return value;
}

Result<std::string> secretKey(Transaction& writing, std::string_view name) {
  ASSIGN_OR_RETURN(const auto text, storedSecret(writing, name, [] { return randomToken(); }));
  return sha256(text);
}

Result<std::string> secretKey(Store& store, std::string_view name) {
  return store.write([&](Transaction& writing) { return secretKey(writing, name); });
}

}  // namespace postern
