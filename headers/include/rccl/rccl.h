/* The host API with what RCCL adds to it. The calls, each with its contract, are in <symlane/abi/rccl.h>. Valid C. */
#pragma once

#include <nccl.h>
#include <symlane/abi/rccl.h>

#define RCCL_BFLOAT16 1
#define RCCL_FLOAT8 1
#define RCCL_GATHER_SCATTER 1
#define RCCL_ALLTOALLV 1
#define RCCL_ALLREDUCE_WITH_BIAS 1
