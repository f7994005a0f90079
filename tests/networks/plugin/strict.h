/* A network plug-in for tests. It ends the process at any breach of the interface's contract, and is as awkward as
 * that contract allows: it refuses and delays at random, reads a source as late as it can, sends nothing before the
 * receive is posted, and holds back what arrives in a GPU until it is flushed. It joins processes of one host.
 *
 * Macros choose what it is. STRICT_SEED in the environment seeds it. */
#pragma once

#include <nccl_net.h>

#ifndef STRICT_VERSION
#define STRICT_VERSION 12
#endif
#ifndef STRICT_NAME
#define STRICT_NAME Strict
#endif
/* With -1, init fails. */
#ifndef STRICT_DEVICES
#define STRICT_DEVICES 3
#endif
/* The only GPU that it reaches is the model of the transports' suite. */
#ifndef STRICT_POINTERS
#define STRICT_POINTERS NCCL_PTR_HOST
#endif
#ifndef STRICT_MAX_COMMS
#define STRICT_MAX_COMMS 65536
#endif
#ifndef STRICT_MAX_BYTES
#define STRICT_MAX_BYTES (1 << 30)
#endif

#define STRICT_QUOTE(word) #word
#define STRICT_TEXT(word) STRICT_QUOTE(word)
#define STRICT_REQUESTS (STRICT_VERSION < 9 ? NCCL_NET_MAX_REQUESTS_V6 : NCCL_NET_MAX_REQUESTS)

/* For tests to read: how many connections were ever made, and how many were closed with requests under way. */
extern int strictConnections, strictCutShort;

#pragma GCC visibility push(hidden)

/* The calls, as the latest version has them. A context counts the objects that are open in it. */
void require(bool holds, const char* rule);
void strictExit(void);
ncclResult_t strictListen(int* context, int device, void* handle, void** listener);
ncclResult_t strictConnect(int* context, int device, void* handle, void** comm);
ncclResult_t strictAccept(void* listener, void** comm);
ncclResult_t strictRegister(void* comm, void* data, size_t size, int type, void** memory);
ncclResult_t strictRegisterDmaBuf(void* comm, void* data, size_t size, int type, uint64_t offset, int file,
                                  void** memory);
ncclResult_t strictDeregister(void* comm, void* memory);
ncclResult_t strictSend(void* comm, void* data, size_t size, void* memory, void** request);
ncclResult_t strictReceive(void* comm, void* data, size_t size, void* memory, void** request);
ncclResult_t strictFlush(void* comm, int count, void** data, int* sizes, void** memories, void** request);
ncclResult_t strictTest(void* request, int* done, int* sizes);
ncclResult_t strictCloseSend(void* comm);
ncclResult_t strictCloseReceive(void* comm);
ncclResult_t strictCloseListener(void* listener);

#pragma GCC visibility pop
