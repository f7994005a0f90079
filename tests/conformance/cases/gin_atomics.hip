// symlane's atomic operations on any rank's window, and its ordered accesses.
#include <utility>

#include "gin.h"

#if CONFORMANCE_SYMLANE
#include <symlane/atomic.h>

namespace conformance::atomic_cases {

// The top bits show an operand that was cut short on its way.
constexpr uint64_t kHigh = uint64_t{0xc5} << 56;
enum Word : size_t { kTicket, kSwapped, kLock, kGuarded, kStaged, kResults };

// Each thread takes a ticket from the last rank, and swaps that into a word of the first.
__global__ void takeTickets(Probe /*probe*/, Ring ring) {
  const ncclGin gin{ring.comm, int(threadIdx.x % 2)};
  const size_t thread = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const uint64_t ticket = symlane::fetchAdd(gin, ring.world(), ring.comm.nRanks - 1, ring.window, 8 * kTicket, 1);
  *ring.local(kResults + 2 * thread) = ticket;
  // A NIC swaps by comparing until that holds, which takes a try for each rival.
  *ring.local(kResults + 2 * thread + 1) =
      threadIdx.x % 16 == 0 ? symlane::swap(gin, ring.world(), 0, ring.window, 8 * kSwapped, ~ticket) : ~ticket;
}

// Counts on rank 0 by a get and a put, under a lock there.
__global__ void countUnderALock(Probe probe, Ring ring, int rounds) {
  const ncclGin gin{ring.comm, 0};
  const uint64_t mine = kHigh + ring.comm.rank;
  for (int round = 0; round < rounds; round++) {
    while (symlane::compareAndSwap(gin, ring.world(), 0, ring.window, 8 * kLock, ~kHigh, mine) != ~kHigh) {
      if (symlane::hasFailed(ring.comm)) return;
    }
    gin.get(ring.world(), 0, ring.window, 8 * kGuarded, ring.window, 8 * kStaged, 8);
    gin.flush(ncclCoopThread());
    gin.putValue(ring.world(), 0, ring.at(kGuarded), *ring.local(kStaged) + 1);
    DEVICE_EXPECT_EQ(symlane::swap(gin, ring.world(), 0, ring.window, 8 * kLock, ~kHigh), mine);
  }
}

__global__ void passByFlag(Probe probe, Ring ring, uint32_t rounds) {
  const ncclDevComm& comm = ring.comm;
  const int next = (comm.lsaRank + 1) % comm.lsaSize;
  const ncclSymPtr<uint32_t> flag{ring.window, 0};
  for (uint32_t round = 1; round <= rounds; round++) {
    // The first rank sends first, and the others once they have received.
    for (int step = 0; step < 2; step++) {
      if ((step == 0) == (comm.lsaRank == 0)) {
        writeStamps(ncclCoopThread(), ring.at(16).lsaPtr(next), 40, stamp(round));
        symlane::storeRelease(flag.lsaPtr(next), round);
      } else {
        while (symlane::loadAcquire(flag.localPtr()) != round) continue;
        DEVICE_EXPECT_STAMPS(ncclCoopThread(), ring.local(16), 40, stamp(round));
      }
    }
  }
}

// The sums of the values and of their stamps.
struct Digest {
  uint64_t plain = 0, stamped = 0;

  void add(uint64_t value) { plain += value, stamped += stamp(value); }
};

void expectEachOnce(Rank& rank, Digest got, const Digest& wanted) {
  for (const Digest& other : rank.gather(std::exchange(got, {})))
    got.plain += other.plain, got.stamped += other.stamped;
  EXPECT_EQ(got.plain, wanted.plain);
  EXPECT_EQ(got.stamped, wanted.stamped);
}

// More threads than the network has room for.
CASE(gin, atomics_give_each_ticket_once, kAnyRanks) {
  const size_t blocks = rank.size(2, 12, 24), threads = blocks * 96;
  const Window words(rank, 8 * (kResults + 2 * threads));
  words.write<uint64_t>(0, {kHigh - 5, 0});
  const DevComm dev(rank, ginResources(0, 0, 2));
  rank.launch(takeTickets, int(blocks), 96, Ring{dev.handle, words.handle});
  rank.settle();
  const std::vector<uint64_t> got = words.read<uint64_t>(0, kResults + 2 * threads);
  Digest tickets, swapped, all, inverted;
  for (size_t at = kResults; at < got.size(); at += 2) tickets.add(got[at]), swapped.add(got[at + 1]);
  for (uint64_t ticket = 0; ticket < threads * rank.count; ticket++)
    all.add(kHigh - 5 + ticket), inverted.add(~(kHigh - 5 + ticket));
  // The word began as zero, and keeps the last value.
  inverted.add(0);
  if (rank.id == 0) swapped.add(got[kSwapped]);
  expectEachOnce(rank, tickets, all);
  expectEachOnce(rank, swapped, inverted);
}

CASE(gin, atomics_make_a_lock, kAnyRanks) {
  const int rounds = rank.rounds(3, 20, 200);
  const Window words(rank, 8 * kResults);
  words.write<uint64_t>(8 * kLock, {~kHigh, 0});
  const DevComm dev(rank, ginResources(0));
  rank.launch(countUnderALock, 1, 1, Ring{dev.handle, words.handle}, rounds);
  rank.settle();
  if (rank.id == 0) EXPECT_EQ(words.read<uint64_t>(8 * kGuarded, 1)[0], rounds * rank.count);
}

CASE(pointers, a_released_flag_brings_its_data, kAnyRanks) {
  const Window words(rank, 4096);
  words.set(0);
  const DevComm dev(rank, noRequirements());
  rank.launch(passByFlag, 1, 1, Ring{dev.handle, words.handle}, rank.rounds(5, 50, 5000));
  rank.settle();
}

}  // namespace conformance::atomic_cases
#endif
