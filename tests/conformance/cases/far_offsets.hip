// Offsets past 32 bits, in a window of which only a few pages are used.
#include "../harness/harness.h"

namespace conformance::far_cases {

constexpr size_t kGiB = size_t{1} << 30, kWindowBytes = 9 * kGiB, kSpan = 600;
// Three ranges straddle a power of two, and the others lie beside one or end the window.
constexpr size_t kOffsets[] = {2 * kGiB - 296,   4 * kGiB - 296,   8 * kGiB - 296,      2 * kGiB + 8192,
                               4 * kGiB + 16384, 8 * kGiB + 24576, kWindowBytes - kSpan};
constexpr size_t kSource = 8 * kGiB + 65536, kFetched = 4 * kGiB + 131072;

// The parts of a range as they would fall if its offsets were cut to 32 or 31 bits.
template <typename Visit>
void forAliases(size_t offset, Visit visit) {
  for (const size_t modulus : {2 * kGiB, 4 * kGiB})
    for (size_t at = offset; at < offset + kSpan; at += 8)
      if (at >= modulus) visit(at % modulus);
}

// `send` must copy kSpan bytes from kSource to the given offset at the rank after `from`.
template <typename Send>
void tryOffsets(Rank& rank, const Window& window, int from, Send send) {
  for (const size_t offset : kOffsets) {
    rank.context("offset %#zx", offset);
    window.set(offset - 8, kSpan + 8, kUntouched);
    forAliases(offset, [&](size_t at) { window.set(at, 8, kUntouched); });
    window.write(kSource, pattern(rank.id + offset, kSpan));
    rank.meet();
    send(offset);
    rank.settle();
    EXPECT_BYTES(window.read(offset, kSpan).data(), pattern(from + offset, kSpan).data(), kSpan);
    EXPECT_EQ(window.read<uint64_t>(offset - 8, 1)[0], kUntouchedWord);
    forAliases(offset, [&](size_t at) { EXPECT_EQ(window.read<uint64_t>(at, 1)[0], kUntouchedWord); });
    rank.meet();
  }
}

__global__ void copyFar(Probe, ncclDevComm comm, ncclWindow_t window, size_t offset) {
  const int next = (comm.lsaRank + 1) % comm.lsaSize;
  auto* from = static_cast<uint64_t*>(ncclGetLocalPointer(window, kSource));
  const auto to = ncclSymPtr<uint64_t>{window, 0} + offset / 8;
  ncclLsaCopy<uint64_t>(ncclCoopCta(), from, [=](int) { return to.lsaPtr(next); }, 1, kSpan / 8);
}

CASE(pointers, far_offsets, kTwoRanks | kOnce) {
  const Window window(rank, kWindowBytes, Window::Sparse{});
  const DevComm dev(rank, noRequirements());
  const int from = rank.id - rank.lsaId + (rank.lsaId + rank.lsaCount - 1) % rank.lsaCount;
  tryOffsets(rank, window, from,
             [&](size_t offset) { rank.launch(copyFar, 1, 32, dev.handle, window.handle, offset); });
}

// The last word goes by putValue, and a VA signal far into the window announces both. Then it all comes back by get.
__global__ void putFar(Probe probe, ncclDevComm comm, ncclWindow_t window, size_t offset, uint64_t round) {
  const ncclGin gin{comm, 0};
  const ncclTeam world = ncclTeamWorld(comm);
  const int next = (comm.rank + 1) % comm.nRanks;
  const auto* source = static_cast<uint64_t*>(ncclGetLocalPointer(window, kSource));
  gin.put(world, next, window, offset, window, kSource, kSpan - 8);
  gin.putValue(world, next, window, offset + kSpan - 8, source[kSpan / 8 - 1],
               ncclGin_VASignalInc{window, kSource - 8});
  gin.waitSignal(ncclCoopThread(), window, kSource - 8, round);
  ncclGinBarrier(ncclCoopThread(), gin, ncclTeamTagWorld(), 0);
  gin.get(world, next, window, offset, window, kFetched, kSpan);
  gin.flush(ncclCoopThread());
  const auto* fetched = static_cast<uint64_t*>(ncclGetLocalPointer(window, kFetched));
  for (size_t i = 0; i < kSpan / 8; i++) DEVICE_EXPECT_EQ(fetched[i], source[i]);
}

// Selected by name, because RDMA transports pin a window's pages.
CASE(large, gin_far_offsets, kTwoRanks | kOnce | kByName) {
  const Window window(rank, kWindowBytes, Window::Sparse{});
  ncclDevCommRequirements wanted = ginResources(0);
  wanted.worldGinBarrierCount = 1;
  const DevComm dev(rank, wanted);
  window.set(kSource - 8, 8, 0);
  uint64_t round = 0;
  tryOffsets(rank, window, rank.previous(),
             [&](size_t offset) { rank.launch(putFar, 1, 1, dev.handle, window.handle, offset, ++round); });
}

constexpr size_t kMarkEvery = size_t{1} << 20;

// Rank 0 marks its window every MiB and at the end, and sends it in one put.
__global__ void putHuge(Probe probe, ncclDevComm comm, ncclWindow_t window, size_t bytes, uint64_t round) {
  const ncclGin gin{comm, 0};
  auto* words = static_cast<uint64_t*>(ncclGetLocalPointer(window, 0));
  const size_t marks = bytes / kMarkEvery + 2;
  const auto place = [&](size_t mark) { return mark == 0 ? bytes / 8 - 1 : (marks - 1 - mark) * (kMarkEvery / 8); };
  if (comm.rank == 0) {
    for (size_t mark = threadIdx.x; mark < marks; mark += blockDim.x) words[place(mark)] = stamp(bytes, mark);
    gin.put(ncclTeamWorld(comm), 1, window, 0, window, 0, bytes, ncclGin_WeakSignalInc{0}, ncclGin_CounterInc{0},
            ncclCoopCta());
    gin.waitCounter(ncclCoopCta(), 0, round);
    for (size_t mark = threadIdx.x; mark < marks; mark += blockDim.x) words[place(mark)] = 0;
    gin.flush(ncclCoopCta());
    DEVICE_EXPECT_EQ(gin.readCounter(0), round);
  } else if (comm.rank == 1) {
    gin.waitSignal(ncclCoopCta(), 0, round);
    for (size_t mark = threadIdx.x; mark < marks; mark += blockDim.x)
      DEVICE_EXPECT_EQ(words[place(mark)], stamp(bytes, mark));
    DEVICE_EXPECT_EQ(words[bytes / 8], kUntouchedWord);
    DEVICE_EXPECT_EQ(gin.readSignal(0), round);
  }
}

CASE(large, gin_puts_past_1_and_4_gib, kTwoRanks | kOnce | kByName) {
  const Window window(rank, rank.id < 2 ? 4 * kGiB + 8192 : 4096, Window::Sparse{});
  const DevComm dev(rank, ginResources(1, 1));
  uint64_t round = 0;
  for (const size_t bytes : {kGiB + 72, 4 * kGiB + 4104}) {
    rank.context("%zu bytes", bytes);
    if (rank.id == 1) window.set(bytes, 8, kUntouched);
    rank.meet();
    rank.launch(putHuge, 1, int(rank.size(1, 1, 512)), dev.handle, window.handle, bytes, ++round);
    rank.settle();
  }
}

}  // namespace conformance::far_cases
