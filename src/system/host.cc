#include "system/host.h"

#include <pthread.h>
#include <sys/stat.h>
#include <sys/utsname.h>

namespace heapcensus {

std::string HostName() {
  utsname names{};
  return uname(&names) == 0 ? names.nodename : "";
}

std::string OwnPidNamespace() {
  constexpr ino_t kFirstPidNamespace = 0xEFFF'FFFC;
  struct stat own {};
  return stat("/proc/self/ns/pid", &own) != 0 || own.st_ino == kFirstPidNamespace
             ? ""
             : std::to_string(own.st_ino);
}

void AllowDeepThreads() {
#ifndef __GLIBC__
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return;
  // musl never lowers its default.
  if (pthread_attr_setstacksize(&attributes, 1 << 20) == 0) pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
#endif
}

}  // namespace heapcensus
