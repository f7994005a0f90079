/* What a test's program may ask of either mock, in place of the vendor's own calls and of kernels. */
#pragma once

#include <stddef.h>
#include <stdint.h>

extern "C" {

void standInSetDevice(int device);
/* The calling thread's device, after a check that its capture mode is as the program left it. */
int standInDevice(void);
/* As hipDeviceReset on each device. */
void standInReset(void);
void standInCapture(bool on);
void* standInStream(int device);
void standInSynchronize(void* stream);
/* Memory of the program's own: by the virtual memory calls, or as from hipMalloc. */
void* standInAllocate(int device, size_t size, bool byVirtualMemory);
/* One range over an allocation of `pieceSize` for each letter of `places`: 'd' on the device, 'h' on the host. */
void* standInAllocatePieces(int device, const char* places, size_t pieceSize);
void standInFree(void* memory, size_t size);
/* As a kernel on `device` would. A store to a multicast address reaches every member. */
void standInStore(int device, void* address, uint64_t value);
uint64_t standInLoad(int device, const void* address);
bool standInIsMulticast(const void* address);
int standInLaunches(void);
int standInUncachedAllocations(void);
void standInRequireNothingLeft(void);
}
