// The macros by which a build chooses what device code holds. Each is off when it is undefined or 0.
#pragma once

namespace symlane::detail {

// The subtractions make sense of an empty definition too, which means on.
#if defined(SYMLANE_CHECKED)
constexpr bool kChecked = 0 - SYMLANE_CHECKED - 1 != -1;
#else
constexpr bool kChecked = false;
#endif

#if defined(SYMLANE_GDAKI)
constexpr bool kAsksForGdaki = 0 - SYMLANE_GDAKI - 1 != -1;
#else
constexpr bool kAsksForGdaki = false;
#endif

}  // namespace symlane::detail
