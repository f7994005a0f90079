#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>

#include "clock.h"

namespace amd_model {

// Ends the naps of threads that poll. Read rings() before polling, so that no ring is missed.
class Bell {
 public:
  uint32_t rings() const { return rings_; }

  void ring() {
    rings_++;
    if (sleepers_ > 0) syscall(SYS_futex, &rings_, FUTEX_WAKE_PRIVATE, INT_MAX);
  }

  void napUnlessRungSince(uint32_t rings, uint64_t nanoseconds) {
    const timespec limit{static_cast<time_t>(nanoseconds / kSecond), static_cast<long>(nanoseconds % kSecond)};
    sleepers_++;
    syscall(SYS_futex, &rings_, FUTEX_WAIT_PRIVATE, rings, &limit);
    sleepers_--;
  }

 private:
  std::atomic<uint32_t> rings_{0};
  std::atomic<uint32_t> sleepers_{0};
};

}  // namespace amd_model
