// Prefill ranks hand a KV cache to decode ranks, while ranks join the service and leave it.
//
//   symlane run -n 6 samples/prefill_decode.hip
//
// Processes with an even number prefill, and the others decode. The service starts with the first two. Each of the rest
// joins in turn, and then the oldest leave until two remain. Both groups share the heads out among themselves, so the
// pieces of a request's cache are cut anew whenever either changes its size.
#include <algorithm>

#include "common.h"

namespace {

constexpr int kHeads = 24, kLayers = 4;
constexpr size_t kHeadWords = 512;

// The processes from `first` up to `end`, which are the ranks of `comm` in that order.
struct Service {
  int first = 0, end = 0;
  ncclComm_t comm = nullptr;
};

struct Heads {
  int first, end;

  Heads within(Heads other) const { return {std::max(first, other.first), std::min(end, other.end)}; }
  size_t words() const { return std::max(end - first, 0) * kHeadWords; }
};

bool prefills(int process) { return process % 2 == 0; }

Heads headsOf(const Service& service, int process) {
  const int place = (process - service.first) / 2, group = place + (service.end - process + 1) / 2;
  return {kHeads * place / group, kHeads * (place + 1) / group};
}

std::vector<uint32_t> cacheOf(int request, Heads heads) {
  std::vector<uint32_t> cache;
  for (int layer = 0; layer < kLayers; layer++) {
    for (size_t word = 0; word < heads.words(); word++)
      cache.push_back(scramble(request, layer, heads.first * kHeadWords + word));
  }
  return cache;
}

// Moves one request's cache, and returns whether this rank's part is right.
bool serve(const Service& service, int process, int request) {
  const Heads mine = headsOf(service, process);
  const Window<uint32_t> cache(service.comm, kLayers * mine.words() + 1);
  if (prefills(process)) cache.write(cacheOf(request, mine));

  std::vector<ncclWaitSignalDesc_t> awaited;
  check(ncclGroupStart());
  for (int other = service.first; other < service.end; other++) {
    const Heads theirs = headsOf(service, other), shared = mine.within(theirs);
    const int peer = other - service.first;
    if (prefills(other) == prefills(process) || shared.words() == 0) continue;
    // A prefill rank puts each layer. The decode rank makes no matching call, and only counts them.
    for (int layer = 0; prefills(process) && layer < kLayers; layer++) {
      const uint32_t* from = cache.get() + layer * mine.words() + (shared.first - mine.first) * kHeadWords;
      const size_t to = layer * theirs.words() + (shared.first - theirs.first) * kHeadWords;
      check(ncclPutSignal(from, shared.words(), ncclUint32, peer, cache.handle(), 4 * to, 0, 0, 0, service.comm,
                          nullptr));
    }
    if (!prefills(process)) awaited.push_back({kLayers, peer, 0, 0});
  }
  check(ncclGroupEnd());
  check(ncclWaitSignal(int(awaited.size()), awaited.data(), service.comm, nullptr));
  finish(service.comm);
  const std::vector<uint32_t> wanted = cacheOf(request, mine);
  return std::equal(wanted.begin(), wanted.end(), cache.read().begin());
}

// A real service hands the id to the newcomer through its own control plane. Here `world` stands in for that.
void admit(Service& service, ncclComm_t world, int process) {
  const Array<ncclUniqueId> sent(1);
  ncclUniqueId id{};
  if (process == service.first) check(ncclCommGetUniqueId(service.comm, &id));
  sent.write({id});
  check(ncclBcast(sent.get(), sizeof id, ncclChar, service.first, world, nullptr));
  finish(world);
  id = sent.read()[0];

  const int size = ++service.end - service.first;
  if (process >= service.end) return;
  ncclComm_t smaller = service.comm;
  check(ncclCommGrow(smaller, size, &id, smaller == nullptr ? size - 1 : -1, &service.comm, nullptr));
  check(ncclCommDestroy(smaller));
}

// The rank that leaves takes no part, so the same call serves when it has died.
void dismissOldest(Service& service, int process) {
  ncclComm_t larger = service.comm;
  int oldest = 0;
  service.comm = nullptr;
  if (process > service.first++) check(ncclCommShrink(larger, &oldest, 1, &service.comm, nullptr, NCCL_SHRINK_DEFAULT));
  check(ncclCommDestroy(larger));
}

}  // namespace

int main() {
  ncclComm_t world = nullptr;
  int process = 0, processes = 0, request = 0, served = 0;
  check(symlaneCommInitFromEnv(&world));
  check(ncclCommUserRank(world, &process));
  check(ncclCommCount(world, &processes));

  Service service{0, std::min(processes, 2)};
  check(ncclCommSplit(world, process < service.end ? 0 : NCCL_SPLIT_NOCOLOR, 0, &service.comm, nullptr));
  bool isRight = true;
  for (;; request++) {
    if (service.comm != nullptr) {
      isRight &= serve(service, process, request);
      served++;
    }
    if (service.end < processes) {
      admit(service, world, process);
    } else if (service.end - service.first > 2) {
      dismissOldest(service, process);
    } else {
      break;
    }
  }
  std::printf("process %d took part in %d of %d requests, to %s: %s\n", process, served, request + 1,
              prefills(process) ? "prefill" : "decode", isRight ? "PASSED" : "FAILED");
  check(ncclCommDestroy(service.comm));
  check(ncclCommDestroy(world));
  return isRight ? 0 : 1;
}
