/* The strict plug-in's connections, over Unix sockets. Nothing that a caller may name is ever freed, so that a use
 * after its end shows. */
#define _GNU_SOURCE
#include "strict.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Set in the model GPU's addresses. */
static const uintptr_t kDeviceBit = (uintptr_t)1 << 62;

typedef enum { kEnded, kListener = 0x51c7, kSender, kReceiver, kMemory, kTransfer, kFlush, kHandle } Kind;

typedef struct Comm Comm;

typedef struct {
  Kind kind;
  Comm* comm;
  uintptr_t start, end;
  int type;
} Memory;

/* Data that has reached the GPU's side of the bus. */
typedef struct Unflushed {
  struct Unflushed* next;
  uintptr_t address;
  size_t size;
  char bytes[];
} Unflushed;

typedef struct {
  Kind kind;
  Comm* comm;
  Memory* memory;
  uintptr_t address;
  /* On the wire, the size goes before the data. */
  uint64_t order, room, size, moved;
  Unflushed* held;
} Request;

struct Comm {
  Kind kind;
  int socket, registrations;
  int* context;
  /* Memory was taken from a request, so only closing may follow. */
  bool isAborted;
  uint64_t started, finished;
  Request requests[STRICT_REQUESTS];
  Unflushed* unflushed;
};

typedef struct {
  Kind kind;
  socklen_t length;
  char address[32];
  /* Where the caller had it at its first attempt to connect. */
  void* place;
} Handle;

int strictConnections, strictCutShort;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static bool hasExited;

static pthread_mutex_t* lock(void) {
  pthread_mutex_lock(&mutex);
  require(!hasExited, "nothing is called after the plug-in's exit handler");
  return &mutex;
}

static void unlock(pthread_mutex_t** held) { pthread_mutex_unlock(*held); }
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define LOCKED __attribute__((cleanup(unlock), unused)) pthread_mutex_t* locked = lock()

void strictExit(void) {
  LOCKED;
  hasExited = true;
}

void require(bool holds, const char* rule) {
  if (holds) return;
  (void)fprintf(stderr, "strict plug-in: the caller broke this rule: %s\n", rule);
  abort();
}

static bool hesitates(void) {
  static uint64_t state;
  if (state == 0) {
    const char* seed = getenv("STRICT_SEED");
    state = 2 * (seed == NULL ? 0 : strtoull(seed, NULL, 10)) + 1;
  }
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state >> 62 == 0;
}

static Comm* makeComm(Kind kind, int socket, int* context) {
  Comm* comm = calloc(1, sizeof *comm);
  require(comm != NULL && socket >= 0, "there is memory and a descriptor");
  comm->kind = kind;
  comm->socket = socket;
  comm->context = context;
  ++*context;
  strictConnections += kind != kListener;
  require(strictConnections <= STRICT_MAX_COMMS, "there are at most maxComms connections");
  return comm;
}

