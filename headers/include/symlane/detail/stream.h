/* The platform's stream and event types, without the platform's headers. Valid C. */
#pragma once

#include <symlane/platform/select.h>

#if defined(SYMLANE_PLATFORM_CUDA)
typedef struct CUstream_st* symlaneStream_t;
typedef struct CUevent_st* symlaneEvent_t;
#else
typedef struct ihipStream_t* symlaneStream_t;
typedef struct ihipEvent_t* symlaneEvent_t;
#endif
