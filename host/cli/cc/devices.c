// Shows a GPU program SYMLANE_DEVICES devices, dealt out over the real ones. `symlane cc` links this file with --wrap
// for each call below, and without the variable every call goes straight through.
#include <symlane/abi/wrappers.h>

#if defined(SYMLANE_PLATFORM_HIP)
#include <hip/hip_runtime_api.h>
#define API(name) hip##name
typedef hipDeviceProp_t Properties;
typedef hipDeviceAttribute_t Attribute;
#else
#include <cuda_runtime_api.h>
#define API(name) cuda##name
typedef struct cudaDeviceProp Properties;
typedef enum cudaDeviceAttr Attribute;
#endif

// The vendors' headers rename some calls with macros, which must be expanded before the prefix goes on.
#define PASTE(prefix, name) prefix##name
#define PREFIXED(prefix, name) PASTE(prefix, name)
#define REAL(name) PREFIXED(__real_, API(name))
#define WRAP(name, ...)                 \
  API(Error_t) REAL(name)(__VA_ARGS__); \
  API(Error_t) PREFIXED(__wrap_, API(name))(__VA_ARGS__)

WRAP(GetDeviceCount, int* count) {
  if (symlane_shown_devices() < 0) return API(ErrorInvalidValue);
  const API(Error_t) error = REAL(GetDeviceCount)(count);
  if (error == API(Success) && symlane_shown_devices() > 0) *count = symlane_shown_devices();
  return error;
}

// A device that is not shown becomes one that the runtime refuses.
static int realDevice(int device) {
  int count = 0;
  if (symlane_shown_devices() <= 0 || REAL(GetDeviceCount)(&count) != API(Success) || count == 0) return device;
  return device >= 0 && device < symlane_shown_devices() ? device % count : count;
}

static int shareADevice(int one, int other) { return one != other && realDevice(one) == realDevice(other); }

WRAP(SetDevice, int device) {
  const API(Error_t) error = REAL(SetDevice)(realDevice(device));
  if (error == API(Success)) symlane_choose_shown_device(device);
  return error;
}

WRAP(GetDevice, int* device) {
  const API(Error_t) error = REAL(GetDevice)(device);
  // The library may have made another device current since the program last chose one.
  if (error == API(Success) && realDevice(symlane_chosen_shown_device()) == *device)
    *device = symlane_chosen_shown_device();
  return error;
}

WRAP(GetDeviceProperties, Properties* properties, int device) {
  return REAL(GetDeviceProperties)(properties, realDevice(device));
}

WRAP(DeviceGetAttribute, int* value, Attribute attribute, int device) {
  return REAL(DeviceGetAttribute)(value, attribute, realDevice(device));
}

WRAP(DeviceGetPCIBusId, char* id, int length, int device) {
  return REAL(DeviceGetPCIBusId)(id, length, realDevice(device));
}

WRAP(DeviceCanAccessPeer, int* can, int device, int peer) {
  const API(Error_t) error = REAL(DeviceCanAccessPeer)(can, realDevice(device), realDevice(peer));
  if (error == API(Success) && shareADevice(device, peer)) *can = 1;
  return error;
}

WRAP(DeviceEnablePeerAccess, int peer, unsigned flags) {
  if (shareADevice(symlane_chosen_shown_device(), peer)) return API(Success);
  return REAL(DeviceEnablePeerAccess)(realDevice(peer), flags);
}

WRAP(MemcpyPeer, void* to, int toDevice, const void* from, int fromDevice, size_t bytes) {
  return REAL(MemcpyPeer)(to, realDevice(toDevice), from, realDevice(fromDevice), bytes);
}

WRAP(MemcpyPeerAsync, void* to, int toDevice, const void* from, int fromDevice, size_t bytes, API(Stream_t) stream) {
  return REAL(MemcpyPeerAsync)(to, realDevice(toDevice), from, realDevice(fromDevice), bytes, stream);
}