static int makeSocket(int device) {
  require(device >= 0 && device < STRICT_DEVICES, "the device exists");
  return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

ncclResult_t strictListen(int* context, int device, void* handle, void** listener) {
  LOCKED;
  Comm* comm = makeComm(kListener, makeSocket(device), context);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  Handle* ours = memset(handle, 0, NCCL_NET_HANDLE_MAXSIZE);
  *ours = (Handle){.kind = kHandle, .length = sizeof ours->address};
  /* With only its family given, the kernel picks an abstract name. */
  if (bind(comm->socket, (struct sockaddr*)&address, sizeof address.sun_family) != 0 || listen(comm->socket, 1) != 0 ||
      getsockname(comm->socket, (struct sockaddr*)ours->address, &ours->length) != 0) {
    return ncclSystemError;
  }
  *listener = comm;
  return ncclSuccess;
}

ncclResult_t strictConnect(int* context, int device, void* handle, void** comm) {
  LOCKED;
  Handle* theirs = handle;
  require(theirs->kind == kHandle, "a handle comes from listen, and makes one connection");
  require(theirs->place == NULL || theirs->place == handle, "a handle stays in place while it connects");
  const bool isFirst = theirs->place == NULL;
  theirs->place = handle;
  *comm = NULL;
  if (isFirst || hesitates()) return ncclSuccess;
  const int socket = makeSocket(device);
  if (connect(socket, (struct sockaddr*)theirs->address, theirs->length) != 0) {
    close(socket);
    return ncclRemoteError;
  }
  theirs->kind = kEnded;
  *comm = makeComm(kSender, socket, context);
  return ncclSuccess;
}

ncclResult_t strictAccept(void* listener, void** comm) {
  LOCKED;
  Comm* own = listener;
  require(own->kind == kListener && own->finished == 0, "an open listener accepts one connection");
  const int socket = hesitates() ? -1 : accept4(own->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
  own->finished = socket >= 0;
  *comm = socket < 0 ? NULL : makeComm(kReceiver, socket, own->context);
  return ncclSuccess;
}

static ncclResult_t makeMemory(Comm* comm, void* data, size_t size, int type, void** memory) {
  LOCKED;
  require(comm->kind == kSender || comm->kind == kReceiver, "memory is registered on an open connection");
  require(size > 0 && type == (((uintptr_t)data & kDeviceBit) != 0 ? NCCL_PTR_CUDA : NCCL_PTR_HOST),
          "memory has bytes, and is of the type given");
  Memory* made = malloc(sizeof *made);
  require(made != NULL, "there is memory");
  *made = (Memory){kMemory, comm, (uintptr_t)data, (uintptr_t)data + size, type};
  comm->registrations++;
  *memory = made;
  return ncclSuccess;
}

ncclResult_t strictRegister(void* comm, void* data, size_t size, int type, void** memory) {
  require((type & (STRICT_POINTERS)) != 0, "the type of memory is among those of ptrSupport");
  return makeMemory(comm, data, size, type, memory);
}

ncclResult_t strictRegisterDmaBuf(void* comm, void* data, size_t size, int type, uint64_t offset, int file,
                                  void** memory) {
  require(((STRICT_POINTERS)&NCCL_PTR_DMABUF) != 0 && fcntl(file, F_GETFD) >= 0, "a dma-buf is supported, and open");
  /* The model's dma-buf starts at address 0. */
  require(offset == ((uintptr_t)data & ~kDeviceBit) / getpagesize() * getpagesize(),
          "a dma-buf's offset is that of the first page");
  return makeMemory(comm, data, size, type, memory);
}

ncclResult_t strictDeregister(void* comm, void* memory) {
  LOCKED;
  Memory* own = memory;
  require(own->kind == kMemory && own->comm == comm, "memory is deregistered once, on its own connection");
  for (Request* request = own->comm->requests; request != own->comm->requests + STRICT_REQUESTS; request++) {
    own->comm->isAborted |= request->kind != kEnded && request->memory == own;
  }
  own->kind = kEnded;
  own->comm->registrations--;
  return ncclSuccess;
}

/* Checks a call, and returns a request that is filled but not started. */
static Request* prepare(Comm* comm, Kind kind, void* data, size_t size, Memory* memory) {
  const uintptr_t address = (uintptr_t)data;
  require(comm->kind == kind && !comm->isAborted, "the connection is open, and goes that way");
  require(memory->kind == kMemory && memory->comm == comm, "a buffer is registered on the connection that uses it");
  require(address >= memory->start && address + size <= memory->end, "a buffer lies in its registration");
  require(size <= STRICT_MAX_BYTES, "a transfer has at most maxP2pBytes");
  Request* request = comm->requests;
  while (request != comm->requests + STRICT_REQUESTS && request->kind != kEnded) request++;
  require(request != comm->requests + STRICT_REQUESTS, "a connection has at most NCCL_NET_MAX_REQUESTS requests");
  *request = (Request){.comm = comm, .memory = memory, .address = address, .room = size, .size = size};
  return request;
}

static Request* start(Request* request) {
  request->kind = kTransfer;
  request->order = request->comm->started++;
  return request;
}

ncclResult_t strictSend(void* comm, void* data, size_t size, void* memory, void** request) {
  LOCKED;
  Request* made = prepare(comm, kSender, data, size, memory);
  *request = NULL;
  if (hesitates()) return ncclSuccess;
  const ssize_t count = recv(made->comm->socket, &made->room, sizeof made->room, 0);
  if (count <= 0) return count < 0 && errno == EAGAIN ? ncclSuccess : ncclRemoteError;
  require(size <= made->room, "a send fits in its receive");
  *request = start(made);
  return ncclSuccess;
}

ncclResult_t strictReceive(void* comm, void* data, size_t size, void* memory, void** request) {
  LOCKED;
  Request* made = prepare(comm, kReceiver, data, size, memory);
  /* A sender that has gone shows at the end of its data. */
  const bool waits =
      hesitates() || (send(made->comm->socket, &made->room, sizeof made->room, MSG_NOSIGNAL) < 0 && errno == EAGAIN);
  *request = waits ? NULL : start(made);
  return ncclSuccess;
}

ncclResult_t strictFlush(void* comm, int count, void** data, int* sizes, void** memories, void** request) {
  LOCKED;
  require(count == 1, "a flush has at most maxRecvs buffers");
  Request* made = prepare(comm, kReceiver, *data, *sizes, *memories);
  Unflushed** held = &made->comm->unflushed;
  while (*held != NULL && ((*held)->address != made->address || (*held)->size != made->size)) held = &(*held)->next;
  require(*held != NULL, "a flush follows a receive into a GPU");
  made->kind = kFlush;
  made->held = *held;
  *held = made->held->next;
  *request = made;
  return ncclSuccess;
}

/* Moves what the socket takes of the transfer whose turn it is. Returns ncclInProgress if that is not all. */
static ncclResult_t advance(Comm* comm) {
  Request* request = comm->requests;
  while (request->kind != kTransfer || request->order != comm->finished) request++;
  const bool sends = comm->kind == kSender;
  while (request->moved != sizeof request->size + request->size) {
    char* data = (char*)&request->size + request->moved;
    size_t left = sizeof request->size - request->moved;
    if (request->moved >= sizeof request->size) {
      if (!sends && request->memory->type == NCCL_PTR_CUDA && request->held == NULL) {
        request->held = malloc(sizeof *request->held + request->size);
        require(request->held != NULL, "there is memory");
        *request->held = (Unflushed){NULL, request->address, request->size};
      }
      char* whole = request->held != NULL ? request->held->bytes : (char*)(request->address & ~kDeviceBit);
      data = whole + (request->moved - sizeof request->size);
      left = sizeof request->size + request->size - request->moved;
    }
    const ssize_t count = sends ? send(comm->socket, data, left, MSG_NOSIGNAL) : recv(comm->socket, data, left, 0);
    if (count <= 0) return count < 0 && errno == EAGAIN ? ncclInProgress : ncclRemoteError;
    request->moved += count;
  }
  comm->finished++;
  return ncclSuccess;
}

ncclResult_t strictTest(void* request, int* done, int* sizes) {
  LOCKED;
  Request* own = request;
  require(own->kind == kTransfer || own->kind == kFlush, "a request is not tested after it is done");
  Comm* comm = own->comm;
  require(comm->kind != kEnded && !comm->isAborted, "a request's connection is open, and its memory registered");
  *done = 0;
  if (hesitates()) return ncclSuccess;
  while (own->kind == kTransfer && comm->finished <= own->order) {
    const ncclResult_t result = advance(comm);
    if (result != ncclSuccess) return result == ncclInProgress ? ncclSuccess : result;
  }
  if (own->kind == kFlush) {
    memcpy((char*)(own->address & ~kDeviceBit), own->held->bytes, own->size);
    free(own->held);
  } else if (own->held != NULL) {
    Unflushed** last = &comm->unflushed;
    while (*last != NULL) last = &(*last)->next;
    *last = own->held;
  }
  if (sizes != NULL) *sizes = (int)own->size;
  own->kind = kEnded;
  *done = 1;
  return ncclSuccess;
}

static ncclResult_t closeComm(Comm* comm, Kind kind) {
  LOCKED;
  require(comm->kind == kind, "an object is closed once, by the call for its kind");
  require(comm->registrations == 0, "memory is deregistered before its connection is closed");
  strictCutShort += comm->isAborted;
  comm->kind = kEnded;
  --*comm->context;
  close(comm->socket);
  return ncclSuccess;
}

ncclResult_t strictCloseSend(void* comm) { return closeComm(comm, kSender); }
ncclResult_t strictCloseReceive(void* comm) { return closeComm(comm, kReceiver); }
ncclResult_t strictCloseListener(void* listener) { return closeComm(listener, kListener); }
