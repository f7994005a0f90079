// Ends a benchmark at the first call that fails.
#pragma once

#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                    \
  do {                                                                 \
    if (const int code = static_cast<int>(call)) {                     \
      fprintf(stderr, "line %d: %s gave %d\n", __LINE__, #call, code); \
      _Exit(1);                                                        \
    }                                                                  \
  } while (0)
