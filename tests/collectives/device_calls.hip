// The collectives as device functions, inside kernels of the test's own.
#include <symlane/collectives.h>

#include "disagreement.h"

using namespace collectives;
using namespace conformance;

namespace {

ncclDevCommRequirements requirements(const Rank& rank, int channels, ncclComm_t comm, symlaneCollectivesHandle& handle,
                                     ncclDevResourceRequirements& resource) {
  REQUIRE(symlaneCollectivesCreateRequirement(comm, channels, &handle, &resource));
  ncclDevCommRequirements wanted = noRequirements();
  wanted.resourceRequirementsList = &resource;
  if (rank.lsaCount < rank.count) wanted.ginConnectionType = NCCL_GIN_CONNECTION_FULL;
  return wanted;
}

struct Channels {
  symlaneCollectivesHandle handle{};
  ncclDevResourceRequirements resource{};
  DevComm dev;

  Channels(Rank& rank, int count) : Channels(rank, count, rank.comm) {}
  Channels(Rank& rank, int count, ncclComm_t comm)
      : dev(rank, requirements(rank, count, comm, handle, resource), comm) {}
};

struct Task {
  Kind kind;
  Op op;
  int root;
  float scalar;
  size_t count;
  symlaneForm form;
};

// Each wave takes a part of every piece, on a channel of its own.
__global__ void byWaves(Probe /*probe*/, ncclDevComm comm, symlaneCollectivesHandle handle, Task task,
                        ncclSymPtr<float> in, ncclSymPtr<float> out) {
  const ncclCoopWarp wave;
  const unsigned waves = blockDim.x / wave.size(), channel = blockIdx.x * waves + threadIdx.x / wave.size();
  const size_t first = task.count * channel / (size_t(waves) * gridDim.x);
  const size_t count = task.count * (channel + 1) / (size_t(waves) * gridDim.x) - first;
  const auto op = task.op == kPreMulSum ? symlane::preMulSum(task.scalar) : static_cast<ncclRedOp_t>(task.op);
  const symlane::Collectives collectives(wave, comm, handle, channel, task.form);
  switch (task.kind) {
    case kAllReduce:
      return collectives.allReduce(in + first, out + first, count, op);
    case kReduceScatter:
      return collectives.reduceScatter(in + first, out + first, count, op, task.count);
    case kAllGather:
      return collectives.allGather(in + first, out + first, count, task.count);
    case kAllToAll:
      return collectives.allToAll(in + first, out + first, count, task.count);
    case kBroadcast:
      return collectives.broadcast(in + first, out + first, count, task.root);
    case kReduce:
      return collectives.reduce(in + first, out + first, count, task.root, op);
    case kGather:
      return collectives.gather(in + first, out + first, count, task.root, task.count);
    case kScatter:
      return collectives.scatter(in + first, out + first, count, task.root, task.count);
  }
}

// An all-reduce of integers by every wave, all on one channel.
__global__ void sumOfIntegers(Probe /*probe*/, ncclDevComm comm, symlaneCollectivesHandle handle, Task task,
                              ncclSymPtr<int> in, ncclSymPtr<int> out) {
  symlane::Collectives(ncclCoopWarp(), comm, handle, 0, task.form).allReduce(in, out, task.count);
}

// Makes its input, reduces it and checks the result, over and over, with no synchronisation of its own. Each thread
// checks elements that another wrote.
__global__ void fused(Probe probe, ncclDevComm comm, symlaneCollectivesHandle handle, ncclSymPtr<uint64_t> rows,
                      size_t width, int rounds) {
  const ncclSymPtr<uint64_t> row = rows + blockIdx.x * width;
  uint64_t* const values = row.localPtr();
  for (int round = 0; round < rounds; round++) {
    if (threadIdx.x == round * 7 % blockDim.x && comm.rank == round % comm.nRanks) probe.dawdle(20);
    for (size_t i = threadIdx.x; i < width; i += blockDim.x) values[width - 1 - i] = stamp(round, comm.rank, i);
    const symlane::Collectives collectives(ncclCoopCta(), comm, handle, blockIdx.x, symlaneForm(round % 4));
    collectives.allReduce(row, row, width);
    for (size_t i = threadIdx.x; i < width; i += blockDim.x) {
      uint64_t sum = 0;
      for (int rank = 0; rank < comm.nRanks; rank++) sum += stamp(round, rank, i);
      DEVICE_EXPECT_EQ(values[width - 1 - i], sum);
    }
  }
}

// The tags of the low-latency form repeat after 1024 calls. Words that only the first call sent must not count again.
__global__ void afterAllTags(Probe probe, ncclDevComm comm, symlaneCollectivesHandle handle, uint64_t* values,
                             size_t count) {
  const symlane::Collectives collectives(ncclCoopCta(), comm, handle, 0, symlaneFormLowLatency);
  for (int call = 0; call <= 1024; call++) {
    const size_t used = call % 1024 == 0 ? count : 0;
    if (used != 0 && comm.rank == 1) probe.dawdle(2000);
    for (size_t i = threadIdx.x; i < used; i += blockDim.x) values[i] = call + i;
    collectives.allReduce(values, values, used);
    for (size_t i = threadIdx.x; i < used; i += blockDim.x) DEVICE_EXPECT_EQ(values[i], (call + i) * comm.nRanks);
  }
}

// Passes a block's words round the ring until they are home, and then to the last rank and back.
__global__ void relay(Probe probe, ncclDevComm comm, symlaneCollectivesHandle handle, ncclSymPtr<uint32_t> words,
                      size_t count) {
  const symlane::Collectives collectives(ncclCoopCta(), comm, handle, blockIdx.x);
  const int ranks = comm.nRanks, me = comm.rank, last = ranks - 1;
  const auto half = [&](int index) { return words + (2 * blockIdx.x + index % 2) * count; };
  uint32_t* const halves[] = {half(0).localPtr(), half(1).localPtr()};
  const auto word = [&](int rank, size_t i) { return uint32_t(stamp(rank, blockIdx.x, i)); };
  for (size_t i = threadIdx.x; i < count; i += blockDim.x) halves[0][i] = word(me, i);
  for (int hop = 1; hop <= ranks; hop++) {
    collectives.sendRecv(halves[(hop - 1) % 2], count, (me + 1) % ranks, half(hop), count, (me + last) % ranks);
    for (size_t i = threadIdx.x; i < count; i += blockDim.x) {
      DEVICE_EXPECT_EQ(halves[hop % 2][i], word((me + ranks - hop) % ranks, i));
    }
  }
  if (ranks == 1) return;
  if (me == 0) collectives.send(half(ranks), count, last);
  if (me != last) return;
  collectives.recv(halves[0], count, 0);
  for (size_t i = threadIdx.x; i < count; i += blockDim.x) DEVICE_EXPECT_EQ(halves[0][i], word(0, i));
}

ncclDevComm devCommWithOneChannel(const Doomed& doomed, symlaneCollectivesHandle& handle) {
  ncclDevResourceRequirements resource{};
  const ncclDevCommRequirements wanted = requirements(doomed.rank, 1, doomed.comm, handle, resource);
  ncclDevComm dev{};
  REQUIRE(ncclDevCommCreate(doomed.comm, &wanted, &dev));
  doomed.rank.meet();
  return dev;
}

// `launch` breaks a rule that every build checks, on a communicator with one channel.
template <typename Launch>
void expectFailure(Rank& rank, const char* words, Launch launch) {
  const Doomed doomed(rank);
  symlaneCollectivesHandle handle{};
  const ncclDevComm dev = devCommWithOneChannel(doomed, handle);
  launch(dev, handle);
  EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm, words);
}

}  // namespace

