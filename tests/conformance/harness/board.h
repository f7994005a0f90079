// Shared memory through which the ranks of a test meet, so that the test does not lean on what it tests.
//
// Under `symlane selftest` processes may be on different hosts, so they meet through their supervisors instead.
// Standard input is then a datagram socket. A process sends one message for all its ranks, and gets the answer once
// every process has sent one with the same news. host/cli/selftest/workers.rs is the other end.
#pragma once

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace conformance {

class Board {
 public:
  static constexpr int kMaxRanks = 64;
  static constexpr size_t kSlotBytes = 256;

  // This process holds `here` ranks, from `first` on.
  struct Supervised {
    int first, here;
  };

  Board(int ranks, Supervised share) : Board(ranks, nullptr) {
    supervised_ = true;
    first_ = share.first;
    here_ = share.here;
  }

  // Ranks that are processes name the same new file; threads share one board with no file.
  Board(int ranks, const char* path) : ranks_(ranks), here_(ranks) {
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

  // A meeting can tell a supervisor some news, which must be the same on every rank.
  void meet(const char* news = "") {
    meetHere([&] { exchange(news, 0); });
  }

  void gather(int rank, const void* mine, void* all, size_t bytes) {
    if (bytes > kSlotBytes) std::abort();
    std::memcpy(slot(rank, bytes), mine, bytes);
    meetHere([&] { exchange("", bytes); });
    std::memcpy(all, shared_->slots, ranks_ * bytes);
    meetHere([] {});
  }

 private:
  struct Shared {
    std::atomic<int> arrived;
    std::atomic<unsigned> round;
    char slots[kMaxRanks * kSlotBytes];
  };

  [[noreturn]] static void giveUp(const char* what) {
    std::perror(what);
    std::_Exit(2);
  }

  // The last of the ranks that share this board to arrive calls `last` before any goes on.
  template <typename Last>
  void meetHere(Last last) {
    const unsigned round = shared_->round.load();
    if (shared_->arrived.fetch_add(1) + 1 == here_) {
      last();
      shared_->arrived.store(0);
      shared_->round.store(round + 1);
      syscall(SYS_futex, &shared_->round, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
    }
    while (shared_->round.load() == round) syscall(SYS_futex, &shared_->round, FUTEX_WAIT, round, nullptr, nullptr, 0);
  }

  // Sends the slots of this process's ranks, and gets those of all ranks.
  void exchange(const char* news, size_t slotBytes) const {
    if (!supervised_) return;
    const std::string message = std::string(news).append(1, '\0').append(slot(first_, slotBytes), here_ * slotBytes);
    if (TEMP_FAILURE_RETRY(send(STDIN_FILENO, message.data(), message.size(), 0)) < 0 ||
        TEMP_FAILURE_RETRY(recv(STDIN_FILENO, shared_->slots, sizeof shared_->slots, 0)) < 0)
      giveUp("the supervisor's socket");
  }

  char* slot(int rank, size_t bytes) const { return shared_->slots + rank * bytes; }

  int ranks_, first_ = 0, here_;
  bool supervised_ = false;
  Shared* shared_;
};

}  // namespace conformance
