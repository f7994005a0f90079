// The mover kernel: each block does the jobs of one queue for as long as they keep coming.
//
// It ends soon after the last job, and also in the middle of a long stream of them, since the program's calls that wait
// for the whole device wait for it too. The host then launches it again.
#include <symlane/detail/mover/jobs.h>
#include <symlane/kernel.h>

namespace {

namespace platform = symlane::platform;
namespace gin = symlane::detail::gin;
using namespace symlane::detail::mover;

// An idle block reads this many jobs in each look, which keeps its polling off most of the bus.
constexpr uint32_t kFewJobs = 8;
// One thread makes a copy of up to this size.
constexpr uint32_t kTinyBytes = 32;

// The jobs of one look.
struct Batch {
  Job jobs[SYMLANE_MOVER_THREADS];
  uint32_t ordered[SYMLANE_MOVER_THREADS / 32];
  uint32_t count;
};

// One thread of each block keeps this.
class Lifetime {
 public:
  SYMLANE_DEVICE explicit Lifetime(const symlaneMoverLaunch& launch)
      : launch_(launch), state_(launch.mover->launches[launch.state]), start_(platform::cycles()), lastWork_(start_) {}

  // The shared words publish no data, so relaxed accesses suffice.
  SYMLANE_DEVICE bool isOver(bool hadWork) {
    if (hadWork) platform::addRelaxed<Scope::Device>(&state_.activity, 1);
    const uint32_t activity = platform::loadRelaxed<Scope::Device>(&state_.activity);
    const bool another = platform::loadRelaxed<Scope::Device>(&state_.ended) == launch_.number;
    const uint64_t now = platform::cycles();
    if (activity != activity_) lastWork_ = now;
    activity_ = activity;
    if (!another && now - lastWork_ < launch_.idleCycles && now - start_ < launch_.maxCycles) return false;
    platform::storeRelaxed<Scope::Device>(&state_.ended, launch_.number);
    // The next launch is in the same stream, so it may be asked for already.
    platform::storeRelaxed(&JobQueue{launch_.mover, 0}.host()->ended[launch_.state], launch_.number);
    return true;
  }

 private:
  const symlaneMoverLaunch& launch_;
  symlaneMoverLaunchState& state_;
  uint64_t start_, lastWork_;
  uint32_t activity_ = 0;
};

// Reads the whole jobs among the next `width`, up to the first that is missing.
SYMLANE_DEVICE uint32_t look(JobQueue queue, uint32_t position, uint32_t width, Batch& batch) {
  const uint32_t me = threadIdx.x;
  if (me == 0) batch.count = width;
  if (me < SYMLANE_MOVER_THREADS / 32) batch.ordered[me] = 0;
  const Job job = me < width ? queue.load(position + me) : Job{};
  __syncthreads();
  if (me < width && job.isAt(position + me)) {
    // Pairs with the host's release of the job. The barrier passes it on to the threads that share the job.
    platform::acquireFence();
    batch.jobs[me] = job;
    if (job.isOrdered()) atomicOr(&batch.ordered[me / 32], 1U << me % 32);
  } else if (me < width) {
    atomicMin(&batch.count, me);
  }
  __syncthreads();
  return batch.count;
}

// The first job after `start` that must follow those before it, or else `count`.
SYMLANE_DEVICE uint32_t endOfGroup(const Batch& batch, uint32_t start, uint32_t count) {
  for (uint32_t at = start + 1; at < count; at += 32 - at % 32) {
    const uint32_t later = batch.ordered[at / 32] >> at % 32;
    if (later != 0) return min(at + static_cast<uint32_t>(__ffs(static_cast<int>(later))) - 1, count);
  }
  return count;
}

// Payloads are aligned to 8 bytes only, and each trip to the host should bring as much as it can.
SYMLANE_DEVICE void copy(Job job, gin::Share share) {
  const uint32_t alignment = static_cast<uint32_t>(job.to() | job.from()) | job.bytes();
  if (alignment % 16 != 8) return gin::copyBytes(job.to(), job.from(), job.bytes(), share);
  gin::copyUnits<uint64_t, 8>(
      job.to(), job.from(), job.bytes(), share, [](uintptr_t at) { return *platform::globalPointer<uint64_t>(at); },
      [](uintptr_t at, uint64_t word) { *platform::globalPointer<uint64_t>(at) = word; });
}

// Does jobs that need no order among themselves. The fewer they are, the more threads share each copy.
SYMLANE_DEVICE void doTogether(const Job* jobs, uint32_t count) {
  const uint32_t me = threadIdx.x;
  if (me < count && jobs[me].bytes() <= kTinyBytes) doJob(jobs[me], {0, 1});
  uint32_t team = blockDim.x;
  while (team > 32 && team * count > blockDim.x) team /= 2;
  SYMLANE_NO_UNROLL
  for (uint32_t index = me / team; index < count; index += blockDim.x / team) {
    const Job job = jobs[index];
    if (job.bytes() > kTinyBytes) copy(job, {me % team, team});
  }
  __syncthreads();
}

}  // namespace

