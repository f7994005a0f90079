// A program that uses NCCL only if it is linked in, as libraries with optional support do.
#include <nccl.h>
#include <stdio.h>

#pragma weak ncclGetVersion

int main(void) {
  int version = 0;
  if (&ncclGetVersion == NULL || ncclGetVersion(&version) != ncclSuccess) return 1;
  printf("version %d\n", version);
  return 0;
}
