#pragma once

#include <algorithm>

namespace amd_model {

// What a turn achieved, from which the engine knows when to nap.
enum class Activity { None, Polling, Progress };

inline Activity& operator|=(Activity& sum, Activity part) { return sum = std::max(sum, part); }

}  // namespace amd_model
