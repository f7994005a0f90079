// Shows a GPU program SYMLANE_DEVICES devices, dealt out over the real ones. `symlane cc` links this file with --wrap
// for each call below, and without the variable every call goes straight through.
#include <stdlib.h>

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

static _Thread_local int chosenDevice;

// 0 when the real devices are shown. The library refuses a value that is not a count.
static int shownCount(void) {
  const char* setting = getenv("SYMLANE_DEVICES");
  return setting != NULL ? (int)strtol(setting, NULL, 10) : 0;
}

WRAP(GetDeviceCount, int* count) {
  const API(Error_t) error = REAL(GetDeviceCount)(count);
  if (error == API(Success) && shownCount() > 0) *count = shownCount();
  return error;
}

// A device that is not shown becomes one that the runtime refuses.
static int realDevice(int device) {
  int count = 0;
  if (shownCount() <= 0 || REAL(GetDeviceCount)(&count) != API(Success) || count == 0) return device;
  return device >= 0 && device < shownCount() ? device % count : count;
}

static int shareADevice(int one, int other) { return one != other && realDevice(one) == realDevice(other); }

WRAP(SetDevice, int device) {
  const API(Error_t) error = REAL(SetDevice)(realDevice(device));
  if (error == API(Success)) chosenDevice = device;
  return error;
}

WRAP(GetDevice, int* device) {
  const API(Error_t) error = REAL(GetDevice)(device);
  // The library may have made another device current since the program last chose one.
  if (error == API(Success) && realDevice(chosenDevice) == *device) *device = chosenDevice;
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
  if (shareADevice(chosenDevice, peer)) return API(Success);
  return REAL(DeviceEnablePeerAccess)(realDevice(peer), flags);
}
