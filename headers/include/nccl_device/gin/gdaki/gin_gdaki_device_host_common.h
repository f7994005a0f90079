// ncclGinGdakiGPUContext, for clients that poll a signal themselves. On every back end this is the signal's word:
//
//   (static_cast<ncclGinGdakiGPUContext*>(gin._ginHandle) + gin.contextId)->signals_table.buffer[signal]
#pragma once

#include <symlane/abi/gin.h>
