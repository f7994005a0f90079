#include "dispatch.h"

#include "../base/report.h"
#include "kernel_name.h"

namespace amd_model {
namespace {

constexpr unsigned kLdsGranule = 512;

unsigned roundedUp(unsigned number, unsigned granule) { return (number + granule - 1) / granule * granule; }

// The low six bits of the descriptor's COMPUTE_PGM_RSRC1 count them in eights.
unsigned vectorRegistersOf(PageTable& pages, uint64_t descriptor) {
  return (pages.at<uint32_t>(descriptor + 48, Use::Read) % 64 + 1) * 8;
}

bool isAllowed(unsigned unit, const std::vector<uint32_t>& mask) {
  const unsigned bit = unit * settings().chip.computeUnitsPerUnit;
  return mask.empty() || (bit / 32 < mask.size() && (mask[bit / 32] >> bit % 32 & 1) != 0);
}

}  // namespace

Dispatch::Dispatch(Gpu& gpu, const hsa_kernel_dispatch_packet_t& packet, isa::Dispatch place)
    : gpu_(gpu),
      port_(gpu.pages, gpu.units.front().memory),
      registers_(roundedUp(vectorRegistersOf(gpu.pages, packet.kernel_object), settings().chip.registerGranule)),
      ldsBytes_(roundedUp(packet.group_segment_size, kLdsGranule)) {
  const auto atLeastOne = [](uint32_t size) { return std::max(size, 1U); };
  place.target = settings().chip.target;
  place.kernelName = kernelName(gpu.pages.translate(packet.kernel_object, Use::Read), packet.kernel_object);
  place.descriptor = packet.kernel_object;
  place.arguments = reinterpret_cast<uint64_t>(packet.kernarg_address);
  place.gridSize = {atLeastOne(packet.grid_size_x), atLeastOne(packet.grid_size_y), atLeastOne(packet.grid_size_z)};
  place.groupSize = {atLeastOne(packet.workgroup_size_x), atLeastOne(packet.workgroup_size_y),
                     atLeastOne(packet.workgroup_size_z)};
  place.scratchBytes = packet.private_segment_size;
  trace("GPU %u: %s, with %u work-items in groups of %u, %u registers, %u bytes of LDS and %u of scratch", gpu.index,
        place.kernelName.c_str(), packet.grid_size_x, packet.workgroup_size_x, registers_, ldsBytes_,
        place.scratchBytes);

  kernel_ = std::make_unique<isa::Kernel>(std::move(place), port_);
  const auto [x, y, z] = kernel_->groupCount();
  groupCount_ = packet.grid_size_x == 0 ? 0 : uint64_t{x} * y * z;
}

Activity Dispatch::takeTurn(const std::vector<uint32_t>& computeUnitMask) {
  // Only one starts in a turn, so that short groups end before many have taken up the host's memory.
  Activity activity = !hasStartedAll() && startGroup(computeUnitMask) ? Activity::Progress : Activity::None;
  for (const auto& group : groups_) activity |= group->takeTurn();
  std::erase_if(groups_, [](const auto& group) { return group->isDone(); });
  return activity;
}

bool Dispatch::fitsAnEmptyUnit() const {
  const Chip& chip = settings().chip;
  return needsOf({}).waves <= kSimdsPerUnit * std::min(chip.wavesPerSimd, chip.registersPerSimd / registers_) &&
         ldsBytes_ <= chip.ldsBytesPerUnit / chip.computeUnitsPerUnit;
}

Needs Dispatch::needsOf(isa::GroupId group) const { return {kernel_->wavesIn(group), registers_, ldsBytes_}; }

bool Dispatch::startGroup(const std::vector<uint32_t>& computeUnitMask) {
  const auto [x, y, z] = kernel_->groupCount();
  const isa::GroupId id{static_cast<uint32_t>(started_ % x), static_cast<uint32_t>(started_ / x % y),
                        static_cast<uint32_t>(started_ / x / y)};
  const Needs needs = needsOf(id);
  for (size_t tried = 0; tried < gpu_.units.size(); tried++) {
    const unsigned index = (gpu_.nextUnit + tried) % gpu_.units.size();
    if (!isAllowed(index, computeUnitMask)) continue;
    Unit& unit = gpu_.units[index];
    if (const auto placed = unit.place(needs)) {
      groups_.push_back(std::make_unique<WorkGroup>(*kernel_, id, gpu_.pages, unit, needs, *placed));
      gpu_.nextUnit = index + 1;
      started_++;
      return true;
    }
  }
  return false;
}

}  // namespace amd_model
