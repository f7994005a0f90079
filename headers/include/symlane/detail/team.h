// The bodies of nccl_device/core.h that the host has too.
#pragma once

#include <nccl_device/core.h>

namespace symlane::detail {

// How many world ranks member `peer` lies after the caller.
SYMLANE_HOST_DEVICE int distanceTo(ncclTeam team, int peer) { return (peer - team.rank) * team.stride; }

}  // namespace symlane::detail

SYMLANE_HOST_DEVICE ncclTeam ncclTeamWorld(const ncclDevComm& comm) { return {comm.nRanks, comm.rank, 1}; }
SYMLANE_HOST_DEVICE ncclTeam ncclTeamLsa(const ncclDevComm& comm) { return {comm.lsaSize, comm.lsaRank, 1}; }

SYMLANE_HOST_DEVICE ncclTeam ncclTeamRail(const ncclDevComm& comm) {
  return ncclTeamOuterFactor(ncclTeamWorld(comm), comm.lsaSize);
}

SYMLANE_HOST_DEVICE bool ncclTeamRankIsMember(ncclTeam_t a, ncclTeam_t b, int bPeer) {
  const int aPeer = ncclTeamRankToTeam(a, b, bPeer);
  return symlane::detail::distanceTo(b, bPeer) % a.stride == 0 && aPeer >= 0 && aPeer < a.nRanks;
}

SYMLANE_HOST_DEVICE int ncclTeamRankToTeam(ncclTeam_t a, ncclTeam_t b, int bPeer) {
  return a.rank + symlane::detail::distanceTo(b, bPeer) / a.stride;
}

SYMLANE_HOST_DEVICE int ncclTeamRankToWorld(const ncclDevComm& comm, ncclTeam team, int rank) {
  return comm.rank + symlane::detail::distanceTo(team, rank);
}

SYMLANE_HOST_DEVICE int ncclTeamRankToLsa(const ncclDevComm& comm, ncclTeam team, int rank) {
  return comm.lsaRank + symlane::detail::distanceTo(team, rank);
}

SYMLANE_HOST_DEVICE ncclTeam_t ncclTeamInnerFactor(ncclTeam_t parent, int innerSize) {
  return {innerSize, parent.rank % innerSize, parent.stride};
}

SYMLANE_HOST_DEVICE ncclTeam_t ncclTeamOuterFactor(ncclTeam_t parent, int innerSize) {
  return {parent.nRanks / innerSize, parent.rank / innerSize, parent.stride * innerSize};
}

SYMLANE_HOST_DEVICE int ncclTeamRankInDifference(ncclTeam_t parent, ncclTeam_t subset, int index) {
  const int step = subset.stride / parent.stride;
  const int first = parent.rank - subset.rank * step;
  if (index < first) return index;
  // After the subset's first member, outsiders come in runs of step - 1, with one member before each run.
  const int membersBefore = step == 1 ? subset.nRanks : (index - first) / (step - 1) + 1;
  return index + (membersBefore < subset.nRanks ? membersBefore : subset.nRanks);
}

SYMLANE_HOST_DEVICE bool ncclDevCommCanGetPeerPointer(const ncclDevComm& comm, int peer) {
  return ncclTeamRankIsMember(ncclTeamLsa(comm), ncclTeamWorld(comm), peer);
}

SYMLANE_HOST_DEVICE size_t ncclGetResourceBufferOffset(ncclDevResourceHandle_t handle) {
  return size_t{handle} * SYMLANE_RESOURCE_UNIT;
}
