// The scalar reference for reductions. It works on bit patterns and shares no arithmetic with the library.
#pragma once

#include <cmath>
#include <cstring>

#include "../harness/probe.h"

namespace conformance {

// `kMix` is exclusive or, which stands for a custom operator.
enum class Operation : uint8_t { kSum, kMin, kMax, kProduct, kMix };

struct NumberType {
  const char* name;
  int bytes;
  bool isSigned;
  int exponentBits;   // 0 for an integer
  bool fnuz = false;  // AMD's fp8 formats, whose exponent bias is one higher

  // An input. Floating-point inputs are whole numbers that use every bit of precision but add up exactly in the
  // promised accumulator. So a sum has one right answer, which rounding after each term misses.
  uint64_t input(uint64_t random, Operation operation) const {
    const int64_t sign = isSigned && random % 2 ? -1 : 1;
    random /= 2;
    if (operation == Operation::kProduct) return fromInteger(sign * int64_t(1 + random % 2));
    if (exponentBits)
      return fromInteger(sign * int64_t(random % (1ULL << (bytes < 4 ? fractionBits() + 1 : bytes * 4))));
    // Sums of bytes and of unsigned numbers wrap. Those of other signed numbers must not overflow.
    return isSigned && bytes > 1 ? fromInteger(sign * int64_t(random >> (69 - 8 * bytes))) : stamp(random) & mask();
  }

  uint64_t reduce(const uint64_t* values, int count, Operation operation) const {
    if (exponentBits) {
      double result = toDouble(values[0]);
      for (int i = 1; i < count; i++) result = combine(result, toDouble(values[i]), operation);
      return fromDouble(fnuz && exponentBits == 4 ? std::fmin(std::fmax(result, -240), 240) : result);
    }
    uint64_t result = values[0];
    const uint64_t flip = isSigned ? 1ULL << (8 * bytes - 1) : 0;  // makes signed numbers compare as unsigned
    const bool compares = operation == Operation::kMin || operation == Operation::kMax;
    for (int i = 1; i < count; i++) {
      if (operation == Operation::kMix)
        result ^= values[i];
      else
        result = compares ? combine(result ^ flip, values[i] ^ flip, operation) ^ flip
                          : combine(result, values[i], operation);
    }
    return result & mask();
  }

 private:
  uint64_t mask() const { return ~0ULL >> (64 - 8 * bytes); }
  int fractionBits() const { return 8 * bytes - 1 - exponentBits; }
  int bias() const { return (1 << (exponentBits - 1)) - (fnuz ? 0 : 1); }
  uint64_t fromInteger(int64_t value) const {
    return exponentBits ? fromDouble(double(value)) : uint64_t(value) & mask();
  }

  template <typename T>
  static T combine(T a, T b, Operation operation) {
    if (operation == Operation::kMin) return b < a ? b : a;
    if (operation == Operation::kMax) return b < a ? a : b;
    return operation == Operation::kProduct ? a * b : a + b;
  }

  // Zero and normal numbers only. Rounds to nearest, ties to even.
  uint64_t fromDouble(double value) const {
    if (value == 0) return 0;
    int exponent = 0;
    const double fraction = std::frexp(std::fabs(value), &exponent);
    const auto digits = uint64_t(std::nearbyint(std::ldexp(fraction, fractionBits() + 1)));
    return (uint64_t{value < 0} << (8 * bytes - 1)) + (uint64_t(exponent + bias() - 2) << fractionBits()) + digits;
  }

  double toDouble(uint64_t bits) const {
    if (bits == 0) return 0;
    const uint64_t one = 1ULL << fractionBits();
    const int exponent = int((bits & mask() >> 1) >> fractionBits()) - bias() - fractionBits();
    return std::ldexp(double(one | (bits & (one - 1))), exponent) * (bits >> (8 * bytes - 1) ? -1 : 1);
  }
};

}  // namespace conformance
