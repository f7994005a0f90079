// What the stress cases share. In each round every rank sends every other a message that no other round, sender or
// receiver has, and the receiver checks each byte. Two buffers take turns, so the receiver's caches hold old data for
// the very addresses that it reads next. A rank can be only one round ahead of a peer, so two are enough.
//
// CONFORMANCE_STRESS_SECONDS is how long each case goes on. CONFORMANCE_WRONG_BIT has the last rank send one wrong bit.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <string>

#include "../harness/harness.h"

namespace conformance::stress {

constexpr int kEveryone = 255;  // as the receiver of a broadcast, or the sender of a sum

// The least of these, as a number, is the first wrong byte of a launch.
struct WrongByte {
  uint64_t wanted : 8, got : 8, offset : 26, from : 8, round : 14;
};
constexpr unsigned long long kNoWrongByte = ~0ULL;
constexpr int kMaxRounds = 1 << 12;

// One launch's rounds. A message is `words` for each block, of which a round uses the first `length`.
struct Traffic {
  ncclDevComm comm;
  ncclWindow_t window;
  size_t words;
  uint64_t firstRound, endRound;
  int me, spoiltReceiver;  // -1 unless this rank sends the wrong bit
  unsigned long long* firstWrong;

  // Most messages are short, because a flag most easily overtakes little data.
  __host__ __device__ size_t length(uint64_t round) const {
    const size_t most = ((words - 1) >> (round / 2 % 4 * 3)) + 1;
    return most - stamp(round) % (most / 4 + 1);
  }

  // This block's part of a message. Each peer has `kinds` places for one, such as an outbox and an inbox.
  __device__ ncclSymPtr<uint64_t> place(uint64_t round, int peer, int kind = 0, int kinds = 1) const {
    return {window, ((((size_t(peer) * kinds + kind) * 2 + round % 2) * gridDim.x + blockIdx.x) * words) * 8};
  }

  // Word `index` of a message, as it should be and as this rank sends it.
  __device__ static uint64_t wanted(uint64_t round, int from, int to, size_t index) {
    return stamp(round, from, to) + index * kStride;
  }
  __device__ uint64_t spoilt(uint64_t round, int to, size_t index) const {
    const bool isChosen = spoiltReceiver >= 0 && (to == spoiltReceiver || to == kEveryone);
    return isChosen && round == 2 && index == 0 ? 1ULL << 43 : 0;
  }
  __device__ uint64_t sent(uint64_t round, int to, size_t index) const {
    return wanted(round, me, to, index) ^ spoilt(round, to, index);
  }
  __device__ static uint64_t wantedSum(uint64_t round, int first, int count, size_t index) {
    uint64_t sum = 0;
    for (int from = first; from < first + count; from++) sum += wanted(round, from, kEveryone, index);
    return sum;
  }

  __device__ void check(uint64_t round, int from, size_t index, uint64_t got, uint64_t right) const {
    if (got == right) return;
    unsigned byte = 0;
    while (uint8_t((got ^ right) >> byte * 8) == 0) byte++;
    const WrongByte wrong{uint8_t(right >> byte * 8), uint8_t(got >> byte * 8), index * 8 + byte, uint64_t(from),
                          round - firstRound};
    unsigned long long key = 0;
    __builtin_memcpy(&key, &wrong, sizeof key);
    atomicMin(firstWrong, key);
  }

  // The block's threads share its part out.
  __device__ size_t index(size_t word) const { return blockIdx.x * words + word; }
  __device__ void write(uint64_t round, int to, uint64_t* part) const {
    for (size_t i = threadIdx.x, end = length(round); i < end; i += blockDim.x) part[i] = sent(round, to, index(i));
  }
  // Backwards, so that another thread checks a word than sent it, and the word that is likeliest to be late comes
  // first.
  __device__ void read(uint64_t round, int from, int to, const uint64_t* part) const {
    for (size_t i = threadIdx.x + 1, end = length(round); i <= end; i += blockDim.x)
      check(round, from, index(end - i), part[end - i], wanted(round, from, to, index(end - i)));
  }

  // Each rank is late now and then, so that both the waiting and the hurried path of a wait are taken.
  __device__ void sometimesDawdle(Probe probe, uint64_t round) const {
    if (threadIdx.x == blockDim.x - 1 && stamp(round, me) % 16 == 0) probe.dawdle(8);
  }

 private:
  static constexpr uint64_t kStride = 0x9e3779b97f4a7c15ULL;  // changes every byte from one word to the next
};

// Eight blocks reach every die of a GPU that has eight.
inline int blocks(const Rank& rank) { return int(rank.size(2, 2, 8)); }
inline int threads(const Rank& rank) { return rank.wave * int(rank.size(1, 1, 4)); }

// A window with `kinds` places for each of `peers`.
inline size_t windowBytes(const Rank& rank, size_t words, int peers, int kinds = 1) {
  return size_t(peers) * kinds * 2 * blocks(rank) * words * 8;
}

// Calls `enqueue(traffic)` for more and more rounds, until the time is up or a byte is wrong. `team` is the size of
// the teams that talk among themselves.
template <typename Enqueue>
void repeat(Rank& rank, const ncclDevComm& comm, ncclWindow_t window, size_t words, int team, Enqueue enqueue) {
  using Clock = std::chrono::steady_clock;
  const auto secondsSince = [](Clock::time_point then) {
    return std::chrono::duration<double>(Clock::now() - then).count();
  };
  const char* duration = std::getenv("CONFORMANCE_STRESS_SECONDS");
  const double seconds = duration ? std::strtod(duration, nullptr) : 0;
  const int spoiltReceiver = rank.isLast() && std::getenv("CONFORMANCE_WRONG_BIT") ? rank.count - team : -1;
  const Buffer firstWrong(rank, sizeof kNoWrongByte);
  firstWrong.set(0xff);
  Traffic traffic{comm, window, words, 0, 0, rank.id, spoiltReceiver, firstWrong.as<unsigned long long>()};
  struct Plan {
    int rounds;
    bool goesOn;
  } plan{8, true};
  const Clock::time_point start = Clock::now();
  for (rank.meet(); plan.goesOn && rank.allPassed();) {
    traffic.firstRound = traffic.endRound;
    traffic.endRound += plan.rounds;
    const Clock::time_point launched = Clock::now();
    enqueue(traffic);
    rank.settle();
    // After a failure the waits are cut short, and wrong data would only hide the cause.
    ncclResult_t state = ncclSuccess;
    REQUIRE(ncclCommGetAsyncError(rank.comm, &state));
    REQUIRE(state);
    if (const auto key = firstWrong.read<unsigned long long>(0, 1)[0]; key != kNoWrongByte) {
      WrongByte wrong{};
      std::memcpy(&wrong, &key, sizeof key);
      const std::string what =
          wrong.from == kEveryone ? "the sum" : "the message from rank " + std::to_string(unsigned(wrong.from));
      rank.fail(__FILE__, __LINE__, "round %llu: byte %u of %s is 0x%02x, wanted 0x%02x",
                static_cast<unsigned long long>(traffic.firstRound) + wrong.round, unsigned(wrong.offset), what.c_str(),
                unsigned(wrong.got), unsigned(wrong.wanted));
    }
    if (secondsSince(launched) < 0.05) plan.rounds = std::min(2 * plan.rounds, kMaxRounds);
    plan.goesOn = traffic.firstRound == 0 || secondsSince(start) < seconds;
    plan = rank.gather(plan)[0];
  }
}

}  // namespace conformance::stress
