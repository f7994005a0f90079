// The arithmetic of a reduction, on a few elements in registers. It is all that depends on the element type.
#pragma once

#include <math.h>

#include <symlane/detail/collectives/channel.h>
#include <symlane/operators.h>
#include <symlane/platform/narrow_float.h>

namespace symlane::detail::coll {

template <typename T>
struct TypeTag {
  using Type = T;
};

// What is done to the values of one element.
struct Arithmetic {
  enum Ending : uint32_t { kNothing, kMultiply, kDivide };

  ncclRedOp_t op;  // ncclAvg is a sum of floats that does not overflow, and must end in kDivide
  Ending ending;
  uint64_t operand;  // an element to multiply by, or a number to divide by
};

// What partial results are kept in: float for the floats that are narrower, else the type itself.
template <typename T>
using Wide = std::conditional_t<platform::kNarrowFloat<T>, float, T>;

template <typename T>
SYMLANE_DEVICE Wide<T> widened(T value) {
  if constexpr (platform::kNarrowFloat<T>) {
    return platform::toFloat(value);
  } else {
    return value;
  }
}

template <typename T>
SYMLANE_DEVICE T narrowed(Wide<T> value) {
  if constexpr (platform::kNarrowFloat<T>) {
    T result;
    platform::fromFloat(value, result);
    return result;
  } else {
    return value;
  }
}

template <typename T, int count>
struct Elements {
  static constexpr size_t kBytes = count * sizeof(T);
  using Bits =
      std::conditional_t<kBytes == 16, platform::Vector,
                         std::conditional_t<kBytes == 8, uint64_t,
                                            std::conditional_t<kBytes == 4, uint32_t,
                                                               std::conditional_t<kBytes == 2, uint16_t, uint8_t>>>>;

  Bits bits;

  SYMLANE_DEVICE static Elements load(const char* from) {
    if constexpr (kBytes == sizeof(platform::Vector)) {
      return {platform::loadVector(from)};
    } else {
      Elements elements;
      __builtin_memcpy(&elements, __builtin_assume_aligned(from, kBytes), kBytes);
      return elements;
    }
  }

  // `to` is aligned to the whole, or else at least to one element.
  SYMLANE_DEVICE void store(char* to, bool aligned) const {
    if (!aligned) {
      SYMLANE_UNROLL
      for (int i = 0; i < count; i++)
        __builtin_memcpy(__builtin_assume_aligned(to + i * sizeof(T), sizeof(T)), at(i), sizeof(T));
    } else if constexpr (kBytes == sizeof(platform::Vector)) {
      platform::storeVector(to, bits);
    } else {
      __builtin_memcpy(__builtin_assume_aligned(to, kBytes), &bits, kBytes);
    }
  }

  SYMLANE_DEVICE Wide<T> get(int i) const {
    typename Elements<T, 1>::Bits one;
    __builtin_memcpy(&one, at(i), sizeof one);
    return widened(asBits<T>(one));
  }

  SYMLANE_DEVICE void set(int i, Wide<T> value) {
    const auto one = asBits<typename Elements<T, 1>::Bits>(narrowed<T>(value));
    __builtin_memcpy(reinterpret_cast<char*>(&bits) + i * sizeof(T), &one, sizeof one);
  }

  SYMLANE_DEVICE const char* at(int i) const { return reinterpret_cast<const char*>(&bits) + i * sizeof(T); }
};

// The sum for an average of narrow floats is kept times this. A float has 16 more digits than a bf16, so that is exact.
constexpr float kNarrowShrink = 0x1p-16F;

template <typename T, int count, bool = std::is_floating_point<T>::value>
struct Partials {
  Wide<T> values[count];
};

// Floats and doubles have no digits to spare, so their sum for an average is a plain one until it nears the end of the
// range. From there on it is kept times kShrink. Each element decides for itself, so that no form changes its bits.
template <typename T, int count>
struct Partials<T, count, true> {
  static constexpr T kShrink = 0x1p-32, kHuge = sizeof(T) == sizeof(float) ? 0x1p127 : 0x1p1023;

  T values[count];
  uint32_t shrunk;  // a bit for each value

  SYMLANE_DEVICE bool isShrunk(int i) const { return (shrunk >> i & 1) != 0; }

