// put, putValue and get move the right bytes, and no others.
#include <algorithm>

#include "gin.h"

namespace conformance::gin_transfer_cases {

struct Piece {
  size_t from, to, bytes;
};

// Sizes around each limit that a transport is likely to have, each aligned and not. `end` is past the last.
struct Pieces {
  std::vector<Piece> list;
  size_t end = 0;

  explicit Pieces(const Rank& rank) {
    const size_t large = rank.size(70001, 1100001, 9000001) / rank.count;
    for (const size_t bytes : {size_t{0}, large}) add(bytes);
    for (const size_t bytes : {1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 33, 64, 100, 255, 256, 257, 1023, 4096, 7168, 65537})
      add(bytes);
  }

  void add(size_t bytes) {
    for (const uint64_t skew : {uint64_t{0}, stamp(bytes)}) {
      const size_t start = (end / 16 + 2) * 16;
      list.push_back({start + skew % 16, start + skew / 16 % 16, bytes});
      end = start + 16 + bytes;
    }
  }
};

// Block p serves peer p. Each rank has a row of `out` for each peer.
template <typename Group>
__global__ void movePieces(Probe, Ring ring, ncclWindow_t out, const Piece* pieces, int count, size_t row, bool get) {
  const ncclGin gin{ring.comm, 0};
  Group group{};
  const int peer = int(blockIdx.x), groups = int(blockDim.x) / group.size();
  for (int i = int(threadIdx.x) / group.size(); i < count; i += groups) {
    const Piece piece = pieces[i];
    if (get)
      gin.get(ring.world(), peer, ring.window, piece.from, out, peer * row + piece.to, piece.bytes, group);
    else
      gin.put(ring.world(), peer, out, ring.comm.rank * row + piece.to, ring.window, piece.from, piece.bytes,
              ncclGin_WeakSignalInc{0}, ncclGin_None{}, group);
  }
  if (!get) gin.waitSignal(ncclCoopCta(), 0, uint64_t(count) * ring.comm.nRanks);
  gin.flush(ncclCoopCta());
}

// No ranks meet between the kernel and the check: the signal or the flush alone must prove the data.
template <typename Group>
void checkPieces(Rank& rank, bool get) {
  const Pieces pieces(rank);
  const size_t row = pieces.end + 16;
  const Window in(rank, row), out(rank, row * rank.count);
  const Buffer list(rank, pieces.list.size() * sizeof(Piece));
  const DevComm dev(rank, ginResources(1));
  list.write(0, pieces.list);
  in.write(0, pattern(rank.id, row));
  rank.beLate();
  rank.launch(movePieces<Group>, rank.count, rank.wave, Ring{dev.handle, in.handle}, out.handle, list.as<Piece>(),
              int(pieces.list.size()), row, get);
  for (int peer = 0; peer < rank.count; peer++) {
    rank.context("from rank %d", peer);
    const auto got = out.read(peer * row, row);
    std::vector<uint8_t> wanted(row, kUntouched);
    for (const Piece& piece : pieces.list)
      std::copy_n(pattern(peer, piece.bytes, piece.from).data(), piece.bytes, &wanted[piece.to]);
    EXPECT_BYTES(got.data(), wanted.data(), row);
  }
}

CASE(gin, put_any_size_by_threads, kAnyRanks) { checkPieces<ncclCoopThread>(rank, false); }
CASE(gin, put_any_size_by_a_block, kAnyRanks) { checkPieces<ncclCoopCta>(rank, false); }
CASE(gin, get_any_size_by_threads, kAnyRanks) { checkPieces<ncclCoopThread>(rank, true); }
CASE(gin, get_any_size_by_a_block, kAnyRanks) { checkPieces<ncclCoopCta>(rank, true); }

struct Pair {
  uint16_t low, high;
};

// Value i goes to the middle of the 24 bytes that start at 24 i. The floating-point ones are a NaN and minus zero.
constexpr uint64_t kValueBits[] = {0x80, 0xfffe, 0xfffffffd, 0x8877665544332211, 0, 0x7fa00001, 1ULL << 63, 0xabcd1234};
constexpr size_t kValueBytes[] = {1, 2, 4, 8, 8, 4, 8, 4};

template <typename T, int kIndex>
__device__ void putOne(const ncclGin& gin, const Ring& ring) {
  static_assert(sizeof(T) == kValueBytes[kIndex]);
  constexpr uint64_t kBits = kValueBits[kIndex];
  const uint64_t bits = kBits;
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  const size_t offset = 24 * kIndex + 16 - sizeof(T);
  if constexpr (kIndex % 2)
    gin.putValue(ring.world(), ring.next(), ring.window, offset, value);
  else
    gin.putValue(ring.world(), ring.next(), ncclSymPtr<T>{ring.window, offset}, value);
}

__global__ void putValues(Probe, Ring ring) {
  const ncclGin gin{ring.comm, 0};
  putOne<int8_t, 0>(gin, ring);
  putOne<int16_t, 1>(gin, ring);
  putOne<int32_t, 2>(gin, ring);
  putOne<uint64_t, 3>(gin, ring);
  putOne<uint64_t, 4>(gin, ring);
  putOne<float, 5>(gin, ring);
  putOne<double, 6>(gin, ring);
  putOne<Pair, 7>(gin, ring);
  gin.signal(ring.world(), ring.next(), ncclGin_StrongSignalInc{0});
  gin.waitSignal(ncclCoopThread(), 0, 1);
}

CASE(gin, put_value_copies_bits, kAnyRanks) {
  const Window window(rank, 24 * std::size(kValueBits));
  const DevComm dev(rank, ginResources(1));
  rank.beLate();
  rank.launch(putValues, 1, 1, Ring{dev.handle, window.handle});
  std::vector<uint8_t> wanted(window.bytes, kUntouched);
  for (size_t i = 0; i < std::size(kValueBits); i++)
    std::copy_n(reinterpret_cast<const uint8_t*>(&kValueBits[i]), kValueBytes[i],
                &wanted[24 * i + 16 - kValueBytes[i]]);
  EXPECT_BYTES(window.read(0, window.bytes).data(), wanted.data(), window.bytes);
}

constexpr size_t kWords = 203, kRow = 3 * kWords + 1;

// Each group has a row: source, inbox, fetched copy, and one word. Its last member is late with its share of the
// source, and the counts at the end show that each call acted once.
template <typename By>
__global__ void everyCall(Probe probe, Ring ring, int rounds) {
  prepareGroups();
  if (By::index() < 0) return;
  auto group = By::make();
  const ncclGin gin{ring.comm, 0};
  const uint32_t index = By::index(), arrived = 2 * index, done = 2 * index + 1;
  const size_t source = index * kRow, inbox = source + kWords, fetched = inbox + kWords, word = fetched + kWords;
  for (uint64_t round = 1; round <= uint64_t(rounds); round++) {
    const auto seed = [&](int from) { return stamp(round, from, index); };
    if (isLastMember(group)) probe.dawdle(20);
    writeStamps(group, ring.local(source), kWords, seed(ring.comm.rank));
    gin.put(ring.world(), ring.next(), ring.at(inbox), ring.at(source), kWords, ncclGin_SignalInc{arrived},
            ncclGin_CounterInc{index}, group);
    gin.putValue(ring.world(), ring.next(), ring.at(word), seed(ring.comm.rank), ncclGin_SignalAdd{arrived, 2}, group);
    gin.waitSignal(group, arrived, 3 * round);
    DEVICE_EXPECT_STAMPS(group, ring.local(inbox), kWords, seed(ring.previous()));
    DEVICE_EXPECT_EQ(*ring.local(word), seed(ring.previous()));

    gin.get(ring.world(), ring.previous(), ring.window, source * 8, ring.window, fetched * 8, kWords * 8, group);
    if (round % 2) {
      gin.flush(group);
    } else {
      ncclGinRequest_t request{};
      gin.flushAsync(ring.world(), ring.previous(), &request, group);
      gin.wait(request, group);
    }
    DEVICE_EXPECT_STAMPS(group, ring.local(fetched), kWords, seed(ring.previous()));
    gin.waitCounter(group, index, round);
    DEVICE_EXPECT_EQ(gin.readCounter(index), round);
    DEVICE_EXPECT_EQ(gin.readSignal(arrived), 3 * round);
    if (isLastMember(group)) probe.dawdle(20);
    DEVICE_EXPECT_EQ(*ring.local(word), seed(ring.previous()));
    gin.signal(ring.world(), ring.previous(), ncclGin_SignalInc{done}, group);
    gin.waitSignal(group, done, round);
  }
  DEVICE_EXPECT_EQ(gin.readSignal(done), rounds);
  gin.flush(group);
}

CASE(gin, every_call_from_every_group, kAnyRanks) {
  const Window window(rank, kGroupsPerBlock * kRow * 8);
  forEveryKind(rank, [&](auto by) {
    const DevComm dev(rank, ginResources(2 * kGroupsPerBlock, kGroupsPerBlock));
    window.set(kUntouched);
    rank.beLate();
    rank.launch(everyCall<decltype(by)>, 1, kBlockWaves * rank.wave, Ring{dev.handle, window.handle},
                rank.rounds(2, 4, 100));
  });
}

// The peer's number counts within the team that is passed.
__global__ void putAlongRail(Probe probe, Ring ring) {
  const ncclGin gin{ring.comm, 0};
  const ncclTeam rail = ncclTeamRail(ring.comm);
  const int peer = int(threadIdx.x);
  gin.putValue(rail, peer, ring.at(rail.rank), stamp(ring.comm.rank, peer), ncclGin_SignalInc{0});
  gin.waitSignal(ncclCoopCta(), 0, rail.nRanks);
  DEVICE_EXPECT_EQ(*ring.local(peer), stamp(peer * ring.comm.lsaSize + ring.comm.lsaRank, rail.rank));
  gin.flush(ncclCoopCta());
}

CASE(gin, rail_and_forced_connections, kAnyRanks) {
  const Window window(rank, size_t{8} * rank.count);
  for (const bool forced : {false, true}) {
    ncclDevCommRequirements wanted = ginResources(1);
    wanted.ginConnectionType = forced ? NCCL_GIN_CONNECTION_NONE : NCCL_GIN_CONNECTION_RAIL;
    wanted.ginForceEnable = forced;
    const DevComm dev(rank, wanted);
    window.set(kUntouched);
    rank.beLate();
    rank.launch(putAlongRail, 1, rank.count / rank.lsaCount, Ring{dev.handle, window.handle});
  }
  ncclCommProperties properties = NCCL_COMM_PROPERTIES_INITIALIZER;
  REQUIRE(ncclCommQueryProperties(rank.comm, &properties));
  EXPECT(properties.ginType != NCCL_GIN_TYPE_NONE && properties.railedGinType != NCCL_GIN_TYPE_NONE);
}

__global__ void putAndLeave(Probe, Ring ring, uint64_t seed) {
  writeStamps(ncclCoopThread(), ring.local(0), kWords, seed + ring.comm.rank);
  ncclGin(ring.comm, 0).put(ring.world(), ring.next(), ring.at(kWords), ring.at(0), kWords);
}

// No signal, flush or later call follows the put. The pause lets a proxy fall asleep first.
CASE(gin, put_needs_no_later_call, kAnyRanks) {
  const Window window(rank, 2 * kWords * 8);
  const DevComm dev(rank, ginResources(0));
  for (const int pause : {0, 150}) {
    sleepMillis(pause);
    rank.launch(putAndLeave, 1, 1, Ring{dev.handle, window.handle}, stamp(pause));
    std::vector<uint64_t> wanted(kWords);
    for (size_t i = 0; i < kWords; i++) wanted[i] = stamp(pause) + rank.previous() + i;
    for (int look = 0; look < 20000 && window.read<uint64_t>(kWords * 8, kWords) != wanted; look++) sleepMillis(2);
    EXPECT(window.read<uint64_t>(kWords * 8, kWords) == wanted);
    rank.settle();
  }
}

// Windows may come and go while a device communicator lives, start inside an allocation, and differ in size.
CASE(gin, windows_registered_later, kAnyRanks) {
  const DevComm dev(rank, ginResources(1));
  const Window whole(rank, size_t{1} << 20);
  for (int round = 0; round < 6; round++) {
    const size_t start = size_t{4096} * (1 + 9 * round),
                 bytes = 2 * kWords * 8 + (CONFORMANCE_SYMLANE ? 100 * rank.id : 0);
    ncclWindow_t slice = nullptr;
    REQUIRE(ncclCommWindowRegister(rank.comm, whole.data + start, bytes, &slice, NCCL_WIN_COLL_SYMMETRIC));
    rank.meet();
    rank.launch(passSignalled<>, 1, 1, Ring{dev.handle, slice}, 0, round + 1);
    EXPECT_EQ(whole.read<uint64_t>(start + 8, 1)[0], stamp(round + 1, rank.previous()));
    rank.settle();
    REQUIRE(ncclCommWindowDeregister(rank.comm, slice));
    rank.meet();
  }
}

#if CONFORMANCE_SYMLANE
// Only the members of a team must start a window alike, whichever ranks map it.
CASE(gin, windows_of_other_teams_start_anywhere, kTwoRanks) {
  const DevComm dev(rank, ginResources(1));
  const size_t start = size_t{4096 + 48} * (rank.id / rank.lsaCount);
  const Window whole(rank, start + 16);
  ncclWindow_t slice = nullptr;
  REQUIRE(ncclCommWindowRegister(rank.comm, whole.data + start, 16, &slice, 0));
  rank.meet();
  rank.launch(passSignalled<>, 1, 1, Ring{dev.handle, slice}, 0, 1);
  EXPECT_EQ(whole.read<uint64_t>(start + 8, 1)[0], stamp(1, rank.previous()));
  rank.settle();
  REQUIRE(ncclCommWindowDeregister(rank.comm, slice));
}
#endif

}  // namespace conformance::gin_transfer_cases
