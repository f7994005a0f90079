// What the failure tests' programs share: one rank's resources, and ways to say how a run ended.
#pragma once

#include <hip/hip_runtime.h>
#include <nccl.h>
#include <nccl_device.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define REQUIRE(condition)                                                                          \
  ((condition) ? void()                                                                             \
               : (std::fprintf(stderr, "FAILED at %s:%d: %s\n%s\n", __FILE__, __LINE__, #condition, \
                               ncclGetLastError(nullptr)),                                          \
                  std::_Exit(2)))
#define REQUIRE_OK(call) REQUIRE(static_cast<int>(call) == 0)

// A window has 4096 bytes, and its allocation as many again to show stores that overshoot.
inline constexpr size_t kWindowBytes = 4096;
inline constexpr size_t kWords = kWindowBytes / sizeof(uint64_t);
inline constexpr int kReserved = 4;

// What a kernel gets.
struct Rank {
  ncclDevComm comm;
  ncclWindow_t window;
  ncclLLA2AHandle ll;

  __device__ uint64_t* words() const { return static_cast<uint64_t*>(ncclGetLocalPointer(window, 0)); }
  __device__ int next() const { return (comm.rank + 1) % comm.nRanks; }
};

// Set-up calls may be deferred by a group, so a job stays where it is.
class Job {
 public:
  ncclComm_t comm = nullptr;
  hipStream_t stream = nullptr;
  Rank rank = {};
  ncclDevCommRequirements requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;

  Job() {
    requirements.lsaBarrierCount = requirements.barrierCount = requirements.worldGinBarrierCount = kReserved;
    requirements.ginSignalCount = requirements.ginCounterCount = kReserved;
    requirements.ginContextCount = 1;
    requirements.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  void allocate() {
    REQUIRE_OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    REQUIRE_OK(ncclMemAlloc(&memory_, 2 * kWindowBytes));
    REQUIRE_OK(hipMemsetAsync(memory_, 0, 2 * kWindowBytes, stream));
    REQUIRE_OK(hipStreamSynchronize(stream));
  }

  // This comes before any kernel, so it also says that `outcome` will ask.
  ncclResult_t registerWindow() {
    REQUIRE_OK(symlaneCommSetFailurePolicy(comm, symlaneFailureEndsWaits));
    return ncclCommWindowRegister(comm, memory_, kWindowBytes, &rank.window, 0);
  }

  ncclResult_t createDevComm() {
    REQUIRE_OK(ncclLLA2ACreateRequirement(kReserved, ncclLLA2ACalcSlots(kReserved, sizeof(int)), &rank.ll, &ll_));
    requirements.resourceRequirementsList = &ll_;
    return ncclDevCommCreate(comm, &requirements, &rank.comm);
  }

  template <typename... Arguments>
  void launch(void (*kernel)(Rank, Arguments...), int blocks, int threads, Arguments... arguments) {
    hipLaunchKernelGGL(kernel, dim3(blocks), dim3(threads), 0, stream, rank, arguments...);
    REQUIRE_OK(hipGetLastError());
  }

  // Waits for the kernels, and says whether what they computed can be trusted.
  ncclResult_t outcome() const {
    ncclResult_t result = ncclSuccess;
    REQUIRE_OK(hipStreamSynchronize(stream));
    REQUIRE_OK(ncclCommGetAsyncError(comm, &result));
    return result;
  }

  // The whole allocation.
  std::vector<uint64_t> words() const {
    std::vector<uint64_t> words(2 * kWords);
    REQUIRE_OK(hipMemcpyAsync(words.data(), memory_, 2 * kWindowBytes, hipMemcpyDeviceToHost, stream));
    REQUIRE_OK(hipStreamSynchronize(stream));
    return words;
  }

  void* memory() const { return memory_; }

  // Ends the communicator with `close`: ncclCommDestroy or ncclCommAbort.
  void end(ncclResult_t (*close)(ncclComm_t)) {
    if (comm != nullptr) REQUIRE_OK(close(comm));
    REQUIRE_OK(ncclMemFree(memory_));
    REQUIRE_OK(hipStreamDestroy(stream));
  }

 private:
  void* memory_ = nullptr;
  ncclDevResourceRequirements ll_ = {};
};

// Two ranks on device 0, both driven by the calling thread.
struct Pair {
  Job jobs[2];

  void start() {
    const int devices[] = {0, 0};
    ncclComm_t comms[2];
    REQUIRE_OK(ncclCommInitAll(comms, 2, devices));
    for (int i = 0; i < 2; i++) {
      jobs[i].comm = comms[i];
      jobs[i].allocate();
    }
    REQUIRE_OK(ncclGroupStart());
    for (Job& job : jobs) REQUIRE_OK(job.registerWindow());
    for (Job& job : jobs) REQUIRE_OK(job.createDevComm());
    REQUIRE_OK(ncclGroupEnd());
  }

  void abort() {
    for (Job& job : jobs) job.end(ncclCommAbort);
  }
};

inline void requireError(const Job& job, ncclResult_t code, const std::vector<std::string>& phrases) {
  REQUIRE(job.outcome() == code);
  const std::string message = ncclGetLastError(job.comm);
  REQUIRE(message == ncclGetLastError(nullptr));
  for (const std::string& phrase : phrases) {
    if (message.find(phrase) != std::string::npos) continue;
    std::fprintf(stderr, "FAILED: \"%s\" is not in: %s\n", phrase.c_str(), message.c_str());
    std::_Exit(2);
  }
}
