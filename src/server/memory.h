#pragma once

namespace postern {

/// Returns the memory that this thread has freed to the system. Call it before a long sleep, since
/// the allocator does so by itself only while the thread is active.
void releaseFreedMemory();

}  // namespace postern
