// A strict model of an mlx5 NIC, which stands in for libibverbs and libmlx5. It serves the ranks of one process.
//
// It knows the NIC's formats only from <infiniband/mlx5dv.h>. What real hardware would answer with an error completion
// gets one, and what would silently go wrong there ends the process. Settings:
//   MODEL_NIC_LATE_US  each entry is carried out, and then completed, up to this much later
//   MODEL_NIC_FAIL_AT  each pair's entry of this number fails as if the peer were unreachable
//   MODEL_NIC_LONGEST  the largest message, in bytes
//   MODEL_NIC_GPU      registered memory is on NVIDIA GPU 0
//   MODEL_NIC_FOREIGN  the device is not an mlx5
//   MODEL_NIC_REPORT   each pair says, when destroyed, how many entries it had in all and at once
#pragma once

#include <infiniband/mlx5dv.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

namespace model {

using Clock = std::chrono::steady_clock;

inline void require(bool holds, const char* rule) {
  if (holds) return;
  fprintf(stderr, "model NIC: broken rule: %s\n", rule);
  abort();
}

inline uint64_t setting(const char* name, uint64_t otherwise = 0) {
  const char* text = getenv(name);
  return text == nullptr ? otherwise : strtoull(text, nullptr, 10);
}

inline uint32_t longestMessage() { return setting("MODEL_NIC_LONGEST", 1U << 30); }

struct Domain : ibv_pd {
  ibv_parent_domain_init_attr parent{};  // without a `pd` in a plain domain
  int users = 0;

  const ibv_pd* root() const { return parent.pd != nullptr ? parent.pd : this; }
};

struct Region : ibv_mr {
  int access = 0;
};

struct CompletionQueue : ibv_cq {
  Domain* domain = nullptr;
  mlx5dv_cq view{};
  uint32_t written = 0;
};

// An entry that the NIC has fetched.
struct Request {
  uint64_t position = 0;
  unsigned char bytes[MLX5_SEND_WQE_BB] = {};
  Clock::time_point due;
  bool begun = false;
  uint8_t syndrome = 0;
};

struct Pair : ibv_qp {
  mlx5dv_qp view{};
  uint32_t inlineLimit = 0, peerNumber = 0;
  int peerAccess = 0;
  bool failed = false;
  uint64_t fetched = 0, reported = 0, deepest = 0;
  std::deque<Request> requests;

  Domain& domain() const { return *static_cast<Domain*>(pd); }
};

struct Nic {
  std::mutex mutex;
  std::map<uint32_t, Pair*> pairs;
  std::map<uint32_t, Region*> byLocalKey, byRemoteKey;
  uint32_t nextNumber = 0x123400;
};

// Starts the NIC's thread on first use.
Nic& nic();

// These reach registered memory, wherever it is. Only the NIC's thread calls them.
void prepareMemory();
void readMemory(void* to, uint64_t from, size_t bytes);
void writeMemory(uint64_t to, const void* from, size_t bytes);

}  // namespace model
