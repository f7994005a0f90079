// Launches that reach the compiler through a header and a macro.
#pragma once

// clang-format off
#define LAUNCH_ONE(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)
// clang-format on

namespace library {

template <int Factor, typename T>
__global__ void scale(T* value) {
  *value *= Factor;
}

template <typename T>
void triple(T* value) {
  scale<3><<<1, 1>>>(value);
}

}  // namespace library
