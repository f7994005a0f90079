// The low-latency all-to-all.
#include "groups.h"

namespace conformance::ll_cases {

constexpr int kBlocks = 2;
constexpr int kSessions = kBlocks * kGroupsPerBlock;
constexpr int kPerPeer = 5;  // slots for each sender

template <int N>
struct Bytes {
  uint8_t bytes[N];
};

struct Padded {
  double wide;
  char narrow;
};

// Zeros and ones are the likeliest to be taken for a tag, so some elements are all of either.
template <typename T>
__device__ T element(uint64_t seed) {
  Bytes<sizeof(T)> raw;
  for (size_t i = 0; i < sizeof(T); i++) raw.bytes[i] = seed % 7 == 0 ? 0 : seed % 7 == 1 ? 0xff : patternByte(seed, i);
  T value;
  __builtin_memcpy(&value, &raw, sizeof(T));
  return value;
}

template <typename T>
__device__ bool same(const T& a, const T& b) {
  const auto *x = reinterpret_cast<const uint8_t*>(&a), *y = reinterpret_cast<const uint8_t*>(&b);
  bool equal = true;
  for (size_t i = 0; i < sizeof(T); i++) equal &= x[i] == y[i];
  return equal;
}
__device__ inline bool same(const Padded& a, const Padded& b) { return same(a.wide, b.wide) && a.narrow == b.narrow; }

struct Job {
  ncclDevComm comm;
  ncclTeam team;
  ncclLLA2AHandle handle;
  bool multimem;
  ncclMultimemHandle multimemHandle;
};

// A device communicator with `kSessions` sessions for elements of up to `bytes`.
class Sessions {
 public:
  Sessions(Rank& rank, ncclTeam team, int bytes, bool multimem = false)
      : dev_(rank, requirements(team, bytes, multimem)),
        job{dev_.handle, team, handle_, multimem, multimem ? dev_.handle.lsaMultimem : ncclMultimemHandle{}} {}

 private:
  ncclDevCommRequirements requirements(ncclTeam team, int bytes, bool multimem) {
    REQUIRE(
        ncclLLA2ACreateRequirement(kSessions, ncclLLA2ACalcSlots(team.nRanks * kPerPeer, bytes), &handle_, &buffer_));
    ncclDevCommRequirements wanted = noRequirements();
    wanted.resourceRequirementsList = &buffer_;
    wanted.lsaMultimem = multimem;
    return wanted;
  }
  ncclLLA2AHandle handle_{};
  ncclDevResourceRequirements buffer_{};
  DevComm dev_;