  SYMLANE_DEVICE T sumWith(int i, T value) {
    const T sum = values[i] + value;
    if (!isShrunk(i) && sum < kHuge && sum > -kHuge) return sum;
    const T before = isShrunk(i) ? values[i] : values[i] * kShrink;
    shrunk |= 1U << i;
    // Spelt out, or the compiler could fuse it in one form of a collective and not in another.
    if constexpr (sizeof(T) == sizeof(float)) {
      return fmaf(value, kShrink, before);
    } else {
      return fma(value, kShrink, before);
    }
  }
};

// Sets each partial result to `change(partial, pack, index in the pack)`.
template <typename T, int count, int packs, typename Change>
SYMLANE_DEVICE void update(Partials<T, count> (&partials)[packs], Change change) {
  SYMLANE_UNROLL
  for (int pack = 0; pack < packs; pack++) {
    SYMLANE_UNROLL
    for (int i = 0; i < count; i++) partials[pack].values[i] = change(partials[pack].values[i], pack, i);
  }
}

// Adds one source's values to partial results that began as zeros. The operator is tested once for all of them.
template <typename T, int count, int packs>
SYMLANE_DEVICE void fold(Partials<T, count> (&partials)[packs], const Elements<T, count> (&values)[packs], bool isFirst,
                         ncclRedOp_t op) {
  using W = Wide<T>;
  Partials<T, count> next[packs] = {};
  update(next, [&](W, int pack, int i) { return values[pack].get(i); });
  const auto with = [&](auto combine) {
    update(partials, [&](W partial, int pack, int i) { return combine(partial, next[pack].values[i]); });
  };
  if (platform::kNarrowFloat<T> && op == ncclAvg) {
    with([=](W a, W b) { return W((isFirst ? -0.0F : a) + b * kNarrowShrink); });
  } else if (isFirst) {
    with([](W, W b) { return b; });
  } else if (op == ncclSum) {
    with(Sum());
  } else if (op == ncclProd) {
    with(Product());
  } else if (op == ncclMax) {
    with(Max());
  } else if (op == ncclMin || !std::is_floating_point<T>::value) {
    with(Min());
  } else if constexpr (std::is_floating_point<T>::value) {
    update(partials, [&](W, int pack, int i) { return partials[pack].sumWith(i, next[pack].values[i]); });
  }
}

template <typename T, int count, int packs>
SYMLANE_DEVICE void finish(Elements<T, count> (&results)[packs], Partials<T, count> (&partials)[packs],
                           Arithmetic arithmetic) {
  using W = Wide<T>;
  if (arithmetic.ending == Arithmetic::kMultiply) {
    const W factor = widened(asBits<T>(arithmetic.operand));
    update(partials, [=](W partial, int, int) { return Product()(partial, factor); });
  } else if (arithmetic.ending == Arithmetic::kDivide) {
    // An 8-bit type may not hold the number of ranks. Worked out ahead of the loops, it would cost sums registers.
    const auto divisor = static_cast<decltype(+W())>(platform::opaque(static_cast<uint32_t>(arithmetic.operand)));
    update(partials, [&](W partial, [[maybe_unused]] int pack, [[maybe_unused]] int i) {
      if constexpr (platform::kNarrowFloat<T>) {
        return partial / (divisor * kNarrowShrink);
      } else if constexpr (std::is_floating_point<T>::value) {
        return partial / divisor * (partials[pack].isShrunk(i) ? 1 / Partials<T, count>::kShrink : 1);
      } else {
        return W(partial / divisor);
      }
    });
  }
  SYMLANE_UNROLL
  for (int pack = 0; pack < packs; pack++) {
    SYMLANE_UNROLL
    for (int i = 0; i < count; i++) results[pack].set(i, partials[pack].values[i]);
  }
}

// The element type of a call: known when it is compiled, or of no interest because nothing is reduced. The library's
// own kernels add a third, known when they run. `visit` calls `use` with the type's tag. They also have lean kernels
// for the commonest calls, which inline their loops.
template <typename T>
struct OneType {
  static constexpr bool kReduces = true, kLean = false;

  SYMLANE_DEVICE bool isInteger() const { return std::is_integral<T>::value; }
  template <typename Use>
  SYMLANE_DEVICE void visit(Use use) const {
    use(TypeTag<T>());
  }
};

struct NoType {
  static constexpr bool kReduces = false, kLean = false;

  SYMLANE_DEVICE bool isInteger() const { return false; }
  template <typename Use>
  SYMLANE_DEVICE void visit(Use /*use*/) const {}
};

}  // namespace symlane::detail::coll
