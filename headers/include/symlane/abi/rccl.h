/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>
#include <symlane/abi/host_api.h>

/* An all-to-all with a count and a place for each rank, both in elements. It is a group of sends and receives. */
SYMLANE_EXTERN_C ncclResult_t ncclAlltoAllv(const void* sendbuff, const size_t* sendcounts, const size_t* sdispls, void* recvbuff, const size_t* recvcounts, const size_t* rdispls, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclAlltoAllv);
SYMLANE_EXTERN_C ncclResult_t pncclAlltoAllv(const void* sendbuff, const size_t* sendcounts, const size_t* sdispls, void* recvbuff, const size_t* recvcounts, const size_t* rdispls, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclAlltoAllv);
/* These two are older spellings. */
SYMLANE_EXTERN_C ncclResult_t ncclAllToAllv(const void* sendbuff, const size_t* sendcounts, const size_t* sdispls, void* recvbuff, const size_t* recvcounts, const size_t* rdispls, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclAllToAllv);
SYMLANE_EXTERN_C ncclResult_t pncclAllToAllv(const void* sendbuff, const size_t* sendcounts, const size_t* sdispls, void* recvbuff, const size_t* recvcounts, const size_t* rdispls, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclAllToAllv);
SYMLANE_EXTERN_C ncclResult_t ncclAllToAll(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(ncclAllToAll);
SYMLANE_EXTERN_C ncclResult_t pncclAllToAll(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclComm_t comm, symlaneStream_t stream) SYMLANE_SYMBOL(pncclAllToAll);
/* An all-reduce whose result each rank combines with its own `count` elements at `acc`, by the same operator.
 * After an average or a scaled sum they are added. `acc` may be `recvbuff`. */
SYMLANE_EXTERN_C ncclResult_t ncclAllReduceWithBias(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm, symlaneStream_t stream, const void* acc) SYMLANE_SYMBOL(ncclAllReduceWithBias);
SYMLANE_EXTERN_C ncclResult_t pncclAllReduceWithBias(const void* sendbuff, void* recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm, symlaneStream_t stream, const void* acc) SYMLANE_SYMBOL(pncclAllReduceWithBias);
