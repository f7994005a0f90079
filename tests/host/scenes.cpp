// Small jobs on the C API, for the CPU platform, where the host can load and store window memory.
#include <hip/hip_runtime.h>
#include <nccl.h>
#include <nccl_device/host.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>

#ifdef WITH_MPI
#include <mpi.h>
#endif

namespace {

void expect(bool holds, const char* what, int line) {
  if (holds) return;
  std::printf("line %d: %s; last error: %s\n", line, what, ncclGetLastError(nullptr));
  std::exit(1);
}

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define CHECK(call) EXPECT((call) == ncclSuccess)

void say(const char* text) {
  std::puts(text);
  std::fflush(stdout);
}

// The first state of the communicator other than `state`.
ncclResult_t awaitChange(ncclComm_t comm, ncclResult_t state) {
  ncclResult_t now = state;
  for (int turn = 0; turn < 60000 && now == state; turn++) {
    CHECK(ncclCommGetAsyncError(comm, &now));
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return now;
}

// Each rank finds every LSA peer's number in that peer's window.
void showAndDestroy(ncclComm_t comm) {
  const ncclTeam_t world = ncclTeamWorld(comm);
  const ncclTeam_t lsa = ncclTeamLsa(comm);
  void* memory = nullptr;
  ncclWindow_t window = nullptr;
  CHECK(ncclMemAlloc(&memory, sizeof(int)));
  *static_cast<int*>(memory) = world.rank;
  CHECK(ncclCommWindowRegister(comm, memory, sizeof(int), &window, NCCL_WIN_DEFAULT));
  for (int peer = 0; peer < lsa.nRanks; peer++) {
    void* theirs = nullptr;
    CHECK(ncclGetLsaDevicePointer(window, 0, peer, &theirs));
    EXPECT(*static_cast<int*>(theirs) == ncclTeamRankToWorld(comm, lsa, peer));
  }
  int device = -1;
  CHECK(ncclCommCuDevice(comm, &device));
  std::printf("rank %d of %d on device %d, LSA teams of %d\n", world.rank, world.nRanks, device, lsa.nRanks);
  CHECK(ncclCommDestroy(comm));
  CHECK(ncclMemFree(memory));
}

ncclComm_t join() {
  ncclComm_t comm = nullptr;
  CHECK(symlaneCommInitFromEnv(&comm));
  return comm;
}

void joinTwice() {
  showAndDestroy(join());
  showAndDestroy(join());
}

void createDevComm() {
  ncclDevCommRequirements_t requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
  requirements.lsaBarrierCount = 1;
  ncclDevComm_t devComm;
  const ncclComm_t comm = join();
  const ncclResult_t result = ncclDevCommCreate(comm, &requirements, &devComm);
  say(ncclGetLastError(comm));
  // A rank that just exited could be reported dead before a slower one has the result.
  CHECK(ncclCommDestroy(comm));
  CHECK(result);
}

// Neither free waits for the stream that the fill and the copy are on.
void freeRightAfterUse() {
  constexpr size_t kBytes = size_t{16} << 20;
  void *window = nullptr, *here = nullptr, *there = nullptr;
  EXPECT(hipSetDevice(1) == hipSuccess && hipMalloc(&there, kBytes) == hipSuccess);
  EXPECT(hipSetDevice(0) == hipSuccess && hipMalloc(&here, kBytes) == hipSuccess);
  CHECK(ncclMemAlloc(&window, kBytes));
  EXPECT(hipMemset(window, 1, kBytes) == hipSuccess);
  CHECK(ncclMemFree(window));
  EXPECT(hipMemcpy(there, here, kBytes, hipMemcpyDeviceToDevice) == hipSuccess && hipFree(there) == hipSuccess);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
}

// The child's exit handlers must leave the launcher's channel alone.
void joinAroundAChild() {
  showAndDestroy(join());
  std::fflush(stdout);
  if (fork() == 0) std::exit(0);
  wait(nullptr);
  showAndDestroy(join());
}

// Each rank makes its own id, as programs do under NCCL_COMM_ID, and no launcher is to be seen.
void joinWithOwnId() {
  for (int round = 0; round < 2; round++) {
    ncclUniqueId id;
    ncclComm_t comm = nullptr;
    CHECK(ncclGetUniqueId(&id));
    CHECK(ncclCommInitRank(&comm, 3, id, *std::getenv("PLACE") - '0'));
    showAndDestroy(comm);
  }
}

// Rank 0 sends its id through a file.
void joinWithSentId() {
  const std::string file = std::getenv("ID_FILE");
  const int rank = *std::getenv("PLACE") - '0';
  ncclUniqueId id;
  if (rank == 0) {
    CHECK(ncclGetUniqueId(&id));
    std::ofstream(file + ".new").write(id.internal, sizeof id);
    std::filesystem::rename(file + ".new", file);
  }
  while (!std::ifstream(file).read(id.internal, sizeof id)) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  ncclComm_t comm = nullptr;
  CHECK(ncclCommInitRank(&comm, 2, id, rank));
  showAndDestroy(comm);
}

void leaveIdsUnused() {
  const auto held = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}) +
           std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto before = held();
  ncclUniqueId id;
  for (int count = 0; count < 8; count++) CHECK(ncclGetUniqueId(&id));
  while (held() > before) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  ncclComm_t comm = nullptr;
  EXPECT(ncclCommInitRank(&comm, 1, id, 0) == ncclRemoteError);
  EXPECT(std::strstr(ncclGetLastError(nullptr), "lay unused") != nullptr);
}

