// Windows over several pieces of the program's own virtual memory, as PyTorch's expandable segments and DeepEP make
// them. These cases need a GPU, and those with pieces on the host NVIDIA's.
#include <string>

#include "../conformance/cases/gin.h"

#if defined(SYMLANE_PLATFORM_CUDA)
#include <cuda.h>
#endif

namespace conformance::piece_cases {

constexpr size_t kUnit = size_t{2} << 20, kUnits = 40;
// A window leaves room to start up to three units into its range.
constexpr size_t kBytes = (kUnits - 4) * kUnit, kWords = kBytes / 8;

#if defined(SYMLANE_PLATFORM_CUDA)
// The driver's calls come through the runtime, so that nothing needs libcuda at link time.
template <typename Call>
Call* driverCall(const char* name) {
  void* found = nullptr;
  REQUIRE(cudaGetDriverEntryPointByVersion(name, &found, CUDA_VERSION, cudaEnableDefault, nullptr));
  return reinterpret_cast<Call*>(found);
}
#define DRIVER(call, ...) REQUIRE(static_cast<hipError_t>(driverCall<decltype(call)>(#call)(__VA_ARGS__)))

char* reserve(size_t bytes) {
  CUdeviceptr start = 0;
  DRIVER(cuMemAddressReserve, &start, bytes, kUnit, 0, 0);
  return reinterpret_cast<char*>(start);
}

void mapPiece(char* start, size_t bytes, int device, bool onHost) {
  CUmemAllocationProp wanted = {};
  wanted.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  wanted.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  wanted.location = {onHost ? CU_MEM_LOCATION_TYPE_HOST_NUMA : CU_MEM_LOCATION_TYPE_DEVICE, onHost ? 0 : device};
  const CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, device}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle piece = 0;
  DRIVER(cuMemCreate, &piece, bytes, &wanted, 0);
  DRIVER(cuMemMap, reinterpret_cast<CUdeviceptr>(start), bytes, 0, piece, 0);
  DRIVER(cuMemSetAccess, reinterpret_cast<CUdeviceptr>(start), bytes, &access, 1);
  DRIVER(cuMemRelease, piece);
}

void unmap(char* start, size_t bytes) { DRIVER(cuMemUnmap, reinterpret_cast<CUdeviceptr>(start), bytes); }
#else
char* reserve(size_t bytes) {
  void* start = nullptr;
  REQUIRE(hipMemAddressReserve(&start, bytes, kUnit, nullptr, 0));
  return static_cast<char*>(start);
}

void mapPiece(char* start, size_t bytes, int device, bool) {
  hipMemAllocationProp wanted = {};
  wanted.type = hipMemAllocationTypePinned;
  wanted.requestedHandleType = hipMemHandleTypePosixFileDescriptor;
  wanted.location = {hipMemLocationTypeDevice, device};
  const hipMemAccessDesc access = {wanted.location, hipMemAccessFlagsProtReadWrite};
  hipMemGenericAllocationHandle_t piece = nullptr;
  REQUIRE(hipMemCreate(&piece, bytes, &wanted, 0));
  REQUIRE(hipMemMap(start, bytes, 0, piece, 0));
  REQUIRE(hipMemSetAccess(start, bytes, &access, 1));
  REQUIRE(hipMemRelease(piece));
}

void unmap(char* start, size_t bytes) { REQUIRE(hipMemUnmap(start, bytes)); }
#endif

// Each rank has pieces of its own size, and starts at its own place in them. `places` repeats: 'd' for a piece on the
// device, and 'h' for one on the host.
class Pieces {
 public:
  uint64_t* words;
  ncclWindow_t window = nullptr;

  Pieces(Rank& rank, const char* places) : rank_(rank), places_(places), range_(reserve(kUnits * kUnit)) {
    words = reinterpret_cast<uint64_t*>(range_ + rank.id % 4 * kUnit + 48);
    rank.settle();
    map();
    REQUIRE(ncclCommWindowRegister(rank.comm, words, kBytes, &window, NCCL_WIN_COLL_SYMMETRIC));
    rank.meet();
  }

  ~Pieces() {
    rank_.settle();
    unmapAll();
    REQUIRE(ncclCommWindowDeregister(rank_.comm, window));
    rank_.meet();
  }

  Pieces(const Pieces&) = delete;
  Pieces& operator=(const Pieces&) = delete;

  // Puts new memory at the same addresses, of which the window knows nothing.
  void replace() {
    rank_.settle();
    unmapAll();
    map();
    rank_.meet();
  }

 private:
  size_t pieceBytes() const {
    constexpr size_t kPieceUnits[] = {1, 2, 10, kUnits};
    return kPieceUnits[rank_.id % 4] * kUnit;
  }

  void map() {
    for (size_t i = 0; i < kUnits * kUnit / pieceBytes(); i++)
      mapPiece(range_ + i * pieceBytes(), pieceBytes(), rank_.device, places_[i % places_.size()] == 'h');
  }

  void unmapAll() {
    for (size_t at = 0; at < kUnits * kUnit; at += pieceBytes()) unmap(range_ + at, pieceBytes());
  }

  Rank& rank_;
  std::string places_;
  char* range_;
};

__device__ size_t firstWord() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ size_t wordStep() { return size_t{gridDim.x} * blockDim.x; }

