// Breaks each rule of the checked build in turn. The report must name the call and the limit, reach the peer, and come
// before any store. With arguments it makes one of the mistakes that stop a kernel instead.
#include <symlane/gin.h>

#include <algorithm>
#include <map>

#include "job.h"

namespace {

enum class Fault {
  None,
  LsaPeer,
  LsaRange,
  ReduceRange,
  BarrierIndex,
  BarrierTeam,
  BarrierInUse,
  LlBlock,
  LlElement,
  LlSlots,
  LlNotSent,
  NoMultimem,
  BarrierMultimem,
  LlMultimem,
  GinContext,
  GinPeer,
  PutTarget,
  PutSource,
  PutWrapsAround,
  GetRange,
  ForeignWindow,
  Signal,
  AwaitedSignal,
  Counter,
  VaSignal,
  GinBarrierIndex,
};

using Barrier = ncclLsaBarrierSession<ncclCoopThread>;
using Channel = ncclLLA2ASession<ncclCoopThread>;

__device__ void breakLsaRule(const Rank& rank, Fault fault) {
  const ncclCoopThread thread;
  const ncclTeam lsa = ncclTeamLsa(rank.comm);
  const auto arrive = [&](ncclTeam team, uint32_t index) {
    Barrier{thread, rank.comm, team, rank.comm.lsaBarrier, index}.arrive(thread, cuda::memory_order_relaxed);
  };
  switch (fault) {
    case Fault::LsaPeer:
      *static_cast<int*>(ncclGetLsaPointer(rank.window, 0, 2)) = 1;
      break;
    case Fault::LsaRange:
      *static_cast<int*>(ncclGetLsaPointer(rank.window, kWindowBytes + 8, 1)) = 1;
      break;
    case Fault::ReduceRange:
      ncclLsaReduceSumCopy<int>(thread, rank.window, 0, rank.window, 4000, size_t{100}, lsa);
      break;
    case Fault::BarrierIndex:
      arrive(lsa, kReserved);
      break;
    case Fault::BarrierTeam:
      arrive(ncclTeam{1, 0, 1}, 0);
      break;
    case Fault::NoMultimem:
      ncclGetLsaMultimemPointer(rank.window, 0, rank.comm);
      break;
    case Fault::BarrierMultimem:
      Barrier(thread, rank.comm, lsa, rank.comm.lsaBarrier, 0, true, {nullptr, 1, 0, 1, 0, 0})
          .arrive(thread, cuda::memory_order_relaxed);
      break;
    case Fault::LlMultimem:
      Channel(thread, rank.comm, lsa, rank.ll, 0, kReserved, true, {nullptr, 2, 0, 2, 0, 0}).send(1, 0, 1);
      break;
    case Fault::BarrierInUse: {
      const Barrier first{thread, rank.comm, ncclTeamTagLsa(), 2};
      arrive(lsa, 2);
      break;
    }
    case Fault::LlBlock:
      Channel(thread, rank.comm, lsa, rank.ll, kReserved, kReserved).send(1, 0, 1);
      break;
    case Fault::LlElement:
      Channel(thread, rank.comm, lsa, rank.ll, 0, kReserved).send(1, kReserved, 1);
      break;
    case Fault::LlSlots:
      Channel(thread, rank.comm, lsa, rank.ll, 0, 1000).send(1, 999, 1);
      break;
    case Fault::LlNotSent: {
      Channel channel{thread, rank.comm, lsa, rank.ll, 0, kReserved};
      channel.send(0, 0, 1);
      channel.recv<int>(0);
      channel.endEpoch(thread);
      break;
    }
    default:
      break;
  }
}

__device__ void breakGinRule(const Rank& rank, Fault fault, ncclWindow_t foreign) {
  const ncclTeam world = ncclTeamWorld(rank.comm);
  const ncclGin gin{rank.comm, fault == Fault::GinContext ? 77 : 0};
  const auto put = [&](int peer, size_t to, size_t from, size_t bytes, uint32_t signal, uint32_t counter) {
    gin.put(world, peer, rank.window, to, rank.window, from, bytes, ncclGin_SignalInc{signal},
            ncclGin_CounterInc{counter});
  };
  switch (fault) {
    case Fault::GinContext:
      put(1, 8, 0, 8, 0, 0);
      break;
    case Fault::GinPeer:
      put(2, 8, 0, 8, 0, 0);
      break;
    case Fault::PutTarget:
      put(1, kWindowBytes - 4, 0, 8, 0, 0);
      break;
    case Fault::PutSource:
      put(1, 0, 0, kWindowBytes + 1, 0, 0);
      break;
    case Fault::PutWrapsAround:
      put(1, ~size_t{0} - 7, 0, 16, 0, 0);
      break;
    case Fault::Signal:
      put(1, 8, 0, 8, kReserved + 1000, 0);
      break;
    case Fault::Counter:
      put(1, 8, 0, 8, 0, kReserved + 1000);
      break;
    case Fault::GetRange:
      gin.get(world, 0, rank.window, 0, rank.window, kWindowBytes, 8);
      break;
    case Fault::ForeignWindow:
      gin.get(world, 1, foreign, 0, rank.window, 8, 8);
      break;
    case Fault::AwaitedSignal:
      gin.waitSignal(ncclCoopThread(), kReserved + 1000, 1);
      break;
    case Fault::VaSignal:
      gin.signal(world, 1, ncclGin_VASignalInc{rank.window, 12});
      break;
    case Fault::GinBarrierIndex:
      ncclGinBarrier(ncclCoopThread(), gin, ncclTeamTagWorld(), kReserved);
      break;
    default:
      break;
  }
}

__global__ void breakRule(Rank rank, Fault fault, ncclWindow_t foreign) {
  if (fault == Fault::None) return;
  // Something for a wrong copy to carry.
  rank.words()[0] = ~uint64_t{0};
  breakLsaRule(rank, fault);
  breakGinRule(rank, fault, foreign);
  rank.words()[1] = 1;
}

// These calls have no communicator to fail, so they stop the kernel, after which the device is of no further use.
enum class Stop { None, PlainPointer, SpanUnprepared, SpanId, SpanTooLong, PartialWarp };

__global__ void misuse(Stop stop) {
  __shared__ int words[2];
  if (stop == Stop::PlainPointer) ncclMultimemCopy(ncclCoopThread(), words, words + 1, 1);
  if (stop != Stop::SpanUnprepared) ncclCoopNamedBarrierInit();
  if (stop == Stop::PartialWarp) ncclCoopWarp().sync();
  const ncclCoopWarpSpan span{0, stop == Stop::SpanTooLong ? 3 : 1, stop == Stop::SpanId ? 15 : 14};
  if (span.thread_rank() < span.size()) span.sync();
}

int stopAt(const std::string& name) {
  const std::map<std::string, Stop> stops = {
      {"plain-pointer", Stop::PlainPointer}, {"span-unprepared", Stop::SpanUnprepared}, {"span-id", Stop::SpanId},
      {"span-too-long", Stop::SpanTooLong},  {"partial-warp", Stop::PartialWarp},
  };
  for (const Stop stop : {Stop::None, stops.at(name)}) {
    hipLaunchKernelGGL(misuse, dim3(1), dim3(80), 0, nullptr, stop);
    REQUIRE((hipDeviceSynchronize() == hipSuccess) == (stop == Stop::None));
  }
  return 0;
}

// Where the group's other members are when thread 0 makes a call for all of them.
enum class Others { InAnotherCall, AtABarrier, Gone };

__device__ void callAlone(const Rank& rank, ncclCoopAny coop, int call, Others others) {
  using Coop = ncclCoopAny;
  const ncclGin gin{rank.comm, 0};
  const ncclTeam world = ncclTeamWorld(rank.comm);
  const auto order = cuda::memory_order_relaxed;
  ncclLsaBarrierSession<Coop> lsa{coop, rank.comm, ncclTeamTagLsa(), 0};
  ncclGinBarrierSession<Coop> network{coop, gin, ncclTeamTagWorld(), 0};
  ncclBarrierSession<Coop> hybrid{coop, ncclTeamTagWorld(), gin, 0};
  ncclLLA2ASession<Coop> channel{coop, rank.comm, world, rank.ll, 0, kReserved};
  ncclGinRequest_t request{};
  const ncclGinSignal_t signal = 0;
  uint64_t word = 0;
  if (coop.thread_rank() != 0) {
    if (others == Others::InAnotherCall) ncclCoopBcast(coop, 0, 0);
    for (int i = 0; i < 2 && others == Others::AtABarrier; i++) coop.sync();
    if (others == Others::Gone) symlane::platform::endThread();
    return;
  }
  // In the order of the names in groups.rs.
  const auto is = [&] { return call-- == 0; };
  if (is()) gin.put(world, 1, rank.window, 0, rank.window, 0, 64, ncclGin_None{}, ncclGin_None{}, coop);
  if (is()) gin.putValue(world, 1, rank.window, 0, 1, ncclGin_None{}, coop);
  if (is()) gin.get(world, 1, rank.window, 0, rank.window, 0, 64, coop);
  if (is()) gin.signal(world, 1, ncclGin_SignalInc{0}, coop);
  if (is()) gin.flush(coop);
  if (is()) gin.flushAsync(world, 1, &request, coop);
  if (is()) gin.wait(request, coop);
  if (is()) gin.waitSignal(coop, 0, 0);
  if (is()) gin.waitCounter(coop, 0, 0);
  if (is()) gin.waitSignalMeetShadow(coop, 0);
  if (is()) gin.waitSignalFollowShadow(coop, 0, word, &word, &word);
  if (is()) symlane::waitAnySignal(gin, coop, &signal, &word, 1);
  if (is()) ncclLsaBarrierSession<Coop>{coop, rank.comm, ncclTeamTagLsa(), 1};
  if (is()) lsa.arrive(coop, order);
  if (is()) lsa.wait(coop, order);
  if (is()) lsa.sync(coop, order);
  if (is()) ncclGinBarrier(coop, gin, ncclTeamTagWorld(), 1);
  if (is()) network.sync(coop, order, ncclGinFenceLevel::None);
  if (is()) ncclBarrier(coop, ncclTeamTagWorld(), gin, 1);
  if (is()) hybrid.sync(coop, order, ncclGinFenceLevel::None);
  if (is()) ncclLLA2ASession<Coop>{coop, rank.comm, world, rank.ll, 1, kReserved};
  if (is()) channel.endEpoch(coop);
  if (is()) ncclLsaCopy<uint64_t>(coop, rank.words(), rank.window, 64, size_t{8}, world);
}

__global__ void partOfGroup(Rank rank, char group, int call, Others others) {
  ncclCoopNamedBarrierInit();
  const ncclCoopWarpSpan span{0, 2, 0};
  const ncclCoopLanes odd{0xaaaaaaaa};
  if (group == 'b') callAlone(rank, ncclCoopCta(), call, others);
  if (group == 's' && span.thread_rank() < span.size()) callAlone(rank, span, call, others);
  if (group == 'l' && threadIdx.x < 32 && threadIdx.x % 2 == 1) callAlone(rank, odd, call, others);
}

// `group` is block, span or lanes.
int stopAtPartOfGroup(const char* group, int call, int others) {
  Pair pair;
  pair.start();
  pair.jobs[0].launch(partOfGroup, 1, 192, group[0], call, static_cast<Others>(others));
  REQUIRE(hipStreamSynchronize(pair.jobs[0].stream) != hipSuccess);
  std::fflush(stdout);
  std::_Exit(0);
}

// Ends only because the communicator fails.
__global__ void bystander(Rank rank) { ncclGin(rank.comm, 0).waitSignal(ncclCoopThread(), 1, 1); }

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2) return stopAt(argv[1]);
  if (argc == 4) return stopAtPartOfGroup(argv[1], std::stoi(argv[2]), std::stoi(argv[3]));
  const std::vector<std::pair<Fault, std::vector<std::string>>> cases = {
      {Fault::LsaPeer, {"ncclGetLsaPointer", "2 is out of range", "has 2 ranks"}},
      {Fault::LsaRange, {"ncclGetLsaPointer", "4104", "4096 bytes on rank 1"}},
      {Fault::ReduceRange, {"byte 4400", "4096 bytes"}},
      {Fault::BarrierIndex, {"ncclLsaBarrierSession", "barrier index 4", "4 reserved"}},
      {Fault::BarrierTeam, {"ncclLsaBarrierSession", "made for a team of 2"}},
      {Fault::BarrierInUse, {"ncclLsaBarrierSession", "index 2 is in use"}},
      {Fault::NoMultimem, {"no multimem handle"}},
      {Fault::BarrierMultimem, {"ncclLsaBarrierSession", "another team, of 1 ranks"}},
      {Fault::LlMultimem, {"ncclLLA2ASession", "another team, of 2 ranks"}},
      {Fault::LlBlock, {"ncclLLA2ASession", "block 4", "4 reserved"}},
      {Fault::LlElement, {"send", "element 4", "has 4"}},
      {Fault::LlSlots, {"ncclLLA2ACalcSlots"}},
      {Fault::LlNotSent, {"endEpoch", "nothing was sent to team rank 1"}},
      {Fault::GinContext, {"ncclGin", "context 77"}},
      {Fault::GinPeer, {"put", "peer 2", "has 2 ranks"}},
      {Fault::PutTarget, {"put", "byte 4100", "4096 bytes on rank 1"}},
      {Fault::PutSource, {"put", "byte 4097", "4096 bytes"}},
      {Fault::PutWrapsAround, {"put", "past the end of the window"}},
      {Fault::GetRange, {"get", "byte 4104", "4096 bytes on rank 0"}},
      {Fault::ForeignWindow, {"get", "belongs to another communicator"}},
      {Fault::Signal, {"put", "signal 1004", "ginSignalCount"}},
      {Fault::AwaitedSignal, {"waitSignal", "signal 1004"}},
      {Fault::Counter, {"put", "counter 1004", "ginCounterCount"}},
      {Fault::VaSignal, {"signal", "offset 12 is not a multiple of 8"}},
      {Fault::GinBarrierIndex, {"ncclGinBarrier", "barrier index 4", "4 reserved"}},
  };
  Pair strangers;
  strangers.start();
  ncclWindow_t foreign = strangers.jobs[0].rank.window;
  for (const auto& [fault, phrases] : cases) {
    Pair pair;
    pair.start();
    // A GPU may wait for running kernels to make room for a new kernel's stack.
    pair.jobs[0].launch(breakRule, 1, 1, Fault::None, foreign);
    REQUIRE_OK(pair.jobs[0].outcome());
    pair.jobs[1].launch(bystander, 1, 1);
    pair.jobs[0].launch(breakRule, 1, 1, fault, foreign);
    requireError(pair.jobs[0], ncclInvalidUsage, phrases);
    requireError(pair.jobs[1], ncclRemoteError, {"rank 0", phrases.back()});
    for (int i = 0; i < 2; i++) {
      const std::vector<uint64_t> words = pair.jobs[i].words();
      REQUIRE(std::all_of(words.begin() + (i == 0 ? 1 : 0), words.end(), [](uint64_t word) { return word == 0; }));
    }
    pair.abort();
  }
  strangers.abort();
  std::printf("%zu broken rules: PASSED\n", cases.size());
}
