// The host's eight collectives. SYMLANE_FORMS decides which forms these cases reach.
#include "trial.h"

#if CONFORMANCE_SYMLANE
#include <symlane/abi/collectives.h>
#endif

using namespace collectives;
using namespace conformance;

CASE(collective, every_type_and_operator, kAnyRanks) {
  constexpr size_t kCount = 83;
  constexpr Kind kReducing[] = {kAllReduce, kReduceScatter, kReduce};
  Trials trials(rank, kCount * 8 * rank.count);
  int turn = 0;
  for (const Type& type : kTypes) {
    for (const Op op : kOps) {
      trials.run({kReducing[turn++ % 3], type, kCount, op}, {kWindow, false, op % 3, op % 2});
    }
    turn++;
  }
}

CASE(collective, odd_sizes_in_place_and_not, kAnyRanks) {
  const size_t counts[] = {0, 1, 7, 1031};
  Trials trials(rank, size_t{1031} * 4 * rank.count);
  int turn = 0;
  for (const Kind kind : kKinds) {
    for (const size_t count : counts) {
      for (const bool inPlace : {false, true}) {
        const Type type = ++turn % 3 == 0 ? kFloat : turn % 3 == 1 ? kBfloat16 : kUint8;
        trials.run({kind, type, count}, {turn % 4 < 2 ? kWindow : kPlain, inPlace, turn % 5, turn % 7});
      }
    }
  }
}

// These have a kernel of their own, and take turns on a channel with the general one.
CASE(collective, small_sums_of_floats, kAnyRanks) {
  const size_t counts[] = {1, 2, 3, 129, 1023, 1024, 1025, 2047, 2049, 9001};
  Trials trials(rank, size_t{9001} * 4);
  int turn = 0;
  for (const Type& type : {kFloat, kBfloat16, Type(ncclFloat16, 2, true, 5)}) {
    for (const size_t count : counts) {
      turn++;
      trials.run({kAllReduce, type, count}, {turn % 4 < 2 ? kOffsetByRank : kPlain, turn % 2 == 0, turn % 3, turn % 5});
      trials.run({kAllReduce, kInt32, count});
    }
  }
}

// Several blocks, each with several rounds through its staging.
CASE(collective, large, kAnyRanks) {
  const size_t elements = rank.size(150'001, 300'007, 3'000'017);
  Trials trials(rank, elements * 4);
  for (const Kind kind : kKinds) {
    Call call{kind, kInt32, elements};
    if (call.inputHasPieces() || call.outputHasPieces()) call.count /= rank.count;
    // Stock NCCL has no all-to-all in place.
    const bool mayBeInPlace = CONFORMANCE_SYMLANE || kind != kAllToAll;
    trials.run(call, {kWindow, mayBeInPlace && kind % 2 == 0});
    trials.run(call, {kPlain, mayBeInPlace && kind % 2 == 1, 1, 2});
  }
}

// Sums of floats have lean kernels, whose loops depend on the number of ranks and on how each buffer is aligned.
CASE(collective, large_sums_of_floats, kAnyRanks) {
  const size_t elements = rank.size(40'009, 70'001, 1'500'007);
  Trials trials(rank, elements * 4);
  int turn = 0;
  for (const Type& type : {kFloat, kBfloat16}) {
    for (const Kind kind : {kAllReduce, kReduceScatter, kReduce}) {
      const Call call{kind, type, elements / (kind == kReduceScatter ? rank.count : 1)};
      turn++;
      trials.run(call, {kWindow, turn % 2 == 0});
      trials.run(call, {kPlain, turn % 2 == 1, turn % 3, turn % 4});
    }
  }
}

