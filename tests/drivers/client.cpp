// Takes the C API through a mock driver, during a capture and with the wrong device current.
// Usage: client threads|process|engines|multimem COUNT KEPT. One thread drives four devices, or `symlane run` starts a
// process for each. The program's own loads and stores stand for those of kernels.
#include <nccl.h>
#include <nccl_device/host.h>
#include <symlane/abi/comm.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "mock/controls.h"

#define REQUIRE(condition)                                                                                      \
  ((condition)                                                                                                  \
       ? void()                                                                                                 \
       : (std::fprintf(stderr, "FAILED at line %d: %s\n%s\n", __LINE__, #condition, ncclGetLastError(nullptr)), \
          std::_Exit(2)))
#define REQUIRE_OK(call) REQUIRE((call) == ncclSuccess)

namespace {

constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kAllocation = 6 * kMiB, kWindow = kMiB;

struct Rank {
  ncclComm_t comm = nullptr;
  int rank = 0, device = 0;
  ncclTeam lsa = {};
  bool hasMulticast = false;
  // From ncclMemAlloc, and from the program's own virtual memory calls.
  char* memory[2] = {};
  ncclWindow_t windows[2] = {};
  ncclDevComm devComm = {};
  ncclMultimemHandle evenOrOdd = {};

  // Windows start at different offsets on different ranks.
  char* start(int window) const { return memory[window] + 4096 + 2 * kMiB * (rank % 2); }
};

std::vector<Rank> ranks;

void together(const std::function<void(Rank&)>& call) {
  const int device = standInDevice();
  REQUIRE_OK(ncclGroupStart());
  for (Rank& rank : ranks) call(rank);
  REQUIRE_OK(ncclGroupEnd());
  REQUIRE(standInDevice() == device);
}

// Returns when every process has come this far.
void meet() {
  std::vector<ncclComm_t> none(ranks.size());
  together([&](Rank& rank) {
    REQUIRE_OK(ncclCommSplit(rank.comm, NCCL_SPLIT_NOCOLOR, 0, &none[&rank - ranks.data()], nullptr));
  });
}

void start(bool asThreads) {
  std::vector<ncclComm_t> comms(asThreads ? 4 : 1);
  standInSetDevice(3);
  REQUIRE_OK(asThreads ? ncclCommInitAll(comms.data(), 4, nullptr) : symlaneCommInitFromEnv(comms.data()));
  for (ncclComm_t comm : comms) {
    Rank& rank = ranks.emplace_back();
    ncclCommProperties properties = NCCL_COMM_PROPERTIES_INITIALIZER;
    REQUIRE_OK(ncclCommQueryProperties(rank.comm = comm, &properties));
    REQUIRE_OK(ncclCommUserRank(comm, &rank.rank));
    REQUIRE_OK(ncclCommCuDevice(comm, &rank.device));
    REQUIRE(rank.device == rank.rank && standInDevice() == (asThreads ? 3 : rank.device));
    rank.lsa = ncclTeamLsa(comm);
    rank.hasMulticast = properties.multimemSupport;
  }
  for (Rank& rank : ranks) {
    standInSetDevice(rank.device);
    // Some HIP releases refuse access to a mapping that is smaller than the first in its range.
    const size_t extra = rank.rank == 0 && !rank.hasMulticast ? 2 * kMiB : 0;
    REQUIRE_OK(ncclMemAlloc(reinterpret_cast<void**>(&rank.memory[0]), kAllocation - 1 + extra));
    rank.memory[1] = static_cast<char*>(standInAllocate(rank.device, kAllocation, true));
  }
  standInSetDevice((ranks[0].device + 1) % 4);
}

void registerWindow(int window) {
  together([&](Rank& rank) {
    REQUIRE_OK(ncclCommWindowRegister(rank.comm, rank.start(window), kWindow, &rank.windows[window], 0));
  });
}

void createDevComms() {
  std::vector<ncclTeamRequirements> teams(4);
  together([&](Rank& rank) {
    ncclDevCommRequirements requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
    requirements.lsaMultimem = true;
    requirements.lsaBarrierCount = requirements.ginSignalCount = 2;
    requirements.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
    teams[rank.rank] = {nullptr, {rank.lsa.nRanks / 2, rank.lsa.rank / 2, 2}, true, &rank.evenOrOdd};
    requirements.teamRequirementsList = &teams[rank.rank];
    REQUIRE_OK(ncclDevCommCreate(rank.comm, &requirements, &rank.devComm));
  });
}

void storesReachPeers(int window) {
  for (const Rank& rank : ranks) {
    for (int peer = 0; peer < rank.lsa.nRanks; peer++) {
      void* word = nullptr;
      REQUIRE_OK(ncclGetLsaDevicePointer(rank.windows[window], sizeof(uint64_t) * rank.lsa.rank, peer, &word));
      standInStore(rank.device, word, 10 * rank.lsa.rank + peer);
    }
  }
  meet();
  for (const Rank& rank : ranks) {
    void* own = nullptr;
    REQUIRE_OK(ncclWinGetUserPtr(rank.comm, rank.windows[window], &own));
    for (int peer = 0; peer < rank.lsa.nRanks; peer++) {
      REQUIRE(standInLoad(rank.device, static_cast<uint64_t*>(own) + peer) == uint64_t(10 * peer + rank.lsa.rank));
    }
  }
}

void multicastReachesItsTeam(int window) {
  const size_t last = kWindow - sizeof(uint64_t);
  void *all = nullptr, *odd = nullptr;
  REQUIRE_OK(ncclGetLsaMultimemDevicePointer(ranks[0].windows[window], last, &all));
  REQUIRE(standInIsMulticast(all) == ranks[0].hasMulticast);
  if (!ranks[0].hasMulticast) return;
  REQUIRE_OK(ncclGetMultimemDevicePointer(ranks[3].windows[window], last, ranks[3].evenOrOdd, &odd));
  standInStore(0, all, 5);
  standInStore(3, odd, 7);
  for (const Rank& rank : ranks)
    REQUIRE(standInLoad(rank.device, rank.start(window) + last) == (rank.rank % 2 ? 7U : 5U));
}

// Each rank has another number of pieces, of its own size, and starts at another place in them. With `onHost`, every
// third of rank 1's is on the host, among them the one in which its window starts.
void windowOverPieces(bool onHost) {
  constexpr size_t kBytes = 70 * kMiB, kPieceSizes[] = {2 * kMiB, 4 * kMiB, 80 * kMiB, 10 * kMiB};
  char *memory[4] = {}, *start[4] = {};
  ncclWindow_t windows[4] = {};
  for (const Rank& rank : ranks) {
    std::string places(80 * kMiB / kPieceSizes[rank.rank], 'd');
    for (size_t i = 0; onHost && rank.rank == 1 && i < places.size(); i += 3) places[i] = 'h';
    memory[rank.rank] = static_cast<char*>(standInAllocatePieces(rank.device, places.c_str(), kPieceSizes[rank.rank]));
    start[rank.rank] = memory[rank.rank] + 2 * kMiB * rank.rank + 48;
  }
  const auto registered = [&](size_t bytes) {
    REQUIRE_OK(ncclGroupStart());
    for (const Rank& rank : ranks) ncclCommWindowRegister(rank.comm, start[rank.rank], bytes, &windows[rank.rank], 0);
    return ncclGroupEnd() == ncclSuccess;
  };
  REQUIRE(!registered(80 * kMiB) && std::strstr(ncclGetLastError(nullptr), "pass the end") != nullptr);
  REQUIRE(registered(kBytes));

  for (const Rank& rank : ranks) {
    void* next = nullptr;
    REQUIRE_OK(ncclGetLsaDevicePointer(windows[rank.rank], 0, (rank.lsa.rank + 1) % rank.lsa.nRanks, &next));
    for (size_t at = 0; at < kBytes; at += 2 * kMiB)
      standInStore(rank.device, static_cast<char*>(next) + at, at + rank.lsa.rank);
  }
  meet();
  for (const Rank& rank : ranks) {
    const size_t previous = (rank.lsa.rank + rank.lsa.nRanks - 1) % rank.lsa.nRanks;
    for (size_t at = 0; at < kBytes; at += 2 * kMiB)
      REQUIRE(standInLoad(rank.device, start[rank.rank] + at) == at + previous);
  }

  void* all = nullptr;
  REQUIRE_OK(ncclGetLsaMultimemDevicePointer(windows[ranks[0].rank], 0, &all));
  REQUIRE(standInIsMulticast(all) == (ranks[0].hasMulticast && !onHost));
  for (size_t at = kMiB; standInIsMulticast(all) && at < kBytes; at += 2 * kMiB) {
    standInStore(0, static_cast<char*>(all) + at, at);
    for (const Rank& rank : ranks) REQUIRE(standInLoad(rank.device, start[rank.rank] + at) == at);
  }
  meet();
  for (const Rank& rank : ranks) {
    standInFree(memory[rank.rank], 80 * kMiB);
    REQUIRE_OK(ncclCommWindowDeregister(rank.comm, windows[rank.rank]));
  }
}

// Says how many of many windows get hardware multicast for the whole team, on which all ranks must agree. Only every
// `kept`-th stays registered.
void manyWindows(int count, int kept) {
  int hardware = 0;
  for (int number = 0; number < count; number++) {
    ncclWindow_t windows[4] = {};
    const size_t offset = 2 * kMiB * (number % 3) + size_t{16} * number;
    together([&](Rank& rank) {
      REQUIRE_OK(ncclCommWindowRegister(rank.comm, rank.memory[0] + offset, 16, &windows[rank.rank], 0));
    });
    void* all[4] = {};
    for (const Rank& rank : ranks) {
      REQUIRE_OK(ncclGetLsaMultimemDevicePointer(windows[rank.rank], 0, &all[rank.rank]));
      REQUIRE(standInIsMulticast(all[rank.rank]) == standInIsMulticast(all[0]));
    }
    if (standInIsMulticast(all[0])) {
      hardware++;
      standInStore(number % 4, all[number % 4], number);
      for (const Rank& rank : ranks) REQUIRE(standInLoad(rank.device, rank.memory[0] + offset) == uint64_t(number));
    }
    if (number % kept == 0) continue;
    for (const Rank& rank : ranks) REQUIRE_OK(ncclCommWindowDeregister(rank.comm, windows[rank.rank]));
  }
  std::printf("multimemSupport is %d, and %d of %d windows have hardware\n", ranks[0].hasMulticast, hardware, count);
}

void refusalsAreClear() {
  void* huge = nullptr;
  REQUIRE(ncclMemAlloc(&huge, size_t{1} << 40) == ncclUnhandledCudaError);
  REQUIRE(std::strstr(ncclGetLastError(nullptr), "reate gave") != nullptr);
  ncclWindow_t window = nullptr;
  REQUIRE_OK(ncclGroupStart());
  for (const Rank& rank : ranks)
    ncclCommWindowRegister(rank.comm, standInAllocate(rank.device, kMiB, false), kMiB, &window, 0);
  REQUIRE(ncclGroupEnd() != ncclSuccess);
  REQUIRE(std::strstr(ncclGetLastError(nullptr), "allocate it with ncclMemAlloc") != nullptr);
}

void collectivesLaunch() {
  together([](Rank& rank) {
    const auto stream = static_cast<symlaneStream_t>(standInStream(rank.device));
    REQUIRE_OK(ncclAllReduce(rank.start(0), rank.start(0), 100, ncclFloat, ncclSum, rank.comm, stream));
  });
  REQUIRE(standInLaunches() >= static_cast<int>(ranks.size()));
}

// An all-gather straight from the windows, and then an all-to-all in place, through staging.
void collectivesTakeCopyEngines() {
  ncclCollConfig_t config = NCCL_COLLCONFIG_INITIALIZER;
  config.CTAPolicy = NCCL_CTA_POLICY_ZERO;
  ncclWindow_t windows[4] = {};
  symlaneStream_t streams[4] = {};
  const auto word = [](const Rank& rank, int index) { return reinterpret_cast<uint64_t*>(rank.start(0)) + index; };
  together([&](Rank& rank) {
    REQUIRE_OK(ncclCommWindowRegister(rank.comm, word(rank, 0), 32, &windows[rank.rank], NCCL_WIN_COLL_SYMMETRIC));
    streams[rank.rank] = static_cast<symlaneStream_t>(standInStream(rank.device));
    standInStore(rank.device, word(rank, rank.rank), 10 + rank.rank);
  });
  const int launches = standInLaunches();
  together([&](Rank& rank) {
    uint64_t* const all = word(rank, 0);
    REQUIRE_OK(ncclAllGatherConfig(all + rank.rank, all, 1, ncclUint64, rank.comm, streams[rank.rank], &config));
    REQUIRE_OK(ncclAlltoAllConfig(all, all, 1, ncclUint64, rank.comm, streams[rank.rank], &config));
  });
  for (const Rank& rank : ranks) {
    standInSynchronize(streams[rank.rank]);
    for (int peer = 0; peer < 4; peer++) REQUIRE(standInLoad(rank.device, word(rank, peer)) == 10U + rank.rank);
  }
  REQUIRE(standInLaunches() == launches);
}

void end() {
  meet();
  for (Rank& rank : ranks) {
    REQUIRE_OK(ncclDevCommDestroy(rank.comm, &rank.devComm));
    // The program's memory goes first, and ours last.
    standInFree(rank.memory[1], kAllocation);
    REQUIRE_OK(ncclCommWindowDeregister(rank.comm, rank.windows[1]));
    REQUIRE_OK(ncclCommDestroy(rank.comm));
    REQUIRE_OK(ncclMemFree(rank.memory[0]));
  }
  standInDevice();
  standInRequireNothingLeft();
}

// The library keeps streams and memory for its next communicator, and must notice that a reset has destroyed them.
void useThenReset() {
  ncclComm_t comms[4];
  standInSetDevice(0);
  REQUIRE_OK(ncclCommInitAll(comms, 4, nullptr));
  for (ncclComm_t comm : comms) REQUIRE_OK(ncclCommDestroy(comm));
  standInReset();
}

}  // namespace

int main(int argc, char** argv) {
  standInCapture(true);
  const std::string mode = argc > 1 ? argv[1] : "";
  const bool asThreads = mode == "threads" || mode == "engines" || mode == "multimem";
  if (asThreads) useThenReset();
  start(asThreads);
  // One window from before the multimem teams, and one from after.
  registerWindow(0);
  createDevComms();
  registerWindow(1);
  if (mode == "multimem") return manyWindows(std::stoi(argv[2]), std::stoi(argv[3])), end(), 0;
  if (mode == "engines") return collectivesTakeCopyEngines(), end(), 0;
  std::printf("signals are added by %s\n",
              ranks[0].devComm.gin.backend == symlaneGinBackendNone ? "kernels" : "proxies");
  for (int window : {0, 1}) {
    storesReachPeers(window);
    multicastReachesItsTeam(window);
  }
  for (bool onHost : {false, true}) windowOverPieces(onHost);
  refusalsAreClear();
  collectivesLaunch();
  const std::string facts =
      "teams of " + std::to_string(ranks[0].lsa.nRanks) + (ranks[0].hasMulticast ? ", multicast" : ", no multicast");
  end();
  std::printf("%s, %s flags: PASSED\n", facts.c_str(), standInUncachedAllocations() > 0 ? "uncached" : "cached");
}
