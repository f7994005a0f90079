#include "l2_cache.h"

#include <algorithm>
#include <atomic>

namespace amd_model {
namespace {

template <typename Word>
std::pair<uint64_t, uint64_t> updateInMemory(std::byte* at, isa::AtomicUpdate update, const isa::LaneData& operands) {
  const std::atomic_ref<Word> word(*reinterpret_cast<Word*>(at));
  for (Word old = word.load();;) {
    const auto updated = static_cast<Word>(update(old, operands));
    if (word.compare_exchange_weak(old, updated)) return {old, updated};
  }
}

}  // namespace

bool L2Cache::writesThrough(Caching caching, isa::Scope scope) {
  return caching == Caching::Uncached || (caching == Caching::Local && scope >= isa::Scope::Agent) ||
         (caching == Caching::Remote && scope == isa::Scope::System);
}

void L2Cache::read(const Place& place, isa::Scope scope, std::byte* to) {
  if (place.caching == Caching::DeviceWide || (place.caching == Caching::Remote && scope != isa::Scope::System)) {
    LineData* copy = copies_.find(place.line());
    if (copy == nullptr) {
      if (copies_.entries().size() == kCapacity) invalidate();
      copy = &copies_.add(place.line(), {});
      readPastCopies(place.wholeLine(), copy->data());
    }
    copyUntorn(to, copy->data() + place.offset(), place.bytes);
  } else {
    readPastCopies(place, to);
    // A later load must not see an older value than this one did.
    updateCopy(place, to);
  }
}

void L2Cache::write(std::byte* line, const DirtyLine& written, bool through) {
  if (LineData* copy = copies_.find(line)) written.copyTo(copy->data());
  if (DirtyLine* dirty = dirty_.find(line)) {
    dirty->absorb(written);
    if (through) writeBackLine(line);
  } else if (through) {
    written.copyTo(line);
  } else {
    if (dirty_.entries().size() == kCapacity) writeBack();
    dirty_.add(line, written);
  }
}

std::pair<uint64_t, uint64_t> L2Cache::atomic(const Place& place, isa::AtomicUpdate update,
                                              const isa::LaneData& operands) {
  const auto updateAt = place.bytes == 4 ? updateInMemory<uint32_t> : updateInMemory<uint64_t>;
  if (place.caching == Caching::DeviceWide) {
    alignas(uint64_t) std::byte word[sizeof(uint64_t)];
    read(place, isa::Scope::Agent, word);
    const auto values = updateAt(word, update, operands);
    DirtyLine written(place.caching);
    written.write(place.offset(), word, place.bytes);
    write(place.line(), written, false);
    return values;
  }
  writeBackLine(place.line());
  const auto values = updateAt(place.start, update, operands);
  updateCopy(place, reinterpret_cast<const std::byte*>(&values.second));
  return values;
}

void L2Cache::writeBack() {
  dirty_.removeIf([](std::byte* line, const DirtyLine& dirty) {
    dirty.copyTo(line);
    return true;
  });
}

void L2Cache::invalidate() {
  copies_.removeIf([](std::byte* /*line*/, const LineData& /*copy*/) { return true; });
}

void L2Cache::evict(std::span<const std::byte> range) {
  copies_.removeIf([&](std::byte* line, const LineData& /*copy*/) { return isWithin(line, range); });
  dirty_.removeIf([&](std::byte* line, const DirtyLine& dirty) {
    if (isWithin(line, range)) dirty.copyTo(line);
    return isWithin(line, range);
  });
}

bool L2Cache::holdsDeviceWideWrites() const {
  return std::any_of(dirty_.entries().begin(), dirty_.entries().end(),
                     [](const auto& dirty) { return dirty.value.caching() == Caching::DeviceWide; });
}

void L2Cache::readPastCopies(const Place& place, std::byte* to) {
  copyUntorn(to, place.start, place.bytes);
  if (const DirtyLine* dirty = dirty_.find(place.line())) dirty->overlay(place, to);
}

void L2Cache::updateCopy(const Place& place, const std::byte* from) {
  if (LineData* copy = copies_.find(place.line())) copyUntorn(copy->data() + place.offset(), from, place.bytes);
}

void L2Cache::writeBackLine(std::byte* line) {
  if (const DirtyLine* dirty = dirty_.find(line)) {
    dirty->copyTo(line);
    dirty_.remove(line);
  }
}

}  // namespace amd_model
