// A pass: Bruck's exchange of small blocks among all teams of a rail, in a logarithmic number of steps.
//
// Block i of a team is meant for the team i places on. Step j carries it d * radix^j places, where d is digit j of i.
// Nothing is combined on the way, so the receiver can reduce in the order of the teams.
//
// Every message is sent, however empty, and starts at a place that depends on nothing in the call. A call's first pass
// puts signatures there. So ranks that disagree find out, whatever else they go on to do, and a rank that ends that
// pass has compared its call with that of every rank on its rail.
//
// Passes alternate between two halves of the inboxes. A rank ends a pass only when all have begun it, and so have
// finished with the half that the next one writes.
#pragma once

#include "port.h"

namespace symlane::detail::coll {

// Which blocks there are.
struct Cargo {
  uint32_t bytes;  // of each, in whole packs
  bool sameForAll;
  int onlyFrom, onlyTo;  // a team, or negative
};

template <typename Coop>
class Pass {
 public:
  SYMLANE_DEVICE Pass(const Channel<Coop>& channel, Exchange<Coop>& exchange, const Port<Coop>& port)
      : channel_(channel),
        exchange_(exchange),
        port_(port),
        teams_(port.teams()),
        // A step takes longer than a few more messages.
        digitBits_(teams_ <= 8 ? 3 : 2) {
    while (1 << steps_ * digitBits_ < teams_) steps_++;
    cell_ = channel.handle.passBytes / ((1 + 3 * steps_) * teams_) / kPackBytes * kPackBytes;
  }

  SYMLANE_DEVICE size_t largestBlock() const { return cell_ - kPackBytes; }

  // Where the block for `team` goes before the pass.
  SYMLANE_DEVICE char* blockFor(int team, Cargo cargo) const {
    return held(cargo.sameForAll ? 0 : wrapped(team - port_.ourTeam()), cargo);
  }

  // Where the block from each team is after it.
  SYMLANE_DEVICE Strided blocks(Cargo cargo) const {
    return {channel_.local(row(0)) + teams_ * kPackBytes, cargo.bytes, teams_};
  }

  // The group has synchronised on return.
  SYMLANE_DEVICE void run(Cargo cargo, bool compares) const {
    // Every pass hears from the team before this one.
    const int before = behind(1);
    const int half = int(port_.awaited(before, kPassSignal) - port_.awaited(before, kPassSignal + 1));
    const symlaneSignature ours = exchange_.session().signature(0);
    if (compares && channel_.leads()) signatures()[0] = ours;
    channel_.coop.sync();

    SYMLANE_NO_UNROLL
    for (int step = 0; step < steps_ && exchange_.agreed(); step++) {
      const int shift = step * digitBits_, count = min((1 << digitBits_) - 1, (teams_ - 1) >> shift);
      const size_t outboxes = row(1 + step), inboxes = row(1 + (1 + half) * steps_ + step);
      const auto message = [&](const Hop& hop) {
        const size_t bytes = size_t(hop.signatures) * kPackBytes + size_t(hop.blocks) * cargo.bytes;
        return RailMessage{wrapped(port_.ourTeam() + hop.distance), inboxes + hop.start, outboxes + hop.start, bytes};
      };
      const auto outgoing = [&](int index) { return hopOf(port_.ourTeam(), shift, index + 1, cargo, compares); };
      const auto sender = [&](int index) { return behind((index + 1) << shift); };

      sideBySide(count, [&](int index, Lane lane) {
        const Hop hop = outgoing(index);
        move<true>(lane, hop, cargo, port_.outbox(message(hop)));
      });
      port_.send(count, kPassSignal + half, [&](int index) { return message(outgoing(index)); });
      // This frees the outboxes for the next pass, and the program may end after this one.
      if (step == steps_ - 1) port_.awaitSent(port_.mark());
      port_.await(count, kPassSignal + half, sender);
      exchange_.countStep();
      if (!exchange_.agreed()) return;
      sideBySide(count, [&](int index, Lane lane) {
        const Hop hop = hopOf(sender(index), shift, index + 1, cargo, compares);
        move<false>(lane, hop, cargo, port_.arrival(sender(index), inboxes + hop.start));
      });
      channel_.coop.sync();
      if (compares) compare(1 << shift, min(teams_, 1 << (shift + digitBits_)), ours);
    }
  }

 private:
  static_assert(sizeof(symlaneSignature) == kPackBytes);

  // One message. Of all the blocks with its digit, in their order, it has `blocks` from `first` on, `stride` apart.
  struct Hop {
    int shift, distance;
    size_t start;  // in a row
    int signatures, first, stride, blocks;
  };

