// GIN: puts, gets and signals from a kernel to any rank, the caller included. Ask for it with `ginConnectionType`, and
// reserve signals and counters with `ginSignalCount` and `ginCounterCount`.
//
// Every promise holds per peer and per context. Puts are unordered among themselves;
// nccl_device/gin/gin_device_common.h says what signals and counters prove. A call that takes a group acts once for it,
// with the same arguments from all.
#pragma once

#include <nccl_device/core.h>
#include <nccl_device/gin/gin_device_common.h>

#if SYMLANE_DEVICE_CODE

// The mask names the back ends that a kernel expects. It changes nothing: the communicator's back end is used.
template <unsigned backendMask>
struct ncclGin_BackendMask {
  const ncclDevComm& comm;
  uint32_t nConnections : 8, connectionId : 8, _ginBackend : 8;
  uint32_t contextId;
  ncclGinResourceSharingMode resourceSharingMode;
  void* _ginHandle;
  uint64_t* _signalShadows;

  // An index past `ginContextCount` wraps around; the checked build refuses it.
  SYMLANE_DEVICE ncclGin_BackendMask(const ncclDevComm& devComm, int contextIndex,
                                     ncclGinResourceSharingMode sharing = NCCL_GIN_RESOURCE_SHARING_GPU);

  // Copies from the caller's window to the peer's, and makes progress with no later call. It releases the group's
  // writes to the source, unless `givenRelease` says that this was done at system scope. The source must stay as it is
  // until a counter or a flush says otherwise.
  template <typename RemoteAction = ncclGin_None, typename LocalAction = ncclGin_None, typename Coop = ncclCoopThread,
            typename DescriptorSmem = ncclGin_None, typename SegmentType = ncclGin_SegmentDevice>
  SYMLANE_DEVICE void put(ncclTeam team, int peer, ncclWindow_t dstWnd, size_t dstOffset, ncclWindow_t srcWnd,
                          size_t srcOffset, size_t bytes, RemoteAction remoteAction = ncclGin_None{},
                          LocalAction localAction = ncclGin_None{}, Coop coop = ncclCoopThread{},
                          DescriptorSmem descriptor = ncclGin_None{},
                          cuda::thread_scope givenRelease = cuda::thread_scope_thread,
                          cuda::thread_scope requiredRelease = cuda::thread_scope_device,
                          uint32_t optFlags = ncclGinOptFlagsDefault,
                          SegmentType bufType = ncclGin_SegmentDevice{}) const;

  template <typename T, typename RemoteAction = ncclGin_None, typename LocalAction = ncclGin_None,
            typename Coop = ncclCoopThread, typename DescriptorSmem = ncclGin_None,
            typename SegmentType = ncclGin_SegmentDevice>
  SYMLANE_DEVICE void put(ncclTeam team, int peer, ncclSymPtr<T> dstElts, ncclSymPtr<T> srcElts, size_t nElts,
                          RemoteAction remoteAction = ncclGin_None{}, LocalAction localAction = ncclGin_None{},
                          Coop coop = ncclCoopThread{}, DescriptorSmem descriptor = ncclGin_None{},
                          cuda::thread_scope givenRelease = cuda::thread_scope_thread,
                          cuda::thread_scope requiredRelease = cuda::thread_scope_device,
                          uint32_t optFlags = ncclGinOptFlagsDefault,
                          SegmentType bufType = ncclGin_SegmentDevice{}) const;

  // Puts a value of up to 8 bytes, bit for bit. It needs no source window and no flush.
  template <typename T, typename RemoteAction = ncclGin_None, typename Coop = ncclCoopThread,
            typename DescriptorSmem = ncclGin_None>
  SYMLANE_DEVICE void putValue(ncclTeam team, int peer, ncclWindow_t dstWnd, size_t dstOffset, T value,
                               RemoteAction remoteAction = ncclGin_None{}, Coop coop = ncclCoopThread{},
                               DescriptorSmem descriptor = ncclGin_None{},
                               cuda::thread_scope givenRelease = cuda::thread_scope_thread,
                               cuda::thread_scope requiredRelease = cuda::thread_scope_device,
                               uint32_t optFlags = ncclGinOptFlagsDefault) const;

  template <typename T, typename RemoteAction = ncclGin_None, typename Coop = ncclCoopThread,
            typename DescriptorSmem = ncclGin_None>
  SYMLANE_DEVICE void putValue(ncclTeam team, int peer, ncclSymPtr<T> dst, T value,
                               RemoteAction remoteAction = ncclGin_None{}, Coop coop = ncclCoopThread{},
                               DescriptorSmem descriptor = ncclGin_None{},
                               cuda::thread_scope givenRelease = cuda::thread_scope_thread,
                               cuda::thread_scope requiredRelease = cuda::thread_scope_device,
                               uint32_t optFlags = ncclGinOptFlagsDefault) const;

