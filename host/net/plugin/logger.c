/* The function that plug-ins log with. Stable Rust cannot define one that takes a variable number of arguments. */
#include <stdarg.h>
#include <stdio.h>
#include <symlane/detail/net_logger.h>

typedef void (*Sink)(int level, const char* message);

static Sink sink;

static void formatAndPass(ncclDebugLogLevel level, unsigned long subjects, const char* file, int line,
                          const char* format, ...) {
  (void)subjects, (void)file, (void)line;
  char message[2048] = "";
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  sink((int)level, message);
}

/* To be called once. */
__attribute__((visibility("hidden"))) ncclDebugLogger_t symlane_net_logger(Sink to) {
  sink = to;
  return formatAndPass;
}
