// Moves between lanes, and between registers that are chosen at run time.
#include "vector_step.h"

namespace amd_model::isa {
namespace {

constexpr unsigned kRowLanes = 16;
constexpr unsigned kNone = LaneSwizzle::kNone;

// The lane that `lane` reads under a DPP control with the argument `n`.
struct DppControl {
  std::string_view name;
  unsigned (*from)(unsigned lane, unsigned n);
  unsigned listWidth = 0;  // if the argument is a list
};

constexpr unsigned rowOf(unsigned lane) { return lane / kRowLanes * kRowLanes; }
constexpr unsigned inQuad(unsigned lane, unsigned list) { return (lane & ~3u) + field(list, lane % 4 * 2, 2); }

constexpr DppControl kDppControls[] = {
    {"quad_perm", inQuad, 2},
    {"dpp8", [](unsigned lane, unsigned n) -> unsigned { return (lane & ~7u) + field(n, lane % 8 * 3, 3); }, 3},
    {"row_shl", [](unsigned lane, unsigned n) { return lane % kRowLanes + n < kRowLanes ? lane + n : kNone; }},
    {"row_shr", [](unsigned lane, unsigned n) { return lane % kRowLanes >= n ? lane - n : kNone; }},
    {"row_ror", [](unsigned lane, unsigned n) { return rowOf(lane) + (lane - n) % kRowLanes; }},
    {"row_mirror", [](unsigned lane, unsigned) { return lane ^ 15; }},
    {"row_half_mirror", [](unsigned lane, unsigned) { return lane ^ 7; }},
    {"row_xmask", [](unsigned lane, unsigned n) { return lane ^ n; }},
    {"row_share", [](unsigned lane, unsigned n) { return rowOf(lane) + n; }},
    {"row_newbcast", [](unsigned lane, unsigned n) { return rowOf(lane) + n; }},
    {"row_bcast", [](unsigned lane, unsigned n) { return lane <= n ? kNone
                                                         : n == 15 ? rowOf(lane) - 1
                                                                   : n; }},
    {"wave_shl", [](unsigned lane, unsigned) { return lane + 1 < kMaxLanes ? lane + 1 : kNone; }},
    {"wave_shr", [](unsigned lane, unsigned) { return lane > 0 ? lane - 1 : kNone; }},
    {"wave_rol", [](unsigned lane, unsigned) { return (lane + 1) % kMaxLanes; }},
    {"wave_ror", [](unsigned lane, unsigned) { return (lane - 1) % kMaxLanes; }},
};

// Each active lane takes `from(lane)` of the source, or zero if that lane is inactive.
template <class From>
void gather(Machine& m, unsigned to, unsigned source, From from) {
  const Row values = m.v[source];
  const u64 active = m.exec();
  for (const unsigned lane : EachLane{active}) {
    const unsigned other = from(lane);
    m.v[to][lane] = field(active, other, 1) ? values[other] : 0;
  }
}

// They go through the LDS's crossbar, without touching its memory. On gfx1100 that joins only 32 lanes.
Action decodeCrossbar(Syntax& syntax) {
  const bool pulls = syntax.name == "ds_bpermute_b32", swizzles = syntax.name == "ds_swizzle_b32";
  if (!pulls && !swizzles && syntax.name != "ds_permute_b32") return {};
  const unsigned to = syntax.vectorRegister(0), first = syntax.vectorRegister(1), offset = syntax.immediate();
  syntax.take("offset");
  if (swizzles) {
    if (offset >= 0xc000) throw Fault("unhandled swizzle");
    return [=](Machine& m) {
      gather(m, to, first, [offset](unsigned lane) -> unsigned {
        if (offset >= 0x8000) return inQuad(lane, offset);
        return (lane & 32) + (((lane & field(offset, 0, 5)) | field(offset, 5, 5)) ^ field(offset, 10, 5));
      });
    };
  }
  return [=, source = syntax.vectorRegister(2), reach = syntax.onGfx942() ? 64u : 32u](Machine& m) {
    const auto addressed = [&](unsigned lane) {
      return lane / reach * reach + (m.v[first][lane] + offset) / 4 % reach;
    };
    if (pulls) return gather(m, to, source, addressed);
    Row pushed{};
    for (const unsigned lane : EachLane{m.exec()}) pushed[addressed(lane)] = m.v[source][lane];
    for (const unsigned lane : EachLane{m.exec()}) m.v[to][lane] = pushed[lane];
  };
}

// Four bits for each lane of a row pick a lane of the same row, or of its neighbour.
Action permuteRows(Syntax& syntax, unsigned neighbour) {
  const u32 options = syntax.takeList("op_sel").value_or(0);
  const bool readsInactive = field(options, 0, 1), zeroIfInactive = field(options, 1, 1);
  return [=, to = syntax.vectorRegister(0), source = syntax.vectorRegister(1),
          low = ScalarSource(syntax.operand(2), Type::U32),
          high = ScalarSource(syntax.operand(3), Type::U32)](Machine& m) {
    const Row values = m.v[source];
    const u64 picks = join(low.read(m), high.read(m)), active = m.exec();
    for (const unsigned lane : EachLane{active}) {
      const unsigned from = (rowOf(lane) ^ neighbour) + field(picks, lane % kRowLanes * 4, 4);
      const bool present = readsInactive || field(active, from, 1);
      if (present || zeroIfInactive) m.v[to][lane] = present ? values[from] : 0;
    }
  };
}

Action decodeSingleLane(const Syntax& syntax) {
  const unsigned lanes = syntax.dialect.waveSize;
  if (syntax.name == "v_readfirstlane_b32")
    return [to = ScalarTarget(syntax.operand(0)), source = syntax.vectorRegister(1)](Machine& m) {
      to.write(m, m.v[source][m.exec() ? std::countr_zero(m.exec()) : 0]);
    };
  if (syntax.name == "v_readlane_b32")
    return [last = lanes - 1, to = ScalarTarget(syntax.operand(0)), source = syntax.vectorRegister(1),
            lane = ScalarSource(syntax.operand(2), Type::U32)](Machine& m) {
      to.write(m, m.v[source][lane.read(m) & last]);
    };
  if (syntax.name == "v_writelane_b32")
    return [last = lanes - 1, to = syntax.vectorRegister(0), value = ScalarSource(syntax.operand(1), Type::U32),
            lane = ScalarSource(syntax.operand(2), Type::U32)](Machine& m) {
      m.v[to][lane.read(m) & last] = value.read(m);
    };
  return {};
}

// M0 is added to the number of the source's register, the destination's, or both.
Action relativeMove(const Syntax& syntax, bool indexesSource, bool indexesDestination) {
  return [=, to = syntax.vectorRegister(0), source = VectorSource(syntax.operand(1), Type::U32)](Machine& m) {
    const u64 index = m.s[kM0];
    const bool uniform = source.kind == VectorSource::Kind::Uniform;
    for (const unsigned lane : EachLane{m.exec()})
      m.indexedRow(to + index * indexesDestination)[lane] =
          uniform ? source.scalar.read(m) : m.indexedRow(source.row + index * indexesSource)[lane];
  };
}

}  // namespace

std::optional<LaneSwizzle> takeLaneSwizzle(Syntax& syntax) {
  for (const DppControl& control : kDppControls) {
    std::optional<i64> argument;
    if (control.listWidth) {
      argument = syntax.takeList(control.name, control.listWidth);
    } else {
      argument = syntax.takeNumber(control.name);
    }
    if (!argument) continue;

    LaneSwizzle swizzle;
    swizzle.readsInactive = syntax.takeNumber("fi").value_or(0) != 0;
    swizzle.zeroIfMissing = syntax.takeFlag("bound_ctrl") || control.name == "dpp8";
    const u64 rows = syntax.takeNumber("row_mask").value_or(0xf), banks = syntax.takeNumber("bank_mask").value_or(0xf);
    for (unsigned lane = 0; lane < kMaxLanes; lane++) {
      swizzle.from[lane] = control.from(lane, *argument);
      if (!field(rows, lane / kRowLanes, 1) || !field(banks, lane / 4 % 4, 1)) swizzle.enabled &= ~(u64{1} << lane);
    }
    return swizzle;
  }
  return {};
}

Action decodeCrossLane(Syntax& syntax) {
  const std::string_view name = syntax.name;
  if (name.starts_with("ds_")) return decodeCrossbar(syntax);
  if (name == "v_permlane16_b32") return permuteRows(syntax, 0);
  if (name == "v_permlanex16_b32") return permuteRows(syntax, kRowLanes);
  if (name == "v_movrels_b32") return relativeMove(syntax, true, false);
  if (name == "v_movreld_b32") return relativeMove(syntax, false, true);
  if (name == "v_movrelsd_b32") return relativeMove(syntax, true, true);
  if (name == "v_swap_b32")
    return [a = syntax.vectorRegister(0), b = syntax.vectorRegister(1)](Machine& m) {
      for (const unsigned lane : EachLane{m.exec()}) std::swap(m.v[a][lane], m.v[b][lane]);
    };
  return decodeSingleLane(syntax);
}

}  // namespace amd_model::isa