void limitDescriptors(rlim_t soft) {
  rlimit limit{};
  EXPECT(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  limit.rlim_cur = soft;
  EXPECT(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

// The memory comes before the communicator, so that neither can count on the other to raise the limit.
void registerManyWindows() {
  limitDescriptors(64);
  void* memory[100];
  for (void*& each : memory) CHECK(ncclMemAlloc(&each, 4096));
  const ncclComm_t comm = join();
  ncclWindow_t window = nullptr;
  for (void* each : memory) CHECK(ncclCommWindowRegister(comm, each, 4096, &window, NCCL_WIN_DEFAULT));
  CHECK(ncclCommDestroy(comm));
}

// The maker of the id is no rank, and its soft limit is too low for a connection to each.
void hostManyRanks() {
  constexpr int kRanks = 24;
  limitDescriptors(kRanks);
  ncclUniqueId id;
  int ids[2];
  EXPECT(pipe(ids) == 0);
  for (int rank = 0; rank < kRanks; rank++) {
    if (fork() != 0) continue;
    ncclComm_t comm = nullptr;
    EXPECT(read(ids[0], &id, sizeof id) == sizeof id);
    CHECK(ncclCommInitRank(&comm, kRanks, id, rank));
    CHECK(ncclCommDestroy(comm));
    std::exit(0);
  }
  CHECK(ncclGetUniqueId(&id));
  for (int rank = 0; rank < kRanks; rank++) EXPECT(write(ids[1], &id, sizeof id) == sizeof id);
  for (int status = 0; wait(&status) > 0;) EXPECT(status == 0);
}

// Rank 0 leaves a forked child behind, which must not hide its death.
void outliveRankZero() {
  ncclComm_t comm = join();
  if (ncclTeamWorld(comm).rank == 0 && fork() == 0) {
    pause();
    _exit(0);
  }
  say("joined");
  EXPECT(awaitChange(comm, ncclSuccess) == ncclRemoteError);
  say(ncclGetLastError(comm));
  CHECK(ncclCommAbort(comm));
}

ncclComm_t startJoining(const ncclUniqueId& id, int rank, int ranks) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  ncclComm_t comm = nullptr;
  EXPECT(ncclCommInitRankConfig(&comm, ranks, id, rank, &config) == ncclInProgress);
  return comm;
}

// One thread drives two ranks without a group, which only works if no call waits.
void nonBlocking() {
  ncclUniqueId id;
  CHECK(ncclGetUniqueId(&id));
  ncclComm_t comms[2] = {startJoining(id, 0, 2)};
  int count = 0;
  EXPECT(ncclCommCount(comms[0], &count) == ncclInvalidUsage);
  comms[1] = startJoining(id, 1, 2);
  const auto settle = [](const ncclComm_t(&pair)[2]) {
    for (ncclComm_t comm : pair) CHECK(awaitChange(comm, ncclInProgress));
  };
  settle(comms);

  void* memory = nullptr;
  ncclWindow_t windows[2];
  CHECK(ncclMemAlloc(&memory, 4096));
  EXPECT(ncclCommWindowRegister(comms[0], memory, 4096, &windows[0], 0) == ncclInProgress);
  EXPECT(ncclCommWindowRegister(comms[1], nullptr, 4096, &windows[1], 0) == ncclInProgress);
  EXPECT(awaitChange(comms[0], ncclInProgress) == ncclRemoteError && windows[0] == nullptr);
  EXPECT(awaitChange(comms[1], ncclInProgress) == ncclInvalidArgument);
  EXPECT(std::strstr(ncclGetLastError(comms[0]), "rank 1 failed: the pointer is null") != nullptr);

  CHECK(ncclGroupStart());
  for (int rank : {0, 1}) CHECK(ncclCommWindowRegister(comms[rank], memory, 4096, &windows[rank], 0));
  EXPECT(ncclGroupEnd() == ncclInProgress);
  settle(comms);
  EXPECT(windows[0] != nullptr && windows[1] != nullptr);

  ncclComm_t reversed[2];
  for (int rank : {0, 1}) EXPECT(ncclCommSplit(comms[rank], 0, -rank, &reversed[rank], nullptr) == ncclInProgress);
  settle(reversed);
  EXPECT(ncclTeamWorld(reversed[0]).rank == 1);
  for (ncclComm_t comm : comms) EXPECT(ncclCommFinalize(comm) == ncclInProgress);
  settle(comms);
  for (ncclComm_t comm : {comms[0], comms[1], reversed[0], reversed[1]}) CHECK(ncclCommDestroy(comm));

  CHECK(ncclGetUniqueId(&id));
  ncclComm_t lonely = startJoining(id, 0, 2);
  CHECK(ncclCommAbort(lonely));
  ncclResult_t state = ncclSuccess;
  EXPECT(ncclCommGetAsyncError(lonely, &state) == ncclInvalidArgument);
}

// Rank 0 asks for the end of its communicator while its all-reduce still waits for rank 1.
void finishBeforeClosing() {
  ncclUniqueId id;
  CHECK(ncclGetUniqueId(&id));
  const ncclComm_t comms[2] = {startJoining(id, 0, 2), startJoining(id, 1, 2)};
  hipStream_t streams[2];
  int values[2] = {1, 2};
  for (int rank : {0, 1}) {
    CHECK(awaitChange(comms[rank], ncclInProgress));
    EXPECT(hipStreamCreate(&streams[rank]) == hipSuccess);
  }
  const auto sum = [&](int rank) {
    CHECK(ncclAllReduce(values + rank, values + rank, 1, ncclInt, ncclSum, comms[rank], streams[rank]));
  };
  std::thread late([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    ncclRedOp_t scaled = ncclSum;
    CHECK(ncclRedOpCreatePreMulSum(&scaled, values, ncclInt, ncclScalarHostImmediate, comms[1]));
    CHECK(ncclGroupStart());
    sum(1);
    CHECK(ncclCommFinalize(comms[1]));
    EXPECT(ncclGroupEnd() == ncclInProgress);
    CHECK(awaitChange(comms[1], ncclInProgress));
    CHECK(ncclRedOpDestroy(scaled, comms[1]));
    CHECK(ncclCommDestroy(comms[1]));
  });
  sum(0);
  EXPECT(ncclCommFinalize(comms[0]) == ncclInProgress);
  CHECK(ncclCommDestroy(comms[0]));
  late.join();
  EXPECT(values[0] == 3 && values[1] == 3);
}

// A group launches what it can before it destroys, and ends with the error of a call that it refused.
void mixedGroup() {
  const ncclComm_t healthy = join();
  int values[2] = {7, 0};
  CHECK(ncclGroupStart());
  EXPECT(ncclRecv(values, 1, ncclInt, 5, healthy, nullptr) == ncclInvalidArgument);
  CHECK(ncclAllReduce(values, values + 1, 1, ncclInt, ncclSum, healthy, nullptr));
  CHECK(ncclCommDestroy(healthy));
  EXPECT(ncclGroupEnd() == ncclInvalidArgument);
  EXPECT(std::strstr(ncclGetLastError(nullptr), "ncclRecv: peer is 5") != nullptr && values[1] == 7);
}

void joinWithBadConfig() {
  ncclUniqueId id;
  CHECK(ncclGetUniqueId(&id));
  const ncclComm_t waiting = startJoining(id, 0, 2);
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.netName = "pigeon";
  ncclComm_t refused = nullptr;
  EXPECT(ncclCommInitRankConfig(&refused, 2, id, 1, &config) == ncclInvalidArgument && refused == nullptr);
  EXPECT(awaitChange(waiting, ncclInProgress) == ncclRemoteError);
  say(ncclGetLastError(waiting));
}

#ifdef WITH_MPI
int gatherWithMpi(const void* mine, void* all, size_t bytes, void* context) {
  const int count = static_cast<int>(bytes);
  return MPI_Allgather(mine, count, MPI_BYTE, all, count, MPI_BYTE, *static_cast<MPI_Comm*>(context));
}

// Joins before MPI starts, while it runs, and through it.
void besideMpi() {
  showAndDestroy(join());
  MPI_Init(nullptr, nullptr);
  showAndDestroy(join());
  MPI_Comm world = MPI_COMM_WORLD;
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &ranks);
  ncclComm_t comm = nullptr;
  CHECK(symlaneCommInitFromAllGather(&comm, ranks, rank, gatherWithMpi, static_cast<void*>(&world), nullptr));
  showAndDestroy(comm);
  MPI_Finalize();
}
#endif

}  // namespace

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*play)();
  } scenes[] = {
      {"join", joinTwice},
      {"join_around_a_child", joinAroundAChild},
      {"own_id", joinWithOwnId},
      {"sent_id", joinWithSentId},
      {"unused_ids", leaveIdsUnused},
      {"many_windows", registerManyWindows},
      {"free_after_use", freeRightAfterUse},
      {"host_many", hostManyRanks},
      {"dev_comm", createDevComm},
      {"outlive", outliveRankZero},
      {"non_blocking", nonBlocking},
      {"closing", finishBeforeClosing},
      {"mixed_group", mixedGroup},
      {"bad_config", joinWithBadConfig},
#ifdef WITH_MPI
      {"beside_mpi", besideMpi},
#endif
  };
  for (const auto& scene : scenes) {
    if (argc != 2 || std::strcmp(argv[1], scene.name) != 0) continue;
    scene.play();
    say("PASSED");
    return 0;
  }
  return 2;
}
