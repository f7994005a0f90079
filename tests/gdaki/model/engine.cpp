// The NIC's thread: it fetches entries when a doorbell rings, carries them out and completes them.
#include <endian.h>

#include <algorithm>
#include <cstring>
#include <future>
#include <random>
#include <thread>

#include "model.h"

namespace model {
namespace {

// An entry's segments, as the vendor's header lays them out.
struct Segments {
  mlx5_wqe_ctrl_seg control;
  mlx5_wqe_raddr_seg remote;
  union {
    mlx5_wqe_data_seg data;
    mlx5_wqe_atomic_seg atomic;
    struct {
      mlx5_wqe_inl_data_seg head;
      unsigned char bytes[12];
    } inlined;
  };
  mlx5_wqe_data_seg atomicResult;

  explicit Segments(const unsigned char* entry) { memcpy(static_cast<void*>(this), entry, sizeof *this); }
  uint8_t opcode() const { return be32toh(control.opmod_idx_opcode) & 0xff; }
};
static_assert(sizeof(Segments) == MLX5_SEND_WQE_BB);

Clock::time_point sometimeSoon() {
  static const uint64_t mostMicros = setting("MODEL_NIC_LATE_US");
  static std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): runs should repeat
  return Clock::now() + std::chrono::microseconds(mostMicros == 0 ? 0 : random() % mostMicros);
}

const unsigned char* entryAt(const Pair& pair, uint64_t position) {
  return static_cast<unsigned char*>(pair.view.sq.buf) + position % pair.view.sq.wqe_cnt * MLX5_SEND_WQE_BB;
}

bool isAtomic(const Segments& entry) {
  return entry.opcode() == MLX5_OPCODE_ATOMIC_FA || entry.opcode() == MLX5_OPCODE_ATOMIC_CS;
}

void checkForm(const Pair& pair, const Request& request) {
  const Segments entry(request.bytes);
  const uint32_t head = be32toh(entry.control.opmod_idx_opcode), pairAndSize = be32toh(entry.control.qpn_ds);
  const bool atomic = isAtomic(entry);
  require(head >> 8 == (request.position & 0xffff), "an entry holds its own index");
  require(pairAndSize >> 8 == pair.qp_num, "an entry names its queue pair");
  require(atomic || entry.opcode() == MLX5_OPCODE_RDMA_WRITE || entry.opcode() == MLX5_OPCODE_RDMA_READ,
          "the opcode is known");
  require((pairAndSize & 0xff) == (atomic ? 4U : 3U), "an entry counts its segments");
  require((entry.control.fm_ce_se & ~(MLX5_WQE_CTRL_CQ_UPDATE | MLX5_WQE_CTRL_FENCE)) == 0 &&
              entry.control.signature == 0 && entry.control.imm == 0 && entry.remote.reserved == 0,
          "unused fields are zero");
}

bool fetch(Pair& pair) {
  const uint64_t rung = __atomic_exchange_n(static_cast<uint64_t*>(pair.view.bf.reg), 0, __ATOMIC_ACQUIRE);
  if (rung == 0) return false;
  require(pair.state == IBV_QPS_RTS, "a doorbell rings only once its pair is ready to send");
  mlx5_wqe_ctrl_seg control{};
  memcpy(&control, &rung, sizeof rung);
  require(be32toh(control.qpn_ds) >> 8 == pair.qp_num, "a doorbell names its queue pair");
  const auto announced = static_cast<uint16_t>((be32toh(control.opmod_idx_opcode) >> 8) + 1 - pair.fetched);
  const auto recorded =
      static_cast<uint16_t>(be32toh(__atomic_load_n(pair.view.dbrec + MLX5_SND_DBR, __ATOMIC_ACQUIRE)) - pair.fetched);
  require(announced <= recorded, "the record is written before the doorbell, and neither goes back");
  require(pair.fetched + recorded - pair.reported <= pair.view.sq.wqe_cnt, "the send queue does not overflow");
  for (const uint64_t end = pair.fetched + announced; pair.fetched < end; pair.fetched++) {
    Request& request = pair.requests.emplace_back();
    request.position = pair.fetched;
    request.due = sometimeSoon();
    memcpy(request.bytes, entryAt(pair, pair.fetched), sizeof request.bytes);
    checkForm(pair, request);
  }
  pair.deepest = std::max(pair.deepest, pair.fetched - pair.reported);
  return true;
}

bool allows(const std::map<uint32_t, Region*>& regions, uint32_t key, const Pair& user, uint64_t address,
            uint64_t bytes, int access) {
  const auto found = regions.find(key);
  if (found == regions.end()) return false;
  const Region& region = *found->second;
  const uint64_t offset = address - reinterpret_cast<uint64_t>(region.addr);
  return region.pd == user.domain().root() && (region.access & access) == access && offset <= region.length &&
         bytes <= region.length - offset;
}

void copy(uint64_t to, uint64_t from, uint64_t bytes) {
  static std::vector<char> wire(size_t{1} << 20);
  for (uint64_t done = 0; done < bytes; done += wire.size()) {
    const size_t piece = std::min<uint64_t>(wire.size(), bytes - done);
    readMemory(wire.data(), from + done, piece);
    writeMemory(to + done, wire.data(), piece);
  }
}

// Returns the syndrome, or zero.
uint8_t carryOut(const Pair& pair, const Request& request) {
  static const uint64_t failAt = setting("MODEL_NIC_FAIL_AT", UINT64_MAX);
  const auto found = nic().pairs.find(pair.peerNumber);
  if (request.position == failAt || found == nic().pairs.end()) return MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR;
  const Pair& peer = *found->second;
  require(peer.state >= IBV_QPS_RTR && peer.peerNumber == pair.qp_num, "the peer's pair is joined to this one");

  const Segments entry(request.bytes);
  const bool atomic = isAtomic(entry), reads = entry.opcode() == MLX5_OPCODE_RDMA_READ;
  const mlx5_wqe_data_seg& data = atomic ? entry.atomicResult : entry.data;
  const bool isInline = (be32toh(data.byte_count) & MLX5_INLINE_SEG) != 0;
  const uint32_t bytes = be32toh(data.byte_count) & ~MLX5_INLINE_SEG;
  const uint64_t local = be64toh(data.addr), remote = be64toh(entry.remote.raddr);
  require(bytes != 0, "a segment is not empty, which would mean 2 GiB");
  require(!isInline || (!atomic && !reads && bytes <= pair.inlineLimit), "only small writes are inline");
  require(!atomic || bytes == sizeof(uint64_t), "an atomic operation returns 8 bytes");
  if (bytes > longestMessage()) return MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
  if (!isInline &&
      !allows(nic().byLocalKey, be32toh(data.lkey), pair, local, bytes, atomic || reads ? IBV_ACCESS_LOCAL_WRITE : 0)) {
    return MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
  }
  const int access = atomic ? IBV_ACCESS_REMOTE_ATOMIC : reads ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
  if ((peer.peerAccess & access) == 0 ||
      !allows(nic().byRemoteKey, be32toh(entry.remote.rkey), peer, remote, bytes, access)) {
    return MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR;
  }

  if (atomic) {
    if (remote % sizeof(uint64_t) != 0) return MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR;
    uint64_t before;
    readMemory(&before, remote, sizeof before);
    const uint64_t operand = be64toh(entry.atomic.swap_add);
    const uint64_t swapped = before == be64toh(entry.atomic.compare) ? operand : before;
    const uint64_t after = entry.opcode() == MLX5_OPCODE_ATOMIC_FA ? before + operand : swapped;
    writeMemory(remote, &after, sizeof after);
    writeMemory(local, &before, sizeof before);
  } else if (isInline) {
    writeMemory(remote, entry.inlined.bytes, bytes);
  } else {
    copy(reads ? local : remote, reads ? remote : local, bytes);
  }
  return 0;
}

// Writes and adds go in order. A read waits until it is the oldest, so all but a fenced entry overtake it.
bool begin(Pair& pair, Clock::time_point now) {
  bool moved = false, readIsPending = false;
  for (Request& request : pair.requests) {
    const Segments entry(request.bytes);
    if (request.begun) continue;
    if (readIsPending && (entry.control.fm_ce_se & MLX5_WQE_CTRL_FENCE) != 0) break;
    if (entry.opcode() == MLX5_OPCODE_RDMA_READ && (&request != &pair.requests.front() || request.due > now)) {
      readIsPending = true;
      continue;
    }
    if (request.due > now) break;
    request.syndrome = pair.failed ? uint8_t{MLX5_CQE_SYNDROME_WR_FLUSH_ERR} : carryOut(pair, request);
    pair.failed = request.syndrome != 0;
    request.due = sometimeSoon();
    request.begun = moved = true;
  }
  return moved;
}

void report(Pair& pair, const Request& request) {
  auto& queue = *static_cast<CompletionQueue*>(pair.send_cq);
  const uint32_t consumed = be32toh(__atomic_load_n(queue.view.dbrec, __ATOMIC_ACQUIRE));
  require(((queue.written - consumed) & 0xffffff) < queue.view.cqe_cnt, "the completion queue does not overflow");
  mlx5_err_cqe completion{};
  static_assert(offsetof(mlx5_err_cqe, wqe_counter) == offsetof(mlx5_cqe64, wqe_counter));
  completion.syndrome = request.syndrome;
  completion.s_wqe_opcode_qpn = htobe32(uint32_t{Segments(request.bytes).opcode()} << 24 | pair.qp_num);
  completion.wqe_counter = htobe16(request.position & 0xffff);
  const int kind = request.syndrome == 0 ? MLX5_CQE_REQ : MLX5_CQE_REQ_ERR;
  completion.op_own = kind << 4 | (queue.written / queue.view.cqe_cnt & MLX5_CQE_OWNER_MASK);

  uint32_t words[sizeof completion / 4];
  memcpy(words, &completion, sizeof words);
  auto* place = static_cast<uint32_t*>(queue.view.buf) + queue.written++ % queue.view.cqe_cnt * std::size(words);
  for (size_t i = 0; i < std::size(words); i++) __atomic_store_n(place + i, words[i], __ATOMIC_RELEASE);
  pair.reported = request.position + 1;
}

bool complete(Pair& pair, Clock::time_point now) {
  bool moved = false;
  for (; !pair.requests.empty() && pair.requests.front().begun && pair.requests.front().due <= now; moved = true) {
    const Request& request = pair.requests.front();
    const size_t used = (be32toh(Segments(request.bytes).control.qpn_ds) & 0xff) * size_t{16};
    require(memcmp(request.bytes, entryAt(pair, request.position), used) == 0,
            "an entry stays as it is until it is complete");
    if (request.syndrome != 0 || (Segments(request.bytes).control.fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE) != 0)
      report(pair, request);
    pair.requests.pop_front();
  }
  return moved;
}

[[noreturn]] void serve(Nic& self) {
  for (int idle = 0;; idle++) {
    {
      const std::lock_guard lock(self.mutex);
      for (auto& [number, pair] : self.pairs) {
        const bool fetched = fetch(*pair), begun = begin(*pair, Clock::now());
        if (complete(*pair, Clock::now()) || fetched || begun) idle = 0;
      }
    }
    if (idle < 20) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(std::min(idle, 1000)));
    }
  }
}

}  // namespace

Nic& nic() {
  // Never freed, as the thread runs until the process ends.
  static Nic* const only = [] {
    auto* made = new Nic;
    std::promise<void> prepared;
    std::future<void> ready = prepared.get_future();
    std::thread([made, prepared = std::move(prepared)]() mutable {
      prepareMemory();
      prepared.set_value();
      serve(*made);
    }).detach();
    ready.wait();
    return made;
  }();
  return *only;
}

}  // namespace model
