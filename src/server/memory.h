#pragma once

namespace postern {

/// Gives the system the memory that this thread has freed. For a thread that will now sleep long,
/// since the allocator does so only while a thread is using it.
void releaseFreedMemory();

}  // namespace postern
