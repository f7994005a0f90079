// Calls that vary a collective: with a config, with a bias, with uneven pieces, in place, and only simulated.
#include <tuple>

#include "trial.h"

#if CONFORMANCE_SYMLANE
#include <rccl/rccl.h>

#include "disagreement.h"
#endif

using namespace collectives;
using namespace conformance;

namespace {

ncclResult_t enqueueConfigured(const Rank& rank, const Call& call, const Buffers& at, const ncclCollConfig_t* config) {
  void *const in = at.base + at.input, *const out = at.base + at.output;
  const auto [comm, stream, type] = std::tuple(rank.comm, rank.stream, call.type.id);
  switch (call.kind) {
    case kAllReduce:
      return ncclAllReduceConfig(in, out, call.count, type, ncclSum, comm, stream, config);
    case kReduceScatter:
      return ncclReduceScatterConfig(in, out, call.count, type, ncclSum, comm, stream, config);
    case kAllGather:
      return ncclAllGatherConfig(in, out, call.count, type, comm, stream, config);
    case kAllToAll:
      return ncclAlltoAllConfig(in, out, call.count, type, comm, stream, config);
    case kBroadcast:
      return ncclBroadcastConfig(in, out, call.count, type, call.root, comm, stream, config);
    case kReduce:
      return ncclReduceConfig(in, out, call.count, type, ncclSum, call.root, comm, stream, config);
    case kGather:
      return ncclGatherConfig(in, out, call.count, type, call.root, comm, stream, config);
    case kScatter:
      return ncclScatterConfig(in, out, call.count, type, call.root, comm, stream, config);
  }
  return ncclInvalidArgument;
}

}  // namespace

CASE(variant, each_collective_with_a_config, kAnyRanks) {
  constexpr size_t kCount = 517;
  const char* const forms[] = {"Low-Latency", "one_shot", "two-shot", "Ring,Tree", nullptr};
  Trials trials(rank, kCount * 4 * rank.count);
  for (const Kind kind : kKinds) {
    ncclCollConfig_t config = NCCL_COLLCONFIG_INITIALIZER;
    config.maxCTAs = 1 + kind % 3;
    if (CONFORMANCE_SYMLANE) config.algSelection = forms[kind % 5];
    trials.run({kind, kInt32, kCount}, {}, [&](const Call& call, const Buffers& at) {
      REQUIRE(enqueueConfigured(rank, call, at, kind == kScatter ? nullptr : &config));
    });
  }
  trials.run({kBroadcast, kUint8, kCount}, {kPlain, true}, [&](const Call& call, const Buffers& at) {
    REQUIRE(pncclBcast(at.base + at.input, kCount, ncclUint8, call.root, rank.comm, rank.stream));
  });
}

CASE(variant, a_simulated_group_launches_nothing, kAnyRanks) {
  const Buffer buffer(rank, size_t{1} << 20);
  float times[2] = {};
  for (int large = 0; large < 2; large++) {
    ncclSimInfo_t info = NCCL_SIM_INFO_INITIALIZER;
    REQUIRE(ncclGroupStart());
    REQUIRE(
        ncclAllReduce(buffer.data, buffer.data, large ? buffer.bytes : 8, ncclUint8, ncclSum, rank.comm, rank.stream));
    REQUIRE(ncclGroupSimulateEnd(&info));
    times[large] = info.estimatedTime;
  }
  EXPECT(rank.count == 1 || (0 < times[0] && times[0] < times[1]));
  EXPECT(buffer.read(0, 8) == Bytes(8, kUntouched));
}

#if CONFORMANCE_SYMLANE
CASE(variant, all_reduce_with_a_bias, kAnyRanks) {
  const size_t counts[] = {1, 1031, rank.size(20'003, 150'001, 3'000'017)};
  Trials trials(rank, counts[2] * 4);
  const Buffer biases(rank, counts[2] * 4 + 16);
  int turn = 0;
  for (const size_t count : counts) {
    for (const Op op : {kSum, kMax, kAvg}) {
      Call call{kAllReduce, ++turn % 2 == 0 ? kInt32 : kBfloat16, count, op};
      call.hasBias = true;
      trials.run(
          call, {turn % 4 < 2 ? kWindow : kPlain, turn % 4 == 0, turn % 3, turn % 5},
          [&](const Call& seeded, const Buffers& at) {
            const size_t skew = size_t(turn % 3) * seeded.type.bytes;
            biases.write(skew, seeded.bias(rank));
            char *const in = at.base + at.input, *const out = at.base + at.output;
            // A framework adds to what the output holds.
            const bool accumulates = turn % 4 == 1;
            if (accumulates)
              REQUIRE(hipMemcpyAsync(out, biases.data + skew, seeded.bytes(), hipMemcpyDeviceToDevice, rank.stream));
            rank.settle();
            REQUIRE(ncclAllReduceWithBias(in, out, count, seeded.type.id, ncclRedOp_t(op), rank.comm, rank.stream,
                                          accumulates ? out : biases.data + skew));
          });
    }
  }
}

