// Loads, stores and atomics on the work-group's own memory.
#include "instruction.h"
#include "transfer.h"

namespace amd_model::isa {
namespace {

// One of the one or two places that an instruction moves.
struct Element {
  u32 offset;
  unsigned row;
};

Action load(Transfer transfer, unsigned address, const std::vector<Element>& elements) {
  return [=](Machine& m) {
    const u64 lanes = m.exec();
    const Row addresses = m.v[address];
    LaneData data[kMaxLanes];
    for (const Element& element : elements) {
      for (const unsigned lane : EachLane{lanes})
        copyLane(&data[lane], m.ldsAt(addresses[lane] + element.offset, transfer.bytes), transfer.bytes);
      transfer.toRegisters(data, m.v + element.row, lanes);
    }
  };
}

Action store(Transfer transfer, unsigned address, const std::vector<Element>& elements) {
  return [=](Machine& m) {
    const u64 lanes = m.exec();
    LaneData data[kMaxLanes];
    for (const Element& element : elements) {
      transfer.fromRegisters(m.v + element.row, data, lanes);
      for (const unsigned lane : EachLane{lanes})
        copyLane(m.ldsAt(m.v[address][lane] + element.offset, transfer.bytes), &data[lane], transfer.bytes);
    }
  };
}

Action decodeTransfer(Syntax& syntax, std::string_view name, bool loads) {
  const bool strided = removePrefix(name, "2st64") || removePrefix(name, "_2addr_stride64");
  const bool twice = strided || removePrefix(name, "2") || removePrefix(name, "_2addr");
  const auto transfer = removePrefix(name, "_") ? Transfer::named(name) : std::nullopt;
  if (!transfer) return {};

  const u32 step = !twice ? 1 : transfer->bytes * (strided ? 64 : 1);
  std::vector<Element> elements(twice ? 2 : 1);
  for (unsigned k = 0; k < elements.size(); k++) {
    const u32 offset = syntax.takeNumber(!twice ? "offset" : k == 0 ? "offset0" : "offset1").value_or(0);
    elements[k] = {offset * step,
                   loads ? syntax.vectorRegister(0) + k * transfer->bytes / 4 : syntax.vectorRegister(1 + k)};
  }
  return loads ? load(*transfer, syntax.vectorRegister(1), elements)
               : store(*transfer, syntax.vectorRegister(0), elements);
}

Action decodeAtomic(Syntax& syntax, std::string name) {
  const bool returns = replace(name, "_rtn", "");
  // Only this one has the expected value first.
  const bool reversed = replace(name, "cmpst_", "cmpswap_");
  replace(name, "cmpstore_", "cmpswap_");
  replace(name, "wrxchg_", "swap_");
  replace(name, "storexchg_", "swap_");
  const auto atomic = Atomic::named(name);
  if (!atomic) return {};

  const size_t address = returns ? 1 : 0;
  const unsigned words = atomic->bytes / 4;
  std::vector<unsigned> operandRows;
  for (unsigned k = 0; k < atomic->operandCount; k++)
    for (unsigned word = 0; word < words; word++)
      operandRows.push_back(syntax.vectorRegister(address + 1 + (k ^ reversed)) + word);
  return [=, atomic = *atomic, to = syntax.vectorRegister(0), address = syntax.vectorRegister(address),
          offset = static_cast<u32>(syntax.takeNumber("offset").value_or(0))](Machine& m) {
    for (const unsigned lane : EachLane{m.exec()}) {
      LaneData data{};
      for (size_t word = 0; word < operandRows.size(); word++) data[word] = m.v[operandRows[word]][lane];
      const u32 place = m.v[address][lane] + offset;
      if (place % atomic.bytes != 0) throw Fault("misaligned atomic at LDS address " + std::to_string(place));
      atomic.applyTo(m.ldsAt(place, atomic.bytes), data);
      for (unsigned word = 0; returns && word < words; word++) m.v[to + word][lane] = data[word];
    }
  };
}

}  // namespace

Action decodeLds(Syntax& syntax) {
  std::string_view name = syntax.name;
  if (!removePrefix(name, "ds_")) return {};
  if (Action action = decodeAtomic(syntax, std::string(name))) return action;
  if (removePrefix(name, "read") || removePrefix(name, "load")) return decodeTransfer(syntax, name, true);
  if (removePrefix(name, "write") || removePrefix(name, "store")) return decodeTransfer(syntax, name, false);
  return {};
}

}  // namespace amd_model::isa
