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
    if (copies_.size() == kCapacity) invalidate();
    const auto [copy, isNew] = copies_.try_emplace(place.line());
    if (isNew) readPastCopies(place.wholeLine(), copy->second.data());
    copyUntorn(to, &copy->second[place.offset()], place.bytes);
  } else {
    readPastCopies(place, to);
    // A later load must not see an older value than this one did.
    updateCopy(place, to);
  }
}

void L2Cache::write(std::byte* line, const DirtyLine& written, bool through) {
  if (const auto copy = copies_.find(line); copy != copies_.end()) written.copyTo(copy->second.data());
  if (const auto dirty = dirty_.find(line); dirty != dirty_.end()) {
    dirty->second.absorb(written);
    if (through) writeBackLine(line);
  } else if (through) {
    written.copyTo(line);
  } else {
    if (dirty_.size() == kCapacity) writeBack();
    dirty_.emplace(line, written);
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
  while (!dirty_.empty()) writeBackLine(dirty_.begin()->first);
}

// Unlike clear(), this takes no time for the empty buckets.
void L2Cache::invalidate() { copies_.erase(copies_.begin(), copies_.end()); }

void L2Cache::evict(std::span<const std::byte> range) {
  std::erase_if(copies_, [&](const auto& copy) { return isWithin(copy.first, range); });
  std::erase_if(dirty_, [&](const auto& dirty) {
    const bool goes = isWithin(dirty.first, range);
    if (goes) dirty.second.copyTo(dirty.first);
    return goes;
  });
}

bool L2Cache::holdsDeviceWideWrites() const {
  return std::any_of(dirty_.begin(), dirty_.end(),
                     [](const auto& dirty) { return dirty.second.caching() == Caching::DeviceWide; });
}

void L2Cache::readPastCopies(const Place& place, std::byte* to) const {
  copyUntorn(to, place.start, place.bytes);
  if (const auto dirty = dirty_.find(place.line()); dirty != dirty_.end()) dirty->second.overlay(place, to);
}

void L2Cache::updateCopy(const Place& place, const std::byte* from) {
  const auto copy = copies_.find(place.line());
  if (copy != copies_.end()) copyUntorn(&copy->second[place.offset()], from, place.bytes);
}

void L2Cache::writeBackLine(std::byte* line) {
  if (const auto dirty = dirty_.extract(line)) dirty.mapped().copyTo(line);
}

}  // namespace amd_model
