/* Reaches the parts of stock NCCL that deal with networks, which need no GPU. NCCL does not export them, so
 * STOCK_OFFSET in the environment gives one's place in STOCK_LIBRARY.
 *
 * As a plug-in, this exports the table at that place. With STOCK_INNER, the place is one of NCCL's adapters for a
 * version of the interface, and the table is what it makes of that plug-in. As a program, it has NCCL choose its
 * network. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <nccl_net.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void* load(const char* variable) {
  void* library = dlopen(getenv(variable), RTLD_NOW);
  if (library != NULL) return library;
  (void)fprintf(stderr, "%s\n", dlerror());
  abort();
}

static uintptr_t place(const char* variable) {
  struct link_map* map = NULL;
  const char* offset = getenv(variable);
  if (offset == NULL || dlinfo(load("STOCK_LIBRARY"), RTLD_DI_LINKMAP, (void*)&map) != 0) abort();
  return map->l_addr + strtoull(offset, NULL, 16);
}

#ifdef STOCK_PROGRAM

int main(void) {
  /* Far more than a communicator, of which this reads only the configuration. */
  void* communicator = calloc(64, 1 << 20);
  return (int)((ncclResult_t (*)(void*))place("STOCK_OFFSET"))(communicator);
}

#else

ncclNet_v12_t ncclNetPlugin_v12;
static const ncclNet_v12_t* stock;

/* An adapter fills its table only here. */
static ncclResult_t init(void** context, uint64_t id, ncclNetCommConfig_t* config, ncclDebugLogger_t log,
                         ncclProfilerCallback_t profiler) {
  const ncclResult_t result = stock->init(context, id, config, log, profiler);
  if (ncclNetPlugin_v12.devices == NULL) {
    ncclNetPlugin_v12 = *stock;
    ncclNetPlugin_v12.init = init;
  }
  return result;
}

/* NCCL's socket network notes the current GPU, for nothing that is used here, and fails if there is none. The CUDA
 * runtime is linked into the library, so the only way to mock the call is in this process's copy of its code. */
static void mockGetDevice(void) {
#ifdef __x86_64__
  static const uint8_t returnZero[] = {0x31, 0xc0, 0xc3};
#else
  static const uint32_t returnZero[] = {0x52800000, 0xd65f03c0};
#endif
  const uintptr_t function = place("STOCK_GET_DEVICE"), page = function / getpagesize() * getpagesize();
  if (mprotect((void*)page, function + sizeof returnZero - page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) abort();
  memcpy((void*)function, returnZero, sizeof returnZero);
  __builtin___clear_cache((char*)function, (char*)function + sizeof returnZero);
}

__attribute__((constructor)) static void find(void) {
  typedef const ncclNet_v12_t* Adapter(void* library);
  const uintptr_t found = place("STOCK_OFFSET");
  stock = getenv("STOCK_INNER") == NULL ? (const ncclNet_v12_t*)found : ((Adapter*)found)(load("STOCK_INNER"));
  mockGetDevice();
  ncclNetPlugin_v12.name = stock->name;
  ncclNetPlugin_v12.init = init;
}

#endif
