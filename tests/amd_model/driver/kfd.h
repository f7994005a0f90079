// The ioctls of /dev/kfd.
#pragma once

namespace amd_model {

// Gives 0 or an errno.
int kfdIoctl(unsigned long request, void* arguments);

}  // namespace amd_model
