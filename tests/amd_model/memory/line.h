// Cache lines. A physical address is a pointer into the model's own mapping of an allocation, of which a process has
// only one, so that two GPU addresses of one byte meet in the caches.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace amd_model {

// How a GPU's L2 cache treats a page: the MTYPE of its page table entry.
enum class Caching {
  Local,       // RW. Others' writes invalidate its lines, so it is never stale, but it holds the GPU's own writes.
  Remote,      // NC. It can be stale too. Atomics and accesses at system scope go past the cache.
  DeviceWide,  // NC, where no access goes past the cache
  Uncached,    // UC
};

constexpr size_t kLineBytes = 128;
using LineData = std::array<std::byte, kLineBytes>;

// Some bytes within one line.
struct Place {
  std::byte* start;
  size_t bytes;
  Caching caching;

  size_t offset() const { return reinterpret_cast<uintptr_t>(start) % kLineBytes; }
  std::byte* line() const { return start - offset(); }
  Place wholeLine() const { return {line(), kLineBytes, caching}; }
};

inline bool isWithin(const std::byte* line, std::span<const std::byte> range) {
  return reinterpret_cast<uintptr_t>(line) - reinterpret_cast<uintptr_t>(range.data()) < range.size();
}

// Each of the common sizes is one access, so another process never sees half of a word.
inline void copyUntorn(std::byte* to, const std::byte* from, size_t bytes) {
  switch (bytes) {
    case 2:
      memcpy(to, from, 2);
      break;
    case 4:
      memcpy(to, from, 4);
      break;
    case 8:
      memcpy(to, from, 8);
      break;
    case 16:
      memcpy(to, from, 16);
      break;
    default:
      memcpy(to, from, bytes);
  }
}

// The bytes of a line that were written and have not reached memory.
class DirtyLine {
 public:
  explicit DirtyLine(Caching caching) : caching_(caching) {}

  Caching caching() const { return caching_; }

  void write(size_t offset, const std::byte* from, size_t bytes) {
    copyUntorn(&data_[offset], from, bytes);
    written_ |= ((Mask{1} << bytes) - 1) << offset;
  }

  void absorb(const DirtyLine& newer) {
    newer.copyTo(data_.data());
    written_ |= newer.written_;
  }

  // Leaves the other bytes alone, and writes each aligned word once and whole.
  void copyTo(std::byte* line) const {
    for (size_t offset = 0; offset < kLineBytes; offset += 16) {
      copyWritten<16>(line, offset, static_cast<uint16_t>(written_ >> offset));
    }
  }

  // `read` holds what lies beneath, for the bytes of `place`.
  void overlay(const Place& place, std::byte* read) const {
    LineData line;
    copyUntorn(&line[place.offset()], read, place.bytes);
    copyTo(line.data());
    copyUntorn(read, &line[place.offset()], place.bytes);
  }

 private:
  using Mask = unsigned __int128;

  template <size_t Bytes>
  void copyWritten(std::byte* line, size_t offset, uint32_t written) const {
    constexpr uint32_t kAll = (1U << Bytes) - 1;
    if ((written & kAll) == kAll) {
      memcpy(line + offset, &data_[offset], Bytes);
    } else if constexpr (Bytes > 1) {
      if ((written & kAll) == 0) return;
      copyWritten<Bytes / 2>(line, offset, written);
      copyWritten<Bytes / 2>(line, offset + Bytes / 2, written >> (Bytes / 2));
    }
  }

  Mask written_ = 0;
  LineData data_{};
  Caching caching_;
};

}  // namespace amd_model
