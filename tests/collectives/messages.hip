// The host's sends and receives.
#include <algorithm>

#include "../conformance/harness/harness.h"

using namespace conformance;

namespace {

struct Message {
  int from, to;
  size_t bytes;
};

// Buffers for this rank's ends of a list of messages that all ranks know, packed so that most are misaligned.
class Traffic {
 public:
  Traffic(Rank& rank, std::vector<Message> messages)
      : rank_(rank), messages_(std::move(messages)), buffer_(rank, 1 + room()), wanted_(buffer_.bytes, kUntouched) {
    std::vector<uint8_t> before = wanted_;
    size_t at = 1;
    for (size_t index = 0; index < messages_.size(); index++) {
      const Message message = messages_[index];
      for (const bool isSend : {true, false}) {
        if ((isSend ? message.from : message.to) != rank.id) continue;
        const std::vector<uint8_t> bytes = pattern(index, message.bytes);
        std::copy(bytes.begin(), bytes.end(), wanted_.data() + at);
        if (isSend) std::copy(bytes.begin(), bytes.end(), before.data() + at);
        ends_.push_back({buffer_.data + at, message.bytes, isSend ? message.to : message.from, isSend});
        at += message.bytes + 1;
      }
    }
    buffer_.write(0, before);
  }

  // Puts all sends or all receives first, which keeps the order on each link.
  void sort(bool sendsFirst) {
    std::stable_partition(ends_.begin(), ends_.end(), [=](const End& end) { return end.isSend == sendsFirst; });
  }

  void enqueue(hipStream_t sendStream) const {
    for (const End& end : ends_) {
      REQUIRE(end.isSend ? ncclSend(end.data, end.bytes, ncclChar, end.peer, rank_.comm, sendStream)
                         : ncclRecv(end.data, end.bytes, ncclChar, end.peer, rank_.comm, rank_.stream));
    }
  }

  void enqueueAsGroup(hipStream_t sendStream) const {
    REQUIRE(ncclGroupStart());
    enqueue(sendStream);
    REQUIRE(ncclGroupEnd());
  }

  void check() const {
    Rank& rank = rank_;
    EXPECT_BYTES(buffer_.read(0, wanted_.size()).data(), wanted_.data(), wanted_.size());
  }

 private:
  struct End {
    char* data;
    size_t bytes;
    int peer;
    bool isSend;
  };

  size_t room() const {
    size_t bytes = 0;
    for (const Message& it : messages_) bytes += (it.bytes + 1) * (int(it.from == rank_.id) + int(it.to == rank_.id));
    return bytes;
  }

  Rank& rank_;
  std::vector<Message> messages_;
  Buffer buffer_;
  std::vector<uint8_t> wanted_;
  std::vector<End> ends_;
};

// `each` messages from every rank to every rank, itself included, of up to `most` bytes.
std::vector<Message> allPairs(int ranks, int each, size_t most) {
  std::vector<Message> messages;
  const int count = each * ranks * ranks;
  messages.reserve(count);
  for (int index = 0; index < count; index++) {
    messages.push_back({index / ranks % ranks, index % ranks, stamp(index) % (most + 1)});
  }
  return messages;
}

// More than the slots of all stripes hold, so that a send must wait for its receiver.
size_t unbuffered(const Rank& rank) { return rank.size(600'001, 600'001, 5'000'001); }

}  // namespace

CASE(message, all_pairs_in_any_order, kAnyRanks) {
  Traffic traffic(rank, allPairs(rank.count, 2, 2 * unbuffered(rank) / rank.count));
  traffic.sort(rank.id % 3 != 1);
  rank.beLate();
  traffic.enqueueAsGroup(rank.stream);
  traffic.check();
}

CASE(message, a_group_too_long_for_one_launch, kAnyRanks) {
  Traffic traffic(rank, allPairs(rank.count, 150 / rank.count, 40));
  traffic.sort(true);
  traffic.enqueueAsGroup(rank.stream);
  traffic.check();
}

CASE(message, two_ranks_alone_without_a_group, kTwoRanks) {
  const int last = rank.count - 1;
  const Traffic traffic(rank,
                        {{0, last, 1}, {last, 0, unbuffered(rank)}, {0, last, 0}, {0, last, 70'001}, {0, last, 9}});
  rank.beLate();
  traffic.enqueue(rank.stream);
  traffic.check();
}

// Packets and plain chunks take turns in the same slots. The sizes lie around the limits of one stripe and of all.
CASE(message, short_and_long_on_one_link, kTwoRanks) {
  std::vector<Message> messages;
  for (size_t bytes = 512; bytes <= rank.size(4096, 8192, 1 << 20); bytes *= 2) {
    for (const size_t size : {bytes + 1, size_t{3}, bytes}) messages.push_back({0, 1, size});
  }
  for (const bool senderHasGroup : {false, true}) {
    const Traffic traffic(rank, messages);
    rank.beLate();
    senderHasGroup == (rank.id == 0) ? traffic.enqueueAsGroup(rank.stream) : traffic.enqueue(rank.stream);
    traffic.check();
  }
}

// Programs that were written for NCCL count on a little buffering.
CASE(message, two_short_sends_wait_for_no_receive, kTwoRanks) {
  const std::vector<Message> messages = {{0, 1, 40}, {0, 1, 7}, {1, 0, 40}, {1, 0, 7}};
  for (int round = 0; round < 3; round++) {
    Traffic traffic(rank, messages);
    traffic.sort(true);
    traffic.enqueue(rank.stream);
    traffic.check();
  }
}

CASE(message, a_ring_in_a_graph, kAnyRanks) {
  std::vector<Message> ring;
  ring.reserve(rank.count);
  for (int from = 0; from < rank.count; from++) ring.push_back({from, (from + 1) % rank.count, unbuffered(rank)});
  const Traffic traffic(rank, ring);
  replay(rank, 3, [&] { traffic.enqueueAsGroup(rank.stream); });
  traffic.check();
}

CASE(message, a_group_on_two_streams, kAnyRanks) {
  hipStream_t other = nullptr;
  REQUIRE(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
  Traffic traffic(rank, allPairs(rank.count, 1, unbuffered(rank) / rank.count));
  traffic.sort(true);
  rank.beLate();
  traffic.enqueueAsGroup(other);
  traffic.check();
  rank.settle();
  REQUIRE(hipStreamDestroy(other));
}

CASE(message, a_size_that_differs_fails_the_communicator, kTwoRanks | kOnce) {
  const Buffer buffer(rank, 64);
  ncclComm_t comm = nullptr;
  REQUIRE(ncclCommInitRank(&comm, rank.count, rank.sharedId(), rank.id));
  rank.meet();
  if (rank.id == 0) REQUIRE(ncclSend(buffer.data, 24, ncclChar, 1, comm, rank.stream));
  if (rank.id == 1) {
    REQUIRE(ncclRecv(buffer.data, 40, ncclChar, 0, comm, rank.stream));
    ncclResult_t state = ncclSuccess;
    for (; state == ncclSuccess; sleepMillis(1)) REQUIRE(ncclCommGetAsyncError(comm, &state));
    EXPECT_REFUSAL(state, comm, "ncclRecv", "rank 0 sent 24", "40");
    EXPECT(buffer.read(0, 64) == std::vector<uint8_t>(64, kUntouched));
  }
  rank.settle();
  REQUIRE(ncclCommAbort(comm));
}
