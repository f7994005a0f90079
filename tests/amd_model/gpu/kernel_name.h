#pragma once

#include <string>

#include "../memory/page_table.h"

namespace amd_model {

// From the dynamic symbols of the loaded code object that holds the descriptor.
std::string kernelName(const Mapping& code, uint64_t descriptor);

}  // namespace amd_model
