// The arithmetic of kernels/packet_form.h. So few threads run a small call that each instruction adds to its latency,
// and so the commonest reduction has code of its own.
#pragma once

#include "any_type.h"
#include "packet_form.h"

namespace symlane::kernels {

struct NoReducer {
  static constexpr bool kReduces = false;

  SYMLANE_DEVICE static Packet scaled(Packet packet) { return packet; }
};

template <typename T>
struct PacketPartials {
  using Values = detail::coll::Elements<T, sizeof(Packet) / sizeof(T)>;

  detail::coll::Partials<T, sizeof(Packet) / sizeof(T)> partials[1];

  SYMLANE_DEVICE void fold(Packet packet, bool isFirst, ncclRedOp_t op) {
    const Values values[] = {detail::asBits<Values>(packet)};
    detail::coll::fold(partials, values, isFirst, op);
  }

  SYMLANE_DEVICE Packet finish(detail::coll::Arithmetic arithmetic) {
    Values result[1];
    detail::coll::finish(result, partials, arithmetic);
    return detail::asBits<Packet>(result[0]);
  }
};

// Each `add` takes the packets of the ranks from `first` on, and returns the result once it has had those of all.
template <typename T>
class Summer : public NoReducer {
 public:
  static constexpr bool kReduces = true;

  SYMLANE_DEVICE Packet add(Packet (&packets)[kPacketBatch], int first, int ranks) {
    SYMLANE_UNROLL
    for (int i = 0; i < kPacketBatch; i++) {
      if (i > 0 && first + i >= ranks) break;
      sums_.fold(packets[i], i == 0 && first == 0, ncclSum);
    }
    return sums_.finish({ncclSum, detail::coll::Arithmetic::kNothing, 0});
  }

 private:
  PacketPartials<T> sums_ = {};
};

class AnyReducer {
 public:
  static constexpr bool kReduces = true;

  SYMLANE_DEVICE explicit AnyReducer(const detail::coll::Reduction<AnyType>& reduction) : reduction_(reduction) {}

  SYMLANE_DEVICE Packet scaled(Packet packet) const {
    return reduction_.op.scales == 0 ? packet : scale(reduction_.types, packet, reduction_.op.scalar);
  }

  SYMLANE_DEVICE Packet add(Packet (&packets)[kPacketBatch], int first, int ranks) {
    const detail::coll::Arithmetic arithmetic = reduction_.step(ranks, true);
    Packet result{};
    reduction_.types.visit([&](auto type) {
      PacketPartials<typename decltype(type)::Type> partials;
      __builtin_memcpy(&partials, partials_, sizeof partials);
      // Shifting the packets down keeps them in registers without a copy of the arithmetic for each.
      SYMLANE_NO_UNROLL
      for (int rank = first; rank < min(ranks, first + kPacketBatch); rank++) {
        partials.fold(packets[0], rank == 0, arithmetic.op);
        SYMLANE_UNROLL
        for (int next = 1; next < kPacketBatch; next++) packets[next - 1] = packets[next];
      }
      __builtin_memcpy(partials_, &partials, sizeof partials);
      if (first + kPacketBatch >= ranks) result = partials.finish(arithmetic);
    });
    return result;
  }

 private:
  __device__ __attribute__((noinline)) static Packet scale(AnyType types, Packet packet, uint64_t scalar) {
    types.visit([&](auto type) {
      PacketPartials<typename decltype(type)::Type> partials{};
      partials.fold(packet, true, ncclSum);
      packet = partials.finish({ncclSum, detail::coll::Arithmetic::kMultiply, scalar});
    });
    return packet;
  }

  detail::coll::Reduction<AnyType> reduction_;
  uint64_t partials_[8] = {};  // room for sixteen 8-bit floats, widened
};

}  // namespace symlane::kernels