CASE(in_kernel, every_collective_in_every_form, kAnyRanks) {
  constexpr size_t kCount = 1203;
  const Channels channels(rank, 2);
  Trials trials(rank, kCount * 4 * rank.count);
  int turn = 0;
  for (const symlaneForm form : {symlaneFormLowLatency, symlaneFormOneShot, symlaneFormTwoShot}) {
    for (const Kind kind : kKinds) {
      for (const bool inPlace : {false, true}) {
        const Arrangement arrangement{++turn % 5 == 0 ? kOffsetByRank : kWindow, inPlace, turn % 3, turn % 4};
        trials.run({kind, kFloat, kCount, kOps[turn % 7 % 6]}, arrangement, [&](const Call& call, const Buffers& at) {
          Task task{kind, call.op, call.root, 0, kCount, form};
          const uint64_t scalar = call.scalar(rank.id);
          std::memcpy(&task.scalar, &scalar, sizeof task.scalar);
          rank.launch(byWaves, 1, 2 * rank.wave, channels.dev.handle, channels.handle, task,
                      ncclSymPtr<float>(at.window, at.input), ncclSymPtr<float>(at.window, at.output));
        });
      }
    }
  }
}

CASE(in_kernel, fused_with_the_kernels_own_work, kAnyRanks) {
  constexpr size_t kWidth = 777;
  const Channels channels(rank, 2);
  const Window rows(rank, 2 * kWidth * 8);
  rank.launch(fused, 2, rank.size(64, 64, 256), channels.dev.handle, channels.handle,
              ncclSymPtr<uint64_t>(rows.handle, 0), kWidth, rank.rounds(8, 16, 2000));
  rank.settle();
}

CASE(in_kernel, a_window_of_the_parent_is_plain_memory, kThreeRanks) {
  constexpr size_t kWidth = 777;
  const Window rows(rank, kWidth * 8);
  ncclComm_t part = nullptr;
  REQUIRE(ncclCommSplit(rank.comm, rank.id % 2, rank.id, &part, nullptr));
  {
    const Channels channels(rank, 1, part);
    rank.launch(fused, 1, 64, channels.dev.handle, channels.handle, ncclSymPtr<uint64_t>(rows.handle, 0), kWidth, 4);
  }
  REQUIRE(ncclCommDestroy(part));
}

