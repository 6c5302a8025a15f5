// Checks that a cursor decodes to its position, and is refused once it is altered or used in
// another context.
#include <fuzzer/FuzzedDataProvider.h>

#include "base/crypto.h"
#include "fuzzer.h"
#include "query/plan/cursor.h"

namespace postern {
namespace {

Value valueFrom(FuzzedDataProvider& data) {
  switch (data.ConsumeIntegralInRange(0, 4)) {
    case 0:
      return data.ConsumeIntegral<int64_t>();
    case 1:
      return data.ConsumeFloatingPoint<double>();
    case 2:
      return data.ConsumeRandomLengthString();
    case 3:
      return Blob{std::string(data.ConsumeIntegral<uint16_t>(), data.ConsumeIntegral<char>())};
    default:
      return Null{};
  }
}

}  // namespace

void fuzz(std::string_view input) {
  static const std::string key(32, 'k');
  static const CursorCodec codec(key);
  require(!codec.decode(input, ""), "a cursor cannot be made without the key");
  // Even a cursor that is forged with the right key must do no harm.
  const std::string sealed = base64Url(seal(key, input, ""));
  const std::vector<Value> contents = must(codec.decode(sealed, ""));
  require(!codec.decodeOffset(sealed, "") || contents.size() == 1, "an offset is one value");

  FuzzedDataProvider data(reinterpret_cast<const uint8_t*>(input.data()), input.size());
  const std::string context = data.ConsumeRandomLengthString();
  const std::string inserted = data.ConsumeRandomLengthString();
  const size_t at = data.ConsumeIntegral<uint16_t>();
  const size_t removed = data.ConsumeIntegral<uint8_t>();
  std::vector<Value> place;
  while (data.remaining_bytes() > 0) place.push_back(valueFrom(data));
  const auto cursor = codec.encode(place, context);
  if (!cursor) return;
  require(must(codec.decode(*cursor, context)) == place, "a cursor gives back its place");
  require(!codec.decode(*cursor, context + inserted + '\0'), "it works in no other context");

  const std::string altered =
      std::string(*cursor).replace(at % (cursor->size() + 1), removed, inserted);
  // Base64 has two alphabets and optional padding.
  if (decodeBase64(altered) != decodeBase64(*cursor))
    require(!codec.decode(altered, context), "an altered cursor is refused");
}

}  // namespace postern
