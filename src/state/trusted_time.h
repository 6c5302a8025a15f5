#pragma once

#include "state/store.h"

namespace postern {

/// Returns the time to use when deleting or expiring things for good. It is the clock's time,
/// unless the clock has jumped more than an hour since it was last read. Downtime looks the same as
/// a clock that was set wrong, so after a jump the time stays at the last reading until the clock
/// has run on for a day. It is never later than the clock. The call blocks, and writes at most once
/// a minute. Make it outside any transaction of `store`.
Result<Time> trustedTime(Store& store, const Clock& clock);

}  // namespace postern