CASE(in_kernel, sends_and_receives, kAnyRanks) {
  const size_t count = rank.size(20'001, 100'001 / rank.count, 200'001);
  const Channels channels(rank, 2);
  const Window words(rank, count * 2 * 2 * 4);
  rank.launch(relay, 2, 64, channels.dev.handle, channels.handle, ncclSymPtr<uint32_t>(words.handle, 0), count);
  rank.settle();
}

CASE(in_kernel, a_channel_out_of_range_fails_the_communicator, kOnce) {
  const Window rows(rank, 4096);
  const ncclSymPtr<float> row(rows.handle, 0);
  expectFailure(rank, "channel 1 is out of range", [&](ncclDevComm dev, symlaneCollectivesHandle handle) {
    rank.launch(byWaves, 1, 2 * rank.wave, dev, handle, Task{kAllReduce, kSum, 0, 0, 2, symlaneFormAuto}, row, row);
  });
  expectFailure(rank, "channel 1 is out of range", [&](ncclDevComm dev, symlaneCollectivesHandle handle) {
    rank.launch(relay, 2, 64, dev, handle, ncclSymPtr<uint32_t>(rows.handle, 0), 0);
  });
}

CASE(in_kernel, an_operator_of_the_hosts_fails_the_communicator, kOnce) {
  const Window rows(rank, 4096);
  const ncclSymPtr<float> row(rows.handle, 0);
  expectFailure(rank, "symlane::preMulSum", [&](ncclDevComm dev, symlaneCollectivesHandle handle) {
    const auto unknown = static_cast<Op>(kPreMulSum + 1);
    rank.launch(byWaves, 1, rank.wave, dev, handle, Task{kAllReduce, unknown, 0, 0, 2, symlaneFormAuto}, row, row);
  });
}

CASE(disagreement, in_a_kernel, kTwoRanks | kByName) {
  constexpr size_t kCount = 301;
  int turn = 0;
  for (const Disagreement& quarrel : disagreements(kCount)) {
    const Doomed doomed(rank);
    symlaneCollectivesHandle handle{};
    const ncclDevComm dev = devCommWithOneChannel(doomed, handle);
    const Lent window(doomed, kCount * 4 * 2 * rank.count);
    const auto form = symlaneForm(1 + turn++ % 3);
    expectTold(doomed, window, quarrel, [&](const Side& side, size_t in, size_t out) {
      const Task task{side.kind, side.op, side.root, 0, side.count, form};
      if (side.isFloat) {
        rank.launch(byWaves, 1, rank.wave, dev, handle, task, ncclSymPtr<float>(window.handle, in),
                    ncclSymPtr<float>(window.handle, out));
      } else {
        rank.launch(sumOfIntegers, 1, rank.wave, dev, handle, task, ncclSymPtr<int>(window.handle, in),
                    ncclSymPtr<int>(window.handle, out));
      }
    });
  }
}

CASE(disagreement, on_the_form_or_the_channel_in_a_kernel, kTwoRanks | kByName) {
  const Window rows(rank, 4096);
  const ncclSymPtr<int> row(rows.handle, 0);
  expectFailure(rank, "two-shot on rank", [&](ncclDevComm dev, symlaneCollectivesHandle handle) {
    const Task task{kAllReduce, kSum, 0, 0, 9, rank.isLast() ? symlaneFormTwoShot : symlaneFormAuto};
    rank.launch(sumOfIntegers, 1, rank.wave, dev, handle, task, row, row);
  });
  // No peer comes, so whichever wave is first keeps the channel.
  expectFailure(rank, "found channel 0 in use", [&](ncclDevComm dev, symlaneCollectivesHandle handle) {
    const Task task{kAllReduce, kSum, 0, 0, 9, symlaneFormOneShot};
    if (rank.id == 0) rank.launch(sumOfIntegers, 1, 2 * rank.wave, dev, handle, task, row, row);
  });
}

CASE(in_kernel, a_count_of_channels_out_of_range_is_refused, kOnce) {
  symlaneCollectivesHandle handle{};
  ncclDevResourceRequirements resource{};
  for (const int count : {0, SYMLANE_MAX_CHANNELS + 1}) {
    EXPECT_REFUSAL(symlaneCollectivesCreateRequirement(rank.comm, count, &handle, &resource), rank.comm, "1 to 1024");
  }
}

CASE(order, old_words_do_not_pass_for_new, kTwoRanks | kOnce | kByName) {
  constexpr size_t kCount = 64;
  const Channels channels(rank, 1);
  const Buffer buffer(rank, kCount * 8);
  rank.launch(afterAllTags, 1, 1, channels.dev.handle, channels.handle, buffer.as<uint64_t>(), kCount);
  rank.settle();
}