// Small enough to fit beside most kernels. A block has a power of two of threads, and at least 32.
extern "C" __global__ void __launch_bounds__(SYMLANE_MOVER_THREADS, 2) symlaneDoJobs(const symlaneMoverLaunch launch) {
  __shared__ Batch batch;
  __shared__ uint64_t claim;
  const JobQueue queue{launch.mover, launch.firstQueue + blockIdx.x};
  // The last thread does the bookkeeping, while the first ones already look for more.
  const bool keeps = threadIdx.x == blockDim.x - 1;
  Lifetime lifetime(launch);
  if (keeps) {
    platform::addRelaxed<Scope::Device>(queue.claim(), SYMLANE_MOVER_WANTED);
    while (((claim = platform::fetchOr<Scope::Device>(queue.claim(), SYMLANE_MOVER_HELD)) & SYMLANE_MOVER_HELD) != 0 &&
           !lifetime.isOver(launch.awaitsClaims != 0)) {
      platform::relax();
    }
    platform::acquireFence();
    if ((claim & SYMLANE_MOVER_HELD) != 0) queue.leave(0, SYMLANE_MOVER_WANTED);
  }
  __syncthreads();
  if ((claim & SYMLANE_MOVER_HELD) != 0) return;

  const auto first = static_cast<uint32_t>(claim >> 32);
  uint32_t position = first, count = 0;
  for (bool isOver = false, hadWork = false;; position += count) {
    // The barrier also keeps the next look behind every thread's reading of the last one.
    if (__syncthreads_or(isOver) != 0) break;
    if (keeps) {
      if (count != 0) queue.report(position - count, count);
      isOver = lifetime.isOver(hadWork);
    }
    const bool wasFull = count == blockDim.x;
    count = look(queue, position, wasFull ? blockDim.x : kFewJobs, batch);
    if (!wasFull && count == kFewJobs) {
      __syncthreads();
      count = look(queue, position, blockDim.x, batch);
    }
    for (uint32_t start = 0, end = 0; start < count; start = end) {
      end = endOfGroup(batch, start, count);
      doTogether(batch.jobs + start, end - start);
    }
    // A waiting kernel is quicker at a value with its signal, so those alone do not keep the launch going.
    hadWork = count > 2 || (count != 0 && batch.jobs[0].bytes() != 0);
    if (count == 0) platform::relax();
  }
  if (!keeps) return;
  if (count != 0) queue.report(position - count, count);
  queue.leave(position - first, SYMLANE_MOVER_HELD + SYMLANE_MOVER_WANTED);
}

#if defined(SYMLANE_PLATFORM_CPU)
SYMLANE_EXPORT_KERNEL(symlaneDoJobs);
#endif
