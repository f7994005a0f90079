// Takes the place of CUDA's runtime, and of the library, under the wrappers of `symlane cc`, while several threads make
// streams.
#include "../../host/cli/cc/new_streams.c"  // NOLINT(bugprone-suspicious-include): the wrappers have no header

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))

enum { kThreads = 4, kRounds = 20, kPriority = -3, kBadFlags = 99 };

struct CUstream_st {  // NOLINT(readability-identifier-naming): CUDA's name
  unsigned flags;
  int priority, records;
};

static atomic_int events, recording;

void* symlane_lock_launches(void) {
  static pthread_mutex_t launchLock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&launchLock);
  return &launchLock;
}

void symlane_unlock_launches(void* guard) { pthread_mutex_unlock(guard); }

cudaError_t __real_cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  static _Thread_local struct CUstream_st made;
  if (flags == kBadFlags) return cudaErrorInvalidValue;
  made = (struct CUstream_st){flags, priority, 0};
  *stream = &made;
  return cudaSuccess;
}

cudaError_t __real_cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return __real_cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t __real_cudaStreamCreate(cudaStream_t* stream) { return __real_cudaStreamCreateWithFlags(stream, 0); }

// The call without flags is the one that gives an event timing.
cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = (cudaEvent_t)&events;
  events++;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  events--;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  REQUIRE(event != NULL && recording++ == 0);
  usleep(100);
  stream->records++;
  recording--;
  return cudaSuccess;
}

static int hasQueue(cudaStream_t stream, unsigned flags, int priority) {
  return stream->records == 1 && stream->flags == flags && stream->priority == priority;
}

static void* makeStreams(void* unused) {
  for (int round = 0; round < kRounds; round++) {
    cudaStream_t stream = NULL;
    REQUIRE(__wrap_cudaStreamCreateWithFlags(&stream, kBadFlags) == cudaErrorInvalidValue);
    REQUIRE(__wrap_cudaStreamCreate(&stream) == cudaSuccess && hasQueue(stream, 0, 0));
    REQUIRE(__wrap_cudaStreamCreateWithFlags(&stream, 1) == cudaSuccess && hasQueue(stream, 1, 0));
    REQUIRE(__wrap_cudaStreamCreateWithPriority(&stream, 1, kPriority) == cudaSuccess &&
            hasQueue(stream, 1, kPriority));
  }
  return unused;
}

int main(void) {
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; i++) REQUIRE(pthread_create(&threads[i], NULL, makeStreams, NULL) == 0);
  for (int i = 0; i < kThreads; i++) REQUIRE(pthread_join(threads[i], NULL) == 0);
  REQUIRE(events == 0);
  puts("PASSED");
  return 0;
}