  // A remote action with no data.
  template <typename RemoteAction, typename Coop = ncclCoopThread, typename DescriptorSmem = ncclGin_None>
  SYMLANE_DEVICE void signal(ncclTeam team, int peer, RemoteAction remoteAction, Coop coop = ncclCoopThread{},
                             DescriptorSmem descriptor = ncclGin_None{},
                             cuda::thread_scope givenRelease = cuda::thread_scope_thread,
                             cuda::thread_scope requiredRelease = cuda::thread_scope_device,
                             uint32_t optFlags = ncclGinOptFlagsDefault) const;

  // Copies from the peer's window to the caller's. The data is visible after a flush.
  template <typename Coop = ncclCoopThread, typename DescriptorSmem = ncclGin_None,
            typename SegmentType = ncclGin_SegmentDevice>
  SYMLANE_DEVICE void get(ncclTeam team, int peer, ncclWindow_t remoteWnd, size_t remoteOffset, ncclWindow_t localWnd,
                          size_t localOffset, size_t bytes, Coop coop = ncclCoopThread{},
                          DescriptorSmem descriptor = ncclGin_None{}, uint32_t optFlags = ncclGinOptFlagsDefault,
                          SegmentType bufType = ncclGin_SegmentDevice{}) const;

  // Waits until the sources of earlier puts may be reused and earlier gets have landed. Puts may still be on their way.
  //
  // In every form with `timeoutCycles` the whole group gets ncclSuccess, ncclTimeout, or ncclRemoteError once the
  // communicator has failed. After ncclTimeout the call may be made again.
  template <typename Coop, typename DescriptorSmem = ncclGin_None>
  SYMLANE_DEVICE void flush(Coop coop, cuda::memory_order ord = cuda::memory_order_acquire,
                            DescriptorSmem descriptor = ncclGin_None{}) const;
  template <typename Coop, typename DescriptorSmem = ncclGin_None>
  SYMLANE_DEVICE ncclResult_t flush(Coop coop, cuda::memory_order ord, DescriptorSmem descriptor,
                                    uint64_t timeoutCycles) const;

  // A flush for one peer in two steps: `wait` covers what came before `flushAsync`.
  template <typename Coop = ncclCoopThread, typename DescriptorSmem = ncclGin_None>
  SYMLANE_DEVICE void flushAsync(ncclTeam team, uint32_t peer, ncclGinRequest_t* outRequest,
                                 Coop coop = ncclCoopThread{}, uint32_t optFlags = ncclGinOptFlagsDefault,
                                 DescriptorSmem descriptor = ncclGin_None{}) const;
  template <typename Coop = ncclCoopThread, typename DescriptorSmem = ncclGin_None>
  SYMLANE_DEVICE void wait(ncclGinRequest_t& request, Coop coop = ncclCoopThread{},
                           DescriptorSmem descriptor = ncclGin_None{},
                           cuda::memory_order ord = cuda::memory_order_acquire) const;
  template <typename Coop = ncclCoopThread, typename DescriptorSmem = ncclGin_None>
  SYMLANE_DEVICE ncclResult_t wait(ncclGinRequest_t& request, Coop coop, DescriptorSmem descriptor,
                                   cuda::memory_order ord, uint64_t timeoutCycles) const;

  // Reads give the low `bits` bits. A wait is met when (value - least) modulo 2^bits is in the lower half of the range.
  SYMLANE_DEVICE uint64_t readSignal(ncclGinSignal_t signal, int bits = 64,
                                     cuda::memory_order ord = cuda::memory_order_acquire) const;
  template <typename Coop>
  SYMLANE_DEVICE void waitSignal(Coop coop, ncclGinSignal_t signal, uint64_t least, int bits = 64,
                                 cuda::memory_order ord = cuda::memory_order_acquire) const;
  template <typename Coop>
  SYMLANE_DEVICE ncclResult_t waitSignal(Coop coop, ncclGinSignal_t signal, uint64_t least, int bits,
                                         cuda::memory_order ord, uint64_t timeoutCycles) const;

  SYMLANE_DEVICE uint64_t readSignal(ncclWindow_t signalWindow, size_t signalOffset, int bits = 64,
                                     cuda::memory_order ord = cuda::memory_order_acquire) const;
  template <typename Coop>
  SYMLANE_DEVICE void waitSignal(Coop coop, ncclWindow_t signalWindow, size_t signalOffset, uint64_t least,
                                 int bits = 64, cuda::memory_order ord = cuda::memory_order_acquire) const;
  template <typename Coop>
  SYMLANE_DEVICE ncclResult_t waitSignal(Coop coop, ncclWindow_t signalWindow, size_t signalOffset, uint64_t least,
                                         int bits, cuda::memory_order ord, uint64_t timeoutCycles) const;

