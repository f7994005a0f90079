#include "wave_port.h"

#include <algorithm>
#include <bit>

#include "../base/clock.h"
#include "../base/settings.h"

namespace amd_model {
namespace {

template <typename Visit>
void forEachLaneOf(const isa::Access& access, const Visit& visit) {
  for (uint64_t lanes = access.lanes; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    visit(access.addresses[lane], access.data[lane]);
  }
}

std::byte* bytesOf(isa::LaneData& data) { return reinterpret_cast<std::byte*>(data.data()); }

}  // namespace

WavePort::WavePort(PageTable& pages, UnitMemory& unit)
    : pages_(pages), unit_(unit), late_(unit), caches_(settings().caches) {}

template <typename Visit>
void WavePort::forEachPlace(uint64_t address, size_t bytes, Use use, const Visit& visit) {
  for (size_t done = 0; done < bytes;) {
    const uint64_t at = address + done;
    const Mapping& mapping = pages_.translate(at, use);
    const Place place{mapping.physicalOf(at), std::min(bytes - done, kLineBytes - at % kLineBytes), mapping.caching};
    visit(place, done);
    done += place.bytes;
  }
}

void WavePort::load(const isa::Access& access) {
  late_.count(access.counter);
  const isa::Scope scope = caches_ ? access.scope : isa::Scope::System;
  forEachLaneOf(access, [&](uint64_t address, isa::LaneData& data) {
    forEachPlace(address, access.bytes, Use::Read,
                 [&](const Place& place, size_t done) { unit_.load(place, scope, bytesOf(data) + done); });
  });
  if (access.scope != isa::Scope::Wave) noteRead(access);
}

void WavePort::store(const isa::Access& access) {
  late_.count(access.counter);
  std::array<std::byte*, 128> lines;  // each lane may touch two
  size_t count = 0;
  forEachLaneOf(access, [&](uint64_t address, isa::LaneData& data) {
    forEachPlace(address, access.bytes, Use::Write, [&](const Place& place, size_t done) {
      unit_.store(place, access.scope, bytesOf(data) + done);
      if (count == 0 || lines[count - 1] != place.line()) lines[count++] = place.line();
    });
  });
  if (count == 0) return;
  wrote_ = true;
  late_.addStore(access.counter, std::span(lines).first(count));
  if (!caches_) late_.waitForAll();
}

void WavePort::atomic(const isa::Access& access, isa::AtomicUpdate update) {
  late_.count(access.counter);
  bool changed = false;
  forEachLaneOf(access, [&](uint64_t address, isa::LaneData& data) {
    forEachPlace(address, access.bytes, Use::Write, [&](const Place& place, size_t /*done*/) {
      const auto [old, updated] = unit_.atomic(place, update, data);
      memcpy(data.data(), &old, place.bytes);
      changed |= old != updated;
    });
  });
  if (changed) {
    wrote_ = true;
    late_.stallAsOvertaken();
    endTurn |= late_.stalls();
  } else {
    noteRead(access);
  }
}

void WavePort::loadScalar(uint64_t address, std::span<uint32_t> words) {
  std::byte* to = std::as_writable_bytes(words).data();
  forEachPlace(address, words.size_bytes(), Use::Read,
               [&](const Place& place, size_t done) { unit_.loadScalar(place, to + done); });
}

void WavePort::writeBack(isa::Scope scope) {
  late_.count(isa::Counter::Vector);
  if (caches_) late_.addWriteBack(scope);
}

void WavePort::invalidate(isa::Scope scope) {
  if (settings().chip.target == isa::Target::Gfx942) late_.count(isa::Counter::Vector);
  unit_.invalidate(scope);
}

void WavePort::invalidateScalar() { unit_.invalidateScalar(); }

void WavePort::wait(isa::Counter counter, unsigned outstanding) {
  if (late_.empty()) return;
  late_.wait(counter, outstanding);
  endTurn |= late_.stalls();
}

size_t WavePort::fetch(uint64_t address, std::span<std::byte> bytes) {
  const Mapping* mapping = pages_.find(address);
  if (mapping == nullptr) return 0;
  const size_t mapped = std::min(bytes.size(), mapping->bytesFrom(address));
  memcpy(bytes.data(), mapping->physicalOf(address), mapped);
  return mapped;
}

uint64_t WavePort::realTime() { return gpuTicks(); }

void WavePort::startTurn() {
  repeats_ = 0;
  wrote_ = false;
}

void WavePort::noteRead(const isa::Access& access) {
  if (access.lanes == 0) return;
  uint64_t hash = 0;
  forEachLaneOf(access, [&](uint64_t address, isa::LaneData& data) {
    uint32_t value = data[0];
    if (access.bytes < sizeof value) value &= (1U << (8 * access.bytes)) - 1;
    hash = (hash ^ address ^ (uint64_t{value} << 32)) * 0x9e3779b97f4a7c15 + 1;
  });
  if (std::find(latestReads_.begin(), latestReads_.end(), hash) == latestReads_.end()) {
    latestReads_[reads_++ % latestReads_.size()] = hash;
  } else if (++repeats_ > latestReads_.size() && !wrote_) {
    // A loop without s_sleep would spend the rest of its turn on the same answer.
    endTurn = true;
  }
}

}  // namespace amd_model
