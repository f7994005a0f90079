// Shared memory through which the ranks of a test meet, so that the test does not lean on what it tests.
#pragma once

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace conformance {

class Board {
 public:
  static constexpr int kMaxRanks = 64;
  static constexpr size_t kSlotBytes = 256;

  // Ranks that are processes name the same new file; threads share one board with no file.
  Board(int ranks, const char* path) : ranks_(ranks) {
    const int file = path ? open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600) : -1;
    if (path && (file < 0 || ftruncate(file, sizeof(Shared)) != 0)) giveUp(path);
    void* mapped =
        mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | (path ? 0 : MAP_ANONYMOUS), file, 0);
    if (mapped == MAP_FAILED) giveUp("mmap");
    shared_ = static_cast<Shared*>(mapped);
    if (!path) return;
    close(file);
    meet();
    unlink(path);
  }
  ~Board() { munmap(shared_, sizeof(Shared)); }
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;

  void meet() {
    const unsigned round = shared_->round.load();
    if (shared_->arrived.fetch_add(1) + 1 == ranks_) {
      shared_->arrived.store(0);
      shared_->round.store(round + 1);
      syscall(SYS_futex, &shared_->round, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
    }
    while (shared_->round.load() == round) syscall(SYS_futex, &shared_->round, FUTEX_WAIT, round, nullptr, nullptr, 0);
  }

  void gather(int rank, const void* mine, void* all, size_t bytes) {
    if (bytes > kSlotBytes) std::abort();
    std::memcpy(shared_->slots[rank], mine, bytes);
    meet();
    for (int r = 0; r < ranks_; r++) std::memcpy(static_cast<char*>(all) + r * bytes, shared_->slots[r], bytes);
    meet();
  }

 private:
  struct Shared {
    std::atomic<int> arrived;
    std::atomic<unsigned> round;
    char slots[kMaxRanks][kSlotBytes];
  };

  [[noreturn]] static void giveUp(const char* what) {
    std::perror(what);
    std::_Exit(2);
  }

  int ranks_;
  Shared* shared_;
};

}  // namespace conformance
