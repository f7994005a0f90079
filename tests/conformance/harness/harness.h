// What a conformance case is written with. A case is a function that every rank runs:
//
//   CASE(barrier, orders_stores, kTwoRanks) {
//     Window window(rank, 4096);
//     DevComm dev(rank, lsaBarriers(1));
//     rank.beLate();
//     rank.launch(kernel, 1, 64, dev.handle, window.handle);  // kernel(Probe probe, ncclDevComm, ncclWindow_t)
//     EXPECT_EQ(window.read<uint32_t>(0, 1)[0], 7);
//   }
//
// Making or destroying a Buffer, Window, DevComm or Comm is a meeting of all ranks. Ranks may share a GPU, where one
// rank's free waits for every kernel, and so for ever if another rank's kernel waits for it.
//
// With -DCONFORMANCE_STOCK the cases build against NVIDIA's NCCL; `#if CONFORMANCE_SYMLANE` guards what it lacks.
#pragma once

#include <hip/hip_runtime.h>
#include <nccl.h>
#include <nccl_device.h>

#include <vector>

#include "probe.h"

#if defined(CONFORMANCE_STOCK)
#define CONFORMANCE_SYMLANE 0
#else
#define CONFORMANCE_SYMLANE 1
#endif

namespace conformance {

#if defined(SYMLANE_PLATFORM_CPU)
constexpr bool kOnCpu = true;
#else
constexpr bool kOnCpu = false;
#endif

// When a case runs.
enum Needs : unsigned {
  kAnyRanks = 0,
  kTwoRanks = 1U << 0,    // at least two
  kThreeRanks = 1U << 1,  // at least three
  kOnce = 1U << 2,        // only with the first rank count that suits it
  kThreads = 1U << 3,     // only when ranks are threads of one process
  kProcesses = 1U << 4,   // only when each rank is a process
  kByName = 1U << 5,      // only when a pattern other than "*" selects it: it is costly, or needs certain settings
  kOneHost = 1U << 6,     // only when the ranks share a kernel, and so a clock
};

class Board;

// One rank's view of the job.
class Rank {
 public:
  int id = 0, count = 1;        // in the world
  int lsaId = 0, lsaCount = 1;  // in the LSA team
  int wave = 32;
  int device = 0;
  bool isProcess = false;
  bool takesTurns = false;  // ranks are processes, and some share a GPU
  bool slow = false;        // --slow: an emulated machine
  ncclComm_t comm = nullptr;
  hipStream_t stream = nullptr;

  // It takes device `place` modulo their count.
  Rank(Board& board, int id, int count, int place, bool isProcess, bool slow);
  ~Rank();
  Rank(const Rank&) = delete;
  Rank& operator=(const Rank&) = delete;

  // An amount of data that suits the machine.
  size_t size(size_t onSlow, size_t onCpu, size_t onGpu) const { return slow ? onSlow : kOnCpu ? onCpu : onGpu; }
  // A number of round trips that suits the machine. Processes that share a GPU take turns of milliseconds on it.
  int rounds(int onSlow, int onCpu, int onGpu) const { return takesTurns ? onSlow : int(size(onSlow, onCpu, onGpu)); }
  int next() const { return (id + 1) % count; }
  int previous() const { return (id + count - 1) % count; }
  bool isLast() const { return id == count - 1; }

  template <typename... Parameters, typename... Arguments>
  void launch(void (*kernel)(Probe, Parameters...), int blocks, int threads, Arguments... arguments) {
    hipLaunchKernelGGL(kernel, dim3(blocks), dim3(threads), 0, stream, probe, Parameters(arguments)...);
    checkLaunch();
  }

  void meet();    // waits for all ranks, without the library under test
  void finish();  // waits for this rank's stream and reports what its kernels found
  void settle();  // finish, then meet
  void beLate();  // meets, then holds the last rank back

  // Everyone's `mine`, by rank. At most 256 bytes.
  template <typename T>
  std::vector<T> gather(const T& mine) {
    std::vector<T> all(count);
    gatherBytes(&mine, all.data(), sizeof(T));
    return all;
  }
  ncclUniqueId sharedId();  // a new id, the same on all ranks

  // Sets words that accompany each failure until the case ends, such as the type and count being tried.
  void context(const char* format, ...) __attribute__((format(printf, 2, 3)));
  // Fails the case, which goes on so that the ranks stay in step.
  void fail(const char* file, int line, const char* format, ...) __attribute__((format(printf, 4, 5)));
  void expectEqual(const char* file, int line, const char* what, uint64_t got, uint64_t wanted);
  void expectBytes(const char* file, int line, const void* got, const void* wanted, size_t bytes);
  // `result` must be an error, and `ncclGetLastError(about)` must hold each of `words`, in any letter case.
  void expectRefusal(const char* file, int line, ncclResult_t result, ncclComm_t about,
                     std::initializer_list<const char*> words);

  // Runs one case. Returns whether it passed on all ranks.
  bool run(const struct Case& test);
  bool allPassed();  // so far in this case; a meeting of all ranks

  Probe probe{};

 private:
  void checkLaunch();
  void gatherBytes(const void* mine, void* all, size_t bytes);

