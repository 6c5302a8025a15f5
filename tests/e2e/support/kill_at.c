// Preloaded, it sends its process SIGKILL in place of the KILL_AT-th call that changes a file or
// sends a reply. So a seed names the same points on a machine of any speed.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static void step(void) {
  static atomic_long taken;
  if (++taken != atol(getenv("KILL_AT"))) return;
  kill(getpid(), SIGKILL);
  for (;;) pause();
}

#define COUNTED(result, name, parameters, arguments)                 \
  result name parameters {                                           \
    step();                                                          \
    return ((result(*) parameters)dlsym(RTLD_NEXT, #name))arguments; \
  }

COUNTED(ssize_t, pwrite64, (int file, const void* bytes, size_t size, off64_t at),
        (file, bytes, size, at))
COUNTED(int, ftruncate64, (int file, off64_t size), (file, size))
COUNTED(int, fsync, (int file), (file))
COUNTED(int, fdatasync, (int file), (file))
COUNTED(int, unlink, (const char* path), (path))
COUNTED(ssize_t, send, (int socket, const void* bytes, size_t size, int flags),
        (socket, bytes, size, flags))
COUNTED(ssize_t, sendmsg, (int socket, const struct msghdr* message, int flags),
        (socket, message, flags))
