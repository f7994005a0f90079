// Programs as users of NCCL write them: they check return codes, and do nothing else about failure.
// Usage: symlane run -n RANKS unprepared SCENE [ENDING]
//
// A rank exits with 0 if all went as its scene says, also where that is an error. `_exit` stands in for a kill, since
// peers cannot tell the two apart.
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <map>
#include <string_view>
#include <thread>

#include "job.h"

namespace {

ncclComm_t comm;
hipStream_t stream;
int rank, ranks;
std::string_view ending = "destroy";

void pause(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

int* filled(size_t count, int value) {
  void* memory = nullptr;
  const std::vector<int> values(count, value);
  REQUIRE_OK(ncclMemAlloc(&memory, count * sizeof(int)));
  REQUIRE_OK(hipMemcpy(memory, values.data(), count * sizeof(int), hipMemcpyHostToDevice));
  REQUIRE_OK(hipDeviceSynchronize());
  return static_cast<int*>(memory);
}

void requireAll(const int* memory, size_t count, int expected) {
  std::vector<int> values(count);
  REQUIRE_OK(hipStreamSynchronize(stream));
  REQUIRE_OK(hipMemcpy(values.data(), memory, count * sizeof(int), hipMemcpyDeviceToHost));
  for (const int value : values) REQUIRE(value == expected);
}

struct Shared {
  int* data;
  ncclWindow_t window = nullptr;
  ncclDevComm dev = {};

  explicit Shared(size_t count = 1024, int value = rank + 1) : data(filled(count, value)) {
    REQUIRE_OK(ncclCommWindowRegister(comm, data, count * sizeof(int), &window, NCCL_WIN_COLL_SYMMETRIC));
    ncclDevCommRequirements wanted = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
    wanted.lsaBarrierCount = wanted.ginSignalCount = 1;
    wanted.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
    REQUIRE_OK(ncclDevCommCreate(comm, &wanted, &dev));
  }
};

__global__ void barriers(ncclDevComm dev, int count) {
  ncclLsaBarrierSession<ncclCoopCta> barrier{ncclCoopCta(), dev, ncclTeamTagLsa(), 0};
  for (int i = 0; i < count; i++) barrier.sync(ncclCoopCta(), cuda::memory_order_acq_rel);
}

__global__ void put(ncclDevComm dev, int peer, ncclWindow_t window, size_t bytes) {
  const ncclGin gin{dev, 0};
  gin.put(ncclTeamWorld(dev), peer, window, 0, window, 0, bytes, ncclGin_SignalInc{0});
  gin.flush(ncclCoopThread());
}

__global__ void putAndEnd(ncclDevComm dev, ncclWindow_t to, ncclWindow_t from, size_t bytes) {
  ncclGin{dev, 0}.put(ncclTeamWorld(dev), dev.rank, to, 0, from, 0, bytes);
}

__global__ void awaitSignal(ncclDevComm dev) { ncclGin{dev, 0}.waitSignal(ncclCoopThread(), 0, 1); }

__global__ void pollSignal(ncclDevComm dev) {
  const ncclGin gin{dev, 0};
  while (gin.readSignal(0) == 0) {
  }
}

[[noreturn]] void leave() {
  std::fflush(stdout);
  if (ending == "destroy") REQUIRE_OK(ncclCommDestroy(comm));
  if (ending == "abort") REQUIRE_OK(ncclCommAbort(comm));
  if (ending == "vanish") _exit(0);
  std::exit(0);
}

ncclResult_t askUntilFailed() {
  ncclResult_t state = ncclSuccess;
  for (; state == ncclSuccess; pause(0.001)) REQUIRE_OK(ncclCommGetAsyncError(comm, &state));
  return state;
}

[[noreturn]] void requireStopped() {
  REQUIRE(hipStreamSynchronize(stream) != hipSuccess);
  std::printf("rank %d was stopped\n", rank);
  std::exit(0);
}

void sum(size_t count) {
  int* const data = filled(count, rank + 1);
  REQUIRE_OK(ncclAllReduce(data, data, count, ncclInt, ncclSum, comm, stream));
  requireAll(data, count, ranks * (ranks + 1) / 2);
}

// Ranks leave as they finish, and the last two go on with each other for longer than a death's grace.
void leavesWhenDone() {
  const Shared shared;
  sum(256);
  if (rank == ranks - 2) {
    pause(1.5);
    REQUIRE_OK(ncclSend(shared.data, 1024, ncclInt, rank + 1, comm, stream));
  } else if (rank == ranks - 1) {
    REQUIRE_OK(ncclRecv(shared.data, 1024, ncclInt, rank - 1, comm, stream));
  }
  if (rank >= ranks - 2) requireAll(shared.data, 1024, ranks - 1);
}

// The receiver is stopped while the sender puts, flushes and leaves. The put is more than a socket holds.
void receiverPauses() {
  constexpr size_t kCount = size_t{1} << 20;
  const Shared shared(kCount);
  if (rank == 0) {
    pause(0.5);
    put<<<1, 1, 0, stream>>>(shared.dev, 1, shared.window, kCount * sizeof(int));
    REQUIRE_OK(hipStreamSynchronize(stream));
    return;
  }
  const pid_t self = getpid();
  if (fork() == 0) {
    sleep(7);
    _exit(kill(self, SIGCONT));
  }
  REQUIRE(std::raise(SIGSTOP) == 0);
  awaitSignal<<<1, 1, 0, stream>>>(shared.dev);
  requireAll(shared.data, kCount, 1);
}

// Rank 0 leaves, and the others wait for it in `wait`.
std::function<void()> deserted(const std::function<void(const Shared&)>& wait) {
  return [=] {
    const Shared shared;
    if (rank == 0) leave();
    wait(shared);
    requireStopped();
  };
}

void pollsAndRebuilds() {
  const Shared shared;
  if (rank == 0) leave();
  barriers<<<1, 32, 0, stream>>>(shared.dev, 1);
  REQUIRE(askUntilFailed() == ncclRemoteError);
  REQUIRE_OK(hipStreamSynchronize(stream));
  REQUIRE_OK(ncclCommDestroy(comm));
  int device = 0;
  REQUIRE_OK(hipGetDevice(&device));
  REQUIRE_OK(ncclCommInitAll(&comm, 1, &device));
  rank = 0, ranks = 1;
  sum(256);
}

void idlePoller() {
  sum(256);
  if (rank == 0) _exit(0);
  REQUIRE(askUntilFailed() == ncclRemoteError);
}

// Rank 0 gives up on rank 1, and its kernel runs through both barriers. They must not pass for met when rank 1 comes.
void lateForAnAbort() {
  const Shared shared;
  const std::string done = std::string(std::getenv("SCRATCH")) + "/done";
  if (rank == 0) {
    barriers<<<1, 32, 0, stream>>>(shared.dev, 2);
    REQUIRE_OK(ncclCommAbort(comm));
    REQUIRE_OK(hipStreamSynchronize(stream));
    REQUIRE(std::fclose(std::fopen(done.c_str(), "w")) == 0);
    std::exit(0);
  }
  while (access(done.c_str(), F_OK) != 0) pause(0.01);
  barriers<<<1, 32, 0, stream>>>(shared.dev, 2);
  requireStopped();
}

void destroyIsTheFirstToTell() {
  int* const data = filled(256, 1);
  if (rank == 0) leave();
  REQUIRE_OK(ncclAllReduce(data, data, 256, ncclInt, ncclSum, comm, stream));
  REQUIRE(ncclCommDestroy(comm) == ncclRemoteError);
  std::exit(0);
}

// Rank 0 comes when the test, which has seen the reports, lets it.
std::function<void()> late(void (*wait)(ncclDevComm)) {
  return [=] {
    const Shared shared;
    const std::string gate = std::string(std::getenv("SCRATCH")) + "/gate";
    while (rank == 0 && access(gate.c_str(), F_OK) != 0) pause(0.01);
    if (rank == 0) put<<<1, 1, 0, stream>>>(shared.dev, 1, shared.window, 4096);
    if (rank == 1) hipLaunchKernelGGL(wait, dim3(1), dim3(1), 0, stream, shared.dev);
    requireAll(shared.data, 1024, 1);
  };
}

// The limit and the policy are the parent's, and the child's by inheritance.
void ownLimit() {
  REQUIRE(symlaneCommSetTimeout(comm, 0) == ncclInvalidArgument);
  REQUIRE_OK(symlaneCommSetFailurePolicy(comm, symlaneFailureEndsWaits));
  REQUIRE_OK(symlaneCommSetTimeout(comm, 6000));
  REQUIRE_OK(ncclCommSplit(comm, 0, rank, &comm, nullptr));
  const Shared shared;
  awaitSignal<<<1, 1, 0, stream>>>(shared.dev);
  REQUIRE_OK(hipStreamSynchronize(stream));
  REQUIRE(askUntilFailed() == ncclTimeout);
}

void readsUntilTheLimit() {
  const Shared shared;
  REQUIRE_OK(symlaneCommSetTimeout(comm, 2000));
  pollSignal<<<1, 1, 0, stream>>>(shared.dev);
  requireStopped();
}

// The copy engine takes far longer than the kernel that gave it the put.
void deregistersUnderACopy() {
  constexpr size_t kCount = size_t{32} << 20;
  const Shared from(kCount, 7), to(kCount, 0);
  putAndEnd<<<1, 1, 0, stream>>>(from.dev, to.window, from.window, kCount * sizeof(int));
  REQUIRE_OK(hipStreamSynchronize(stream));
  REQUIRE_OK(ncclCommWindowDeregister(comm, from.window));
  REQUIRE_OK(ncclMemFree(from.data));
  requireAll(to.data, kCount, 7);
}

void groupAtExit() {
  REQUIRE_OK(ncclGroupStart());
  REQUIRE_OK(ncclGroupEnd());
  REQUIRE_OK(std::atexit([] {
    int* const data = filled(256, 1);
    REQUIRE_OK(ncclGroupStart());
    REQUIRE_OK(ncclAllReduce(data, data, 256, ncclInt, ncclSum, comm, stream));
    REQUIRE_OK(ncclCommFinalize(comm));
    REQUIRE_OK(ncclGroupEnd());
    requireAll(data, 256, ranks);
    REQUIRE_OK(ncclCommDestroy(comm));
  }));
  std::exit(0);
}

void forkedChildCleansUp() {
  const Shared shared;
  if (fork() == 0) {
    int count = 0;
    REQUIRE(ncclCommCount(comm, &count) == ncclInvalidUsage);
    REQUIRE_OK(ncclDevCommDestroy(comm, &shared.dev));
    REQUIRE_OK(ncclCommWindowDeregister(comm, shared.window));
    leave();
  }
  int status = -1;
  REQUIRE(wait(&status) > 0 && status == 0);
  sum(256);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> scenes = {
      {"leaves-when-done", leavesWhenDone},
      {"receiver-pauses", receiverPauses},
      {"deserted-barrier", deserted([](const Shared& it) { barriers<<<1, 32, 0, stream>>>(it.dev, 1); })},
      {"deserted-signal", deserted([](const Shared& it) { awaitSignal<<<1, 1, 0, stream>>>(it.dev); })},
      {"deserted-loop", deserted([](const Shared& it) { pollSignal<<<1, 1, 0, stream>>>(it.dev); })},
      {"deserted-sum", deserted([](const Shared& it) {
         // The call itself may be the first to know.
         if (ncclAllReduce(it.data, it.data, 256, ncclInt, ncclSum, comm, stream) != ncclSuccess) std::exit(0);
       })},
      {"polls-and-rebuilds", pollsAndRebuilds},
      {"idle-poller", idlePoller},
      {"late-for-an-abort", lateForAnAbort},
      {"destroy-tells", destroyIsTheFirstToTell},
      {"late-peer", late(awaitSignal)},
      {"late-for-a-loop", late(pollSignal)},
      {"own-limit", ownLimit},
      {"reads-until-the-limit", readsUntilTheLimit},
      {"deregisters-under-a-copy", deregistersUnderACopy},
      {"group-at-exit", groupAtExit},
      {"forked-child", forkedChildCleansUp},
      {"sum-at-exit", [] {}},
  };
  REQUIRE(argc >= 2 && scenes.count(argv[1]) == 1);
  if (argc > 2) ending = argv[2];
  // As a static object's destructor would, this runs after any handler that the library registers.
  if (std::string(argv[1]) == "sum-at-exit") REQUIRE_OK(std::atexit([] { sum(256); }));
  REQUIRE_OK(symlaneCommInitFromEnv(&comm));
  REQUIRE_OK(ncclCommUserRank(comm, &rank));
  REQUIRE_OK(ncclCommCount(comm, &ranks));
  REQUIRE_OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  scenes.at(argv[1])();
  leave();
}
