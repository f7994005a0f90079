// Lays a call's buffers out, lets something make the call, and checks every byte in and around them.
#pragma once

#include <algorithm>

#include "reference.h"

namespace collectives {

using conformance::Rank;

// Where the buffers are. In the last three the ranks disagree.
enum Placement : uint8_t { kWindow, kPlain, kLastIsPlain, kLastInOtherWindow, kOffsetByRank };

struct Arrangement {
  Placement placement = kWindow;
  bool inPlace = false;
  int inputSkew = 0, outputSkew = 0;  // in elements
};

// A rank's buffers, as offsets into memory that may be a window.
struct Buffers {
  char* base;
  ncclWindow_t window;
  size_t input, output;
};

inline ncclResult_t enqueueWith(ncclRedOp_t op, const Rank& rank, const Call& call, const void* in, void* out,
                                ncclComm_t comm) {
  const hipStream_t stream = rank.stream;
  const ncclDataType_t type = call.type.id;
  switch (call.kind) {
    case kAllReduce:
      return ncclAllReduce(in, out, call.count, type, op, comm, stream);
    case kReduceScatter:
      return ncclReduceScatter(in, out, call.count, type, op, comm, stream);
    case kAllGather:
      return ncclAllGather(in, out, call.count, type, comm, stream);
    case kAllToAll:
      return ncclAlltoAll(in, out, call.count, type, comm, stream);
    case kBroadcast:
      return ncclBroadcast(rank.id == call.root ? in : nullptr, out, call.count, type, call.root, comm, stream);
    case kReduce:
      return ncclReduce(in, rank.id == call.root ? out : nullptr, call.count, type, op, call.root, comm, stream);
    case kGather:
      return ncclGather(in, rank.id == call.root ? out : nullptr, call.count, type, call.root, comm, stream);
    case kScatter:
      return ncclScatter(rank.id == call.root ? in : nullptr, out, call.count, type, call.root, comm, stream);
  }
  return ncclInvalidArgument;
}

// The host's call.
inline void enqueue(const Rank& rank, const Call& call, const void* in, void* out, ncclComm_t comm) {
  auto op = static_cast<ncclRedOp_t>(call.op);
  if (call.op == kPreMulSum) {
    uint64_t scalar = call.scalar(rank.id);
    REQUIRE(ncclRedOpCreatePreMulSum(&op, &scalar, call.type.id, ncclScalarHostImmediate, comm));
  }
  REQUIRE(enqueueWith(op, rank, call, in, out, comm));
  if (call.op == kPreMulSum) REQUIRE(ncclRedOpDestroy(op, comm));
}

class Trials {
 public:
  // `largest` is the most bytes of any input or output.
  Trials(Rank& rank, size_t largest)
      : rank_(rank), window_(rank, 2 * (largest + kRoom)), other_(rank, window_.bytes), plain_(rank, window_.bytes) {}

  void run(Call call, Arrangement arrangement = {}) {
    run(call, arrangement, [&](const Call& seeded, const Buffers& at) {
      enqueue(rank_, seeded, at.base + at.input, at.base + at.output, rank_.comm);
    });
  }

  template <typename Make>
  void run(Call call, Arrangement arrangement, Make make) {
    Rank& rank = rank_;
    call.seed = ++made_;
    call.root = int(made_ % rank.count);
    rank.context("%s of %zu, type %d, op %d, root %d, placement %d%s", kKindNames[call.kind], call.count, call.type.id,
                 call.op, call.root, arrangement.placement, arrangement.inPlace ? ", in place" : "");
    const Bytes input = call.input(rank), output = call.output(rank);
    const size_t largest = call.inputHasPieces() || call.outputHasPieces() ? rank.count * call.bytes() : call.bytes();
    const size_t half = (largest + kRoom) / kGuard * kGuard;
    const conformance::Memory& memory = choose(arrangement.placement);
    const Buffers at = place(call, arrangement, memory, half);

    Bytes image(2 * half, conformance::kUntouched);
    std::copy(input.begin(), input.end(), image.data() + at.input);
    memory.write(0, image);
    make(call, at);
    std::copy(output.begin(), output.end(), image.data() + at.output);
    EXPECT_BYTES(memory.read(0, image.size()).data(), image.data(), image.size());
  }

 private:
  static constexpr size_t kGuard = 256, kRoom = 2048;

  const conformance::Memory& choose(Placement placement) const {
    if (placement == kPlain || (placement == kLastIsPlain && rank_.isLast())) return plain_;
    return placement == kLastInOtherWindow && rank_.isLast() ? other_ : window_;
  }

  Buffers place(const Call& call, Arrangement arrangement, const conformance::Memory& memory, size_t half) const {
    const size_t start = kGuard + (arrangement.placement == kOffsetByRank ? 16 * size_t(rank_.id) : 0);
    size_t input = start + size_t(arrangement.inputSkew) * call.type.bytes;
    size_t output = half + start + size_t(arrangement.outputSkew) * call.type.bytes;
    if (arrangement.inPlace) {
      output = input + (call.kind == kReduceScatter || call.kind == kScatter ? rank_.id * call.bytes() : 0);
      input += call.kind == kAllGather || call.kind == kGather ? rank_.id * call.bytes() : 0;
    }
    return {memory.data,
            &memory == &plain_   ? nullptr
            : &memory == &other_ ? other_.handle
                                 : window_.handle,
            input, output};
  }

  Rank& rank_;
  conformance::Window window_, other_;
  conformance::Buffer plain_;
  uint64_t made_ = 0;
};

}  // namespace collectives
