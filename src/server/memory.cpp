#include "server/memory.h"

#include <mimalloc.h>

namespace postern {

void releaseFreedMemory() {
#ifdef POSTERN_MIMALLOC
  mi_collect(true);
#endif
}

}  // namespace postern
