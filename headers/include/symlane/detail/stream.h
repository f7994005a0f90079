/* The platform's stream type, without the platform's headers. Valid C. */
#pragma once

#include <symlane/platform/select.h>

#if defined(SYMLANE_PLATFORM_CUDA)
typedef struct CUstream_st* symlaneStream_t;
#else
typedef struct ihipStream_t* symlaneStream_t;
#endif