 public:
  Job job;
};

// Even rounds send each peer its own elements, and odd rounds broadcast. Only every `allEvery`th round uses all
// slots; the others use one for each sender.
template <typename By, typename T>
__global__ void exchange(Probe probe, Job job, int first, int rounds, int allEvery) {
  prepareGroups();
  if (By::index() < 0) return;
  auto group = By::make();
  const int n = job.team.nRanks, me = job.team.rank;
  const uint32_t session = blockIdx.x * kGroupsPerBlock + By::index();
  ncclLLA2ASession<typename By::Group> ll{group,   job.comm,     job.team,     job.handle,
                                          session, n * kPerPeer, job.multimem, job.multimemHandle};
  for (int round = first; round < first + rounds; round++) {
    const int used = round % allEvery == 0 ? kPerPeer : 1;
    const auto seed = [&](int slot, int to) { return stamp(round, slot * kSessions + session, round % 2 ? 0 : to); };
    if (isLastMember(group) && round % 8 == me) probe.dawdle(10);
    // Counting down makes the member that sends a slot differ from the one that receives it.
    for (int i = group.size() - 1 - group.thread_rank(); i < used * n; i += group.size()) {
      const int peer = i % n, slot = i / n * n + me;
      if (round % 2 == 0) ll.send(peer, slot, element<T>(seed(slot, peer)));
      if (round % 2 == 1 && peer == 0) ll.bcast(slot, element<T>(seed(slot, 0)));
    }
    for (int slot = group.thread_rank(); slot < used * n; slot += group.size())
      DEVICE_EXPECT(same(ll.template recv<T>(slot), element<T>(seed(slot, me))));
    ll.endEpoch(group);
  }
}

template <typename By, typename T>
void runExchange(Rank& rank, const Job& job, int rounds, int allEvery = 1) {
  rank.context("%s, %zu bytes", By::kName, sizeof(T));
  rank.beLate();
  for (int launch = 0; launch < 2; launch++)
    rank.launch(exchange<By, T>, kBlocks, kBlockWaves * rank.wave, job, launch * rounds, rounds, allEvery);
  rank.finish();
}

template <typename By, typename T>
void runAlone(Rank& rank) {
  const Sessions sessions(rank, ncclTeamLsa(rank.comm), sizeof(T));
  runExchange<By, T>(rank, sessions.job, rank.rounds(3, 11, 501));
}

CASE(ll_a2a, every_group_and_odd_types, kAnyRanks) {
  runAlone<ByThread, uint8_t>(rank);
  runAlone<ByTile, Bytes<3>>(rank);
  runAlone<ByWarp, uint32_t>(rank);
  runAlone<ByLanes, double>(rank);
  runAlone<BySpan, Bytes<13>>(rank);
  runAlone<ByBlock, Padded>(rank);
  runAlone<ByAny, Bytes<36>>(rank);
}

CASE(ll_a2a, types_change_between_epochs, kAnyRanks) {
  const Sessions sessions(rank, ncclTeamLsa(rank.comm), 36);
  runExchange<ByAny, Bytes<36>>(rank, sessions.job, 3);
  runExchange<ByThread, uint8_t>(rank, sessions.job, 3);
  runExchange<BySpan, Bytes<13>>(rank, sessions.job, 3, 3);
}

CASE(ll_a2a, over_every_second_rank, kAnyRanks) {
  const ncclTeam lsa = ncclTeamLsa(rank.comm);
  const Sessions sessions(rank, ncclTeamOuterFactor(lsa, lsa.nRanks % 2 ? 1 : 2), 4);
  runExchange<ByWarp, uint32_t>(rank, sessions.job, 7);
}

CASE(multimem, ll_a2a, kAnyRanks) {
  const Sessions sessions(rank, ncclTeamLsa(rank.comm), 13, true);
  runExchange<BySpan, Bytes<13>>(rank, sessions.job, rank.rounds(3, 11, 501));
  runExchange<ByWarp, uint32_t>(rank, sessions.job, rank.rounds(3, 11, 501));
}

#if CONFORMANCE_SYMLANE
// Reaches into the library's state, since billions of rounds would take too long.
__global__ void presetEpochs(Probe, Job job, uint32_t epoch) {
  const size_t offset = symlane::detail::llBlockOffset(job.handle, threadIdx.x);
  *static_cast<uint32_t*>(ncclGetLocalPointer(job.comm.resourceWindow, offset)) = epoch;
}

// Two epochs fill every slot, the epochs up to the wrap leave most of them alone, and then all are used again. The
// late rank's slots still hold what it sent in the first two.
CASE(ll_a2a, unused_slots_do_not_pass_for_new_after_a_wrap, kTwoRanks) {
  for (const uint64_t wrap : {kWrapPoints[0], kWrapPoints[1], uint64_t{symlane::detail::kLlEpochs}, kWrapPoints[3]}) {
    rank.context("at %#llx", static_cast<unsigned long long>(wrap));
    const Sessions sessions(rank, ncclTeamLsa(rank.comm), 4);
    const auto run = [&](int first, int rounds, int allEvery) {
      rank.beLate();
      rank.launch(exchange<ByWarp, uint32_t>, kBlocks, kBlockWaves * rank.wave, sessions.job, first, rounds, allEvery);
      rank.settle();
    };
    run(0, 2, 1);
    rank.launch(presetEpochs, 1, kSessions, sessions.job, uint32_t(wrap - 4));
    run(2, 4, 100);
    for (int round = 6; round < 9; round++) run(round, 1, 1);
  }
}
#endif

// `rounds` lives in device memory, so that each replay of a graph has new data.
__global__ void gatherAndReduce(Probe probe, Job job, uint64_t* rounds) {
  const int n = job.team.nRanks, t = int(threadIdx.x);
  const uint64_t round = rounds[t]++;
  ncclLLA2ASession<ncclCoopCta> ll{ncclCoopCta(), job.comm, job.team, job.handle, 0, n * kPerPeer};
  ll.bcast(job.team.rank * kPerPeer + t, uint16_t(stamp(round, job.team.rank, t)));
  uint64_t sum = 0;
  for (int peer = 0; peer < n; peer++) sum += uint16_t(stamp(round, peer, t));
  const auto widen = [](uint16_t x) { return uint64_t{x} << 20; };
  const auto add = [](uint64_t a, uint64_t b) { return a + b; };
  DEVICE_EXPECT_EQ((ll.recvReduce<2, uint16_t>(t, n, kPerPeer, widen, add)), sum << 20);
  DEVICE_EXPECT_EQ((ll.recvReduce<8, uint16_t>(t, n, kPerPeer, widen, add)), sum << 20);
  uint16_t values[4] = {};
  const int count = n < 4 ? n : 4;
  ll.recvUnrolled<1, 4>((n - count) * kPerPeer + t, count, kPerPeer, values);
  for (int i = 0; i < count; i++) DEVICE_EXPECT_EQ(values[i], uint16_t(stamp(round, n - count + i, t)));
  ll.recvUnrolled<4, 4>(1, 4, 1, values);
  for (int i = 0; i < 4; i++) DEVICE_EXPECT_EQ(values[i], uint16_t(stamp(round, 0, 1 + i)));
  ll.endEpoch(ncclCoopCta());
}

CASE(ll_a2a, unrolled_and_reduced_in_a_graph, kAnyRanks) {
  const Sessions sessions(rank, ncclTeamLsa(rank.comm), 2);
  const Buffer rounds(rank, size_t{8} * kPerPeer);
  rounds.set(0);
  const int replays = rank.rounds(5, 100, 1000);
  replay(rank, replays, [&] { rank.launch(gatherAndReduce, 1, kPerPeer, sessions.job, rounds.as<uint64_t>()); });
  EXPECT_EQ(rounds.read<uint64_t>(0, 1)[0], replays);
}

}  // namespace conformance::ll_cases
