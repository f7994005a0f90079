// A rank, its checks, and the objects that cases make.
#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "board.h"
#include "harness.h"

namespace conformance {
namespace {

constexpr int kFailuresShown = 3;  // per rank and case

__global__ void readWave(Probe, int* wave) { *wave = warpSize; }

}  // namespace

void require(const char* file, int line, const char* call, ncclResult_t result) {
  if (result == ncclSuccess) return;
  std::printf("FAILED %s:%d: %s: %s: %s\n", file, line, call, ncclGetErrorString(result), ncclGetLastError(nullptr));
  std::_Exit(1);
}

void require(const char* file, int line, const char* call, hipError_t result) {
  if (result == hipSuccess) return;
  std::printf("FAILED %s:%d: %s: %s\n", file, line, call, hipGetErrorString(result));
  std::_Exit(1);
}

Rank::Rank(Board& board, int id, int count, int place, bool isProcess, bool slow)
    : id(id), count(count), isProcess(isProcess), slow(slow), board_(board) {
  int devices = 0;
  REQUIRE(hipGetDeviceCount(&devices));
  const std::vector<int> places = gather(place);
  takesTurns = isProcess && !kOnCpu && *std::max_element(places.begin(), places.end()) >= devices;
#if CONFORMANCE_SYMLANE
  if (isProcess && std::getenv("SYMLANE_ID")) REQUIRE(symlaneCommInitFromEnv(&comm));
#endif
  if (!comm) {
    REQUIRE(hipSetDevice(place % devices));
    const ncclUniqueId job = sharedId();
    REQUIRE(ncclCommInitRank(&comm, count, job, id));
  }
#if CONFORMANCE_SYMLANE
  REQUIRE(symlaneCommSetFailurePolicy(comm, symlaneFailureEndsWaits));
#endif
  REQUIRE(hipGetDevice(&device));
  lsaId = ncclTeamLsa(comm).rank;
  lsaCount = ncclTeamLsa(comm).nRanks;
  REQUIRE(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  REQUIRE(hipMalloc(reinterpret_cast<void**>(&probe.findings), sizeof(Findings)));
  REQUIRE(hipMemsetAsync(probe.findings, 0, sizeof(Findings), stream));
  const Buffer answer(*this, sizeof wave);
  launch(readWave, 1, 1, answer.as<int>());
  answer.readBytes(0, &wave, sizeof wave);
}

Rank::~Rank() {
  settle();
  REQUIRE(ncclCommDestroy(comm));
  REQUIRE(hipFree(probe.findings));
  REQUIRE(hipStreamDestroy(stream));
  meet();
}

bool Rank::run(const Case& test) {
  case_ = &test;
  failures_ = 0;
  context_[0] = 0;
  test.body(*this);
  finish();
  ncclResult_t state = ncclSuccess;
  REQUIRE(ncclCommGetAsyncError(comm, &state));
  REQUIRE(state);
  return allPassed();
}

bool Rank::allPassed() {
  const std::vector<int> all = gather(failures_);
  return std::count(all.begin(), all.end(), 0) == count;
}

void Rank::checkLaunch() { REQUIRE(hipGetLastError()); }

void Rank::meet() { board_.meet(); }

void Rank::finish() {
  // Waiting first matters: a copy to ordinary host memory that waits for a kernel can hold up other ranks' calls.
  REQUIRE(hipStreamSynchronize(stream));
  Findings found{};
  REQUIRE(hipMemcpyAsync(&found, probe.findings, sizeof found, hipMemcpyDeviceToHost, stream));
  REQUIRE(hipStreamSynchronize(stream));
  if (found.failures == 0) return;
  fail(case_->file, int(found.line), "block %u thread %u got %#llx, wanted %#llx (first of %u)", found.block,
       found.thread, found.got, found.wanted, found.failures);
  REQUIRE(hipMemsetAsync(probe.findings, 0, sizeof found, stream));
}

void Rank::settle() {
  finish();
  meet();
}

void Rank::beLate() {
  meet();
  if (count > 1 && isLast()) sleepMillis(kOnCpu ? 10 : 2);
}

void Rank::gatherBytes(const void* mine, void* all, size_t bytes) { board_.gather(id, mine, all, bytes); }

ncclUniqueId Rank::sharedId() {
  ncclUniqueId made{};
  if (id == 0) REQUIRE(ncclGetUniqueId(&made));
  return gather(made)[0];
}

void Rank::context(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(context_, sizeof context_, format, arguments);
  va_end(arguments);
}

void Rank::fail(const char* file, int line, const char* format, ...) {
  if (++failures_ > kFailuresShown) return;
  char text[1000];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  std::printf("  %s:%d: rank %d of %d: %s%s%s\n", file, line, id, count, context_, context_[0] ? ": " : "", text);
}

void Rank::expectEqual(const char* file, int line, const char* what, uint64_t got, uint64_t wanted) {
  if (got != wanted) fail(file, line, "%s is %lld, wanted %lld", what, (long long)got, (long long)wanted);
}

void Rank::expectBytes(const char* file, int line, const void* got, const void* wanted, size_t bytes) {
  if (bytes == 0 || std::memcmp(got, wanted, bytes) == 0) return;
  const auto* first = static_cast<const uint8_t*>(got);
  const auto at = std::mismatch(first, first + bytes, static_cast<const uint8_t*>(wanted));
  fail(file, line, "byte %td of %zu is %#x, wanted %#x", at.first - first, bytes, *at.first, *at.second);
}

void Rank::expectRefusal(const char* file, int line, ncclResult_t result, ncclComm_t about,
                         std::initializer_list<const char*> words) {
  if (result == ncclSuccess) return fail(file, line, "the call succeeded");
  const char* message = ncclGetLastError(about);
  for (const char* word : words)
    if (CONFORMANCE_SYMLANE && !strcasestr(message, word)) fail(file, line, "no \"%s\" in \"%s\"", word, message);
}

void Memory::readBytes(size_t offset, void* to, size_t count) const {
  REQUIRE(hipStreamSynchronize(rank_.stream));
  REQUIRE(hipMemcpyAsync(to, data + offset, count, hipMemcpyDeviceToHost, rank_.stream));
  REQUIRE(hipStreamSynchronize(rank_.stream));
}

void Memory::writeBytes(size_t offset, const void* from, size_t count) const {
  REQUIRE(hipStreamSynchronize(rank_.stream));
  REQUIRE(hipMemcpyAsync(data + offset, from, count, hipMemcpyHostToDevice, rank_.stream));
  REQUIRE(hipStreamSynchronize(rank_.stream));
}

void Memory::set(size_t offset, size_t count, uint8_t byte) const {
  REQUIRE(hipMemsetAsync(data + offset, byte, count, rank_.stream));
  REQUIRE(hipStreamSynchronize(rank_.stream));
}

Buffer::Buffer(Rank& rank, size_t bytes) : Memory(rank, bytes) {
  rank.settle();
  REQUIRE(hipMalloc(reinterpret_cast<void**>(&data), bytes));
  set(kUntouched);
  rank.meet();
}

Buffer::~Buffer() {
  rank_.settle();
  REQUIRE(hipFree(data));
  rank_.meet();
}

Window::Window(Rank& rank, size_t bytes, Sparse, ncclComm_t comm)
    : Memory(rank, bytes), comm_(comm ? comm : rank.comm) {
  rank.settle();
  REQUIRE(ncclMemAlloc(reinterpret_cast<void**>(&data), bytes));
  REQUIRE(ncclCommWindowRegister(comm_, data, bytes, &handle, NCCL_WIN_COLL_SYMMETRIC));
  rank.meet();
}

Window::Window(Rank& rank, size_t bytes, ncclComm_t comm) : Window(rank, bytes, Sparse{}, comm) {
  set(kUntouched);
  rank.meet();
}

Window::~Window() {
  rank_.settle();
  REQUIRE(ncclCommWindowDeregister(comm_, handle));
  REQUIRE(ncclMemFree(data));
  rank_.meet();
}

DevComm::DevComm(Rank& rank, const ncclDevCommRequirements& wanted, ncclComm_t comm)
    : rank_(rank), comm_(comm ? comm : rank.comm) {
  rank.settle();
  REQUIRE(ncclDevCommCreate(comm_, &wanted, &handle));
  rank.meet();
}

DevComm::~DevComm() {
  rank_.settle();
  REQUIRE(ncclDevCommDestroy(comm_, &handle));
  rank_.meet();
}

Comm::Comm(Rank& rank) : rank_(rank) {
  rank.settle();
  const ncclUniqueId job = rank.sharedId();
  REQUIRE(ncclCommInitRank(&handle, rank.count, job, rank.id));
#if CONFORMANCE_SYMLANE
  REQUIRE(symlaneCommSetFailurePolicy(handle, symlaneFailureEndsWaits));
#endif
  rank.meet();
}

Comm::~Comm() {
  rank_.settle();
  if (handle) REQUIRE(ncclCommDestroy(handle));
  rank_.meet();
}

ncclDevCommRequirements noRequirements() { return NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER; }

ncclDevCommRequirements lsaBarriers(int count) {
  ncclDevCommRequirements wanted = noRequirements();
  wanted.lsaBarrierCount = count;
  return wanted;
}

ncclDevCommRequirements ginResources(int signals, int counters, int contexts) {
  ncclDevCommRequirements wanted = noRequirements();
  wanted.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
  wanted.ginSignalCount = signals;
  wanted.ginCounterCount = counters;
  wanted.ginContextCount = contexts;
  return wanted;
}

std::vector<uint8_t> pattern(uint64_t seed, size_t count, size_t first) {
  std::vector<uint8_t> bytes(count);
  for (size_t i = 0; i < count; i++) bytes[i] = patternByte(seed, first + i);
  return bytes;
}

void sleepMillis(int millis) { usleep(millis * 1000); }

}  // namespace conformance