  SYMLANE_DEVICE int wrapped(int team) const { return team < 0 ? team + teams_ : team < teams_ ? team : team - teams_; }
  SYMLANE_DEVICE int behind(int distance) const { return wrapped(port_.ourTeam() - distance); }

  // A row has a cell for each team, with room for a signature and a block. The first row is what this rank holds, and
  // each step has an outbox and two inboxes.
  SYMLANE_DEVICE size_t row(int index) const { return port_.passRoom() + size_t(index) * teams_ * cell_; }

  // By the distance that they have come.
  SYMLANE_DEVICE symlaneSignature* signatures() const {
    return reinterpret_cast<symlaneSignature*>(channel_.local(row(0)));
  }

  // Block i comes from i places back in the end, so this leaves the blocks in the order of the teams.
  SYMLANE_DEVICE char* held(int block, Cargo cargo) const { return blocks(cargo).at(behind(block)); }

  SYMLANE_DEVICE Hop hopOf(int sender, int shift, int digit, Cargo cargo, bool compares) const {
    const int low = 1 << shift, distance = digit << shift, period = shift + digitBits_;
    const int periods = teams_ >> period, rest = teams_ - (periods << period);
    const auto withLowerDigit = [&](int than) { return periods * than + min(rest, than); };
    const int start = withLowerDigit(distance), all = withLowerDigit(distance + low) - start;
    // The sender has heard from `low` teams so far. One copy of what is the same for all is enough.
    const int known = min(low, all);
    int first = 0, stride = 1, end = cargo.sameForAll ? known : all;
    if (cargo.onlyFrom >= 0) {
      // A block has come as far as its lower digits say.
      first = wrapped(sender - cargo.onlyFrom);
      stride = low;
      if (first >= low) end = 0;
    } else if (cargo.onlyTo >= 0) {
      // It has as far to go as its other digits say.
      const int ahead = wrapped(cargo.onlyTo - sender);
      first = ahead >> period << shift;
      end = (ahead & ((1 << period) - 1)) == distance ? min(all, first + low) : 0;
    }
    const int blocks = end > first ? (end - first + stride - 1) / stride : 0;
    return {shift, distance, size_t(start) * cell_, compares ? known : 0, first, stride, blocks};
  }

  // The threads split up among the messages, which thus share their trips to memory.
  template <typename Serve>
  SYMLANE_DEVICE void sideBySide(int count, Serve serve) const {
    const Lane lane = channel_.lane();
    const int each = max(1, lane.count / count), parts = lane.count / each;
    SYMLANE_NO_UNROLL
    for (int index = lane.index / each; index < count && lane.index < parts * each; index += parts)
      serve(index, Lane{lane.index % each, each});
  }

  // Packs a message from what this rank holds, or unpacks it to there.
  template <bool packs>
  SYMLANE_DEVICE void move(Lane lane, const Hop& hop, Cargo cargo, char* message) const {
    const int each = int(cargo.bytes / kPackBytes), lowMask = (1 << hop.shift) - 1;
    SYMLANE_NO_UNROLL
    for (int pack = lane.index; pack < hop.signatures + hop.blocks * each; pack += lane.count) {
      char* ours;
      if (pack < hop.signatures) {
        ours = reinterpret_cast<char*>(signatures() + (packs ? 0 : hop.distance) + pack);
      } else {
        const int data = pack - hop.signatures, nth = hop.first + data / each * hop.stride;
        const int others = ((nth & ~lowMask) << digitBits_) + (nth & lowMask);
        ours = held(others + (packs && cargo.sameForAll ? 0 : hop.distance), cargo) + data % each * kPackBytes;
      }
      char* const theirs = message + size_t(pack) * kPackBytes;
      platform::storeVector(packs ? theirs : ours, platform::loadVector(packs ? ours : theirs));
    }
  }

  // Each rank's own signature is compared, since two calls that both match a third need not match each other.
  SYMLANE_DEVICE void compare(int nearest, int end, symlaneSignature ours) const {
    const Lane lane = channel_.lane();
    bool agrees = true;
    SYMLANE_NO_UNROLL
    for (int distance = nearest + lane.index; distance < end && agrees; distance += lane.count)
      agrees = exchange_.session().hear(port_.rankIn(behind(distance)), signatures() + distance, ours);
    exchange_.conclude(agrees);
  }

  const Channel<Coop>& channel_;
  Exchange<Coop>& exchange_;
  Port<Coop> port_;
  int teams_, digitBits_, steps_ = 1;
  uint32_t cell_;
};

}  // namespace symlane::detail::coll
