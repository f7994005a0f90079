// Teams, and pointers into windows and resource buffers. nccl_device/host.h has the host calls.
#pragma once

#include <nccl_device/coop.h>
#include <nccl_device/host.h>
#include <nccl_device/utility.h>

template <typename T>
struct ncclSymPtr;

struct ncclTeamTagWorld {};
struct ncclTeamTagLsa {};
struct ncclTeamTagRail {};

// All ranks; those whose memory the caller can load and store; and those at the caller's place in each LSA team.
SYMLANE_HOST_DEVICE ncclTeam ncclTeamWorld(const ncclDevComm& comm);
SYMLANE_HOST_DEVICE ncclTeam ncclTeamLsa(const ncclDevComm& comm);
SYMLANE_HOST_DEVICE ncclTeam ncclTeamRail(const ncclDevComm& comm);

// Whether member `bPeer` of `b` is in `a`, and if so its rank there.
SYMLANE_HOST_DEVICE bool ncclTeamRankIsMember(ncclTeam_t a, ncclTeam_t b, int bPeer);
SYMLANE_HOST_DEVICE int ncclTeamRankToTeam(ncclTeam_t a, ncclTeam_t b, int bPeer);

SYMLANE_HOST_DEVICE int ncclTeamRankToWorld(const ncclDevComm& comm, ncclTeam team, int rank);
SYMLANE_HOST_DEVICE int ncclTeamRankToLsa(const ncclDevComm& comm, ncclTeam team, int rank);

// With `parent` laid out in rows of `innerSize`, which divides its size: the caller's row, and the caller's column.
SYMLANE_HOST_DEVICE ncclTeam_t ncclTeamInnerFactor(ncclTeam_t parent, int innerSize);
SYMLANE_HOST_DEVICE ncclTeam_t ncclTeamOuterFactor(ncclTeam_t parent, int innerSize);

// The rank in `parent` of the `index`th member that is not in `subset`.
SYMLANE_HOST_DEVICE int ncclTeamRankInDifference(ncclTeam_t parent, ncclTeam_t subset, int index);

// Whether ncclGetPeerPointer gives a pointer for world rank `peer`.
SYMLANE_HOST_DEVICE bool ncclDevCommCanGetPeerPointer(const ncclDevComm& comm, int peer);

SYMLANE_HOST_DEVICE size_t ncclGetResourceBufferOffset(ncclDevResourceHandle_t handle);

#if SYMLANE_DEVICE_CODE

// A window of the communicator that holds the address `ptr`, as the caller registered it, or null if none does.
template <typename Coop>
SYMLANE_DEVICE ncclWindow_t ncclFindWindow(Coop coop, const ncclDevComm& comm, const void* ptr);

// Byte `offset` of a window: on the caller, on an LSA rank, on a world rank and on a member of `team`. The last two are
// null outside the LSA team.
SYMLANE_DEVICE void* ncclGetLocalPointer(ncclWindow_t window, size_t offset);
SYMLANE_DEVICE void* ncclGetLsaPointer(ncclWindow_t window, size_t offset, int peer);
SYMLANE_DEVICE void* ncclGetPeerPointer(ncclWindow_t window, size_t offset, int peer);
SYMLANE_DEVICE void* ncclGetPeerPointer(ncclWindow_t window, size_t offset, ncclTeam team, int peer);

// Byte `offset` on every member of a team at once. Such a pointer takes arithmetic and works in every call of this API
// on every platform. Use it in instructions of your own only where `multimemSupport` is true.
SYMLANE_DEVICE void* ncclGetMultimemPointer(ncclWindow_t window, size_t offset, ncclMultimemHandle mmHandle);
SYMLANE_DEVICE void* ncclGetLsaMultimemPointer(ncclWindow_t window, size_t offset, const ncclDevComm& comm);

// The same for a buffer that a resource requirement reserved.
SYMLANE_DEVICE ncclSymPtr<char> ncclGetResourceBuffer(const ncclDevComm& comm, ncclDevResourceHandle handle);
SYMLANE_DEVICE void* ncclGetResourceBufferLocalPointer(const ncclDevComm& comm, ncclDevResourceHandle handle);
SYMLANE_DEVICE void* ncclGetResourceBufferLsaPointer(const ncclDevComm& comm, ncclDevResourceHandle handle, int peer);
SYMLANE_DEVICE void* ncclGetResourceBufferPeerPointer(const ncclDevComm& comm, ncclDevResourceHandle handle,
                                                      ncclTeam team, int peer);
SYMLANE_DEVICE void* ncclGetResourceBufferMultimemPointer(const ncclDevComm& comm, ncclDevResourceHandle handle,
                                                          ncclMultimemHandle mmHandle);
SYMLANE_DEVICE void* ncclGetResourceBufferLsaMultimemPointer(const ncclDevComm& comm, ncclDevResourceHandle handle);

#endif

#include <nccl_device/ptr.h>
#include <symlane/detail/team.h>
#if SYMLANE_DEVICE_CODE
#include <symlane/detail/window.h>
#endif