  Board& board_;
  const struct Case* case_ = nullptr;
  int failures_ = 0;
  char context_[200] = "";
};

struct Case {
  const char* name;
  const char* file;
  unsigned needs;
  void (*body)(Rank&);
};
bool enrol(const Case& test) noexcept;

#define CASE(group, name, needs)                                                                      \
  static void group##_##name(conformance::Rank& rank);                                                \
  [[maybe_unused]] static const bool group##_##name##_enrolled =                                      \
      conformance::enrol({#group "." #name, __FILE__, static_cast<unsigned>(needs), group##_##name}); \
  static void group##_##name(conformance::Rank& rank)

// A call that must succeed. The program ends if it does not, since the ranks could not stay in step.
void require(const char* file, int line, const char* call, ncclResult_t result);
void require(const char* file, int line, const char* call, hipError_t result);
#define REQUIRE(...) conformance::require(__FILE__, __LINE__, #__VA_ARGS__, (__VA_ARGS__))

#define EXPECT_EQ(got, wanted) rank.expectEqual(__FILE__, __LINE__, #got, (uint64_t)(got), (uint64_t)(wanted))
#define EXPECT(condition) rank.expectEqual(__FILE__, __LINE__, #condition, bool(condition), true)
#define EXPECT_BYTES(got, wanted, bytes) rank.expectBytes(__FILE__, __LINE__, got, wanted, bytes)
#define EXPECT_REFUSAL(call, comm, ...) rank.expectRefusal(__FILE__, __LINE__, call, comm, {__VA_ARGS__})

// Device memory that starts as `kUntouched`. Reads and writes are in stream order, and done when they return.
class Memory {
 public:
  char* data = nullptr;
  size_t bytes = 0;

  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  template <typename T>
  T* as(size_t offset = 0) const {
    return reinterpret_cast<T*>(data + offset);
  }
  template <typename T = uint8_t>
  std::vector<T> read(size_t offset, size_t count) const {
    std::vector<T> values(count);
    readBytes(offset, values.data(), count * sizeof(T));
    return values;
  }
  template <typename T>
  void write(size_t offset, const std::vector<T>& values) const {
    writeBytes(offset, static_cast<const void*>(values.data()), values.size() * sizeof(T));
  }
  void readBytes(size_t offset, void* to, size_t count) const;
  void writeBytes(size_t offset, const void* from, size_t count) const;
  void set(uint8_t byte) const { set(0, bytes, byte); }
  void set(size_t offset, size_t count, uint8_t byte) const;

 protected:
  Memory(Rank& rank, size_t bytes) : bytes(bytes), rank_(rank) {}
  ~Memory() = default;
  Rank& rank_;
};

// From hipMalloc.
struct Buffer : Memory {
  Buffer(Rank& rank, size_t bytes);
  ~Buffer();
};

// From ncclMemAlloc, and registered with `comm`, or else with the rank's communicator.
struct Window : Memory {
  struct Sparse {};  // leaves the memory as it is, so that only the pages in use cost anything
  ncclWindow_t handle = nullptr;

  Window(Rank& rank, size_t bytes, ncclComm_t comm = nullptr);
  Window(Rank& rank, size_t bytes, Sparse, ncclComm_t comm = nullptr);
  ~Window();

 private:
  ncclComm_t comm_;
};

struct DevComm {
  ncclDevComm handle{};

  DevComm(Rank& rank, const ncclDevCommRequirements& wanted, ncclComm_t comm = nullptr);
  ~DevComm();
  DevComm(const DevComm&) = delete;
  DevComm& operator=(const DevComm&) = delete;

 private:
  Rank& rank_;
  ncclComm_t comm_;
};

// A further communicator over all ranks, for a case that spoils or ends one.
struct Comm {
  ncclComm_t handle = nullptr;

  explicit Comm(Rank& rank);
  ~Comm();
  Comm(const Comm&) = delete;
  Comm& operator=(const Comm&) = delete;

 private:
  Rank& rank_;
};

ncclDevCommRequirements noRequirements();
ncclDevCommRequirements lsaBarriers(int count);
// GIN with full connections.
ncclDevCommRequirements ginResources(int signals, int counters = 0, int contexts = 1);

// Bytes `first` to `first + count` of the stream that `seed` names.
std::vector<uint8_t> pattern(uint64_t seed, size_t count, size_t first = 0);

void sleepMillis(int millis);

// Captures what `enqueue` puts on the rank's stream as a graph, and runs that `times` times with one rank late.
template <typename Enqueue>
void replay(Rank& rank, int times, Enqueue enqueue) {
  hipGraph_t graph = nullptr;
  hipGraphExec_t runnable = nullptr;
  rank.settle();
  REQUIRE(hipStreamBeginCapture(rank.stream, hipStreamCaptureModeThreadLocal));
  enqueue();
  REQUIRE(hipStreamEndCapture(rank.stream, &graph));
  REQUIRE(hipGraphInstantiateWithFlags(&runnable, graph, 0));
  rank.beLate();
  for (int i = 0; i < times; i++) REQUIRE(hipGraphLaunch(runnable, rank.stream));
  rank.settle();
  REQUIRE(hipGraphExecDestroy(runnable));
  REQUIRE(hipGraphDestroy(graph));
  rank.meet();
}

}  // namespace conformance