// Word i is `first + i * step`.
__global__ void count(Probe, uint64_t* words, uint64_t first, uint64_t step) {
  for (size_t i = firstWord(); i < kWords; i += wordStep()) words[i] = first + i * step;
}

__global__ void expectCount(Probe probe, const uint64_t* words, size_t many, uint64_t first, uint64_t step) {
  for (size_t i = firstWord(); i < many; i += wordStep()) DEVICE_EXPECT_EQ(words[i], first + i * step);
}

__global__ void copyToTeam(Probe, ncclDevComm comm, ncclWindow_t window, uint64_t* from) {
  const size_t share = kWords / gridDim.x, first = blockIdx.x * share;
  ncclMultimemCopy<uint64_t>(ncclCoopCta(), from + first, window, first * 8, share, comm.lsaMultimem);
}

// Moves the lower half of a window into the upper half of the next rank's, in so many puts.
__global__ void putHalf(Probe, Ring ring, size_t rows, uint64_t round) {
  const ncclGin gin{ring.comm, 0};
  const size_t row = kWords / 2 / rows;
  for (size_t i = 0; i < rows; i++)
    gin.put(ring.world(), ring.next(), ring.at(kWords / 2 + i * row), ring.at(i * row), row);
  gin.signal(ring.world(), ring.next(), ncclGin_SignalInc{0});
  gin.waitSignal(ncclCoopThread(), 0, round);
  gin.flush(ncclCoopThread());
}

// Small puts at equal distances, which the proxy may join into strided copies and stores of words.
__global__ void putWords(Probe probe, Ring ring, uint64_t first, uint64_t round) {
  const ncclGin gin{ring.comm, 0};
  for (size_t i = 0; i < kWords; i += kUnit / 8) {
    gin.put(ring.world(), ring.next(), ring.at(i + 2), ring.at(i), 2);
    gin.putValue(ring.world(), ring.next(), ring.at(i + 4), uint64_t{i});
  }
  gin.signal(ring.world(), ring.next(), ncclGin_SignalInc{0});
  gin.waitSignal(ncclCoopThread(), 0, round);
  for (size_t i = 0; i < kWords; i += kUnit / 8) {
    DEVICE_EXPECT_EQ(*ring.local(i + 3), first + i + 1);
    DEVICE_EXPECT_EQ(*ring.local(i + 4), i);
  }
  gin.flush(ncclCoopThread());
}

constexpr int kBlocks = 32, kThreadsEach = 256;

void fill(Rank& rank, uint64_t* words, uint64_t first, uint64_t step = 1) {
  rank.settle();
  rank.launch(count, kBlocks, kThreadsEach, words, first, step);
  rank.settle();
}

void expect(Rank& rank, const uint64_t* words, size_t many, uint64_t first, uint64_t step = 1) {
  rank.settle();
  rank.launch(expectCount, kBlocks, kThreadsEach, words, many, first, step);
  rank.settle();
}

void checkAllReduce(Rank& rank, const Pieces& pieces, uint64_t first) {
  fill(rank, pieces.words, first, 1 + rank.id);
  REQUIRE(ncclAllReduce(pieces.words, pieces.words, kWords, ncclUint64, ncclSum, rank.comm, rank.stream));
  expect(rank, pieces.words, kWords, first * rank.count, rank.count * (rank.count + 1) / 2);
}

void check(Rank& rank, const char* places) {
  ncclDevCommRequirements wanted = ginResources(1);
  wanted.lsaMultimem = true;
  const DevComm dev(rank, wanted);
  const Buffer source(rank, kBytes);
  Pieces pieces(rank, places);
  const Ring ring{dev.handle, pieces.window};

  rank.context("stores");
  void* next = nullptr;
  REQUIRE(ncclGetLsaDevicePointer(pieces.window, 0, (rank.lsaId + 1) % rank.lsaCount, &next));
  fill(rank, static_cast<uint64_t*>(next), stamp(1, (rank.lsaId + 1) % rank.lsaCount));
  expect(rank, pieces.words, kWords, stamp(1, rank.lsaId));

  rank.context("multimem");
  fill(rank, source.as<uint64_t>(), stamp(2));
  if (rank.lsaId == 0) rank.launch(copyToTeam, kBlocks, kThreadsEach, dev.handle, pieces.window, source.as<uint64_t>());
  expect(rank, pieces.words, kWords, stamp(2));

  uint64_t round = 0;
  for (const size_t rows : {1, 768}) {
    rank.context("puts of %zu rows", rows);
    fill(rank, pieces.words, stamp(++round, rank.id));
    rank.launch(putHalf, 1, 1, ring, rows, round);
    expect(rank, pieces.words + kWords / 2, kWords / 2, stamp(round, rank.previous()));
  }
  rank.context("puts of words");
  fill(rank, pieces.words, stamp(++round, rank.id));
  rank.launch(putWords, 1, 1, ring, stamp(round, rank.previous()), round);

  rank.context("all-reduce");
  checkAllReduce(rank, pieces, 5);
  rank.context("all-reduce of new memory at the window's address");
  pieces.replace();
  checkAllReduce(rank, pieces, 7);
}

CASE(pieces, on_the_device, kAnyRanks) { check(rank, "d"); }
#if defined(SYMLANE_PLATFORM_CUDA)
CASE(pieces, on_the_host, kAnyRanks) { check(rank, "h"); }
CASE(pieces, on_both, kAnyRanks) { check(rank, "hdd"); }
#endif

}  // namespace conformance::piece_cases
