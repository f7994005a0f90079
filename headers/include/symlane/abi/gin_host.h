/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>
#include <symlane/abi/comm.h>

struct ncclDevComm;

/* Reads one of this rank's signals. It does not wait for running kernels. */
SYMLANE_EXTERN_C ncclResult_t symlaneGinReadSignal(const struct ncclDevComm* devComm, int context, uint32_t signal, uint64_t* value) SYMLANE_SYMBOL(symlaneGinReadSignal);
/* Waits until one of this rank's signals has reached `least`, as a kernel would. What the signal proves is then
 * visible to later launches and copies. After `timeoutMs` it gives `ncclTimeout`, and leaves the communicator
 * sound. A negative value stands for the communicator's timeout, which by default is none. */
SYMLANE_EXTERN_C ncclResult_t symlaneGinWaitSignal(const struct ncclDevComm* devComm, int context, uint32_t signal, uint64_t least, int64_t timeoutMs) SYMLANE_SYMBOL(symlaneGinWaitSignal);
