// How a channel's data crosses the network.
//
// Where the network cannot reach device memory, the library's own handle has a twin of its buffer in pinned host
// memory, with the signals behind it. Kernels write and read that themselves, so the proxy has nothing to do on the
// device.
#pragma once

#include <symlane/detail/collectives/channel.h>

namespace symlane::detail::coll {

// None of these is inlined, because they are long and only calls across teams need them. Their arguments are copies,
// since a reference would make every kernel move its parameter to the stack, whether or not it comes here.

template <typename Action, typename Coop>
__device__ __attribute__((noinline)) void putInResources(Coop coop, const ncclDevComm comm, int context, int peer,
                                                         size_t to, size_t from, size_t bytes, Action signal) {
  ncclGin(comm, context)
      .put(ncclTeamWorld(comm), peer, comm.resourceWindow, to, comm.resourceWindow, from, bytes, signal, ncclGin_None{},
           coop);
}

// The release covers what the group wrote before it synchronised.
SYMLANE_OUTLINED void postPinned(symlaneWatch* watch, const symlaneGinQueue queue, int peer, uint64_t to, uint64_t from,
                                 size_t bytes, uint64_t signal) {
  const uint64_t head = uint64_t{static_cast<uint32_t>(peer)} << SYMLANE_GIN_PEER_SHIFT;
  const gin::Command put{{head | symlaneGinPut, to, from, bytes}};
  const gin::Command add = gin::valueCommand(head | symlaneGinAdd, signal, 1);
  platform::releaseFence();
  gin::post(watch, queue, peer, bytes != 0 ? 2 : 1, bytes != 0 ? put : add, add);
}

SYMLANE_OUTLINED void helpMover(symlaneMover* mover) { mover::helpNowAndThen(mover); }

template <typename Coop>
class Wire {
 public:
  SYMLANE_DEVICE explicit Wire(const Channel<Coop>& channel) : channel_(channel) {}

  SYMLANE_DEVICE bool isPinned() const { return channel_.handle.pinned != nullptr; }

  // The place in the buffer or in its twin from which data leaves, and at which it arrives.
  SYMLANE_DEVICE char* at(size_t offset) const {
    return isPinned() ? channel_.handle.pinned + offset : channel_.local(offset);
  }

  // Acquires. Unlike the user's read, it leaves the report of a long wait to its caller.
  SYMLANE_DEVICE uint64_t read(ncclGinSignal_t signal) const {
    if (isPinned()) return platform::loadAcquire(reinterpret_cast<uint64_t*>(at(signalOffset(signal))));
    if (mover::kHasJobs) helpMover(channel_.comm.gin.network.mover);
    return gin::signalWord("symlane::Collectives", {channel_.comm, channel_.context()}, signal, 64)
        .read(cuda::memory_order_acquire);
  }

  // Sends `bytes`, which may be none, and then the signal. The whole group calls it.
  template <typename Action>
  SYMLANE_DEVICE void send(int peer, size_t to, size_t from, size_t bytes, Action signal) const {
    if (!isPinned()) {
      return putInResources(channel_.coop, channel_.comm, int(channel_.context()), peer, channel_.symmetric(to).offset,
                            channel_.symmetric(from).offset, bytes, signal);
    }
    gin::gather(channel_.coop);
    if (channel_.leads()) post(peer, to, from, bytes, signal.signal);
  }

  // The same from the twin, by any one thread, once the group has synchronised.
  SYMLANE_DEVICE void post(int peer, size_t to, size_t from, size_t bytes, ncclGinSignal_t signal) const {
    const uint64_t place = channel_.handle.pinnedPlace;
    postPinned(channel_.comm.watch, channel_.comm.gin.network, peer, place + to, place + from, bytes,
               place + signalOffset(signal));
  }

 private:
  // A unit for each, since a GPU's reads of one cache line of the host take turns.
  SYMLANE_DEVICE size_t signalOffset(ncclGinSignal_t signal) const {
    return channel_.handle.pinnedSignals + size_t{signal - channel_.handle.signal0} * SYMLANE_STAGE_UNIT;
  }

  const Channel<Coop>& channel_;
};

}  // namespace symlane::detail::coll