// A rank that is not the root may name the buffer that it does not use, which must then stay as it is.
CASE(collective, odd_ranks_name_a_buffer_that_only_the_root_uses, kTwoRanks) {
  const size_t count = rank.size(9001, 70'001, 1'500'007);
  Trials trials(rank, count * 4);
  for (const Kind kind : {kBroadcast, kReduce}) {
    for (const bool allName : {true, false}) {
      trials.run({kind, kFloat, count}, {}, [&](const Call& call, const Buffers& at) {
        if (!allName && rank.id % 2 == 0)
          return enqueue(rank, call, at.base + at.input, at.base + at.output, rank.comm);
        REQUIRE(kind == kBroadcast ? ncclBroadcast(at.base + at.input, at.base + at.output, count, ncclFloat, call.root,
                                                   rank.comm, rank.stream)
                                   : ncclReduce(at.base + at.input, at.base + at.output, count, ncclFloat, ncclSum,
                                                call.root, rank.comm, rank.stream));
      });
    }
  }
}

#if CONFORMANCE_SYMLANE
// Two values of a word would look like an empty place, or like each other, if they travelled as other data does.
CASE(collective, every_word_arrives_as_it_was_sent, kAnyRanks) {
  constexpr uint64_t kWords[] = {SYMLANE_PACKET_KEY,   SYMLANE_PACKET_KEY ^ 1, SYMLANE_PACKET_KEY ^ 2, 0, 1,
                                 0x8000'0000'8000'0000};
  constexpr size_t kCount = size_t{2} * 6 * 6;
  const auto wordsOf = [&](int sender, int round) {
    std::vector<uint64_t> words(kCount);
    for (size_t i = 0; i < kCount; i++) words[i] = kWords[((i % 2 == 0 ? i / 12 : i / 2) + sender + round) % 6];
    return words;
  };
  const Buffer buffer(rank, kCount * 8 * (2 + rank.count));
  char *const in = buffer.data, *const received = in + kCount * 8, *const gathered = received + kCount * 8;
  const int previous = (rank.id + rank.count - 1) % rank.count;
  for (int round = 0; round < 6; round++) {
    buffer.write(0, wordsOf(rank.id, round));
    REQUIRE(ncclGroupStart());
    REQUIRE(ncclAllGather(in, gathered, kCount, ncclUint64, rank.comm, rank.stream));
    REQUIRE(ncclSend(in, kCount, ncclUint64, (rank.id + 1) % rank.count, rank.comm, rank.stream));
    REQUIRE(ncclRecv(received, kCount, ncclUint64, previous, rank.comm, rank.stream));
    REQUIRE(ncclGroupEnd());
    EXPECT(buffer.read<uint64_t>(kCount * 8, kCount) == wordsOf(previous, round));
    for (int sender = 0; sender < rank.count; sender++)
      EXPECT(buffer.read<uint64_t>(kCount * 8 * (2 + sender), kCount) == wordsOf(sender, round));
  }
}
#endif

// Windows matter only to the two-shot form, which this reaches with SYMLANE_FORMS=two-shot.
CASE(collective, ranks_disagree_on_where_buffers_are, kTwoRanks) {
  constexpr size_t kCount = 9001;
  Trials trials(rank, kCount * 4 * rank.count);
  for (const Kind kind : {kAllReduce, kReduceScatter, kAllGather, kAllToAll, kBroadcast, kReduce, kGather, kScatter}) {
    for (const Placement placement : {kLastIsPlain, kLastInOtherWindow, kOffsetByRank}) {
      trials.run({kind, kInt32, kCount}, {placement});
    }
  }
  trials.run({kAllToAll, kInt32, kCount}, {kWindow, rank.isLast()});
}

CASE(collective, a_late_rank_is_waited_for, kTwoRanks) {
  Trials trials(rank, size_t{1} << 20);
  for (const size_t count : {size_t{5}, size_t{270'000} / rank.count}) {
    trials.run({kAllReduce, kFloat, count}, {}, [&](const Call& call, const Buffers& at) {
      rank.beLate();
      enqueue(rank, call, at.base + at.input, at.base + at.output, rank.comm);
    });
  }
}

CASE(collective, narrow_floats_add_up_in_float, kThreeRanks) {
  // 2048 + 1 + 1 in halves, and an average whose sum no half can hold. In teams of one, only the second step adds.
  constexpr uint16_t k2048 = 0x6800, kOne = 0x3c00, k2050 = 0x6801, kLarge = 0x7a00;
  const Buffer buffer(rank, 4);
  buffer.write<uint16_t>(0, {uint16_t(rank.id == 0 ? k2048 : rank.id < 3 ? kOne : 0), kLarge});
  REQUIRE(ncclAllReduce(buffer.data, buffer.data, 1, ncclFloat16, ncclSum, rank.comm, rank.stream));
  REQUIRE(ncclAllReduce(buffer.data + 2, buffer.data + 2, 1, ncclFloat16, ncclAvg, rank.comm, rank.stream));
  const std::vector<uint16_t> got = buffer.read<uint16_t>(0, 2);
  if (rank.lsaCount != 2) EXPECT_EQ(got[0], k2050);
  EXPECT(got[1] >= kLarge - 1 && got[1] <= kLarge + 1);
}

CASE(collective, a_nan_loses_to_a_number, kTwoRanks) {
  const Buffer buffer(rank, 16);
  for (const ncclRedOp_t op : {ncclMin, ncclMax}) {
    buffer.write<float>(0, {rank.id == 0 ? NAN : 3.0F, rank.isLast() ? NAN : 3.0F, NAN});
    REQUIRE(ncclAllReduce(buffer.data, buffer.data, 3, ncclFloat, op, rank.comm, rank.stream));
    const std::vector<float> got = buffer.read<float>(0, 3);
    EXPECT(got[0] == 3 && got[1] == 3 && std::isnan(got[2]));
  }
}

CASE(collective, bad_arguments_are_refused, kAnyRanks) {
  const Buffer buffer(rank, 4096);
  char* const data = buffer.data;
  ncclComm_t comm = rank.comm;
  const auto allReduce = [&](void* in, void* out, size_t count, ncclDataType_t type, ncclRedOp_t op) {
    return ncclAllReduce(in, out, count, type, op, comm, rank.stream);
  };
  EXPECT_REFUSAL(allReduce(nullptr, data, 1, ncclFloat, ncclSum), comm, "sendbuff", "null");
  EXPECT_REFUSAL(allReduce(data, data + 65, 1, ncclFloat, ncclSum), comm, "recvbuff", "aligned");
  EXPECT_REFUSAL(allReduce(data, data + 4, 2, ncclFloat, ncclSum), comm, "overlap");
  EXPECT_REFUSAL(allReduce(data, data, SIZE_MAX / 2, ncclFloat, ncclSum), comm, "count");
  EXPECT_REFUSAL(allReduce(data, data, 1, ncclNumTypes, ncclSum), comm, "datatype 12");
  EXPECT_REFUSAL(allReduce(data, data, 1, ncclFloat, ncclNumOps), comm, "op 5");
  EXPECT_REFUSAL(ncclBroadcast(data, data, 1, ncclFloat, rank.count, comm, rank.stream), comm, "root");
  EXPECT_REFUSAL(ncclSend(data, 1, ncclFloat, -1, comm, rank.stream), comm, "peer is -1");
  EXPECT_REFUSAL(ncclRecv(data, 1, ncclFloat, rank.id, comm, rank.stream), comm, "itself", "group");

  ncclRedOp_t op = ncclSum;
  float scalar = 2;
  EXPECT_REFUSAL(ncclRedOpDestroy(op, comm), comm, "built-in");
  EXPECT_REFUSAL(ncclRedOpCreatePreMulSum(&op, nullptr, ncclFloat, ncclScalarDevice, comm), comm, "scalar", "null");
  REQUIRE(ncclRedOpCreatePreMulSum(&op, &scalar, ncclFloat, ncclScalarHostImmediate, comm));
  EXPECT_REFUSAL(allReduce(data, data, 1, ncclInt32, op), comm, "made for datatype 7");
  REQUIRE(ncclRedOpDestroy(op, comm));
  EXPECT_REFUSAL(allReduce(data, data, 1, ncclFloat, op), comm, "live operator");
  EXPECT_REFUSAL(ncclRedOpDestroy(op, comm), comm, "live operator");

  // None of that has spoilt the communicator.
  Trials(rank, 64).run({kAllReduce, kFloat, 16});
}