// Pieces lie in reverse order with gaps between them, and some are empty.
CASE(variant, all_to_all_with_uneven_pieces, kAnyRanks) {
  constexpr size_t kRoom = 3001;
  const auto countOf = [](int from, int to) { return size_t(from + 2 * to + 1) % 4 * 999; };
  const Buffer input(rank, kRoom * 2 * rank.count), output(rank, input.bytes);
  std::vector<size_t> sent, received, starts;
  Bytes wanted(output.bytes, kUntouched);
  for (int peer = 0; peer < rank.count; peer++) {
    sent.push_back(countOf(rank.id, peer));
    received.push_back(countOf(peer, rank.id));
    starts.push_back((rank.count - 1 - peer) * kRoom);
    input.write(2 * starts[peer], pattern(stamp(rank.id, peer), 2 * kRoom));
    std::copy_n(pattern(stamp(peer, rank.id), 2 * kRoom).begin(), 2 * received[peer], &wanted[2 * starts[peer]]);
  }
  const auto exchange = [&](auto call, char* to) {
    return call(input.data, sent.data(), starts.data(), to, received.data(), starts.data(), ncclHalf, rank.comm,
                rank.stream);
  };
  for (const auto call : {ncclAlltoAllv, ncclAllToAllv}) {
    output.set(kUntouched);
    rank.settle();
    REQUIRE(exchange(call, output.data));
    EXPECT_BYTES(output.read(0, output.bytes).data(), wanted.data(), wanted.size());
  }
  std::fill(received.begin(), received.end(), 999);
  std::fill(sent.begin(), sent.end(), 999);
  EXPECT_REFUSAL(exchange(ncclAlltoAllv, input.data), rank.comm, "overlaps");
  EXPECT_REFUSAL(ncclAlltoAllv(input.data, nullptr, starts.data(), output.data, received.data(), starts.data(),
                               ncclHalf, rank.comm, rank.stream),
                 rank.comm, "sendcounts is null");
}

CASE(variant, bad_configs_and_biases_are_refused, kOnce) {
  const Buffer buffer(rank, 4096);
  const auto sum = [&](const ncclCollConfig_t& config) {
    return ncclAllReduceConfig(buffer.data, buffer.data, 1, ncclInt, ncclSum, rank.comm, rank.stream, &config);
  };
  ncclCollConfig_t config{};
  EXPECT_REFUSAL(sum(config), rank.comm, "NCCL_COLLCONFIG_INITIALIZER");
  config = NCCL_COLLCONFIG_INITIALIZER;
  config.algSelection = "pigeon";
  EXPECT_REFUSAL(sum(config), rank.comm, "algSelection", "pigeon");
  config.forceAlgSelection = 0;
  REQUIRE(sum(config));
  config.maxCTAs = 0;
  EXPECT_REFUSAL(sum(config), rank.comm, "maxCTAs is 0");
  for (char* bias : {static_cast<char*>(nullptr), buffer.data + 4}) {
    EXPECT_REFUSAL(ncclAllReduceWithBias(buffer.data, buffer.data, 9, ncclInt, ncclSum, rank.comm, rank.stream, bias),
                   rank.comm, "acc");
  }
}

CASE(disagreement, on_a_config_or_a_bias, kTwoRanks | kByName) {
  // Enough for two blocks, so that a limit of one changes the call.
  constexpr size_t kCount = 9 << 10;
  const Buffer buffer(rank, kCount * sizeof(int));
  for (const char* field : {"form in algSelection", "limit on blocks", "ncclAllReduceWithBias"}) {
    const Doomed doomed(rank);
    ncclCollConfig_t config = NCCL_COLLCONFIG_INITIALIZER;
    const size_t count = field[0] == 'l' ? kCount : 9;
    if (field[0] == 'l') config.algSelection = "low-latency";
    if (rank.isLast() && field[0] == 'f') config.algSelection = "two-shot";
    if (rank.id == 0 && field[0] == 'l') config.maxCTAs = 1;
    char* const data = buffer.data;
    // A communicator's first calls send their signatures unasked, which would hide a call that fails to.
    for (int call = 0; call < 3; call++) {
      REQUIRE(ncclAllReduce(data, data, 1, ncclInt, ncclSum, doomed.comm, rank.stream));
    }
    rank.settle();
    // So does a rank that has to wait. The last finds the words of rank 0 in place.
    rank.beLate();
    doomed.requireStartedOrTold(
        rank.isLast() && field[0] == 'n'
            ? ncclAllReduceWithBias(data, data, count, ncclInt, ncclSum, doomed.comm, rank.stream, data)
            : ncclAllReduceConfig(data, data, count, ncclInt, ncclSum, doomed.comm, rank.stream, &config));
    EXPECT_REFUSAL(doomed.awaitFailure(), doomed.comm, field);
  }
}
#endif