  SYMLANE_DEVICE uint64_t readCounter(ncclGinCounter_t counter, int bits = 56,
                                      cuda::memory_order ord = cuda::memory_order_acquire) const;
  template <typename Coop>
  SYMLANE_DEVICE void waitCounter(Coop coop, ncclGinCounter_t counter, uint64_t least, int bits = 56,
                                  cuda::memory_order ord = cuda::memory_order_acquire) const;
  template <typename Coop>
  SYMLANE_DEVICE ncclResult_t waitCounter(Coop coop, ncclGinCounter_t counter, uint64_t least, int bits,
                                          cuda::memory_order ord, uint64_t timeoutCycles) const;

  // Each signal has a shadow word that the user owns, which keeps its value from one launch to the next.
  SYMLANE_DEVICE uint64_t* getSignalShadowPtr(ncclGinSignal_t signal) const;
  SYMLANE_DEVICE void increaseSignalShadow(ncclGinSignal_t signal, uint64_t delta) const;

  // Waits for the signal to reach its shadow.
  template <typename Coop>
  SYMLANE_DEVICE void waitSignalMeetShadow(Coop coop, ncclGinSignal_t signal, int bits = 64,
                                           cuda::memory_order ord = cuda::memory_order_acquire) const;

  // Waits for the signal to pass its shadow by `leastDelta`, and makes the value seen the new shadow. Every member gets
  // the old shadow in `before` and the difference in `delta`.
  template <typename Coop, typename Uint>
  SYMLANE_DEVICE void waitSignalFollowShadow(Coop coop, ncclGinSignal_t signal, Uint leastDelta, Uint* before,
                                             Uint* delta, int bits = 64,
                                             cuda::memory_order ord = cuda::memory_order_acquire) const;

  // A memory order converts to an int, and as `bits` it would end a wait too early. These refuse it.
#define SYMLANE_REFUSE_ORDER_AS_BITS         \
  static_assert(sizeof...(Rest) == SIZE_MAX, \
                "a memory order is in the place of `bits`: put 64 before it, or 56 for a counter")
  template <typename... Rest>
  SYMLANE_DEVICE uint64_t readSignal(ncclGinSignal_t, cuda::memory_order, Rest...) const {
    SYMLANE_REFUSE_ORDER_AS_BITS;
    return 0;
  }
  template <typename Window, typename... Rest>
  SYMLANE_DEVICE uint64_t readSignal(Window*, size_t, cuda::memory_order, Rest...) const {
    SYMLANE_REFUSE_ORDER_AS_BITS;
    return 0;
  }
  template <typename... Rest>
  SYMLANE_DEVICE uint64_t readCounter(ncclGinCounter_t, cuda::memory_order, Rest...) const {
    SYMLANE_REFUSE_ORDER_AS_BITS;
    return 0;
  }
  template <typename Coop, typename... Rest>
  SYMLANE_DEVICE void waitSignal(Coop, ncclGinSignal_t, uint64_t, cuda::memory_order, Rest...) const {
    SYMLANE_REFUSE_ORDER_AS_BITS;
  }
  template <typename Coop, typename Window, typename... Rest>
  SYMLANE_DEVICE void waitSignal(Coop, Window*, size_t, uint64_t, cuda::memory_order, Rest...) const {
    SYMLANE_REFUSE_ORDER_AS_BITS;
  }
  template <typename Coop, typename... Rest>
  SYMLANE_DEVICE void waitCounter(Coop, ncclGinCounter_t, uint64_t, cuda::memory_order, Rest...) const {
    SYMLANE_REFUSE_ORDER_AS_BITS;
  }
  template <typename Coop, typename... Rest>
  SYMLANE_DEVICE void waitSignalMeetShadow(Coop, ncclGinSignal_t, cuda::memory_order, Rest...) const {
    SYMLANE_REFUSE_ORDER_AS_BITS;
  }
  template <typename Coop, typename Uint, typename... Rest>
  SYMLANE_DEVICE void waitSignalFollowShadow(Coop, ncclGinSignal_t, Uint, Uint*, Uint*, cuda::memory_order,
                                             Rest...) const {
    SYMLANE_REFUSE_ORDER_AS_BITS;
  }
#undef SYMLANE_REFUSE_ORDER_AS_BITS

  // Sets to zero, with a signal's shadow. Nothing that changes the word may be under way.
  SYMLANE_DEVICE void resetSignal(ncclGinSignal_t signal) const;
  SYMLANE_DEVICE void resetSignal(ncclWindow_t signalWindow, size_t signalOffset) const;
  SYMLANE_DEVICE void resetCounter(ncclGinCounter_t counter) const;
};

template <ncclNetDeviceType backend>
using ncclGin_BackendOne = ncclGin_BackendMask<1U << backend>;
using ncclGin = ncclGin_BackendMask<NCCL_GIN_BACKEND_MASK_ALL>;

#include <symlane/detail/gin/gin.h>

#endif
