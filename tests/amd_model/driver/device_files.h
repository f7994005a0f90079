// The model's files are memfds. Each has a number in its name, which survives dup() and the way to another process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace amd_model {

int createNamedFile(const char* kind, uint64_t number);
std::optional<uint64_t> numberInName(int file, const char* kind);

// /dev/kfd and the render nodes have this kind. A render node's number is its GPU.
constexpr const char* kDeviceFile = "amd-model-device";
constexpr uint64_t kKfdNumber = 0xff;

int openRenderNode(unsigned minor);

void* mapPastTheModel(void* address, size_t bytes, int protection, int flags, int file, off_t offset);

}  // namespace amd_model
