// The proxy's commands and queues. Their layout is symlane's own.
#pragma once

#include <symlane/abi/gin.h>
