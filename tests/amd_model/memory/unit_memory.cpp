#include "unit_memory.h"

namespace amd_model {

void UnitMemory::load(const Place& place, isa::Scope scope, std::byte* to) {
  if (scope >= isa::Scope::Agent) {
    // What a wave has read at this scope, the waves that it then signals must be able to read too.
    land(place.line());
    l2_.of(place.caching).read(place, scope, to);
    vector_.update(place, to);
    return;
  }
  vector_.read(place, to, [&](std::byte* line) {
    l2_.of(place.caching).read(place.wholeLine(), scope, line);
    if (const Stores* stores = onTheirWay_.find(place.line())) stores->written.copyTo(line);
  });
}

void UnitMemory::loadScalar(const Place& place, std::byte* to) {
  scalar_.read(place, to,
               [&](std::byte* line) { l2_.of(place.caching).read(place.wholeLine(), isa::Scope::Wave, line); });
}

void UnitMemory::store(const Place& place, isa::Scope scope, const std::byte* from) {
  if (latestLine_ != place.line()) {
    latestLine_ = place.line();
    latest_ = onTheirWay_.find(place.line());
    if (latest_ == nullptr) latest_ = &onTheirWay_.add(place.line(), {DirtyLine(place.caching)});
  }
  latest_->written.write(place.offset(), from, place.bytes);
  latest_->through |= L2Cache::writesThrough(place.caching, scope);
  vector_.update(place, from);
}

std::pair<uint64_t, uint64_t> UnitMemory::atomic(const Place& place, isa::AtomicUpdate update,
                                                 const isa::LaneData& operands) {
  land(place.line());
  const auto values = l2_.of(place.caching).atomic(place, update, operands);
  vector_.update(place, reinterpret_cast<const std::byte*>(&values.second));
  return values;
}

void UnitMemory::land(std::byte* line) {
  const Stores* stores = onTheirWay_.find(line);
  if (stores == nullptr) return;
  l2_.of(stores->written.caching()).write(line, stores->written, stores->through);
  onTheirWay_.remove(line);
  latestLine_ = nullptr;
}

void UnitMemory::landAll() {
  while (!onTheirWay_.entries().empty()) land(onTheirWay_.entries().back().line);
}

// It follows the stores of the whole unit: a block barrier waits for none, and yet one wave may release for all.
void UnitMemory::writeBack(isa::Scope scope) {
  landAll();
  if (scope >= isa::Scope::Agent) l2_.ofDie.writeBack();
  if (scope == isa::Scope::System) l2_.ofGpu.writeBack();
}

// A work-group never spans units, so its scope needs nothing.
void UnitMemory::invalidate(isa::Scope scope) {
  if (scope >= isa::Scope::Agent) vector_.invalidate();
  if (scope == isa::Scope::System) l2_.ofGpu.invalidate();
}

void UnitMemory::evict(std::span<const std::byte> range) {
  landAll();
  vector_.evict(range);
  scalar_.evict(range);
}

}  // namespace amd_model
