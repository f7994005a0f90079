#pragma once

#include <string>

namespace amd_model {

// A folder with what the driver shows in /sys/devices/virtual/kfd/kfd/topology. It is written once for each kind of
// machine, beside the model's library.
const std::string& topologyFolder();

}  // namespace amd_model
