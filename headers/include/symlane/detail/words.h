// Any trivially copyable value as 32-bit words, the unit of shuffles and of low-latency messages.
#pragma once

#include <symlane/platform/platform.h>

namespace symlane::detail {

template <typename T>
constexpr int kWordsIn = (sizeof(T) + 3) / 4;

// The first bytes of `from` as a `To`, which needs no default constructor. Bytes that `from` lacks are zero.
// HIP's own memcpy is a loop over bytes, which the compiler does not put together again.
template <typename To, typename From>
SYMLANE_DEVICE To asBits(const From& from) {
  union Storage {
    SYMLANE_DEVICE Storage() : bytes{} {}
    unsigned char bytes[sizeof(To)];
    To value;
  } to;
  __builtin_memcpy(static_cast<void*>(&to), static_cast<const void*>(&from),
                   sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to.value;
}

template <typename T>
struct Words {
  uint32_t words[kWordsIn<T>];
};

// The `value` of lane `from`. All of `lanes` call this together.
template <typename T>
SYMLANE_DEVICE T shuffleValue(platform::LaneMask lanes, const T& value, int from) {
  auto bits = asBits<Words<T>>(value);
  SYMLANE_UNROLL
  for (uint32_t& word : bits.words) word = platform::shuffle(lanes, word, from);
  return asBits<T>(bits);
}

}  // namespace symlane::detail
